"""How hot loops are compiled.

Kernels are serial and release the GIL, and `work.in_parallel` spreads them over Python threads:
numba's own parallel layer aborts when two threads enter it. There is no fast-math, so that equal
distances stay equal.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

inline: Decorator = njit(nogil=True, inline="always", error_model="numpy")


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled = njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Nowhere can be written, so it is compiled at each start.
        compiled.enable_caching()
    return compiled
