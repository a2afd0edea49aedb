"""Compiling loops with numba. It is slow to import, so import this only on first use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba


def compiled(function: Callable[..., None]) -> Any:
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # there is no folder to cache in
        return numba.njit(nogil=True)(function)
