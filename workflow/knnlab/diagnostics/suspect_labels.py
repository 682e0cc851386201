"""Finding training rows whose labels may be wrong, from the out-of-fold neighbours."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.choice import Backend
from knnlab.methods.candidates import VoteSpec
from knnlab.model_selection.split_search import SplitNeighbours
from knnlab.model_selection.splits import Repeat
from knnlab.targets.vote_shares import VoteShares
from knnlab.targets.voting import count_votes

N_NEIGHBOURS = 15
_HIGHEST_MARGIN = -0.4
_LEAST_SHORTFALL = 1.0  # How far below the median of its class a suspect's margin must be.
_CELLS_AT_ONCE = 2**22
_DIGITS = 12  # Shares that differ beyond these are equal in exact arithmetic.


@dataclass(frozen=True)
class SuspectLabels:
    """Rows, most suspect first, with their `label`, and the `share` of the `suggested` class."""

    FILE_STEM: ClassVar[str] = "suspects"

    row: Ints
    label: Ints
    suggested: Ints
    share: Floats


def find_suspect_labels(
    neighbours: SplitNeighbours, repeats: list[Repeat], backend: Backend
) -> SuspectLabels:
    """List the rows whose neighbours firmly prefer another class.

    A row's *margin* is its own class's share of its neighbours, minus the largest other share. It
    must also be far below the median margin of its class, so that a class that seldom wins its own
    rows' votes is not accused for that. Each row is judged in the first repeat that validates it.
    """
    k = _choose_k(neighbours)
    n_classes = neighbours.training.totals.shape[1]
    step = max(1, _CELLS_AT_ONCE // max(n_classes, 2 * neighbours.neighbours.depth))
    is_judged = np.zeros(len(neighbours.y), dtype=bool)
    chunks = []
    for repeat in repeats:
        unjudged = np.flatnonzero(~is_judged[repeat.test_rows])
        is_judged[repeat.test_rows] = True
        for start in range(0, len(unjudged), step):
            positions = unjudged[start : start + step]
            of_rows, training = neighbours.take_repeat(repeat, positions)
            (shares,) = count_votes(of_rows, training, VoteSpec(), [k], True, backend).probabilities
            rows = repeat.test_rows[positions]
            labels = training.y[rows]
            label_share = shares[np.arange(len(rows)), labels]
            shares[np.arange(len(rows)), labels] = -1
            chunks.append((rows, labels, label_share, shares.argmax(axis=1), shares.max(axis=1)))
    rows, labels, label_share, suggested, suggested_share = map(
        np.concatenate, zip(*chunks, strict=True)
    )

    margin = (label_share - suggested_share).round(_DIGITS)
    shortfall = _find_class_medians(margin, labels)[labels] - margin
    order = np.lexsort((rows, -shortfall, margin))
    is_suspect = (margin <= _HIGHEST_MARGIN) & (shortfall.round(_DIGITS) >= _LEAST_SHORTFALL)
    order = order[is_suspect[order]]
    return SuspectLabels(rows[order], labels[order], suggested[order], suggested_share[order])


def explain_suspects(neighbours: SplitNeighbours, repeats: list[Repeat], rows: Ints) -> VoteShares:
    """Return the neighbours by which those rows were judged, which become the queries in turn."""
    k = _choose_k(neighbours)
    query_of_row = np.full(len(neighbours.y), -1)
    query_of_row[rows] = np.arange(len(rows))
    explained = [VoteShares.empty()]
    for repeat in repeats:
        queries = query_of_row[repeat.test_rows]
        query_of_row[repeat.test_rows] = -1
        positions = np.flatnonzero(queries >= 0)
        if len(positions):
            of_rows, training = neighbours.take_repeat(repeat, positions)
            shares = neighbours.target.explain(of_rows, training, VoteSpec(), k)
            explained.append(shares.shorten(k, by_label=True).renumber_queries(queries[positions]))
    return VoteShares.join(explained)


def _choose_k(neighbours: SplitNeighbours) -> int:
    return min(N_NEIGHBOURS, int(neighbours.training.n_rows.min()))


def _find_class_medians(values: Floats, labels: Ints) -> Floats:
    """Return the median value of each class, which of an even number is the upper middle one."""
    class_sizes = np.bincount(labels)
    middles = (np.cumsum(class_sizes) - (class_sizes + 1) // 2).clip(0, len(values) - 1)
    return np.asarray(values[np.lexsort((values, labels))][middles])
