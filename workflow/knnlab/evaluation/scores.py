"""The scores. What a score's function takes and returns depends on what it is `of`.

- "classes": each class's `correct`, `actual` and `predicted` counts, in any shape. It returns the
  terms of two sums over the classes, whose ratio is the score. That lets the jackknife change a few
  classes without visiting the others.
- "table": the true positives, false negatives, false positives and true negatives, in any shape,
  and the `Aim`. With more than two classes it is averaged over each against the rest.
- "rows": the `Answers` and the `Aim`. It returns an `Estimate`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from knnlab.arrays.types import Floats, Numbers
from knnlab.common.choices import definer
from knnlab.evaluation.answers import Aim, Answers, Estimate, mean_of, ratio
from knnlab.evaluation.curves import Curve, ranked
from knnlab.text.phrases import shorten

Terms = tuple[Numbers, Numbers]
Rates = Literal["all rows", "recall", "f1", "positives", "negatives", "flagged", "cleared"]


@dataclass(frozen=True)
class Score:
    """`rates` says of which success rates it is a mean, if it is one (see `trials`)."""

    function: Callable[..., Any]
    words: str
    of: Literal["classes", "table", "rows"] = "rows"
    greater_is_better: bool = True
    needs_probabilities: bool = False
    needs_two_classes: bool = False
    depends_on_positive: bool = False
    rates: Rates | None = None
    bounds: tuple[float, float] = (0, 1)

    def describe(self, positive_class: str | None) -> str:
        """Return the score's name in words, with the positive class if the score depends on it."""
        if positive_class is None or not self.depends_on_positive:
            return self.words
        return f"{self.words} for class “{shorten(positive_class, 30)}”"

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    @property
    def averages_classes(self) -> bool:
        return self.rates in ("recall", "f1")


SCORES: dict[str, Score] = {}
define = definer(SCORES, Score)


@define("accuracy", of="classes", rates="all rows")
def accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return correct, actual


@define("balanced accuracy", of="classes", rates="recall")
def balanced_accuracy(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(correct, actual), np.sign(actual)


@define("macro F1", of="classes", rates="f1")
def macro_f1(correct: Numbers, actual: Numbers, predicted: Numbers) -> Terms:
    return ratio(2 * correct, actual + predicted), np.sign(actual + predicted)


@define(
    "sensitivity", of="table", needs_two_classes=True, depends_on_positive=True, rates="positives"
)
def sensitivity(tp: Floats, fn: Floats, fp: Floats, tn: Floats, aim: Aim) -> Floats:
    return ratio(tp, tp + fn)


@define(
    "specificity", of="table", needs_two_classes=True, depends_on_positive=True, rates="negatives"
)
def specificity(tp: Floats, fn: Floats, fp: Floats, tn: Floats, aim: Aim) -> Floats:
    return ratio(tn, tn + fp)


@define("precision", of="table", needs_two_classes=True, depends_on_positive=True, rates="flagged")
def precision(tp: Floats, fn: Floats, fp: Floats, tn: Floats, aim: Aim) -> Floats:
    return ratio(tp, tp + fp)


@define(
    "negative predictive value",
    of="table",
    needs_two_classes=True,
    depends_on_positive=True,
    rates="cleared",
)
def npv(tp: Floats, fn: Floats, fp: Floats, tn: Floats, aim: Aim) -> Floats:
    return ratio(tn, tn + fn)


@define("F1", of="table", depends_on_positive=True, rates="f1")
def f1(tp: Floats, fn: Floats, fp: Floats, tn: Floats, aim: Aim) -> Floats:
    return ratio(2 * tp, 2 * tp + fn + fp)


@define("Matthews correlation", of="table", bounds=(-1, 1))
def mcc(tp: Floats, fn: Floats, fp: Floats, tn: Floats, aim: Aim) -> Floats:
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fn) * (tp + fp) * (tn + fn) * (tn + fp)))


@define(
    "cost per row",
    of="table",
    greater_is_better=False,
    needs_two_classes=True,
    depends_on_positive=True,
    bounds=(0, math.inf),
)
def cost(tp: Floats, fn: Floats, fp: Floats, tn: Floats, aim: Aim) -> Floats:
    return ratio(aim.false_negative * fn + aim.false_positive * fp, tp + fn + fp + tn)


def _of_ranking(
    answers: Answers, aim: Aim, measure: Callable[[Curve], tuple[float, Floats]], sway: float
) -> Estimate:
    """Of the positive class, or the mean of each class against the rest."""
    sizes, influence = np.bincount(answers.actual), np.zeros(len(answers.actual))
    if np.count_nonzero(sizes) < 2:
        return Estimate(math.nan, influence, 1)
    classes, values = np.flatnonzero(sizes) if aim.positive is None else [aim.positive], []
    for own in classes:
        positive = answers.actual == own
        curve, level = ranked(positive, answers.shares[:, own])
        value, pull = measure(curve)
        values.append(value)
        influence += pull[positive.astype(np.intp), level]
    fewest = int(sizes[sizes > 0].min())
    return Estimate(float(np.mean(values)), influence / len(values), sway / fewest / len(values))


@define("ROC AUC", needs_probabilities=True)
def roc_auc(answers: Answers, aim: Aim) -> Estimate:
    return _of_ranking(answers, aim, lambda own: (own.roc_auc, own.auc_influence()), 0.5)


@define("average precision", needs_probabilities=True, depends_on_positive=True)
def average_precision(answers: Answers, aim: Aim) -> Estimate:
    return _of_ranking(answers, aim, lambda c: (c.average_precision, c.precision_influence()), 1)


@define("Brier score", greater_is_better=False, needs_probabilities=True, bounds=(0, 2))
def brier(answers: Answers, aim: Aim) -> Estimate:
    """For two classes it is that of one alone, which is half the sum."""
    shares = answers.shares
    own = shares[np.arange(len(shares)), answers.actual]
    errors = np.maximum(np.einsum("ij,ij->i", shares, shares) - 2 * own + 1, 0)
    n_classes = aim.training_classes or shares.shape[1]
    return mean_of(errors / 2 if n_classes == 2 else errors, answers, aim)


@define("log loss", greater_is_better=False, needs_probabilities=True, bounds=(0, math.inf))
def log_loss(answers: Answers, aim: Aim) -> Estimate:
    """A class with no vote counts as having a float's epsilon, as in scikit-learn."""
    own, least = answers.shares[np.arange(len(answers.actual)), answers.actual], np.finfo(float).eps
    found = mean_of(-np.log(np.maximum(own, least)), answers, aim)
    return Estimate(found.value, found.influence, found.sway * -math.log(least))
