"""Removing training rows that mislead or are not needed.

Each method takes a `Sample` and returns the numbers of the rows to keep, rising.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Matrix, is_sparse, to_dense
from knnlab.common.choices import definer
from knnlab.constants import TOLERANCE
from knnlab.search.engine import SearchOptions, search
from knnlab.search.metrics import METRICS
from knnlab.search.neighbours import Neighbours
from knnlab.search.normed import Normed
from knnlab.voting.vote import Rule, TrainingLabels, Votes, vote

_BLOCK = 512  # Rows that `condense` checks with one search.


@dataclass(frozen=True)
class Sample:
    """Scaled training `rows` (rows, features) and their `labels`."""

    rows: Floats
    labels: Ints
    metric: str
    k: int
    options: SearchOptions

    def search(self, voters: Ints, queries: Ints, depth: int) -> Neighbours:
        train = self.rows if len(voters) == len(self.rows) else self.rows[voters]
        points = train if queries is voters else self.rows[queries]
        return search(train, points, depth, self.metric, self.labels[voters], options=self.options)

    def vote(self, found: Neighbours, voters: Ints) -> Votes:
        """Uniform and shared, among as many neighbours as were found."""
        training = TrainingLabels.single(self.labels[voters], np.bincount(self.labels), len(found))
        return vote(found.levelled(), training, Rule(vote_ties="smallest"), found.rows.shape[1])

    def agrees(self, found: Neighbours, voters: Ints, queries: Ints) -> Bools:
        """Whether each query's own class has a top score."""
        shares, own = self.vote(found, voters).probabilities, self.labels[queries]
        top: Bools = shares[np.arange(len(own)), own] >= to_dense(shares.max(axis=1)) * (
            1 - TOLERANCE
        )
        return top

    def keep(self, rows: Ints, wanted: Bools) -> Ints:
        """The wanted rows, and all those of a class that has no wanted row."""
        return rows[wanted | ~np.isin(self.labels[rows], self.labels[rows[wanted]])]


@dataclass(frozen=True)
class Editing:
    """In its `words`, {k} stands for `model.editing_k`, which it heeds only if it `uses_k`."""

    keep: Callable[[Sample], Ints]
    words: str
    uses_k: bool = False


EDITINGS: dict[str, Editing] = {}
define = definer(EDITINGS, Editing)


@define("no rule")
def none(sample: Sample) -> Ints:
    return np.arange(len(sample.rows))


def _wilson_pass(sample: Sample, rows: Ints) -> Ints:
    if len(rows) < 2:
        return rows
    depth, own = min(sample.k, len(rows) - 1), np.arange(len(rows))
    others = (
        sample.search(rows, rows, depth + 1)
        .levelled()
        .without(own, own, sample.labels[rows], depth)
    )
    return sample.keep(rows, sample.agrees(others, rows, rows))


@define("Wilson's edited nearest-neighbour rule (k = {k})", uses_k=True)
def wilson(sample: Sample) -> Ints:
    """Wilson (1972)."""
    return _wilson_pass(sample, np.arange(len(sample.rows)))


@define("Wilson's edited nearest-neighbour rule (k = {k}), repeated until stable", uses_k=True)
def repeated(sample: Sample) -> Ints:
    """Tomek (1976)."""
    rows: Ints = np.arange(len(sample.rows))
    while len(kept := _wilson_pass(sample, rows)) < len(rows):
        rows = kept
    return rows


@define("the multiedit algorithm")
def multiedit(sample: Sample) -> Ints:
    """Devijver and Kittler (1980)."""
    random, quiet_passes = np.random.RandomState(0), 0
    rows: Ints = np.arange(len(sample.rows))
    while quiet_passes < 5 and len(rows) >= 3:
        block = np.empty(len(rows), dtype=np.int64)
        block[random.permutation(len(rows))] = np.arange(len(rows)) % 3
        wanted = np.empty(len(rows), dtype=bool)
        for number in range(3):
            queries, voters = rows[block == number], rows[block == (number + 1) % 3]
            wanted[block == number] = sample.agrees(
                sample.search(voters, queries, 1), voters, queries
            )
        kept = sample.keep(rows, wanted)
        quiet_passes = quiet_passes + 1 if len(kept) == len(rows) else 0
        rows = kept
    return rows


@define("Hart's condensed nearest-neighbour rule")
def condense(sample: Sample) -> Ints:
    """Hart (1968)."""
    kept = np.zeros(len(sample.rows), dtype=bool)
    kept[np.unique(sample.labels, return_index=True)[1]] = True
    before = 0
    while kept.sum() > before:
        before, rest = kept.sum(), np.flatnonzero(~kept)
        for start in range(0, len(rest), _BLOCK):
            _absorb(sample, kept, rest[start : start + _BLOCK])
    return np.flatnonzero(kept)


def _absorb(sample: Sample, kept: Bools, block: Ints) -> None:
    """Hart's pass over one block: a search of the rows kept before it, updated by each new one."""
    voters, labels, metric = np.flatnonzero(kept), sample.labels[block], METRICS[sample.metric]
    found = sample.search(voters, block, 1)
    votes = sample.vote(found, voters)
    nearest, safe = found.distances[:, 0], (votes.predicted == labels) & ~votes.tied
    rows: Matrix = sample.rows[block]
    if is_sparse(rows):  # The columns that these few rows use are few too.
        rows = rows[:, np.union1d(rows.indices, [0])].toarray()
    space = Normed(rows, metric, map).enter(rows, map)
    for place in range(len(block)):
        if safe[place]:
            continue
        kept[block[place]] = True
        later = slice(place + 1, None)
        distances = np.ldexp(
            metric.distance(space.queries[later] - space.rows.whole[place]), space.exponent
        )
        same = labels[later] == labels[place]
        alone = distances * (1 + TOLERANCE) < nearest[later]
        farther = distances > nearest[later] * (1 + TOLERANCE)
        safe[later] = np.where(alone, same, safe[later] & (same | farther))
        nearest[later] = np.minimum(nearest[later], distances)
