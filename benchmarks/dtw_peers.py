"""The other tools' searches under DTW. Each returns the nearest distances, as (n_queries, 1)."""

import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from benchmarks.measure import THREADS


def _search_one_by_one(
    train: np.ndarray, radius: int, uses_bound: bool, queries: np.ndarray
) -> np.ndarray:
    """Call dtaidistance's C code on each pair, which it abandons past the best distance so far.

    If it `uses_bound`, it first tries LB_Keogh, as dtaidistance's own search does.
    """
    from dtaidistance import dtw, dtw_cc

    settings = dtw.DTWSettings(window=radius + 1).c_kwargs()  # Its window counts the diagonal.
    distances = np.empty((len(queries), 1))
    for position, query in enumerate(queries):
        # No warping is one of the paths, so the Euclidean distance is a first upper bound.
        euclidean = np.linalg.norm(train - query, axis=1)
        best = euclidean.min()
        for row in np.argsort(euclidean):
            if uses_bound and dtw_cc.lb_keogh(query, train[row], **settings) > best:
                continue
            settings["max_dist"] = best
            best = min(best, dtw_cc.distance(query, train[row], **settings))
        distances[position] = best
    return distances


@contextmanager
def open_dtaidistance(
    train: np.ndarray, queries: np.ndarray, radius: int
) -> Iterator[Callable[[bool], np.ndarray]]:
    """Yield dtaidistance's search. It gets a process for each thread, since it holds the GIL."""

    def search(uses_bound: bool) -> np.ndarray:
        search_some = partial(_search_one_by_one, train, radius, uses_bound)
        return np.concatenate(pool.map(search_some, np.array_split(queries, THREADS), 1))

    with multiprocessing.get_context("fork").Pool(THREADS) as pool:
        yield search


def search_with_aeon(train: np.ndarray, queries: np.ndarray, window: float) -> np.ndarray:
    """Search as aeon's `KNeighborsTimeSeriesClassifier` does, by all the pairwise distances."""
    from aeon.distances import dtw_pairwise_distance

    costs = dtw_pairwise_distance(queries, train, window=window, n_jobs=THREADS)
    return np.sqrt(costs.min(axis=1, keepdims=True))
