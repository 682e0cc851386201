"""The probability from which a row is positive, learnt from out-of-fold answers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knnlab.common.errors import KnnlabError
from knnlab.common.types import Floats, Ints
from knnlab.evaluation.answers import Aim, Answers
from knnlab.evaluation.curves import ranked
from knnlab.evaluation.scores import SCORES
from knnlab.evaluation.scoring import of_tables
from knnlab.search.ties import TOLERANCE


def flagged(probabilities: Floats, cutoff: float, positive: int) -> Ints:
    """Each row's class, of two."""
    return np.where(probabilities[:, positive] >= cutoff, positive, 1 - positive).astype(np.int32)


def cut(answers: Answers, cutoff: float | None, aim: Aim) -> Answers:
    """The same rows, decided by the cut-off if there is one."""
    if cutoff is None or aim.positive is None:
        return answers
    return replace(answers, predicted=flagged(answers.shares, cutoff, aim.positive))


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

    def _options(self, answers: Answers, aim: Aim) -> tuple[Floats, Floats]:
        """The cut-offs that flag some rows but not all, and their tables."""
        assert aim.positive is not None
        curve, _ = ranked(answers.actual == aim.positive, answers.shares[:, aim.positive])
        return curve.cutoffs[:-1], curve.table[:, :-1]

    def learn(self, answers: Answers, aim: Aim) -> float | None:
        """None if the demand cannot be met."""
        if self.fixed is not None:
            return self.fixed
        cutoffs, table = self._options(answers, aim)
        best = np.arange(len(cutoffs))
        if self.demanded:
            best = best[of_tables(self.demanded, table, aim) >= self.least - TOLERANCE]
        if not len(best):
            return None if self.demanded else 0.5  # All rows have one probability.
        for name in filter(None, (self.score, self.demanded)):
            merit = SCORES[name].sign * of_tables(name, table[:, best], aim)
            best = best[merit >= merit.max() - abs(merit.max()) * TOLERANCE]
        return float(cutoffs[best[len(best) // 2]])

    def reach(self, answers: Answers, aim: Aim) -> float:
        """The most of the demanded rate that any cut-off gives."""
        assert self.demanded
        return float(of_tables(self.demanded, self._options(answers, aim)[1], aim).max(initial=0))

    def unmet(self, reach: float) -> KnnlabError:
        return KnnlabError(
            f"select.cutoff demands a {self.demanded} of {self.least:g}, but short of flagging "
            f"every row or none, the out-of-fold rows allow {np.floor(reach * 1000) / 1000:g}. "
            "Lower the demand. A larger k in model.k gives finer probabilities, and may help."
        )
