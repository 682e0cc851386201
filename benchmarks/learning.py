"""What learning the distance costs."""

from collections.abc import Iterator
from functools import partial

from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import (
    SHARED,
    THREADS,
    format_row,
    format_skipped,
    measure_medians,
    run_workflow,
    time_calls,
)
from knnlab import KNNClassifier

LETTERS = SHARED / "letter-recognition.data"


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


def _time_workflow() -> str:
    if not LETTERS.exists():
        return format_skipped("letters", f"../shared/data/{LETTERS.name}")
    data = {"data.path": str(LETTERS), "data.label": "first"}
    runs = {
        preset: partial(run_workflow, data | {"model.preset": preset})
        for preset in ("auto", "textbook")
    }
    usages = measure_medians(runs)
    auto = usages["auto"]
    textbook = usages["textbook"]
    measured = (
        f"{auto.seconds:.1f} s over the default run's {textbook.seconds:.1f} s; "
        f"{auto.gigabytes:.2f} GB"
    )
    slowdown = auto.seconds / textbook.seconds
    return format_row("`auto` on the letters, 20,000 x 16", measured, slowdown, "x")


def make_rows() -> Iterator[str]:
    """Yield the time of the preset `auto`, in the estimator and in the workflow."""
    yield _time_estimator()
    yield _time_workflow()
