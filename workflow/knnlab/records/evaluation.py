"""The test scores that the step `evaluate` saves, which are the `test` section of a summary."""

from dataclasses import dataclass, field

from knnlab.text.translation import Message


@dataclass(frozen=True)
class ScoreEstimate:
    """A score on the test rows, its 95% `interval`, and the `baseline`'s score on the same rows.

    A number is None where the rows do not define it. `no_interval` says why there is no interval.
    `obstacle` is that reason as a message, for the report to translate. A summary leaves it out.
    """

    name: str
    value: float | None
    interval: list[float] | None
    baseline: float | None
    no_interval: str | None
    obstacle: Message | None = None


@dataclass(frozen=True)
class BinaryScore:
    """A score of the positive class, and its 95% interval."""

    value: float | None
    interval: list[float] | None


@dataclass(frozen=True)
class ClassScores:
    """One class's scores, and its number of test rows as `support`."""

    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class SmoothScores:
    """The `scores` of a regression or of several labels, on the test rows of all splits.

    `score` is the one that `select.score` names. Only several labels have the last two fields: the
    number of rows that are wholly `correct`, and each label's scores.
    """

    rows: int
    tied: int
    score: ScoreEstimate
    scores: dict[str, ScoreEstimate]
    correct: int | None = None
    per_class: dict[str, ClassScores] = field(default_factory=dict)


@dataclass(frozen=True)
class ClassificationScores:
    """The scores of a classifier on the test rows of all splits.

    `score` is the one that `select.score` names, and `balanced` is the balanced accuracy. The last
    four fields are set only for two classes.
    """

    rows: int
    correct: int
    accuracy: float
    interval: list[float] | None
    error_rate: float
    balanced_accuracy: float
    macro_f1: float
    baseline_accuracy: float
    tied: int
    confusion: list[list[int]]
    score: ScoreEstimate
    balanced: ScoreEstimate
    per_class: dict[str, ClassScores]
    top_5_accuracy: float | None = None
    positive_class: str | None = None
    roc_auc: float | None = None
    average_precision: float | None = None
    binary: dict[str, BinaryScore] = field(default_factory=dict)
