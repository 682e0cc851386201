"""The table of scores, which are the values of the config's `select.score` and `select.by`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from knnlab.methods.deferred import defer
from knnlab.methods.tasks import LearningTask
from knnlab.text.phrases import shorten
from knnlab.text.translation import fill, translate

Rates = Literal[
    "all rows",
    "recall",
    "f1",
    "positives",
    "negatives",
    "predicted positives",
    "predicted negatives",
]


@dataclass(frozen=True)
class Score:
    """A score of predictions.

    Attributes
    ----------
    description
        The score's name in a sentence.
    function
        The function in `evaluation.scores` that computes it.
    of
        What `function` takes. For "classes", each class's numbers of correct, true and predicted
        rows. For "table", the four cells of a two-class confusion table. For "rows", the
        predictions themselves.
    depends_on_positive
        Whether, of two classes, it matters which one is called positive.
    rates
        If the score is a success rate or a mean of such rates, the rows among which they are taken.
        "recall" and "f1" stand for that rate of each class. Such a score gets Wilson's interval.
    bounds
        The lowest and the highest value that the score can have.
    task
        The task that `function` is for.
    for_labels
        If the score of classes has a namesake for several labels, that one's function.
    has_units
        Whether the score is in the units of the target, and so may have any size.
    ignores_class_sizes
        Whether the score is independent of the class proportions, so that each class may be
        subsampled separately. It is false for balanced accuracy, since a tuned cut-off is not.
    """

    description: str
    function: Callable[..., Any]
    of: Literal["classes", "table", "rows"] = "rows"
    greater_is_better: bool = True
    needs_probabilities: bool = False
    needs_two_classes: bool = False
    depends_on_positive: bool = False
    rates: Rates | None = None
    bounds: tuple[float, float] = (0, 1)
    task: LearningTask = "classification"
    for_labels: Callable[..., Any] | None = None
    has_units: bool = False
    ignores_class_sizes: bool = False

    @property
    def tasks(self) -> tuple[LearningTask, ...]:
        """The tasks in which the score can be used."""
        return (self.task, "multilabel") if self.for_labels else (self.task,)

    def describe(self, positive_class: str | None = None) -> str:
        """Return the score's name in words, with the positive class if the score depends on it."""
        if positive_class is None or not self.depends_on_positive:
            return translate(self.description)
        name = shorten(positive_class, 30)
        return fill("{score} for class “{name}”", score=translate(self.description), name=name)

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that makes a higher score the better one."""
        return 1 if self.greater_is_better else -1

    @property
    def averages_classes(self) -> bool:
        """Whether it is the mean of a rate for each class."""
        return self.rates in ("recall", "f1")


def _make_binary_rate(description: str, function: Callable[..., Any], rates: Rates) -> Score:
    return Score(
        description,
        function,
        "table",
        needs_two_classes=True,
        depends_on_positive=True,
        rates=rates,
    )


def _make_error_score(description: str, function: Callable[..., Any]) -> Score:
    return Score(
        description,
        function,
        greater_is_better=False,
        bounds=(0, math.inf),
        task="regression",
        has_units=True,
    )


SCORES = {
    "accuracy": Score(
        "accuracy", defer("knnlab.evaluation.scores", "accuracy"), "classes", rates="all rows"
    ),
    "balanced_accuracy": Score(
        "balanced accuracy",
        defer("knnlab.evaluation.scores", "balanced_accuracy"),
        "classes",
        rates="recall",
    ),
    "macro_f1": Score(
        "macro F1",
        defer("knnlab.evaluation.scores", "macro_f1"),
        "classes",
        rates="f1",
        for_labels=defer("knnlab.evaluation.label_scores", "macro_f1"),
    ),
    "sensitivity": _make_binary_rate(
        "sensitivity", defer("knnlab.evaluation.scores", "sensitivity"), "positives"
    ),
    "specificity": _make_binary_rate(
        "specificity", defer("knnlab.evaluation.scores", "specificity"), "negatives"
    ),
    "precision": _make_binary_rate(
        "precision", defer("knnlab.evaluation.scores", "precision"), "predicted positives"
    ),
    "npv": _make_binary_rate(
        "negative predictive value", defer("knnlab.evaluation.scores", "npv"), "predicted negatives"
    ),
    "f1": Score(
        "F1", defer("knnlab.evaluation.scores", "f1"), "table", depends_on_positive=True, rates="f1"
    ),
    "mcc": Score(
        "Matthews correlation", defer("knnlab.evaluation.scores", "mcc"), "table", bounds=(-1, 1)
    ),
    "cost": Score(
        "cost per row",
        defer("knnlab.evaluation.scores", "cost"),
        "table",
        greater_is_better=False,
        needs_two_classes=True,
        depends_on_positive=True,
        bounds=(0, math.inf),
    ),
    "roc_auc": Score(
        "ROC AUC",
        defer("knnlab.evaluation.scores", "roc_auc"),
        needs_probabilities=True,
        ignores_class_sizes=True,
    ),
    "average_precision": Score(
        "average precision",
        defer("knnlab.evaluation.scores", "average_precision"),
        needs_probabilities=True,
        depends_on_positive=True,
    ),
    "brier": Score(
        "Brier score",
        defer("knnlab.evaluation.scores", "brier"),
        greater_is_better=False,
        needs_probabilities=True,
        bounds=(0, 2),
        for_labels=defer("knnlab.evaluation.label_scores", "brier"),
    ),
    "log_loss": Score(
        "log loss",
        defer("knnlab.evaluation.scores", "log_loss"),
        greater_is_better=False,
        needs_probabilities=True,
        bounds=(0, math.inf),
    ),
    "rmse": _make_error_score("RMSE", defer("knnlab.evaluation.regression_scores", "rmse")),
    "mae": _make_error_score(
        "mean absolute error", defer("knnlab.evaluation.regression_scores", "mae")
    ),
    "r2": Score(
        "R²",
        defer("knnlab.evaluation.regression_scores", "r2"),
        bounds=(-math.inf, 1),
        task="regression",
    ),
    "hamming_loss": Score(
        "Hamming loss",
        defer("knnlab.evaluation.label_scores", "hamming_loss"),
        greater_is_better=False,
        task="multilabel",
    ),
    "micro_f1": Score(
        "micro F1",
        defer("knnlab.evaluation.label_scores", "micro_f1"),
        rates="f1",
        task="multilabel",
    ),
    "subset_accuracy": Score(
        "subset accuracy",
        defer("knnlab.evaluation.label_scores", "subset_accuracy"),
        rates="all rows",
        task="multilabel",
    ),
    "label_ranking_average_precision": Score(
        "label ranking average precision",
        defer("knnlab.evaluation.label_scores", "label_ranking_average_precision"),
        needs_probabilities=True,
        task="multilabel",
    ),
}
# These are so cheap to compute together that cross-validation always gives them all.
COUNTED_SCORES = [name for name, score in SCORES.items() if score.of == "classes"]
# The scores that the final model always gets in cross-validation.
USUAL_SCORES: dict[LearningTask, list[str]] = {
    "classification": COUNTED_SCORES,
    "regression": ["rmse", "mae", "r2"],
    "multilabel": ["hamming_loss", "micro_f1", "macro_f1", "subset_accuracy"],
}
