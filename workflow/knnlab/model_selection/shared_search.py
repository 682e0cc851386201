"""Deriving every split's neighbours from one deeper search of all the rows for each other.

That is possible where a split learns nothing from its training rows, since the distances are then
the same in every split. Labels take no part, and a split keeps only its own training rows.
"""

import numpy as np

from knnlab.arrays.types import Bools, Ints
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.search.ranking import TIE_REACH, rank_candidates

# A split takes from the shared lists only if they should hold so many times the rows that it needs.
_LEAST_SURPLUS = 1.25


def can_serve(shared: Neighbours, train: Ints, n_rows: int, depth: int) -> bool:
    """Return whether the shared lists should be deep enough for most of a split's test rows."""
    has_repeated_rows = bool((train[1:] == train[:-1]).any())
    is_deep_enough = shared.depth * len(train) / n_rows >= _LEAST_SURPLUS * depth
    return not has_repeated_rows and (is_deep_enough or shared.depth == n_rows)


def keep_training_rows(
    shared: Neighbours, train: Ints, n_rows: int, depth: int, row_values: RowValues
) -> tuple[Neighbours, Bools]:
    """Return what a search among `train` would give, and a mask of the lists for which that holds.

    `shared` has some lists of the nearest of all `n_rows` rows, with unlevelled ties. A list runs
    out unless it goes on beyond the whole of the tie at the `depth`.
    """
    position_in_train = np.full(n_rows, -1)
    position_in_train[train] = np.arange(len(train))
    candidates = position_in_train[shared.indices]
    distances = np.where(candidates >= 0, shared.distances, np.inf)
    farthest_needed = np.partition(distances, depth - 1, axis=1)[:, depth - 1]
    is_complete = farthest_needed * TIE_REACH**2 < shared.distances[:, -1]
    is_complete |= shared.depth == n_rows
    # The caller searches again for the others, so they get placeholders, which have no ties.
    distances[~is_complete] = np.arange(shared.depth)
    return rank_candidates(distances, candidates, depth, row_values), is_complete
