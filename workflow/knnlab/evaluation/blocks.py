"""Blocks of consecutive test rows, which stand in for independent rows in intervals and tests.

`make bench ROWS=time_coverage` checks them by simulation.
"""

from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.split_predictions import SplitPredictions

_MOST_BLOCKS = 12
_BLOCK_LENGTH = 4  # In units of the errors' autocorrelation time.
_BLOCK_LENGTH_BY_CLASSES = 2  # Likewise, of the true classes'.


def estimate_autocorrelation_time(values: Floats) -> float:
    """Return how many consecutive values are worth one independent value.

    It sums the autocorrelations up to the first that is negative.
    """
    centred = values - values.mean()
    if not centred.any():
        return 1.0
    spectrum = np.fft.rfft(centred / np.abs(centred).max(), 2 * len(values))
    covariances = np.fft.irfft(np.square(np.abs(spectrum)))[: len(values)]
    correlations = np.append(covariances[1:] / covariances[0], -1)
    return float(1 + 2 * correlations[: np.argmax(correlations < 0)].sum())


def assign_blocks(
    predictions: SplitPredictions, times: Floats | None
) -> tuple[SplitPredictions, Ints]:
    """Return the predictions, marked as judged in blocks, and each one's block.

    `times` has an entry for each row of the data, or is None for the order of the file. Equal times
    share a block. The longer the errors stay alike, the fewer blocks there are.
    """
    tested_times = predictions.row if times is None else times[predictions.row]
    order = np.argsort(tested_times, kind="stable")
    series = [predictions.errors.astype(float)]
    if predictions.task == "regression":  # A lasting bias shows better in the signed errors.
        series.append(predictions.y_pred - predictions.y_true)
    length = _BLOCK_LENGTH * max(estimate_autocorrelation_time(each[order]) for each in series)
    if times is not None and predictions.task == "classification":
        # Classes that change slowly show a dependence that a few mistakes would hide.
        is_most_frequent = predictions.y_true == np.bincount(predictions.y_true).argmax()
        of_classes = estimate_autocorrelation_time(is_most_frequent[order].astype(float))
        length = max(length, _BLOCK_LENGTH_BY_CLASSES * of_classes)
    n_blocks = int(np.clip(len(order) / length, 1, _MOST_BLOCKS))
    return replace(predictions, has_blocks=True), assign_periods(tested_times, n_blocks)


def assign_periods(times: Floats | Ints, n_periods: int) -> Ints:
    """Return each row's period, of `n_periods` consecutive ones with about equally many rows.

    Rows with the same time fall in the same period.
    """
    n_earlier_rows = np.searchsorted(np.sort(times), times)
    return n_earlier_rows * n_periods // len(times)
