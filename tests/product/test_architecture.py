"""Rules of the code that import-linter's contracts cannot state."""

from graphlib import TopologicalSorter
from pathlib import Path

import grimp

TESTS = Path(__file__).parents[1]


def test_no_module_imports_itself_in_a_circle():
    graph = grimp.build_graph("rubrika", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    # Raises CycleError, which names the circle.
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_tests_import_nothing_from_benchmarks():
    lines = (line.strip() for path in TESTS.rglob("*.py") for line in path.read_text("utf-8").splitlines())
    assert [line for line in lines if line.startswith(("from benchmarks", "import benchmarks"))] == []
