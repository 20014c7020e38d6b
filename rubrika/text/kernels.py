"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use to code that releases the GIL, and keep that code for later processes.

    A kernel cannot allocate: its caller passes every array that it writes.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        # Neither the install folder nor the user's cache folder can be written, so each process compiles.
        return numba.njit(**_OPTIONS)(function)
