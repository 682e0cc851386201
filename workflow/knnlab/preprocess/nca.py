"""Neighbourhood components analysis (Goldberger and others, 2004): the fit."""

import numpy as np
from scipy.optimize import minimize

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Floats, Ints
from knnlab.preprocess.linear_map import LinearMap, TrainingSet
from knnlab.preprocess.nca_kernel import loss_and_pulls
from knnlab.preprocess.sampling import make_blocks

_EVALUATIONS, _CHUNK, _SPREAD = 30, 128, 3
_LOG_WEIGHTS = (-5, 4)


class Loss:
    """Over fixed blocks of the training rows, as `start` maps them, and times `factor`."""

    def __init__(self, training: TrainingSet, start: LinearMap) -> None:
        labels = factorize(training.labels)[1]
        blocks, self._run = make_blocks(labels), training.run
        used = np.concatenate(blocks)
        rows = start.quickly(training.rows[used])
        rows -= rows.mean(axis=0)
        self.factor = _SPREAD / (float(np.sqrt(rows.var(axis=0).sum())) or 1)
        self.rows, self._labels = rows * self.factor, labels[used].astype(np.int64)
        self._groups: Ints = (used if training.groups is None else training.groups[used]).astype(
            np.int64
        )
        ends = np.cumsum(list(map(len, blocks))).tolist()
        self._run = (
            self._run if len(used) > 4 * _CHUNK else map
        )  # Threads would only get in the way.
        self._chunks = [
            (slice(end - len(block), end), first, min(first + _CHUNK, len(block)))
            for block, end in zip(blocks, ends, strict=True)
            for first in range(0, len(block), _CHUNK)
        ]

    def __call__(self, points: Floats) -> tuple[float, Floats]:
        """The loss of the rows at those points, and the gradient's factor U.

        Where the points are `rows @ A`, the gradient by A is `(rows.T @ U + U.T @ rows) @ A`.
        """

        def of(chunk: tuple[slice, int, int]) -> tuple[float, Floats, Floats]:
            block, start, stop = chunk
            found: tuple[float, Floats, Floats] = loss_and_pulls(
                points[block],
                self.rows[block],
                self._labels[block],
                self._groups[block],
                start,
                stop,
            )
            return found

        losses, pulls, towards = zip(*self._run(of, self._chunks), strict=True)
        totals = np.zeros(len(points))
        for (block, *_), own in zip(self._chunks, pulls, strict=True):
            totals[block] += own
        return sum(losses), self.rows * (totals / 2)[:, None] - np.concatenate(towards)


def full(training: TrainingSet, start: LinearMap) -> Floats:
    """A square matrix for the axes of `start`. The sum of its squares is a penalty."""
    loss = Loss(training, start)
    size = loss.rows.shape[1]

    def objective(flat: Floats) -> tuple[float, Floats]:
        matrix = flat.reshape(size, size)
        value, factor = loss(loss.rows @ matrix)
        half = loss.rows.T @ factor
        return value + float(flat @ flat), ((half + half.T) @ matrix).ravel() + 2 * flat

    options = {"maxfun": _EVALUATIONS}
    found = minimize(objective, np.eye(size).ravel(), jac=True, method="L-BFGS-B", options=options)  # type: ignore[call-overload]
    return np.asarray(loss.factor * found.x.reshape(size, size))


def fit_weights(training: TrainingSet, start: LinearMap) -> Floats:
    """A weight for each axis, times a free common one. Their squared logs are a penalty."""
    loss = Loss(training, start)
    size = loss.rows.shape[1]

    def objective(logs: Floats) -> tuple[float, Floats]:
        own, weights = logs[1:], np.exp(logs[0] + logs[1:])
        value, factor = loss(loss.rows * weights)
        slopes = 2 * np.einsum("ij,ij->j", loss.rows, factor) * np.square(weights)
        return value + float(own @ own), np.append(slopes.sum(), slopes + 2 * own)

    # With all bounds finite, L-BFGS-B's first step is the whole gradient, and it sticks at one.
    bounds, options = [(None, 30), *[_LOG_WEIGHTS] * size], {"maxfun": _EVALUATIONS}
    logs = minimize(  # type: ignore[call-overload]
        objective, np.zeros(size + 1), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return np.asarray(loss.factor * np.exp(logs[0] + logs[1:]))
