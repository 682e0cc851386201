"""What learning the distance costs."""

from collections.abc import Iterator
from functools import partial

from sklearn.datasets import make_classification
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import SHARED, THREADS, medians, row, skipped, snakemake, timed
from knnlab import KNNClassifier


def rows() -> Iterator[str]:
    x, y = make_classification(1000, 20, n_informative=8, random_state=0)
    peer = make_pipeline(StandardScaler(), NeighborhoodComponentsAnalysis(), KNeighborsClassifier())
    calls = {
        "ours": partial(KNNClassifier(preset="auto", n_jobs=THREADS).fit, x, y),
        "peer": partial(cross_val_score, peer, x, y),
    }
    calls["ours"]()
    ours, theirs = (
        own.seconds for own in medians({k: partial(timed, c) for k, c in calls.items()}).values()
    )
    measured = f"{ours:.2f} s over {theirs:.2f} s for scikit-learn's NCA and kNN in 5 folds"
    yield row('`KNNClassifier(preset="auto").fit`, 1,000 x 20', measured, ours / theirs, "x")
    if not (file := SHARED / "letter-recognition.data").exists():
        yield skipped("letters", f"../shared/data/{file.name}")
        return
    plain = {"data.path": str(file), "data.label": "first"}
    runs = {
        name: partial(snakemake, plain | {"model.preset": name}) for name in ("auto", "textbook")
    }
    auto, textbook = medians(runs).values()
    measured = (
        f"{auto.seconds:.1f} s over the default run's {textbook.seconds:.1f} s; "
        f"{auto.gigabytes:.2f} GB"
    )
    yield row("`auto` on the letters, 20,000 x 16", measured, auto.seconds / textbook.seconds, "x")
