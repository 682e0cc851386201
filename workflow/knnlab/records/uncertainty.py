"""The settings of conformal sets and intervals, and what their calibration gives."""

from dataclasses import dataclass

CONFORMAL_FILE = "conformal.json"  # It holds each split's `ConformalRule`, and then the final one.


@dataclass(frozen=True)
class CoverageSettings:
    """The share of rows whose set or interval is to hold their label, perhaps in each class.

    If the model `is_tuned`, the predictions that calibrate it also selected it.
    """

    level: float
    per_class: bool
    is_tuned: bool


@dataclass(frozen=True)
class ConformalRule:
    """The largest nonconformity that a set admits: one for all the rows, or one for each class.

    A threshold is None if too few rows were validated for the level, and then it admits anything.
    `added_spread` is added to the spread of each row's neighbours, in a regression.
    """

    settings: CoverageSettings
    thresholds: list[float | None]
    added_spread: float = 0.0


@dataclass(frozen=True)
class RejectionScores:
    """How many test `rows` of known classes were `rejected`, and how many of other classes.

    The `score` of that name is given on all the test rows, and on all that were not rejected.
    """

    rows: int
    rejected: int
    share: float | None
    unseen_class_rows: int
    unseen_class_rejected: int
    score: str
    on_all: float | None
    on_kept: float | None


@dataclass(frozen=True)
class SetScores:
    """The share of some `rows` whose set holds their class, and the sets' mean size."""

    rows: int
    coverage: float
    mean_size: float


@dataclass(frozen=True)
class CoverageScores:
    """The `coverage` on the test rows, beside the `level` that was asked for.

    `mean_size` counts a set's classes, or is an interval's width. It is None if that is infinite.
    """

    level: float
    coverage: float
    mean_size: float | None
    per_class: dict[str, SetScores]
