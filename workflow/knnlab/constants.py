"""The constants that several layers must agree on."""

from collections.abc import Sequence

BASE = "base"  # The experiment that an ablation's variants are compared with.
LEVEL = 0.05  # The significance level: a p-value under it counts as a difference.
TOLERANCE = 1e-9  # Distances or scores within this relative difference count as equal.
_MAX_EVEN_RATIO = 5


def is_uneven(class_sizes: Sequence[int]) -> bool:
    """Return whether the largest class has over five times the rows of the smallest."""
    return max(class_sizes) > _MAX_EVEN_RATIO * min(filter(None, class_sizes))
