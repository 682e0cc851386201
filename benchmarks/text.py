"""Documents: the sparse search with k = 21, and whole runs."""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.measure import (
    ROOT,
    SHARED,
    THREADS,
    format_row,
    format_skipped,
    measure_seconds,
    run_python,
    run_workflow,
    time_calls,
)
from knnlab import nearest
from knnlab.io.words import split_words

K = 21
N_GENERATED_DOCUMENTS = 200_000


@dataclass(frozen=True)
class Corpus:
    """Two tab-separated files of labelled documents, and the position of their text column."""

    name: str
    train: Path
    test: Path
    text_column: int


R8 = Corpus("R8", SHARED / "r8-train.txt.gz", SHARED / "r8-test.txt.gz", text_column=1)
HEADLINES = Corpus(
    "Chinese headlines",
    SHARED / "headlines-train.txt",
    SHARED / "headlines-test.txt",
    text_column=0,
)


def _read_texts(path: Path, column: int) -> list[str]:
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rt", encoding="utf-8") as file:
        return [line.split("\t")[column] for line in file]


def _time_searches(corpus: Corpus) -> Iterator[str]:
    """Compare the cosine search of a corpus's TF-IDF rows with each peer's."""
    from sparse_dot_topn import sp_matmul_topn

    vectorizer = TfidfVectorizer(analyzer=split_words, sublinear_tf=True)
    train = vectorizer.fit_transform(_read_texts(corpus.train, corpus.text_column))
    queries = vectorizer.transform(_read_texts(corpus.test, corpus.text_column))
    index = NearestNeighbors(n_neighbors=K, metric="cosine", n_jobs=THREADS)
    searches = {
        "ours": lambda: nearest(train, queries, K, "cosine", THREADS),
        "scikit-learn": lambda: index.fit(train).kneighbors(queries),
        "`sparse_dot_topn`": lambda: sp_matmul_topn(
            queries, train.T, K, sort=True, n_threads=THREADS
        ),
    }
    searches["ours"]()  # This loads the kernel.
    with threadpool_limits(THREADS):
        seconds = time_calls(searches)
    ours = seconds.pop("ours")
    for peer_name, peer in seconds.items():
        measured = f"{ours:.3f} s; {peer_name} {peer:.3f} s"
        yield format_row(f"search, {corpus.name}", measured, peer / ours, "x")


def _time_r8_workflow() -> str:
    settings = {"data.path": str(R8.train), "data.test_path": str(R8.test)}
    ours = measure_seconds({"ours": partial(run_workflow, settings)})["ours"]
    peer = run_python(ROOT / "benchmarks/sklearn_text.py", R8.train, R8.test).seconds
    measured = f"{ours:.1f} s; `GridSearchCV` over `TfidfVectorizer` {peer:.1f} s (one run)"
    return format_row("the whole R8 run", measured, peer / ours, "x")


def _write_generated_documents(path: Path) -> None:
    """Write documents of 20 words that follow Zipf's law, of which 4 belong to one of 10 topics."""
    random = np.random.RandomState(0)
    topics = np.arange(N_GENERATED_DOCUMENTS) % 10
    word_numbers = np.exp(random.uniform(0, np.log(100_000), (len(topics), 20))).astype(int)
    word_numbers[:, :4] = 10 * (word_numbers[:, :4] + 10) + topics[:, None]
    with path.open("w") as file:
        for topic, numbers in zip(topics, word_numbers.tolist(), strict=True):
            text = " ".join(f"w{number}" for number in numbers)
            file.write(f"t{topic}\t{text}\n")


def _measure_many_documents() -> str:
    _write_generated_documents(Path("many.txt"))
    usage = run_workflow({"data.path": "many.txt"})
    work = f"{N_GENERATED_DOCUMENTS:,} documents of 20 words"
    return format_row(work, f"{usage.seconds:.0f} s (one run)", usage.gigabytes, " GB")


def make_rows() -> Iterator[str]:
    """Yield the times of the searches and of a whole run, and the memory of a large run."""
    if SHARED.exists():
        yield from _time_searches(R8)
        yield from _time_searches(HEADLINES)
        yield _time_r8_workflow()
    else:
        yield format_skipped("R8 and the headlines", "../shared/data")
    yield _measure_many_documents()
