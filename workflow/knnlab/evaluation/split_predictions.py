"""What a model answered on the test rows of all splits."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints, Matrix
from knnlab.evaluation.predictions import Estimate, Predictions
from knnlab.evaluation.scoring import estimate, score
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import ScoringOptions


def _spans(numbers: Ints) -> list[slice]:
    starts = np.searchsorted(numbers, np.arange(numbers[-1] + 2)).tolist()
    return list(map(slice, starts[:-1], starts[1:]))


@dataclass(frozen=True)
class SplitPredictions:
    """One entry for each test row of each split, split after split.

    `row` indexes the data set. The last five fields have one entry for each split: the most
    frequent class of its training rows, their number before and after `split.train_size` took a
    sample of them, how many were given a wrong label, and the repeat that the split belongs to.
    """

    FILE_STEM: ClassVar[str] = "predictions"

    split: Ints
    row: Ints
    y_true: Ints
    y_pred: Ints
    tied: Bools
    probabilities: Matrix
    baseline: Ints
    train_rows: Ints
    fitted_rows: Ints
    flipped_rows: Ints
    repeat: Ints

    @property
    def spans(self) -> list[slice]:
        return _spans(self.split)

    @property
    def role_swap_share(self) -> float:
        """How far rows swap roles between splits, from 0 for one split to 1 for k folds.

        Of the times that one row trains while another is tested, it is the expected share that
        are matched by a split in which the second trains while the first is tested.
        """
        n_splits = len(self.repeat)
        if n_splits > self.repeat[-1] + 1:
            return 1.0
        test_share = len(self.row) / (len(self.row) + int(self.train_rows.sum()))
        expected_swaps = (n_splits - 1) * test_share * (1 - test_share)
        return expected_swaps / (1 + expected_swaps)

    def pairs_with(self, other: "SplitPredictions") -> bool:
        """Whether each split has the same test rows and labels."""
        keys = ("split", "row", "y_true")
        return all(np.array_equal(getattr(self, key), getattr(other, key)) for key in keys)

    @property
    def predictions(self) -> Predictions:
        return Predictions(self.y_true, self.y_pred, self.probabilities)

    def _scored_apart(self, name: str) -> list[slice]:
        """A fold may lack a rare class, so scores of each class's counts pool a repeat's folds.

        Accuracy is each split's. So are scores of probabilities, which differ from model to model.
        """
        is_pooled = name != "accuracy" and not SCORES[name].needs_probabilities
        return _spans(self.repeat[self.split]) if is_pooled else self.spans

    def scores(
        self, name: str, options: ScoringOptions = ScoringOptions(), baseline: bool = False
    ) -> Floats:
        """The model's scores, or those of always answering the commonest class."""
        predictions = self.predictions
        if baseline:
            predictions = Predictions(self.y_true, self.baseline[self.split])
        if baseline and SCORES[name].needs_probabilities:  # With the classes' shares for odds.
            shares = np.bincount(self.y_true, None, self.probabilities.shape[1]) / len(self.y_true)
            predictions = replace(
                predictions, probabilities=np.broadcast_to(shares, self.probabilities.shape)
            )
        return np.array(
            [score(name, predictions[span], options) for span in self._scored_apart(name)]
        )

    def mean(
        self, name: str, options: ScoringOptions = ScoringOptions(), baseline: bool = False
    ) -> float:
        """Over the splits that define the score, or NaN if none does."""
        scores = self.scores(name, options, baseline)
        return float("nan" if np.isnan(scores).all() else np.nanmean(scores))

    def estimate(self, name: str, options: ScoringOptions) -> Estimate:
        """That mean, for a score not `of` classes. The mistake_size is a row's, in all its splits."""
        found = [
            estimate(name, self.predictions[span], options) for span in self._scored_apart(name)
        ]
        defined = [own for own in found if not np.isnan(own.value)]
        influence = np.concatenate([own.influence for own in found]) / len(defined)
        times = len(self.row) / len(np.unique(self.row))
        mistake_size = np.mean([own.mistake_size for own in defined]) * times / len(defined)
        return Estimate(
            float(np.mean([own.value for own in defined])), influence, float(mistake_size)
        )

    @property
    def mistakes(self) -> Ints:
        """The entries with wrong predictions, the surest first."""
        wrong = np.flatnonzero(self.y_pred != self.y_true)
        return wrong[np.argsort(-self.confidence[wrong], kind="stable")]

    @property
    def confidence(self) -> Floats:
        """The probability of each entry's predicted class."""
        return np.asarray(self.probabilities[np.arange(len(self.row)), self.y_pred])

    def confident_mistakes(self, most: int) -> list[int]:
        """The first of them, one for each row."""
        wrong = self.mistakes
        first = np.sort(np.unique(self.row[wrong], return_index=True)[1])
        return [int(place) for place in wrong[first[:most]]]
