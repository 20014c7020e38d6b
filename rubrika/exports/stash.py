"""Rendered articles that wait on disk, so that memory stays flat."""

import pickle
from array import array
from typing import IO

from rubrika.exports.rendering import Rendered


class Stash:
    """A list that is filled first and read afterwards. `file` is a temporary file of this process alone."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ends = file, array("q", [0])

    def __len__(self) -> int:
        return len(self._ends) - 1

    def append(self, article: Rendered) -> None:
        self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(article)))

    def __getitem__(self, number: int) -> Rendered:
        self._file.seek(self._ends[number])
        return pickle.loads(self._file.read(self._ends[number + 1] - self._ends[number]))
