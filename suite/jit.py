"""The one policy for numba kernels: no GIL, numpy's arithmetic, and a cache that is never stale."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba

from suite.fingerprint import CACHE_FOLDER, code_digest

# Lets sums vectorise, yet keeps NaN, which marks a missing value.
_REORDER_FLAGS = {"reassoc", "contract", "nsz", "arcp"}


def kernel(
    function: Callable[..., Any] | None = None, *, reorder: bool = False, inner: bool = False
) -> Any:
    """Compile a function of arrays and numbers when it is first called.

    `reorder` allows floating-point sums in any order. `inner` is for a kernel that only other
    kernels call: it has no Python entry point, which halves its compile time.
    """
    if function is None:
        return lambda function: kernel(function, reorder=reorder, inner=inner)
    compiled = numba.njit(  # type: ignore[call-overload]
        nogil=True,
        error_model="numpy",
        fastmath=_REORDER_FLAGS if reorder else False,
        no_cpython_wrapper=inner,
        no_cfunc_wrapper=True,
    )(function)
    if not numba.config.DISABLE_JIT and not inner:  # type: ignore[attr-defined]
        _enable_cache(compiled, function.__module__)
    return compiled


def _enable_cache(compiled: Any, module: str) -> None:
    """numba watches only a kernel's own file, so the folder's name covers those it imports."""
    config: Any = numba.config
    previous = config.CACHE_DIR
    config.CACHE_DIR = str(CACHE_FOLDER / "kernels" / code_digest(module))
    try:
        with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
            compiled.enable_caching()
    finally:
        config.CACHE_DIR = previous
