"""Each kind of data through each way in: the seconds of a script over knnlab's (one run)."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import knnlab
from benchmarks import sklearn_ways
from benchmarks.measure import ROOT, THREADS, command, snakemake, timed

COLUMNS = [
    "data",
    "`snakemake`",
    "`knnlab run`",
    "`knnlab.run`",
    "the estimator",
    "`knnlab predict`",
]
SIZES = {"table": 30_000, "text": 8000, "sparse": 8000, "pictures": 8000}
ENDINGS = {"table": ".csv", "text": ".csv", "sparse": ".svm", "pictures": ""}


def _write(kind: str, count: int, seed: int) -> str:
    """Four classes that overlap."""
    random, path = np.random.RandomState(seed), f"{kind}{count}-{seed}{ENDINGS[kind]}"
    classes = np.arange(count) % 4
    ranks = np.exp(random.uniform(0, np.log(sklearn_ways.SPARSE_WIDTH - 4), (count, 30))).astype(
        int
    )
    ranks[:, :5] += classes[:, None]
    if kind == "sparse":
        entries = random.rand(ranks.size), (np.arange(count).repeat(30), ranks.ravel() - 1)
        rows = sparse.csr_matrix(entries, (count, sklearn_ways.SPARSE_WIDTH))
        dump_svmlight_file(rows, classes, path, zero_based=False)
    elif kind == "pictures":
        for number, own in enumerate(classes):
            (folder := Path(path, f"c{own}")).mkdir(parents=True, exist_ok=True)
            Image.fromarray(random.randint(200, size=(24, 24), dtype="u1") + 5 * int(own)).save(
                folder / f"{number}.png"
            )
    else:
        table = pd.DataFrame({"text": [" ".join(f"w{r}" for r in own) for own in ranks.tolist()]})
        if kind == "table":
            table = pd.DataFrame(random.randn(count, 20) + classes[:, None] / 3).add_prefix("x")
            table = table.mask(random.rand(count, 20) < 0.02).assign(
                colour=[f"c{r}" for r in ranks[:, 0] % 7]
            )
        table.assign(label=[f"c{own}" for own in classes]).to_csv(path, index=False)
    return path


def _cells(kind: str, count: int) -> Iterator[tuple[float, float]]:
    """The script's seconds and knnlab's, for each way in."""
    path, new = _write(kind, count, 0), _write(kind, count, 1)
    script = ROOT / "benchmarks/sklearn_ways.py"
    whole = command(script, "run", kind, path).seconds
    yield whole, snakemake({"data.path": path}).seconds
    shutil.rmtree("results")
    yield whole, command("-m", "knnlab", "run", path, "--cores", THREADS).seconds
    shutil.rmtree("results")
    yield whole, command("-c", f"import knnlab; knnlab.run({path!r}, name='own')").seconds
    x, y = sklearn_ways.read(kind, path)
    x, y = x[: count // 2], y[: count // 2]
    ours = knnlab.KNNClassifier(scaling="none" if kind == "pictures" else None, n_jobs=THREADS).fit(
        x, y
    )
    yield (
        timed(lambda: sklearn_ways.tuner(kind).fit(x, y)).seconds,
        timed(lambda: ours.fit(x, y)).seconds,
    )
    own = command("-m", "knnlab", "predict", "results/own", new, "-o", "own.csv", "--force")
    yield command(script, "predict", kind, new).seconds, own.seconds


def rows() -> Iterator[str]:
    for kind, most in SIZES.items():
        for count in (400, most):
            cells = (
                f"{peer:.1f} / {own:.2f} = {peer / own:.1f}x" for peer, own in _cells(kind, count)
            )
            yield f"| {kind}, {count:,} rows | {' | '.join(cells)} |"
