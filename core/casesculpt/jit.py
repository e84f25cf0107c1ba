"""How hot loops are compiled.

Kernels are serial and release the GIL, and `work.in_parallel` spreads them over Python threads:
numba's own parallel layer aborts when two threads enter it. There is no fast-math, so that equal
distances stay equal.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba import njit

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_IMPORT = re.compile(r"\n(?:from|import) ([\w.]+)( import \([^)]*|.*)")

LEAN = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

inline: Decorator = njit(nogil=True, inline="always", error_model="numpy")


def kernel(function: Callable[..., Any], allocates: bool = True) -> Callable[..., Any]:
    """numba notices changes to a kernel's own file only, so its cached name holds a digest of the rest."""
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)(function)
    with suppress(RuntimeError, OSError):  # Where nothing can be written, it is compiled at each start.
        digest = _digest(function.__module__)
        function.__qualname__ += f"_{digest}"
        compiled.enable_caching()
        _drop_stale(compiled.stats.cache_path, Path(function.__code__.co_filename).stem, digest)
    return compiled


lean: Decorator = partial(kernel, allocates=False)
"""A kernel that makes no array. It counts no references, so views and tuples of arrays cost it nothing."""


@cache
def _digest(module: str) -> str:
    """Of a module's source, and of all that it imports from its package, directly or not."""
    package, modules = module.partition(".")[0], [module]
    for name in modules:
        for origin, names in _IMPORT.findall(_source(name)):
            origin = resolve_name(origin, sys.modules[name].__package__)
            if origin.partition(".")[0] == package:
                imported = [origin, *(resolve_name(f".{each}", origin) for each in re.findall(r"\w+", names))]
                modules += [each for each in imported if each in sys.modules and each not in modules]
    return hashlib.sha256("".join(map(_source, modules)).encode()).hexdigest()[:12]


@cache
def _source(module: str) -> str:
    return "\n" + Path(sys.modules[module].__file__ or "").read_text("utf-8")


@cache
def _drop_stale(folder: str, module: str, digest: str) -> None:
    for file in Path(folder).glob(f"{module}.*.nb[ic]"):
        if digest not in file.name:
            file.unlink(missing_ok=True)
