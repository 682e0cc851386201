"""Reproducible k-nearest-neighbour experiments.

The exports load on first use, because every Snakemake call imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knnlab.errors import KnnlabError
    from knnlab.knn.nearest import nearest
    from knnlab.model import load_model
    from knnlab.study import load_study

__version__ = "0.2.0"
__all__ = ["KnnlabError", "load_model", "load_study", "nearest"]

_HOMES = {
    "KnnlabError": "errors",
    "load_model": "model",
    "load_study": "study",
    "nearest": "knn.nearest",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'knnlab' has no attribute {name!r}")
    return getattr(import_module(f"knnlab.{_HOMES[name]}"), name)
