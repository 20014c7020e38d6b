"""How inner loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first loads the whole compiler, and SciPy's BLAS with it: half a second that
        # compiled code does not need.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, code: Any) -> None:
        # A full disk costs the next process a compilation, and need not fail this one.
        with suppress(OSError):
            super().save_overload(signature, code)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use to code that releases the GIL, and keep that code for later processes.

    A kernel cannot allocate: its caller passes every array that it writes.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    compiled: Any = numba.njit(**options)(function)
    # Where neither the install folder nor the user's cache folder can be written, each process compiles.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled
