"""The tables of named choices, such as the metrics, that each fill from one file."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


def definer(table: dict[str, T], kind: Callable[..., T]) -> Callable[..., Callable[[F], F]]:
    """The decorator `@define(...)`, which puts `kind(function, ...)` in the table by its name.

    The config finds these decorators in the source (`config/catalogue.py`), so that planning
    knows every name without importing NumPy.
    """

    def define(*fields: Any, **named_fields: Any) -> Callable[[F], F]:
        def enter(function: F) -> F:
            table[function.__name__] = kind(function, *fields, **named_fields)
            return function

        return enter

    return define
