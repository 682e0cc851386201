"""What a score is worked out from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, Numbers, to_dense


@dataclass(frozen=True)
class Answers:
    """Some rows' classes, and if a score needs them their `probabilities` (rows, classes)."""

    actual: Ints
    predicted: Ints
    probabilities: Matrix | None = None

    def __getitem__(self, rows: slice | Ints) -> "Answers":
        shares = None if self.probabilities is None else self.probabilities[rows]
        return Answers(self.actual[rows], self.predicted[rows], shares)

    @cached_property
    def shares(self) -> Floats:
        """The probabilities, dense."""
        assert self.probabilities is not None
        return to_dense(self.probabilities)


def pooled(pieces: list[Answers]) -> Answers:
    if len(pieces) == 1:
        return pieces[0]
    fields = ((own.actual, own.predicted, own.probabilities) for own in pieces)
    actual, predicted, shares = zip(*fields, strict=True)
    probabilities = None if shares[0] is None else np.concatenate(shares)
    return Answers(np.concatenate(actual), np.concatenate(predicted), probabilities)


@dataclass(frozen=True)
class Aim:
    """What matters to the user: of two classes the `positive` one, and what each mistake costs.

    With `equal_classes`, a mean over the rows weighs each class the same. `training_classes`, if
    given, is the number of classes without those that only test rows have.
    """

    positive: int | None = None
    false_negative: float = 1
    false_positive: float = 1
    equal_classes: bool = False
    training_classes: int | None = None

    @classmethod
    def of(cls, select: dict[str, Any]) -> "Aim":
        """From the plan's settings."""
        return cls(
            select.get("positive"),
            **select.get("costs") or {},
            equal_classes=select.get("equal_classes", False),
            training_classes=select.get("training_classes"),
        )


@dataclass(frozen=True)
class Estimate:
    """A score, NaN where the rows do not define it, and each row's `influence` on it.

    `sway` is how far one more mistake would move it.
    """

    value: float
    influence: Floats
    sway: float


def ratio(top: Numbers, bottom: Numbers) -> Floats:
    """0 where the denominator is."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def mean_of(values: Floats, answers: Answers, aim: Aim) -> Estimate:
    """Of a value for each row, for which 1 is a plain mistake."""
    if not aim.equal_classes:
        mean = float(values.mean())
        return Estimate(mean, (values - mean) / len(values), 1 / len(values))
    sizes = np.bincount(answers.actual)
    means, present = ratio(np.bincount(answers.actual, values), sizes), np.count_nonzero(sizes)
    weights = 1 / (present * sizes[answers.actual])
    influence = (values - means[answers.actual]) * weights
    return Estimate(float(means.sum() / present), influence, float(weights.max()))
