"""How well a probability ranks the rows of one class, at every threshold."""

import numpy as np

from knnlab.common.types import Bools, Floats, Ints


def _hits_and_misses(positive: Bools, probability: Floats) -> tuple[Ints, Ints]:
    """The positives and the negatives at each distinct probability, highest first."""
    levels, level = np.unique(-probability, return_inverse=True)
    hits, misses = (
        np.bincount(level[rows], minlength=len(levels)) for rows in (positive, ~positive)
    )
    return hits, misses


def roc_auc(positive: Bools, probability: Floats) -> float:
    """The chance that a positive row outranks a negative one; a tie counts half."""
    hits, misses = _hits_and_misses(positive, probability)
    return float((misses * (np.cumsum(hits) - hits / 2)).sum() / (hits.sum() * misses.sum()))


def precision_recall(positive: Bools, probability: Floats) -> tuple[Floats, Floats]:
    hits, misses = _hits_and_misses(positive, probability)
    return np.cumsum(hits) / np.cumsum(hits + misses), np.cumsum(hits) / hits.sum()


def average_precision(positive: Bools, probability: Floats) -> float:
    precision, recall = precision_recall(positive, probability)
    return float((precision * np.diff(recall, prepend=0)).sum())
