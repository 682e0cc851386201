"""Fitting neighbourhood components analysis (Goldberger and others, 2004).

NCA learns a map under which each row's near neighbours are likely to have its class. Here a row
finds neighbours only within its block of rows, so the time does not grow with the square of all.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Floats
from knnlab.preprocess.linear_map import LinearMap, TrainingSet
from knnlab.preprocess.nca_kernel import compute_loss_and_slopes
from knnlab.preprocess.sampling import make_blocks

_MOST_EVALUATIONS = 30
_QUERIES_PER_CHUNK = 128
_MOST_ROWS_ON_ONE_THREAD = 4 * _QUERIES_PER_CHUNK
_INITIAL_RADIUS = 3  # The root-mean-square distance of the rows from their mean, before the fit.
_LOG_WEIGHT_BOUNDS = (-5, 4)
# With all bounds finite, L-BFGS-B's first step is the whole gradient, and it sticks at a bound.
_LOG_COMMON_WEIGHT_BOUNDS = (None, 30)


@dataclass(frozen=True)
class _Chunk:
    """One thread's task: the queries from `start` up to `stop` within a `block` of the rows."""

    block: slice
    start: int
    stop: int


class Loss:
    """The NCA loss over fixed blocks of the training rows, as a function of their mapped points.

    Attributes
    ----------
    rows : (rows, axes)
        The rows of the blocks, end to end: mapped by `initial`, centred, and multiplied by `scale`.
    scale
        The factor that gives the rows a standard size, at which the fit starts.
    """

    def __init__(self, training: TrainingSet, initial: LinearMap) -> None:
        _, labels = factorize(training.labels)
        blocks = make_blocks(labels)
        sample = np.concatenate(blocks)
        rows = initial.apply_quickly(training.rows[sample])
        rows -= rows.mean(axis=0)
        radius = float(np.sqrt(rows.var(axis=0).sum()))
        self.scale = _INITIAL_RADIUS / (radius or 1)
        self.rows = rows * self.scale

        self._labels = labels[sample].astype(np.int64)
        groups = sample if training.groups is None else training.groups[sample]
        self._groups = groups.astype(np.int64)
        self._map = training.parallel_map if len(sample) > _MOST_ROWS_ON_ONE_THREAD else map
        self._chunks = []
        first_row = 0
        for block_size in map(len, blocks):
            block = slice(first_row, first_row + block_size)
            for start in range(0, block_size, _QUERIES_PER_CHUNK):
                stop = min(start + _QUERIES_PER_CHUNK, block_size)
                self._chunks.append(_Chunk(block, start, stop))
            first_row += block_size

    def __call__(self, points: Floats) -> tuple[float, Floats]:
        """Return the loss if the `rows` are mapped to these points, and the gradient's factor U.

        Where the points are `rows @ A`, the gradient by A is `(rows.T @ U + U.T @ rows) @ A`.
        """

        def evaluate(chunk: _Chunk) -> tuple[float, Floats, Floats]:
            result: tuple[float, Floats, Floats] = compute_loss_and_slopes(
                points[chunk.block],
                self.rows[chunk.block],
                self._labels[chunk.block],
                self._groups[chunk.block],
                chunk.start,
                chunk.stop,
            )
            return result

        losses, slope_sums, weighted_rows = zip(*self._map(evaluate, self._chunks), strict=True)
        total_slopes = np.zeros(len(points))
        for chunk, sums in zip(self._chunks, slope_sums, strict=True):
            total_slopes[chunk.block] += sums
        gradient_factor = self.rows * (total_slopes / 2)[:, None] - np.concatenate(weighted_rows)
        return sum(losses), gradient_factor


def fit_matrix(training: TrainingSet, initial: LinearMap) -> Floats:
    """Learn a square matrix to multiply the axes of `initial` by.

    The sum of the squares of its entries is added to the loss as a penalty.
    """
    loss = Loss(training, initial)
    n_axes = loss.rows.shape[1]

    def compute_loss_and_gradient(entries: Floats) -> tuple[float, Floats]:
        matrix = entries.reshape(n_axes, n_axes)
        value, gradient_factor = loss(loss.rows @ matrix)
        product = loss.rows.T @ gradient_factor
        gradient = (product + product.T) @ matrix
        return value + float(entries @ entries), gradient.ravel() + 2 * entries

    entries = _minimize(compute_loss_and_gradient, np.eye(n_axes).ravel())
    return np.asarray(loss.scale * entries.reshape(n_axes, n_axes))


def fit_weights(training: TrainingSet, initial: LinearMap) -> Floats:
    """Learn a weight for each axis of `initial`, as a common weight times a relative one.

    The sum of the squared logarithms of the relative weights is added to the loss as a penalty.
    """
    loss = Loss(training, initial)
    n_axes = loss.rows.shape[1]

    def compute_weights(logs: Floats) -> Floats:
        """Return the weights, given the logarithms of the common one and of the relative ones."""
        return np.asarray(np.exp(logs[0] + logs[1:]))

    def compute_loss_and_gradient(logs: Floats) -> tuple[float, Floats]:
        relative_logs = logs[1:]
        weights = compute_weights(logs)
        value, gradient_factor = loss(loss.rows * weights)
        slopes = 2 * np.einsum("ij,ij->j", loss.rows, gradient_factor) * np.square(weights)
        gradient = np.append(slopes.sum(), slopes + 2 * relative_logs)
        return value + float(relative_logs @ relative_logs), gradient

    bounds = [_LOG_COMMON_WEIGHT_BOUNDS, *[_LOG_WEIGHT_BOUNDS] * n_axes]
    logs = _minimize(compute_loss_and_gradient, np.zeros(n_axes + 1), bounds)
    return loss.scale * compute_weights(logs)


def _minimize(
    compute_loss_and_gradient: Callable[[Floats], tuple[float, Floats]],
    initial: Floats,
    bounds: object = None,
) -> Floats:
    """Return the parameters that a short run of L-BFGS-B reaches."""
    result = minimize(  # type: ignore[call-overload]
        compute_loss_and_gradient,
        initial,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxfun": _MOST_EVALUATIONS},
    )
    return np.asarray(result.x)
