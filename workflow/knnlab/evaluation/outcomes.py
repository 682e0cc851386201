"""What a model answered on the test rows of all splits."""

from dataclasses import dataclass

import numpy as np

from knnlab.common.types import Bools, Floats, Ints
from knnlab.evaluation.scores import SCORES, score


def _spans(numbers: Ints) -> list[slice]:
    starts = np.searchsorted(numbers, np.arange(numbers[-1] + 2)).tolist()
    return list(map(slice, starts[:-1], starts[1:]))


@dataclass(frozen=True)
class Outcomes:
    """One entry for each test row of each split, split after split.

    `row` indexes the data set. `commonest`, `train_rows` and `repeat` have one entry for each
    split: the commonest class of its training rows, their number before any sample was taken of
    them, and the draw that made it.
    """

    split: Ints
    row: Ints
    actual: Ints
    predicted: Ints
    tied: Bools
    probabilities: Floats
    commonest: Ints
    train_rows: Ints
    repeat: Ints

    @property
    def spans(self) -> list[slice]:
        return _spans(self.split)

    @property
    def test_to_train(self) -> float:
        return len(self.row) / int(self.train_rows.sum())

    @property
    def reuse(self) -> float:
        """The share of a split's training rows that other splits test: 0 for one split."""
        elsewhere = len(np.unique(self.row)) * len(self.train_rows) - len(self.row)
        return elsewhere / int(self.train_rows.sum())

    def pairs_with(self, other: "Outcomes") -> bool:
        """Whether each split has the same test rows and labels."""
        keys = ("split", "row", "actual")
        return all(np.array_equal(getattr(self, key), getattr(other, key)) for key in keys)

    def scores(self, name: str, baseline: bool = False) -> Floats:
        """The model's scores, or those of always answering the commonest class.

        Accuracy has one for each split. A fold may lack a rare class, so a score that averages
        over classes has one for each repeat, from the predictions of all its folds.
        """
        answers = self.commonest[self.split] if baseline else self.predicted
        spans = _spans(self.repeat[self.split]) if SCORES[name].averages_classes else self.spans
        if not SCORES[name].needs_probabilities:
            return np.array([score(name, self.actual[s], answers[s]) for s in spans])
        sure = answers[:, None] == np.arange(self.probabilities.shape[1])
        shares = sure.astype(np.float64) if baseline else self.probabilities
        return np.array([score(name, self.actual[s], answers[s], shares[s]) for s in spans])

    def confident_mistakes(self, most: int) -> list[int]:
        """The entries with the surest wrong answers, one for each row."""
        wrong = np.flatnonzero(self.predicted != self.actual)
        wrong = wrong[np.argsort(-self.probabilities[wrong, self.predicted[wrong]], kind="stable")]
        first = np.sort(np.unique(self.row[wrong], return_index=True)[1])
        return [int(place) for place in wrong[first[:most]]]
