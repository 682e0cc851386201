"""The probability from which a row is predicted positive, learnt from out-of-fold predictions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knnlab.arrays.types import Bools, Floats, Ints
from knnlab.constants import TOLERANCE
from knnlab.errors import KnnlabError
from knnlab.evaluation.answers import Aim, Answers
from knnlab.evaluation.curves import Curve, ranked
from knnlab.evaluation.scores import SCORES
from knnlab.evaluation.scoring import of_tables


def flagged(probabilities: Floats, cutoff: float, positive: int) -> Ints:
    """Each row's class, of two."""
    return np.where(probabilities[:, positive] >= cutoff, positive, 1 - positive).astype(np.int32)


def cut(answers: Answers, cutoff: float | None, aim: Aim) -> Answers:
    """The same rows, decided by the cut-off if there is one."""
    if cutoff is None or aim.positive is None:
        return answers
    return replace(answers, predicted=flagged(answers.shares, cutoff, aim.positive))


def rank_positives(answers: Answers, aim: Aim) -> Curve:
    """Count the positive and negative rows at each probability of the positive class."""
    assert aim.positive is not None
    curve, _ = ranked(answers.actual == aim.positive, answers.shares[:, aim.positive])
    return curve


@dataclass(frozen=True)
class CutoffRule:
    """A `fixed` number, or the cut-off with the best `score` that has `least` of `demanded`."""

    fixed: float | None = None
    score: str = "balanced_accuracy"
    demanded: str | None = None
    least: float = 0

    @classmethod
    def of(cls, settings: dict[str, Any] | None) -> "CutoffRule | None":
        return cls(**settings) if settings else None

    def learn(self, answers: Answers, aim: Aim) -> float | None:
        """Return the cut-off for these predictions, or None if none meets the constraint."""
        if self.fixed is not None:
            return self.fixed
        curve = rank_positives(answers, aim)
        position, exists = self.choose(curve.table, aim)
        if exists:
            return float(curve.cutoffs[position])
        return None if self.demanded else 0.5  # All rows have one probability.

    def choose(self, tables: Floats, aim: Aim) -> tuple[Ints, Bools]:
        """Choose among cut-offs, given their confusion tables (4, ..., cut-offs) as `Curve.table`.

        Return the position of the best, which is the middle one of equals, and whether any cut-off
        is allowed. One that predicts the same class for every row is not.
        """
        true_positives, false_negatives, false_positives, true_negatives = tables
        is_best = (true_positives + false_positives > 0) & (false_negatives + true_negatives > 0)
        if self.demanded:
            is_best &= of_tables(self.demanded, tables, aim) >= self.least - TOLERANCE
        for name in filter(None, (self.score, self.demanded)):
            merit = np.where(is_best, SCORES[name].sign * of_tables(name, tables, aim), -np.inf)
            top = merit.max(axis=-1, keepdims=True)
            is_best &= merit >= top - np.abs(top) * TOLERANCE
        n_so_far = is_best.cumsum(axis=-1)
        middle = np.argmax(n_so_far > n_so_far[..., -1:] // 2, axis=-1)
        return middle, is_best.any(axis=-1)

    def reach(self, answers: Answers, aim: Aim) -> float:
        """Return the highest constrained rate of any cut-off that predicts both classes."""
        assert self.demanded
        tables = rank_positives(answers, aim).table[:, :-1]
        return float(of_tables(self.demanded, tables, aim).max(initial=0))

    def unmet(self, reach: float) -> KnnlabError:
        return KnnlabError(
            f"select.cutoff demands a {self.demanded} of {self.least:g}, but short of flagging "
            f"every row or none, the out-of-fold rows allow {np.floor(reach * 1000) / 1000:g}. "
            "Lower the demand. A larger k in model.k gives finer probabilities, and may help."
        )
