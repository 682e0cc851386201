"""Each neighbour's weight in a mean over the k nearest, where tied rows share the last places.

A target that uses this gives every row a 1 in the column `COUNT` of its `encode`, so that the
search counts the rows of a tie that is too long to list.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Bools, Floats
from knnlab.methods.candidates import VoteSpec
from knnlab.search.neighbours import Neighbours
from knnlab.targets.weightings import compute_weights

COUNT = 0
_NEIGHBOURS_IN_CACHE = 2**16


@dataclass(frozen=True)
class NeighbourWeights:
    """The weights of each query's nearest rows, which add up to 1.

    `listed` (queries, width) is for the first neighbours in the list. `unlisted` (queries,) is the
    weight of each row of a tie that runs past the list. `is_shared` (queries,) says whether more
    rows tied for the k-th place than there was room for.
    """

    listed: Floats
    unlisted: Floats
    is_shared: Bools

    @property
    def width(self) -> int:
        """The number of listed neighbours that may have a weight."""
        return int(self.listed.shape[1])


def iter_small_chunks(neighbours: Neighbours) -> Iterator[tuple[slice, Neighbours]]:
    """Yield the positions and the neighbours of as many queries at a time as fit the cache."""
    step = max(1, _NEIGHBOURS_IN_CACHE // neighbours.depth)
    for start in range(0, len(neighbours), step):
        yield slice(start, start + step), neighbours.take_range(start, start + step)


def sum_unlisted(neighbours: Neighbours, column: int = COUNT) -> Floats:
    """Return one column's sum over each query's unlisted rows, by default their number."""
    ties = neighbours.tie_totals
    in_column = ties.column == column
    totals = np.bincount(ties.query[in_column], ties.total[in_column], len(neighbours))
    return totals.astype(np.float64, copy=False)


def weigh_neighbours(
    distances: Floats, n_unlisted: Floats, vote: VoteSpec, k: int
) -> NeighbourWeights:
    """Weigh the neighbours at these levelled `distances` (queries, depth)."""
    weights = compute_weights(distances, vote, k)
    unlisted = np.zeros(len(distances))
    is_shared = distances[:, k] == distances[:, k - 1] if k < distances.shape[1] else n_unlisted > 0
    is_shared &= weights[:, -1] > 0
    if vote.distance_ties == "share" and is_shared.any():
        queries = np.flatnonzero(is_shared)
        kth_distance = distances[queries, k - 1 : k]
        in_tie = distances[queries] == kth_distance
        n_beyond = np.where(in_tie[:, -1], n_unlisted[queries], 0)
        n_places = in_tie[:, :k].sum(axis=1)
        weight_in_tie = weights[queries, -1] * n_places / (in_tie.sum(axis=1) + n_beyond)
        width = int(np.flatnonzero(in_tie.any(axis=0))[-1]) + 1
        weights = np.hstack([weights, np.zeros((len(weights), width - k))])
        weights[queries] = np.where(in_tie[:, :width], weight_in_tie[:, None], weights[queries])
        unlisted[queries] = np.where(n_beyond > 0, weight_in_tie, 0)
    totals = np.einsum("ij->i", weights) + unlisted * n_unlisted
    weights /= totals[:, None]
    return NeighbourWeights(weights, unlisted / totals, is_shared)
