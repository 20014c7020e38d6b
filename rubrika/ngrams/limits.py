"""How much text can be modelled in memory."""

from contextlib import suppress
from pathlib import Path

import psutil

from rubrika.errors import RubrikaError

MAX_WORDS = 200_000_000
WAY_ON = (
    "take less text with --since or --source, or `rubrika export DIR --preset tokens` and train on that "
    "with KenLM's lmplz, which works on disk (docs/language-models.md)"
)
# Peak memory for each word and each order above the first, on news in which few n-grams repeat.
_PLAIN_BYTES, _ADAPTED_BYTES = 60, 60


def check_size(words: int, order: int, *, adapted: bool, general_is_held: bool = False) -> None:
    """`adapted` is for a model that will be mixed or pruned, and so is held twice."""
    if words > MAX_WORDS:
        raise RubrikaError(f"{words:,} words are over the limit of {MAX_WORDS:,} for a model; {WAY_ON}")
    needed = words * (order - 1) * (_PLAIN_BYTES * (not general_is_held) + _ADAPTED_BYTES * adapted)
    if needed > (available := available_memory()):
        raise RubrikaError(
            f"a {order}-gram model of {words:,} words needs about {needed / 1e9:.1f} GB of memory, and "
            f"{available / 1e9:.1f} GB are available; {WAY_ON}"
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
