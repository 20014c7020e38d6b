PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-lowest lint bench constraints

demo: $(VENV)/.rubrika
	$(BIN)/rubrika demo --out out/demo

# Hundreds of tests start a process, and where Python may not keep bytecode each would compile the package anew.
test: $(VENV)/.test
	$(BIN)/python -m compileall -q rubrika crawler classify storage
	$(BIN)/pytest -n auto

# The same tests on the lowest versions that pyproject.toml allows.
test-lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python out/lowest
	$(BIN)/uv pip install --quiet --python out/lowest --resolution lowest-direct -e . -r pyproject.toml --all-extras
	$(BIN)/uv pip install --quiet --python out/lowest --group test
	out/lowest/bin/pytest -n auto

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# All of them, or some: make bench ONLY="label_speed queries"
bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ONLY)

# Pin the newest versions that pyproject.toml allows.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --group test --group bench --universal \
		--python-version 3.11 --upgrade --no-annotate --no-header --quiet -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

INSTALL = $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt

$(VENV)/.rubrika: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e .
	touch $@

$(VENV)/.test $(VENV)/.bench: $(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) -e . --all-extras -r pyproject.toml --group $*
	touch $@
