"""How much text can be modelled in memory."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from rubrika.errors import RubrikaError

MAX_WORDS = 200_000_000
WAY_ON = (
    "take less text with --since or --source, or `rubrika export DIR --preset tokens` and train on that "
    "with KenLM's lmplz, which works on disk (docs/language-models.md)"
)
# Peak memory for each word and order, on news in which few n-grams repeat.
_GENERAL_BYTES, _DERIVED_BYTES = 40, 45


class Job(NamedTuple):
    """What decides a model's need of memory, beside the size of its text."""

    order: int
    derived: bool
    """The model is mixed or pruned, and so is held beside the general one."""
    sample_words: int = 0

    def check(self, words: int, *, general_is_held: bool = False) -> None:
        if (words := words + self.sample_words) > MAX_WORDS:
            raise RubrikaError(f"{words:,} words are over the limit of {MAX_WORDS:,} for a model; {WAY_ON}")
        # Cross-validation holds three more models of the sample's size.
        held = words + 3 * self.sample_words
        needed = held * self.order * (_GENERAL_BYTES * (not general_is_held) + _DERIVED_BYTES * self.derived)
        if needed > (available := available_memory()):
            raise RubrikaError(
                f"a {self.order}-gram model of {words:,} words needs about {needed / 1e9:.1f} GB of memory, "
                f"and {available / 1e9:.1f} GB are available; {WAY_ON}"
            )


def available_memory() -> int:
    """The least that the machine, a container (cgroups 2 or 1) and `ulimit -v` leave."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            room.append(int(Path("/sys/fs/cgroup", name).read_text()) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - used.vms)
    return max(min(room), 0)
