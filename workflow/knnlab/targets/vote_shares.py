"""Explaining predictions by each neighbour's share of the vote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise

import numpy as np

from knnlab.arrays.types import Floats, Ints, Numbers
from knnlab.methods.candidates import VoteSpec
from knnlab.records.testing import VoteShare
from knnlab.search.neighbours import Neighbours, TieTotals
from knnlab.targets.neighbour_weights import weigh_neighbours

SEVERAL_ROWS = -1  # In place of a row, for an entry that sums some.


@dataclass(frozen=True)
class VoteShares:
    """Some queries' neighbours, as arrays with an entry for each, sorted by `query`.

    An entry is one training `row`, or else it sums `n_rows` of them. `label` is as `y` has it, and
    NaN for rows of several labels. A query's `share`s add up to 1.
    """

    query: Ints
    row: Ints
    label: Floats
    distance: Floats
    share: Floats
    n_rows: Ints

    @classmethod
    def join(cls, parts: Sequence["VoteShares"]) -> "VoteShares":
        """Return the entries of all the parts by query, and otherwise in the order given."""
        names = [field.name for field in fields(cls)]
        joined = cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))
        return joined.take(np.argsort(joined.query, kind="stable"))

    @classmethod
    def empty(cls) -> "VoteShares":
        """Return the shares of no queries."""
        integers = np.empty(0, dtype=np.int64)
        return cls(integers, integers, np.empty(0), np.empty(0), np.empty(0), integers)

    def take(self, entries: Numbers) -> "VoteShares":
        """Return the entries at those positions, or under that mask."""
        return VoteShares(*(getattr(self, field.name)[entries] for field in fields(self)))

    def renumber_queries(self, numbers: Ints) -> "VoteShares":
        """Give query i the number `numbers[i]`."""
        return replace(self, query=numbers[self.query])

    def renumber_rows(self, numbers: Ints) -> "VoteShares":
        """Give training row i the number `numbers[i]`."""
        return replace(self, row=np.where(self.row == SEVERAL_ROWS, self.row, numbers[self.row]))

    def find_starts(self, n_queries: int) -> Ints:
        """Return where each query's entries start, and then where the last one's end."""
        return np.searchsorted(self.query, np.arange(n_queries + 1))

    def shorten(self, most: int, by_label: bool) -> "VoteShares":
        """Keep each query's first `most` rows, and sum the others, if `by_label` in each class."""
        is_one_row = self.row != SEVERAL_ROWS
        n_before = np.cumsum(is_one_row) - is_one_row
        position = n_before - n_before[np.searchsorted(self.query, self.query)]
        is_listed = is_one_row & (position < most)
        others = self.take(~is_listed)
        others = replace(others, row=np.full_like(others.row, SEVERAL_ROWS))
        if not by_label:
            others = replace(others, label=np.full_like(others.label, np.nan))
        return VoteShares.join([self.take(is_listed), _sum_alike(others, np.add)])

    def iter_queries(self, n_queries: int) -> Iterator[list[VoteShare]]:
        """Yield each query's entries as records."""
        for start, stop in pairwise(self.find_starts(n_queries).tolist()):
            columns = (self.row, self.label, self.distance, self.share, self.n_rows)
            entries = zip(*(column[start:stop].tolist() for column in columns), strict=True)
            yield [VoteShare(None if row < 0 else row, *others) for row, *others in entries]


def list_vote_shares(
    neighbours: Neighbours, y: Numbers, vote: VoteSpec, k: int, unlisted: TieTotals
) -> VoteShares:
    """Return the neighbours that have a weight, nearest first.

    `unlisted` counts the rows of each tie that runs past the list. Its `column` is their label.
    """
    n_unlisted = np.bincount(unlisted.query, unlisted.total, len(neighbours)).astype(np.float64)
    weights = weigh_neighbours(neighbours.distances, n_unlisted, vote, k)
    queries, places = np.nonzero(weights.listed)
    rows = neighbours.indices[queries, places].astype(np.int64)
    listed = VoteShares(
        query=queries,
        row=rows,
        label=y[rows].astype(np.float64),
        distance=neighbours.distances[queries, places],
        share=weights.listed[queries, places],
        n_rows=np.ones_like(rows),
    )
    summed = VoteShares(
        query=unlisted.query,
        row=np.full(len(unlisted), SEVERAL_ROWS),
        label=unlisted.column.astype(np.float64),
        distance=neighbours.distances[unlisted.query, -1],
        share=weights.unlisted[unlisted.query] * unlisted.total,
        n_rows=unlisted.total.astype(np.int64),
    )
    return VoteShares.join([listed, summed.take(summed.share > 0)])


def list_mixed_vote_shares(
    neighbours: Neighbours, y: Numbers, vote: VoteSpec, k: int, n_unlisted: Floats
) -> VoteShares:
    """Call `list_vote_shares` for labels that are not counted apart, given each query's total."""
    queries = np.flatnonzero(n_unlisted)
    unlisted = TieTotals(queries, np.zeros_like(queries), n_unlisted[queries])
    shares = list_vote_shares(neighbours, y, vote, k, unlisted)
    return replace(shares, label=np.where(shares.row == SEVERAL_ROWS, np.nan, shares.label))


def divide_by_class_sizes(shares: VoteShares, class_sizes: Floats) -> VoteShares:
    """Return the shares under uniform priors. `class_sizes` is (entries,)."""
    weights = shares.share / np.maximum(class_sizes, 1)
    return replace(shares, share=weights / np.bincount(shares.query, weights)[shares.query])


def merge_vote_shares(of_members: list[VoteShares], weights: list[float]) -> VoteShares:
    """Add up each row's shares over an ensemble's members, and put the largest first.

    A row keeps its distance under the first member in which it votes.
    """
    if len(of_members) == 1:
        return of_members[0]
    pairs = zip(of_members, weights, strict=True)
    joined = VoteShares.join([replace(each, share=weight * each.share) for each, weight in pairs])
    return _sum_alike(joined, np.maximum)  # The members may well count the same rows.


def _sum_alike(shares: VoteShares, combine_counts: np.ufunc) -> VoteShares:
    """Sum the entries that have one query, row and label, and order each query's by share.

    A sum has the first entry's distance, and `combine_counts` gives its `n_rows`.
    """
    order = np.lexsort((shares.label, shares.row, shares.query))
    keys = np.column_stack([shares.query, shares.row, np.nan_to_num(shares.label)])[order]
    is_first = np.ones(len(order), dtype=bool)
    is_first[1:] = (keys[1:] != keys[:-1]).any(axis=1)
    sum_of_entry = np.cumsum(is_first) - 1
    sums = replace(
        shares.take(order[is_first]),
        share=np.bincount(sum_of_entry, shares.share[order]).astype(np.float64),
        n_rows=combine_counts.reduceat(shares.n_rows[order], np.flatnonzero(is_first)),
    )
    return sums.take(np.lexsort((order[is_first], -sums.share, sums.query)))
