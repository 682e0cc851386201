"""What the out-of-fold neighbours say besides the scores. Nothing here searches again."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.neighbours import Neighbours
from knnlab.tuning.parts import Draw
from knnlab.tuning.sweep import OutOfFold
from knnlab.voting.vote import Rule, TrainingLabels, tallied

SUSPECT_K = 15
_FIRM_LEAD, _UNUSUAL = 0.4, 1.0
_SAMPLE, _MOST_KS, _CELLS = 2000, 32, 2**22


@dataclass(frozen=True)
class Suspects:
    """Rows, most suspect first, with their `label`, and the `share` of the `suggested` class."""

    row: Ints
    label: Ints
    suggested: Ints
    share: Floats


@dataclass(frozen=True)
class Errors:
    """For each of the `ks`, with equal votes: the error in `training`, and when `held_out`."""

    ks: Ints
    training: Floats
    held_out: Floats


def _some(search: OutOfFold, draw: Draw, places: Ints) -> tuple[Neighbours, TrainingLabels]:
    """Of the draw's held-out rows at those places."""
    parts = draw.first_part + draw.held_folds[places]
    labels = TrainingLabels(draw.known_labels(search.labels), search.sizes, parts)
    return search.found.take(draw.start + places), labels


def suspects(search: OutOfFold, draws: list[Draw]) -> Suspects:
    """A row's *margin* is its own class's share of its neighbours, less the largest other share.

    It is suspect if another class leads firmly, and its margin is far below the median of its
    class. So a class that seldom wins its own rows' votes is not accused for that.
    """
    k, pieces = min(SUSPECT_K, int(search.sizes.sum(axis=1).min())), []
    seen, step = (
        np.zeros(len(search.labels), dtype=bool),
        max(1, _CELLS // max(search.sizes.shape[1], 2 * search.found.rows.shape[1])),
    )
    for draw in draws:
        new = np.flatnonzero(~seen[draw.held])
        seen[draw.held] = True
        for places in (new[start : start + step] for start in range(0, len(new), step)):
            found, training = _some(search, draw, places)
            (shares,), rows = tallied(found, training, Rule(), [k], True)[2], draw.held[places]
            own = np.arange(len(rows)), training.labels[rows]
            mine, shares[own] = shares[own], -1
            pieces.append((rows, own[1], shares.argmax(axis=1), shares.max(axis=1), mine))
    row, label, other, share, mine = map(np.concatenate, zip(*pieces, strict=True))
    margin, sizes = (mine - share).round(12), np.bincount(label)
    middles = (np.cumsum(sizes) - (sizes + 1) // 2).clip(0, len(row) - 1)
    shortfall = margin[np.lexsort((margin, label))][middles][label] - margin
    order = np.lexsort((row, -shortfall, margin))
    order = order[(margin[order] <= -_FIRM_LEAD) & (shortfall[order].round(12) >= _UNUSUAL)]
    return Suspects(row[order], label[order], other[order], share[order])


def errors(search: OutOfFold, draw: Draw, ks: list[int]) -> Errors:
    """On a sample. In training, a row has joined its fold's training rows, and votes too.

    The `ks` are filled up to a range that shows both ends.
    """
    most = min(search.found.rows.shape[1], int(search.sizes.sum(axis=1).min()))
    ks = sorted({k for k in (*range(1, 22, 2), *ks[:: -(-len(ks) // _MOST_KS)]) if k <= most})
    places = np.arange(0, len(draw.held), -(-len(draw.held) // _SAMPLE))
    (found, training), rows = _some(search, draw, places), draw.held[places]
    distances, voters = np.c_[np.zeros(len(rows)), found.distances], np.c_[rows, found.rows]
    with_itself, actual = Neighbours(distances, voters, found.overflow), training.labels[rows]
    wrong = (tallied(own, training, Rule(), ks, False)[0] != actual for own in (with_itself, found))
    return Errors(np.array(ks), *(own.mean(axis=1) for own in wrong))
