"""What several layers must agree on."""

from collections.abc import Sequence

BASE = "base"  # The experiment that an ablation's variants are compared with.
LEVEL = 0.05  # A p under it is called a difference.
TOLERANCE = 1e-9  # Distances or scores within this relative difference count as equal.
# The `levels` of a column that counts a term, and those that each value of `model.terms` uses.
WORD, PAIR, CHARACTERS = -1, -2, -3
TERMS = {"words": [WORD], "word_pairs": [WORD, PAIR], "characters": [CHARACTERS]}
_UNEVEN = 5  # The largest class's rows over the smallest's.


def is_uneven(class_sizes: Sequence[int]) -> bool:
    return max(class_sizes) > _UNEVEN * min(filter(None, class_sizes))
