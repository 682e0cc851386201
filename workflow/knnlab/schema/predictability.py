"""How well a table's other columns predict one of them. It only ever leads to a question."""

import math

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.io.numbers import NumberReader
from knnlab.schema import kinds

_MAX_ROWS = 1000
_MAX_COLUMNS = 200
_MAX_VALUE = 1e100  # The squares of larger numbers could overflow.
_N_NEIGHBOURS = 5
_N_BINS = 10


def _compute_kappa(y_true: Ints, y_pred: Ints) -> float:
    """Return Cohen's kappa, which is 0 for chance and 1 for no mistake."""
    n_classes = max(y_true.max(), y_pred.max()) + 1
    n_pairs = np.bincount(y_true, minlength=n_classes) @ np.bincount(y_pred, minlength=n_classes)
    chance = float(n_pairs) / len(y_true) ** 2
    if chance >= 1:
        return 0.0
    return float((np.mean(y_true == y_pred) - chance) / (1 - chance))


class ColumnSample:
    """Some distinct rows of the columns that could be features, and of the `required` ones."""

    def __init__(self, reader: NumberReader, required: tuple[int, ...]) -> None:
        table = reader.table
        rows = np.random.RandomState(0).permutation(len(table))[:_MAX_ROWS]
        step = math.ceil(len(table.columns) / _MAX_COLUMNS)
        numbers: dict[int, Floats] = {}
        codes: dict[int, Ints] = {}
        for position in sorted({*range(0, len(table.columns), step), *required}):
            kind = kinds.infer_kind(reader, position)
            if kind == "number":
                values = reader.read(position).values[rows].astype(np.float64)
                numbers[position] = np.where(np.abs(values) < _MAX_VALUE, values, np.nan)
                codes[position] = np.unique(numbers[position], return_inverse=True)[1]
            elif kind == "category" or position in required:
                cell_codes = table.columns[position].cells.codes[rows]
                codes[position] = np.unique(cell_codes, return_inverse=True)[1]
        # A duplicate of a row would predict all its columns.
        _, distinct = np.unique(np.column_stack(list(codes.values())), axis=0, return_index=True)
        self.n_rows = len(distinct)
        self._numbers = {position: values[distinct] for position, values in numbers.items()}
        self._codes = {position: values[distinct] for position, values in codes.items()}

    def measure_kappa(self, position: int) -> float:
        """Return the best leave-one-out kappa of 5-NN on all other columns, or of any one alone."""
        target = self._codes[position]
        others = [other for other in self._codes if other != position]
        predictions = [self._predict_from_all(others, target)]
        predictions += [self._predict_from_one(other, target) for other in others]
        return max(_compute_kappa(target, y_pred) for y_pred in predictions)

    def _encode(self, position: int) -> Floats:
        """Return a column as coordinates (rows, axes): standardized, or else one-hot."""
        if position not in self._numbers:
            codes = self._codes[position]
            return np.equal.outer(codes, np.unique(codes)) / 2**0.5
        values = self._numbers[position]
        if np.isnan(values).all():
            return np.zeros((self.n_rows, 1))
        return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))[:, None]

    def _predict_from_all(self, positions: list[int], target: Ints) -> Ints:
        points = np.hstack([self._encode(position) for position in positions])
        distances = (np.square(points).sum(axis=1) - 2 * points @ points.T).round(6)
        np.fill_diagonal(distances, np.inf)
        votes = target[np.argsort(distances, axis=1, kind="stable")[:, :_N_NEIGHBOURS]]
        n_agreeing = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        return np.asarray(votes[np.arange(self.n_rows), n_agreeing.argmax(axis=1)])

    def _predict_from_one(self, position: int, target: Ints) -> Ints:
        """Return for each row the most frequent target of the other rows with a like value."""
        codes = self._codes[position]
        if position in self._numbers and codes.max() >= _N_BINS:
            codes = np.searchsorted(np.sort(codes), codes) * _N_BINS // self.n_rows
        counts = np.zeros((codes.max() + 1, target.max() + 1))
        np.add.at(counts, (codes, target), 1)
        counts_of_others = counts[codes]
        counts_of_others[np.arange(self.n_rows), target] -= 1
        return np.asarray(counts_of_others.argmax(axis=1))
