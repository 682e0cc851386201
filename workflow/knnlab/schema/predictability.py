"""How well a table's other columns predict one of them. It only ever leads to a question."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.io.numbers import NumberReader
from knnlab.schema import kinds

_MOST_ROWS, _MOST_COLUMNS, _VOTERS, _BINS = 1000, 200, 5, 10


def _skill(actual: Ints, predicted: Ints) -> float:
    """Cohen's kappa: 0 for chance and 1 for no mistake."""
    size = max(actual.max(), predicted.max()) + 1
    pairs = np.bincount(actual, minlength=size) @ np.bincount(predicted, minlength=size)
    chance = float(pairs) / len(actual) ** 2
    return float((np.mean(actual == predicted) - chance) / (1 - chance)) if chance < 1 else 0.0


class Sample:
    """Some distinct rows of the columns that could be features."""

    def __init__(self, reader: NumberReader, wanted: tuple[int, ...]) -> None:
        table = reader.table
        rows = np.random.RandomState(0).permutation(len(table))[:_MOST_ROWS]
        step = -(-len(table.columns) // _MOST_COLUMNS)
        numbers: dict[int, Floats] = {}
        codes: dict[int, Ints] = {}
        for i in sorted({*range(0, len(table.columns), step), *wanted}):
            kind = kinds.kind_of(reader, i)
            if kind == "number":
                values = reader.read(i).values[rows].astype(np.float64)
                numbers[i] = np.where(np.abs(values) < 1e100, values, np.nan)
            if kind in ("number", "category") or i in wanted:
                own = numbers[i] if i in numbers else table.columns[i].cells.codes[rows]
                codes[i] = np.unique(own, return_inverse=True)[1]
        # A copy of a row would predict all its columns.
        kept = np.unique(np.column_stack(list(codes.values())), axis=0, return_index=True)[1]
        self.rows = len(kept)
        self._numbers = {i: values[kept] for i, values in numbers.items()}
        self._codes = {i: values[kept] for i, values in codes.items()}

    def _points(self, position: int) -> Floats:
        if position not in self._numbers:
            return np.equal.outer(self._codes[position], np.unique(self._codes[position])) / 2**0.5
        values = self._numbers[position]
        if np.isnan(values).all():
            return np.zeros((self.rows, 1))
        return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))[:, None]

    def _by_one(self, position: int, target: Ints) -> Ints:
        """For each row, the commonest answer among the others with a value like its own."""
        codes = self._codes[position]
        if position in self._numbers and codes.max() >= _BINS:
            codes = np.searchsorted(np.sort(codes), codes) * _BINS // self.rows
        counts = np.zeros((codes.max() + 1, target.max() + 1))
        np.add.at(counts, (codes, target), 1)
        others = counts[codes]
        others[np.arange(self.rows), target] -= 1
        return np.asarray(others.argmax(axis=1))

    def skill(self, position: int) -> float:
        """The better of a leave-one-out 5-NN on all other columns, and the best single one."""
        target, others = self._codes[position], [i for i in self._codes if i != position]
        points = np.hstack([self._points(i) for i in others])
        distances = (np.square(points).sum(axis=1) - 2 * points @ points.T).round(6)
        np.fill_diagonal(distances, np.inf)
        voters = target[np.argsort(distances, axis=1, kind="stable")[:, :_VOTERS]]
        agreeing = (voters[:, :, None] == voters[:, None, :]).sum(axis=2)
        by_all = voters[np.arange(self.rows), agreeing.argmax(axis=1)]
        answers = [by_all, *(self._by_one(i, target) for i in others)]
        return max(_skill(target, predicted) for predicted in answers)
