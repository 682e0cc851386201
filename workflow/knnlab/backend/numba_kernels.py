"""Compiling kernels with numba. It is slow to load, so only long jobs import this module."""

import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TypeVar, cast

import numba
from numba.core.registry import cpu_target
from numba.extending import register_jitable

# The first call of any kernel would take this slow step. Taking it at import lets every fork of
# this process share it.
cpu_target.target_context.refresh()

F = TypeVar("F", bound=Callable[..., object])


def compile_kernel(
    function: F,
    variant: str = "",
    helpers: Iterable[Callable[..., object]] = (),
    any_order: bool = False,
    allocates: bool = True,
) -> F:
    """Return `function` as machine code that releases the GIL, compiled at its first call.

    The code is cached beside the source, or else in the user's cache folder. numba renews that
    cache only when the kernel's own file changes. So a kernel must take constants from other files
    as arguments, and call nothing from them, unless its `variant` includes their `digest_sources`.

    Parameters
    ----------
    function
        The kernel, in the subset of Python that numba compiles.
    variant
        A name for anything outside its file that shapes its code. Each variant has its own cache.
    helpers
        The plain functions that it calls. They are inlined.
    any_order
        Whether it may add floats in any order. If so, all its numbers must be finite.
    allocates
        Whether it creates arrays. If not, numba's reference counting is turned off. That counting
        can take most of the time of a kernel that passes tuples of arrays to its helpers.
    """
    options = {"error_model": "numpy", "_nrt": allocates}
    for helper in helpers:
        register_jitable(forceinline=True, **options)(helper)
    function.__qualname__ += variant  # numba names the cache files after this.
    jit = partial(numba.njit, nogil=True, fastmath=any_order, **options)
    try:
        return cast(F, jit(cache=True)(function))
    except RuntimeError:  # Neither place for the cache can be written.
        return cast(F, jit()(function))


def digest_sources(*modules: ModuleType) -> str:
    """Return a short name that changes whenever the source of one of `modules` does."""
    sources = b"".join(Path(str(module.__file__)).read_bytes() for module in modules)
    return f"{zlib.crc32(sources):08x}"
