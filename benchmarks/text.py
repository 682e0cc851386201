"""Documents: the sparse search with k = 21, and whole runs."""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.measure import (
    ROOT,
    SHARED,
    THREADS,
    command,
    medians,
    row,
    skipped,
    snakemake,
    timed,
)
from knnlab import nearest
from knnlab.io.words import split_words

SETS = {
    "R8": ("r8-train.txt.gz", "r8-test.txt.gz", 1),
    "Chinese headlines": ("headlines-train.txt", "headlines-test.txt", 0),
}


def _texts(name: str, column: int) -> list[str]:
    with (gzip.open if name.endswith(".gz") else open)(
        SHARED / name, "rt", encoding="utf-8"
    ) as file:
        return [line.split("\t")[column] for line in file]


def _search(name: str, train: Any, queries: Any) -> Iterator[str]:
    from sparse_dot_topn import sp_matmul_topn

    finder = NearestNeighbors(n_neighbors=21, metric="cosine", n_jobs=THREADS)
    calls = {
        "ours": lambda: nearest(train, queries, 21, "cosine", THREADS),
        "scikit-learn": lambda: finder.fit(train).kneighbors(queries),
        "`sparse_dot_topn`": lambda: sp_matmul_topn(
            queries, train.T, 21, sort=True, n_threads=THREADS
        ),
    }
    calls["ours"]()
    with threadpool_limits(THREADS):
        found = medians({key: partial(timed, call) for key, call in calls.items()})
    ours = found.pop("ours").seconds
    for peer, own in found.items():
        yield row(
            f"search, {name}", f"{ours:.3f} s; {peer} {own.seconds:.3f} s", own.seconds / ours, "x"
        )


def many() -> str:
    """Short documents whose words follow Zipf's law, some of them by their topic."""
    random, topics = np.random.RandomState(0), np.arange(200_000) % 10
    ranks = np.exp(random.uniform(0, np.log(100_000), (len(topics), 20))).astype(int)
    ranks[:, :4] = 10 * (ranks[:, :4] + 10) + topics[:, None]
    lines = (
        f"t{t}\t{' '.join(f'w{r}' for r in own)}\n"
        for t, own in zip(topics, ranks.tolist(), strict=True)
    )
    Path("many.txt").write_text("".join(lines))
    used = snakemake({"data.path": "many.txt"})
    return row(
        "200,000 documents of 20 words", f"{used.seconds:.0f} s (one run)", used.gigabytes, " GB"
    )


def searches() -> Iterator[str]:
    for name, (train, test, column) in SETS.items():
        weights = TfidfVectorizer(analyzer=split_words, sublinear_tf=True)
        yield from _search(
            name,
            weights.fit_transform(_texts(train, column)),
            weights.transform(_texts(test, column)),
        )


def rows() -> Iterator[str]:
    if SHARED.exists():
        yield from searches()
        train, test = (str(SHARED / name) for name in SETS["R8"][:2])
        run = partial(snakemake, {"data.path": train, "data.test_path": test})
        ours = medians({"ours": run})["ours"].seconds
        peer = command(ROOT / "benchmarks/sklearn_text.py", train, test).seconds
        measured = f"{ours:.1f} s; `GridSearchCV` over `TfidfVectorizer` {peer:.1f} s (one run)"
        yield row("the whole R8 run", measured, peer / ours, "x")
    else:
        yield skipped("R8 and the headlines", "../shared/data")
    yield many()
