"""Reproducible k-nearest-neighbour experiments.

The exports load on first use, because every Snakemake call imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knnlab.common.errors import KnnlabError
    from knnlab.estimator import KNNClassifier
    from knnlab.model import load_model
    from knnlab.running import run
    from knnlab.search.nearest import nearest
    from knnlab.study import load_study

__version__ = "0.3.0"
__all__ = ["KNNClassifier", "KnnlabError", "load_model", "load_study", "nearest", "run"]

_HOMES = {
    "KNNClassifier": "estimator",
    "KnnlabError": "common.errors",
    "load_model": "model",
    "load_study": "study",
    "nearest": "search.nearest",
    "run": "running",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'knnlab' has no attribute {name!r}")
    return getattr(import_module(f"knnlab.{_HOMES[name]}"), name)
