"""The other tools' searches under DTW. Each returns the nearest distances, as (n_queries, 1)."""

import numpy as np


def search_with_dtaidistance(
    train: np.ndarray, queries: np.ndarray, radius: int, uses_bound: bool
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


def search_with_aeon(train: np.ndarray, queries: np.ndarray, window: float) -> np.ndarray:
    """Search as aeon's `KNeighborsTimeSeriesClassifier` does, by all the pairwise distances."""
    from aeon.distances import dtw_pairwise_distance

    costs = dtw_pairwise_distance(queries, train, window=window, n_jobs=1)
    return np.sqrt(costs.min(axis=1, keepdims=True))
