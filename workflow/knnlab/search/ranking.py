"""Ordering each query's candidate rows by their exact distances, under the tie rules."""

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints
from knnlab.constants import TOLERANCE
from knnlab.search.neighbours import Neighbours, RowValues, TieTotals
from knnlab.search.ties import level_ties

# A query's candidates must include every row within this factor of the distance at the depth. One
# tolerance is for the last tie, and the other for the rounding of the float64 distances themselves.
TIE_REACH = 1 + 2 * TOLERANCE


def list_candidates(is_candidate: Bools) -> Ints:
    """Turn a mask (n_queries, n_rows) into lists of rows (n_queries, width), padded with -1."""
    query, row = np.divmod(np.flatnonzero(is_candidate), is_candidate.shape[1])
    counts = np.bincount(query, minlength=len(is_candidate))
    candidates = np.full((len(is_candidate), counts.max()), -1)
    candidates[np.arange(candidates.shape[1]) < counts[:, None]] = row
    return candidates


def rank_candidates(
    distances: Floats, candidates: Ints, depth: int, row_values: RowValues | None
) -> Neighbours:
    """Return the nearest `depth` of each query's candidates, with ties in the order of the rows.

    `distances` and `candidates` are (n_queries, width), padded with inf and -1. If there are
    `row_values`, they are summed over the rest of the last tie.
    """
    by_distance = np.arange(len(distances))[:, None], np.argsort(distances, axis=1)
    distances = distances[by_distance]
    candidates = candidates[by_distance]
    tie_totals = TieTotals.empty()

    # Most queries have no tie that matters, and are spared the slower sort.
    nearest = distances[:, : depth + 1]
    has_tie = (nearest[:, 1:] <= nearest[:, :-1] * (1 + TOLERANCE)).any(axis=1)
    tied_queries = np.flatnonzero(has_tie)
    if len(tied_queries):
        levelled = level_ties(distances[tied_queries])
        by_tie = tied_queries[:, None], np.lexsort((candidates[tied_queries], levelled), axis=1)
        distances[tied_queries] = distances[by_tie]
        candidates[tied_queries] = candidates[by_tie]
        if row_values is not None:
            position, place = np.nonzero(levelled[:, depth:] == levelled[:, depth - 1, None])
            queries = tied_queries[position]
            entries = row_values.list_entries(queries, candidates[queries, depth + place])
            tie_totals = TieTotals.sum_entries(*entries)
    indices = candidates[:, :depth].astype(np.int32)
    return Neighbours(np.ascontiguousarray(distances[:, :depth]), indices, tie_totals)
