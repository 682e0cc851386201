"""Reproducible k-nearest-neighbour experiments.

The exports load on first use, because every Snakemake call imports this package.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing it from `typing` would add a fifth to the start of every job.
if TYPE_CHECKING:
    from knnlab.errors import KnnlabError
    from knnlab.estimators.classifier import KNNClassifier
    from knnlab.estimators.regressor import KNNRegressor
    from knnlab.exact_search import nearest
    from knnlab.model_file import load_model
    from knnlab.run_from_python import run
    from knnlab.study import load_study

__version__ = "0.3.0"
__all__ = [
    "KNNClassifier",
    "KNNRegressor",
    "KnnlabError",
    "load_model",
    "load_study",
    "nearest",
    "run",
]

_HOMES = {
    "KNNClassifier": "estimators.classifier",
    "KNNRegressor": "estimators.regressor",
    "KnnlabError": "errors",
    "load_model": "model_file",
    "load_study": "study",
    "nearest": "exact_search",
    "run": "run_from_python",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'knnlab' has no attribute {name!r}")
    return getattr(import_module(f"knnlab.{_HOMES[name]}"), name)
