"""How hot loops are compiled.

Kernels are serial and release the GIL, and `work.in_parallel` spreads them over Python threads:
numba's own parallel layer aborts when two threads enter it. There is no fast-math, so that equal
distances stay equal.
"""

from collections.abc import Callable
from typing import Any

from numba import njit

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

kernel: Decorator = njit(nogil=True, cache=True, error_model="numpy")
inline: Decorator = njit(nogil=True, inline="always", error_model="numpy")
