"""The editing rules that `methods.editings` lists, which remove training rows of classes.

Each takes an `EditingSet`, and returns the sorted positions of the rows to keep. All votes are
unweighted, and rows at a tied distance share them.
"""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Matrix, is_sparse, to_dense
from knnlab.backend.choice import Backend
from knnlab.constants import TOLERANCE
from knnlab.methods.candidates import VoteSpec
from knnlab.methods.metrics import MetricSpec, get_metric
from knnlab.search.index import find_neighbours
from knnlab.search.neighbours import Neighbours, RowValues
from knnlab.targets.target import TrainingLabels, Votes
from knnlab.targets.voting import predict_classes

_PLAIN_VOTE = VoteSpec(vote_ties="smallest")
_MULTIEDIT_BLOCKS = 3
_MULTIEDIT_QUIET_PASSES = 5  # It ends after this many passes in a row that remove nothing.
_CONDENSE_BLOCK_ROWS = 512  # So many rows are checked with one search.
_CELLS_IN_CACHE = 2**15


@dataclass(frozen=True)
class EditingSet:
    """Preprocessed training rows, as `points`, with their `labels` and `model.editing_k`."""

    points: Matrix
    labels: Ints
    metric: str | MetricSpec
    k: int
    backend: Backend

    def search(self, train: Ints, queries: Ints, depth: int) -> Neighbours:
        """Find the nearest of the rows `train` to each of the rows `queries`."""
        train_points = self.points if len(train) == len(self.points) else self.points[train]
        query_points = train_points if queries is train else self.points[queries]
        one_hot = RowValues.one_hot(self.labels[train])
        return find_neighbours(
            train_points, query_points, depth, self.metric, self.backend, one_hot
        )

    def vote(self, neighbours: Neighbours, train: Ints) -> Votes:
        """Take a vote among all of the neighbours, which were found among the rows `train`."""
        class_sizes = np.bincount(self.labels).astype(float)
        labels = TrainingLabels.for_one_split(self.labels[train], class_sizes, len(neighbours))
        levelled = neighbours.level_ties()
        return predict_classes(levelled, labels, _PLAIN_VOTE, neighbours.depth, self.backend)

    def is_label_supported(self, neighbours: Neighbours, train: Ints, queries: Ints) -> Bools:
        """Return whether each query's own class has the most votes, alone or in a tie."""
        probabilities = self.vote(neighbours, train).probabilities
        of_own_class = probabilities[np.arange(len(queries)), self.labels[queries]]
        return np.asarray(of_own_class >= to_dense(probabilities.max(axis=1)) * (1 - TOLERANCE))

    def keep(self, rows: Ints, is_wanted: Bools) -> Ints:
        """Return the wanted rows, and all the rows of any class that would otherwise vanish."""
        labels = self.labels[rows]
        return rows[is_wanted | ~np.isin(labels, labels[is_wanted])]


def keep_all(data: EditingSet) -> Ints:
    """Keep every row."""
    return np.arange(len(data.labels))


def edit_once(data: EditingSet) -> Ints:
    """Remove the rows that their k nearest other rows misclassify (Wilson, 1972)."""
    return _remove_misclassified(data, keep_all(data))


def edit_repeatedly(data: EditingSet) -> Ints:
    """Repeat Wilson's editing until it removes nothing (Tomek, 1976)."""
    rows = keep_all(data)
    while True:
        kept = _remove_misclassified(data, rows)
        if len(kept) == len(rows):
            return rows
        rows = kept


def _remove_misclassified(data: EditingSet, rows: Ints) -> Ints:
    if len(rows) < 2:
        return rows
    k = min(data.k, len(rows) - 1)
    positions = np.arange(len(rows))
    with_self = data.search(rows, rows, k + 1).level_ties()
    others = with_self.exclude_own_rows(
        positions, positions, RowValues.one_hot(data.labels[rows]), k
    )
    return data.keep(rows, data.is_label_supported(others, rows, rows))


def multiedit(data: EditingSet) -> Ints:
    """Divide the rows into blocks, and remove those that 1-NN on the next block misclassifies.

    That is repeated until it removes nothing for several passes (Devijver and Kittler, 1980).
    """
    random = np.random.RandomState(0)
    rows = keep_all(data)
    n_quiet_passes = 0
    while n_quiet_passes < _MULTIEDIT_QUIET_PASSES and len(rows) >= _MULTIEDIT_BLOCKS:
        block_of_row = np.empty(len(rows), dtype=np.int64)
        block_of_row[random.permutation(len(rows))] = np.arange(len(rows)) % _MULTIEDIT_BLOCKS
        is_wanted = np.empty(len(rows), dtype=bool)
        for block in range(_MULTIEDIT_BLOCKS):
            queries = rows[block_of_row == block]
            train = rows[block_of_row == (block + 1) % _MULTIEDIT_BLOCKS]
            nearest = data.search(train, queries, 1)
            is_wanted[block_of_row == block] = data.is_label_supported(nearest, train, queries)
        kept = data.keep(rows, is_wanted)
        n_quiet_passes = n_quiet_passes + 1 if len(kept) == len(rows) else 0
        rows = kept
    return rows


def condense(data: EditingSet) -> Ints:
    """Start from each class's first row, and add each row that 1-NN gets wrong (Hart, 1968)."""
    is_kept = np.zeros(len(data.labels), dtype=bool)
    _, first_of_each_class = np.unique(data.labels, return_index=True)
    is_kept[first_of_each_class] = True
    n_kept_before = 0
    while is_kept.sum() > n_kept_before:
        n_kept_before = is_kept.sum()
        others = np.flatnonzero(~is_kept)
        for start in range(0, len(others), _CONDENSE_BLOCK_ROWS):
            _condense_block(data, is_kept, others[start : start + _CONDENSE_BLOCK_ROWS])
    return np.flatnonzero(is_kept)


def _condense_block(data: EditingSet, is_kept: Bools, block: Ints) -> None:
    """Go through a block of rows in order, and mark those to keep in `is_kept`.

    One search classifies the whole block by the rows that were kept before it. Each row that is
    then added can change that only for the later rows to which it is the nearest.
    """
    train = np.flatnonzero(is_kept)
    labels = data.labels[block]
    neighbours = data.search(train, block, 1)
    votes = data.vote(neighbours, train)
    nearest = neighbours.distances[:, 0]
    is_correct = (votes.y_pred == labels) & ~votes.tied
    points = data.points[block]
    if is_sparse(points) and get_metric(data.metric).is_norm:  # These few rows use few columns.
        points = points[:, np.union1d(points.indices, [0])].toarray()
    distances_from: dict[int, Floats] = {}
    for position in range(len(block)):
        if is_correct[position]:
            continue
        is_kept[block[position]] = True
        later = slice(position + 1, None)
        if position not in distances_from:
            misclassified = position + np.flatnonzero(~is_correct[position:])
            distances_from = _measure_from_first(points, misclassified, data.metric)
        distances = distances_from[position][later]
        has_same_label = labels[later] == labels[position]
        is_nearer = distances * (1 + TOLERANCE) < nearest[later]
        is_farther = distances > nearest[later] * (1 + TOLERANCE)
        stays_correct = is_correct[later] & (has_same_label | is_farther)
        is_correct[later] = np.where(is_nearer, has_same_label, stays_correct)
        nearest[later] = np.minimum(nearest[later], distances)


def _measure_from_first(
    points: Floats, positions: Ints, metric: str | MetricSpec
) -> dict[int, Floats]:
    """Return the distances from each of the first few of the rising `positions` to the points.

    Several are taken at once, since each call of a metric has a fixed cost. The distances to the
    points before the first position are not needed, and are NaN.
    """
    first = positions[0]
    batch = positions[: max(1, _CELLS_IN_CACHE // points.size)]
    distances = np.full((len(batch), len(points)), np.nan)
    distances[:, first:] = get_metric(metric).pairwise(points[first:], points[batch]).T
    return dict(zip(batch.tolist(), distances, strict=True))
