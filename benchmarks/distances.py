"""`knnlab.nearest` under DTW and the other metrics (training rows x length / queries)."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy.stats import rankdata, zscore
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks import dtw_peers
from benchmarks.measure import Usage, format_row, format_skipped, measure_seconds
from knnlab import KNNClassifier, nearest

THREADS = 1  # dtaidistance's search has no more.
K = 21
WINDOWS = [0.05, 0.2, 1.0]
TUNED_WINDOWS = [0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25]
# For each length, the training series, and the queries under each of `WINDOWS`.
SERIES_SIZES = {100: (1000, [60, 30, 20]), 1000: (200, [6, 3, 2])}
SERIES_KINDS = ["random walks", "white noise"]
# Each metric with the arguments of `nearest`.
SLOW_METRICS = [("minkowski", {"p": 3}), ("minkowski", {"p": 1.5}), ("mahalanobis", {})]
QUICK_METRICS = [("correlation", {}), ("spearman", {}), ("hamming", {})]

Search = Callable[[], np.ndarray]  # It returns the distances (n_queries, k).


def _make_series(kind: str, n_series: int, length: int) -> np.ndarray:
    steps = np.random.RandomState(0).randn(n_series, length)
    return zscore(steps.cumsum(axis=1) if kind == "random walks" else steps, axis=1)


def _time_calls(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Return each function's median processor time, which other processes hardly affect."""

    def time_call(call: Callable[[], object]) -> Usage:
        start = time.process_time()
        call()
        return Usage(time.process_time() - start)

    return measure_seconds({name: partial(time_call, call) for name, call in calls.items()})


def _compare(title: str, searches: dict[str, Search]) -> str:
    """Return the line that compares knnlab with the fastest peer, once their distances agree."""
    expected = searches["knnlab"]()
    for name, search in searches.items():  # This is also the warm-up.
        np.testing.assert_allclose(search(), expected, rtol=1e-6, err_msg=name)
    seconds = _time_calls(searches)
    ours = seconds.pop("knnlab")
    peers = "; ".join(f"{name} {taken:.2f} s" for name, taken in seconds.items())
    return format_row(title, f"{ours:.4f} s; {peers}", min(seconds.values()) / ours, "x")


def _search(train: np.ndarray, queries: np.ndarray, k: int, metric: str, **options) -> np.ndarray:
    return nearest(train, queries, k, metric, THREADS, **options)[0]


def _compare_dtw() -> Iterator[str]:
    if not (find_spec("dtaidistance") and find_spec("aeon")):
        yield format_skipped("dtw", "dtaidistance and aeon")
        return
    for kind in SERIES_KINDS:
        for length, (n_rows, query_counts) in SERIES_SIZES.items():
            for window, n_queries in zip(WINDOWS, query_counts, strict=True):
                train, queries = np.split(_make_series(kind, n_rows + n_queries, length), [n_rows])
                radius = math.ceil(window * length)
                dtaidistance = partial(dtw_peers.search_with_dtaidistance, train, queries, radius)
                searches = {
                    "knnlab": partial(_search, train, queries, 1, "dtw", window=window),
                    "dtaidistance": partial(dtaidistance, uses_bound=False),
                    "with LB_Keogh": partial(dtaidistance, uses_bound=True),
                    "aeon": partial(dtw_peers.search_with_aeon, train, queries, window),
                }
                title = f"dtw, {kind}, {n_rows:,} x {length:,} / {n_queries}, {window:.0%}"
                yield _compare(title, searches)


def _compare_tuning() -> Iterator[str]:
    n_rows, length = 600, 150
    for kind in SERIES_KINDS:
        series = _make_series(kind, n_rows, length)
        labels = np.arange(n_rows) % 3
        fits = {
            name: partial(KNNClassifier(window=window, n_jobs=THREADS).fit, series, labels)
            for name, window in (("eight", TUNED_WINDOWS), ("widest", max(TUNED_WINDOWS)))
        }
        fits["eight"]()
        seconds = _time_calls(fits)
        measured = f"{seconds['eight']:.2f} s over the widest alone, {seconds['widest']:.2f} s"
        title = f"tuning eight windows, {kind}, {n_rows} x {length}"
        yield format_row(title, measured, seconds["eight"] / seconds["widest"], "x")


def _search_with_sklearn(
    train: np.ndarray, queries: np.ndarray, metric: str, **options
) -> np.ndarray:
    if metric == "spearman":  # scikit-learn has no such metric.
        train, queries, metric = rankdata(train, axis=1), rankdata(queries, axis=1), "correlation"
    if metric == "mahalanobis":
        options["metric_params"] = {"VI": np.linalg.inv(np.cov(train.T))}
    estimator = NearestNeighbors(
        n_neighbors=K, algorithm="brute", metric=metric, n_jobs=THREADS, **options
    )
    return estimator.fit(train).kneighbors(queries)[0]


def _search_with_faiss(train: np.ndarray, queries: np.ndarray) -> np.ndarray:
    import faiss

    faiss.omp_set_num_threads(THREADS)
    n_bits = train.shape[1]
    index = faiss.IndexBinaryFlat(n_bits)
    index.add(np.packbits(train, axis=1))
    return index.search(np.packbits(queries, axis=1), K)[0] / n_bits


def _compare_fingerprints() -> Iterator[str]:
    n_rows, n_bits = 100_000, 2048
    random = np.random.default_rng(0)
    bits = random.integers(20, size=(n_rows + 1000, n_bits), dtype=np.uint8) == 0
    for metric, n_queries, peer, search_with_peer in (
        ("jaccard", 10, "scikit-learn", partial(_search_with_sklearn, metric="jaccard")),
        ("hamming", 500, "faiss", _search_with_faiss),
    ):
        title = f"{metric}, {n_rows:,} x {n_bits:,} bits / {n_queries:,}"
        if peer == "faiss" and not find_spec("faiss"):
            yield format_skipped(title, "faiss")
            continue
        train, queries = bits[:n_rows], bits[n_rows : n_rows + n_queries]
        searches = {
            "knnlab": partial(_search, train, queries, K, metric),
            peer: partial(search_with_peer, train, queries),
        }
        yield _compare(title, searches)


def _compare_dense_metrics(
    metrics: list[tuple[str, dict]], n_rows: int, n_queries: int
) -> Iterator[str]:
    n_features = 32
    values = np.random.RandomState(0).randn(n_rows + n_queries, n_features)
    for metric, options in metrics:
        train, queries = np.split(values.round() if metric == "hamming" else values, [n_rows])
        searches = {
            "knnlab": partial(_search, train, queries, K, metric, **options),
            "scikit-learn": partial(_search_with_sklearn, train, queries, metric, **options),
        }
        name = f"{metric}, p = {options['p']}" if options else metric
        yield _compare(f"{name}, {n_rows:,} x {n_features} / {n_queries:,}", searches)


def make_rows() -> Iterator[str]:
    """Yield the lines of the table, one for each workload."""
    with threadpool_limits(THREADS):
        yield from _compare_dtw()
        yield from _compare_tuning()
        yield from _compare_fingerprints()
        yield from _compare_dense_metrics(SLOW_METRICS + QUICK_METRICS, 10_000, 200)
        yield from _compare_dense_metrics(QUICK_METRICS, 50_000, 1000)
