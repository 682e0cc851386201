"""95% intervals for a score."""

import math

import numpy as np

from knnlab.knn.types import Floats

Interval = tuple[float, float]
_Z = 1.959963984540054  # The normal distribution's 97.5th percentile.


def wilson(share: float, rows: int) -> Interval:
    pull = _Z**2 / rows
    middle = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return (0.0 if share == 0 else middle - half), (1.0 if share == 1 else middle + half)


def percentile(draws: Floats) -> Interval:
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)


def corrected_error(values: Floats, test_to_train: float) -> float:
    """Nadeau and Bengio (2003): splits share training rows, so they are not independent."""
    return math.sqrt((1 / len(values) + test_to_train) * np.var(values - values[0], ddof=1))


def corrected_t(values: Floats, test_to_train: float) -> Interval:
    from scipy.special import stdtrit

    half = float(stdtrit(len(values) - 1, 0.975)) * corrected_error(values, test_to_train)
    return float(values.mean()) - half, float(values.mean()) + half


def over_splits(values: Floats, test_to_train: float, distinct_rows: int) -> Interval:
    """Splits that happen to agree prove no more than their distinct test rows can."""
    low, high = corrected_t(values, test_to_train)
    floor, ceiling = wilson(float(values.mean()), distinct_rows)
    return max(0.0, min(low, floor)), min(1.0, max(high, ceiling))
