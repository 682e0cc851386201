"""References to functions whose modules are slow to import."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def defer(module: str, name: str) -> Callable[..., Any]:
    """Return a function that imports `module` when it is first called, and calls its `name`."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return getattr(import_module(module), name)(*arguments, **keywords)

    return call
