"""Who voted for a prediction, and with what share."""

from dataclasses import dataclass

import numpy as np

from knnlab.knn.candidates import Candidate
from knnlab.knn.neighbours import Neighbours
from knnlab.knn.types import Ints
from knnlab.knn.voting import ballots


@dataclass(frozen=True)
class Voter:
    """One training row, or with `row` None, the `count` rows of a class in a tie past the depth."""

    row: int | None
    label: int
    distance: float
    share: float
    count: int = 1


def voters(
    found: Neighbours, query: int, labels: Ints, sizes: Ints, candidate: Candidate
) -> list[Voter]:
    """Nearest first. The shares, which include the priors, add up to 1. `sizes` is (classes,)."""
    own = found.span(query, query + 1)
    cast = ballots(own, labels, candidate)
    weights = cast.weight / (
        np.maximum(sizes[cast.label], 1) if candidate.priors == "uniform" else 1
    )
    rows = own.rows[0].tolist() + [None] * len(own.spill)
    counts = [1] * own.rows.shape[1] + own.spill[:, 2].tolist()
    total = weights.sum()
    return [
        Voter(
            rows[i],
            int(cast.label[i]),
            float(cast.distance[i]),
            float(weights[i] / total),
            counts[i],
        )
        for i in np.flatnonzero(weights)
    ]
