"""Each kind of study through each way in: the seconds of a script over knnlab's (one run)."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from sklearn.model_selection import TimeSeriesSplit, train_test_split

import knnlab
from benchmarks import sklearn_ways, ways_data
from benchmarks.measure import (
    ROOT,
    THREADS,
    Settings,
    Usage,
    join_cells,
    run_python,
    run_workflow,
    time_call,
)
from benchmarks.sklearn_ways import COVERAGE, ENCODER, FEWEST_ROWS_FOR_WORKERS
from knnlab.config.load import override

COLUMNS = [
    "study",
    "`snakemake`",
    "`knnlab run`",
    "`knnlab.run`",
    "the estimator",
    "`knnlab predict`",
]
SMALL_SIZE = 400
PEER_SCRIPT = ROOT / "benchmarks/sklearn_ways.py"


@dataclass(frozen=True)
class Study:
    """A kind of study: its data, its larger size, and how each interface is asked for it."""

    write: ways_data.Writer
    n_rows: int
    settings: Settings = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)  # Those of the estimator.


# The keys are the kinds that the peer's script knows.
STUDIES = {
    "table": Study(ways_data.write_table, 30_000),
    "text": Study(ways_data.write_text, 8000),
    "sparse": Study(ways_data.write_sparse, 8000),
    "images": Study(ways_data.write_images, 8000, parameters={"scaling": "none"}),
    "regression": Study(ways_data.write_amounts, 30_000),
    "multilabel": Study(ways_data.write_label_lists, 30_000, {"data.label_separator": ";"}),
    "time order": Study(
        ways_data.write_dated_table, 30_000, {"data.time": "date"}, {"cv": TimeSeriesSplit()}
    ),
    "mahalanobis": Study(
        ways_data.write_complete_numbers,
        30_000,
        {"model.metric": "mahalanobis"},
        {"metric": "mahalanobis"},
    ),
    "correlation": Study(
        ways_data.write_complete_numbers,
        8000,
        {"model.metric": "correlation"},
        {"metric": "correlation"},
    ),
    "encoder": Study(
        ways_data.write_sentences, 4000, {"model.encoder": ENCODER}, {"encoder": ENCODER}
    ),
    # This must follow the encoder: once aeon has run, the peer's torch is many times slower.
    "series": Study(ways_data.write_series, 2000, {"data.series": True}, {"series": True}),
    "conformal": Study(
        ways_data.write_table, 30_000, {"select.coverage": COVERAGE}, {"coverage": COVERAGE}
    ),
    "Chinese report": Study(ways_data.write_table, 30_000, {"report.language": "zh"}),
}


def list_available_studies() -> dict[str, Study]:
    """Return the studies, less the one with an encoder if that extra is not installed."""
    has_encoders = find_spec("sentence_transformers") is not None
    return {kind: study for kind, study in STUDIES.items() if has_encoders or kind != "encoder"}


def _run_peer(action: str, kind: str, path: str) -> Usage:
    # Without -P, transformers would take this folder's `datasets.py` for Hugging Face's package.
    return run_python("-P", PEER_SCRIPT, action, kind, path)


def _format_cell(peer: float, ours: float) -> str:
    return f"{peer:.1f} / {ours:.2f} = {peer / ours:.1f}x"


def _time_whole_runs(kind: str, path: str) -> list[str]:
    """Time the three ways to run the workflow. The last leaves its model in `results/api`."""
    settings = STUDIES[kind].settings
    peer = _run_peer("run", kind, path).seconds
    by_snakemake = run_workflow(settings | {"data.path": path})
    shutil.rmtree("results")
    by_command = run_python("-m", "knnlab", "run", "--cores", THREADS)  # It reads the same config.
    shutil.rmtree("results")
    sections = override({}, settings)
    by_function = run_python("-c", f"import knnlab; knnlab.run({path!r}, name='api', **{sections})")
    return [_format_cell(peer, usage.seconds) for usage in (by_snakemake, by_command, by_function)]


def _read_half(kind: str, path: str) -> tuple[Any, Any]:
    X, _, y, _ = train_test_split(
        *sklearn_ways.read_data(kind, path), test_size=0.5, random_state=0
    )
    return X, y


def _time_estimator(kind: str, path: str, warm_up_path: str) -> str:
    """Time the fit to half of the rows, after a warm-up on others."""
    make_estimator = knnlab.KNNRegressor if kind == "regression" else knnlab.KNNClassifier
    estimator = make_estimator(**STUDIES[kind].parameters, n_jobs=THREADS)

    X, y = _read_half(kind, warm_up_path)
    estimator.fit(X, y)
    sklearn_ways.fit_estimator(kind, X[:FEWEST_ROWS_FOR_WORKERS], y[:FEWEST_ROWS_FOR_WORKERS])
    X, y = _read_half(kind, path)
    peer = time_call(lambda: sklearn_ways.fit_estimator(kind, X, y))
    ours = time_call(lambda: estimator.fit(X, y))
    return _format_cell(peer.seconds, ours.seconds)


def _time_prediction(kind: str, path: str) -> str:
    """Time the predictions for new rows, by the models that the whole runs left."""
    ours = run_python("-m", "knnlab", "predict", "results/api", path, "-o", "ours.csv", "--force")
    peer = _run_peer("predict", kind, path)
    return _format_cell(peer.seconds, ours.seconds)


def time_study(kind: str, n_rows: int) -> str:
    """Return the line of one kind of study at one size."""
    path = ways_data.write_data(STUDIES[kind].write, n_rows, seed=0)
    new_path = ways_data.write_data(STUDIES[kind].write, n_rows, seed=1)
    return join_cells(
        f"{kind}, {n_rows:,} rows",
        *_time_whole_runs(kind, path),
        _time_estimator(kind, path, new_path),
        _time_prediction(kind, new_path),
    )


def make_rows() -> Iterator[str]:
    """Yield a line for each kind of study, at a small size and at a large one."""
    for kind, study in list_available_studies().items():
        for n_rows in (SMALL_SIZE, study.n_rows):
            yield time_study(kind, n_rows)
