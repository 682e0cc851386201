"""Each kind of data through each way in: the seconds of a script over knnlab's (one run)."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import RandomState
from PIL import Image
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import knnlab
from benchmarks import sklearn_ways
from benchmarks.measure import ROOT, THREADS, join_cells, run_python, run_workflow, time_call

COLUMNS = [
    "data",
    "`snakemake`",
    "`knnlab run`",
    "`knnlab.run`",
    "the estimator",
    "`knnlab predict`",
]
SMALL_SIZE = 400
LARGE_SIZES = {"table": 30_000, "text": 8000, "sparse": 8000, "pictures": 8000}
PEER_SCRIPT = ROOT / "benchmarks/sklearn_ways.py"
N_CLASSES = 4
TERMS_PER_ROW = 30


def _draw_terms(y: np.ndarray, random: RandomState) -> np.ndarray:
    """Draw each row's terms, numbered from 1, by Zipf's law. The class shifts the first five."""
    largest_log = np.log(sklearn_ways.SPARSE_WIDTH - N_CLASSES)
    terms = np.exp(random.uniform(0, largest_log, (len(y), TERMS_PER_ROW))).astype(int)
    terms[:, :5] += y[:, None]
    return terms


def _write_csv(path: str, table: pd.DataFrame, y: np.ndarray) -> None:
    table.assign(label=[f"c{label}" for label in y]).to_csv(path, index=False)


def _write_table(path: str, y: np.ndarray, terms: np.ndarray, random: RandomState) -> None:
    """Write 20 numbers with a few missing, and a category that follows the first term."""
    table = pd.DataFrame(random.randn(len(y), 20) + y[:, None] / 3).add_prefix("x")
    table = table.mask(random.rand(*table.shape) < 0.02)
    table["colour"] = [f"c{term % 7}" for term in terms[:, 0]]
    _write_csv(path, table, y)


def _write_text(path: str, y: np.ndarray, terms: np.ndarray) -> None:
    texts = [" ".join(f"w{term}" for term in of_row) for of_row in terms.tolist()]
    _write_csv(path, pd.DataFrame({"text": texts}), y)


def _write_sparse(path: str, y: np.ndarray, terms: np.ndarray, random: RandomState) -> None:
    positions = (np.arange(len(y)).repeat(TERMS_PER_ROW), terms.ravel() - 1)
    shape = (len(y), sklearn_ways.SPARSE_WIDTH)
    X = sparse.csr_matrix((random.rand(terms.size), positions), shape)
    dump_svmlight_file(X, y, path, zero_based=False)


def _write_images(path: str, y: np.ndarray, random: RandomState) -> None:
    """Write a folder of images of noise for each class, whose brightness follows the class."""
    for number, label in enumerate(y.tolist()):
        folder = Path(path, f"c{label}")
        folder.mkdir(parents=True, exist_ok=True)
        pixels = random.randint(200, size=(24, 24), dtype=np.uint8) + 5 * label
        Image.fromarray(pixels).save(folder / f"{number}.png")


def _write_data(kind: str, n_rows: int, seed: int) -> str:
    """Write data of some kind with classes that overlap, and return its path."""
    suffix = {"table": ".csv", "text": ".csv", "sparse": ".svm", "pictures": ""}[kind]
    path = f"{kind}{n_rows}-{seed}{suffix}"
    random = RandomState(seed)
    y = np.arange(n_rows) % N_CLASSES
    terms = _draw_terms(y, random)
    match kind:
        case "table":
            _write_table(path, y, terms, random)
        case "text":
            _write_text(path, y, terms)
        case "sparse":
            _write_sparse(path, y, terms, random)
        case "pictures":
            _write_images(path, y, random)
    return path


def _format_cell(peer: float, ours: float) -> str:
    return f"{peer:.1f} / {ours:.2f} = {peer / ours:.1f}x"


def _time_whole_runs(kind: str, path: str) -> list[str]:
    """Time the three ways to run the workflow. The last leaves its model in `results/api`."""
    peer = run_python(PEER_SCRIPT, "run", kind, path).seconds
    by_snakemake = run_workflow({"data.path": path})
    shutil.rmtree("results")
    by_command = run_python("-m", "knnlab", "run", path, "--cores", THREADS)
    shutil.rmtree("results")
    by_function = run_python("-c", f"import knnlab; knnlab.run({path!r}, name='api')")
    return [_format_cell(peer, usage.seconds) for usage in (by_snakemake, by_command, by_function)]


def _time_estimator(kind: str, path: str) -> str:
    """Time the tuning on half of the rows, after a warm-up."""
    X, y = sklearn_ways.read_data(kind, path)
    n_rows = len(y) // 2
    X = X[:n_rows]
    y = y[:n_rows]
    estimator = knnlab.KNNClassifier(scaling="none" if kind == "pictures" else None, n_jobs=THREADS)
    estimator.fit(X, y)
    peer = time_call(lambda: sklearn_ways.make_grid_search(kind).fit(X, y))
    ours = time_call(lambda: estimator.fit(X, y))
    return _format_cell(peer.seconds, ours.seconds)


def _time_prediction(kind: str, path: str) -> str:
    """Time the predictions for new rows, by the models that the whole runs left."""
    ours = run_python("-m", "knnlab", "predict", "results/api", path, "-o", "ours.csv", "--force")
    peer = run_python(PEER_SCRIPT, "predict", kind, path)
    return _format_cell(peer.seconds, ours.seconds)


def make_rows() -> Iterator[str]:
    """Yield a line for each kind of data, at a small size and at a large one."""
    for kind, large_size in LARGE_SIZES.items():
        for n_rows in (SMALL_SIZE, large_size):
            path = _write_data(kind, n_rows, seed=0)
            new_path = _write_data(kind, n_rows, seed=1)
            yield join_cells(
                f"{kind}, {n_rows:,} rows",
                *_time_whole_runs(kind, path),
                _time_estimator(kind, path),
                _time_prediction(kind, new_path),
            )
