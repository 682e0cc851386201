"""Who voted for a prediction, and with what share."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.search.neighbours import Neighbours
from knnlab.voting.vote import Rule, last_tie, vote_weights


@dataclass(frozen=True)
class Voter:
    """One training row, or with `row` None, the `count` rows of a class in a tie past the depth."""

    row: int | None
    label: int
    distance: float
    share: float
    count: int = 1


def voters(found: Neighbours, labels: Ints, sizes: Ints, rule: Rule, k: int) -> list[Voter]:
    """Of the one query in `found`, nearest first. `sizes` is (classes,).

    The shares, which include the priors, add up to 1.
    """
    depth, (_, extra_labels, extra_counts) = found.rows.shape[1], found.overflow.T
    place = np.minimum(np.arange(depth + len(extra_labels)), depth - 1)
    classes = np.concatenate([labels[found.rows[0]], extra_labels])
    counts = np.concatenate([np.ones(depth, dtype=int), extra_counts])
    distances, kth = found.distances[0, place], found.distances[0, k - 1]
    if rule.distance_ties == "share":
        seats = (distances < kth) + (distances == kth) * last_tie(found, labels, k)[0]
    else:
        seats = np.arange(len(place)) < k
    weights = vote_weights(found.distances, rule, k)[0, np.minimum(place, k - 1)] * seats * counts
    weights /= np.maximum(sizes[classes], 1) if rule.priors == "uniform" else 1
    weights /= weights.sum()
    rows = found.rows[0].tolist() + [None] * len(extra_labels)
    return [
        Voter(rows[i], int(classes[i]), float(distances[i]), float(weights[i]), int(counts[i]))
        for i in np.flatnonzero(weights)
    ]
