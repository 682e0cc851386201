"""Averaging the probabilities of an ensemble's members."""

import numpy as np

from knnlab.arrays.types import Ints, Matrix, to_dense
from knnlab.search.ties import is_top
from knnlab.targets.target import Votes
from knnlab.targets.voting import predict_in_chunks, round_probabilities


def average_probabilities(
    probabilities: list[Matrix], weights: list[float], first_prediction: Ints
) -> Votes:
    """Predict the class with the highest weighted mean of the members' probabilities.

    A tie goes to the first member's prediction if that is in it, and otherwise to the first class.
    """

    def average_range(start: int, stop: int) -> Votes:
        mean = weights[0] * to_dense(probabilities[0][start:stop])
        for member, weight in zip(probabilities[1:], weights[1:], strict=True):
            mean += weight * to_dense(member[start:stop])
        mean = round_probabilities(mean)
        is_highest = is_top(mean)
        preferred = first_prediction[start:stop]
        preferred_is_highest = is_highest[np.arange(len(mean)), preferred]
        y_pred = np.where(preferred_is_highest, preferred, is_highest.argmax(axis=1))
        return Votes(mean, y_pred.astype(np.int32), tied=is_highest.sum(axis=1) > 1)

    return predict_in_chunks(len(first_prediction), probabilities[0].shape[1], average_range)
