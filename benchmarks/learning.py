"""What learning the distance costs."""

from collections.abc import Iterator
from functools import partial

from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import (
    THREADS,
    format_row,
    time_calls,
)
from knnlab import KNNClassifier


def _time_estimator() -> str:
    X, y = make_classification(1000, 20, n_informative=8, random_state=0)
    nca = make_pipeline(StandardScaler(), NeighborhoodComponentsAnalysis(), KNeighborsClassifier())
    fit = partial(KNNClassifier(preset="auto", n_jobs=THREADS).fit, X, y)
    fit()  # This loads the kernels.
    seconds = time_calls({"ours": fit, "peer": partial(cross_val_score, nca, X, y)})
    ours = seconds["ours"]
    peer = seconds["peer"]
    measured = f"{ours:.2f} s over {peer:.2f} s for scikit-learn's NCA and kNN in 5 folds"
    return format_row('`KNNClassifier(preset="auto").fit`, 1,000 x 20', measured, ours / peer, "x")


def make_rows() -> Iterator[str]:
    """Yield the time of the preset `auto`, on a small table."""
    yield _time_estimator()
