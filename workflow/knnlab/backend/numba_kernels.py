"""Compiling a kernel with numba. Only long jobs import this module."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar, cast

import numba
from numba.core.registry import cpu_target
from numba.extending import register_jitable

cpu_target.target_context.refresh()  # Any first call would do this slow step, now shared by forks.

F = TypeVar("F", bound=Callable[..., object])


def compile_kernel(
    function: F,
    variant: str = "",
    helpers: Iterable[Callable[..., object]] = (),
    any_order: bool = False,
) -> F:
    """Machine code that releases the GIL, cached beside the source or in the user's cache folder.

    numba renews its cache only when the kernel's own file changes. A kernel therefore calls
    nothing from another file, and takes shared constants as arguments. `variant` names any
    other value that shapes its code, and gives it cache files of its own. `helpers` are the plain
    functions that it calls. With `any_order` it may sum in any order, but only finite numbers.
    """
    for helper in helpers:
        register_jitable(forceinline=True, error_model="numpy")(helper)
    function.__qualname__ += variant
    jit = partial(numba.njit, nogil=True, error_model="numpy", fastmath=any_order)
    try:
        return cast(F, jit(cache=True)(function))
    except RuntimeError:  # Neither place can be written.
        return cast(F, jit()(function))
