"""Fitting neighbourhood components analysis (Goldberger and others, 2004).

NCA learns a map under which each row's near neighbours are likely to have its class. Here a row
finds neighbours only within its block of rows, so the time does not grow with the square of all.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import minimize

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Floats
from knnlab.preprocess.linear_map import LinearMap, TrainingSet
from knnlab.preprocess.nca_kernel import NEGLIGIBLE_GAPS, compute_loss_and_slopes
from knnlab.preprocess.sampling import make_blocks

_MOST_EVALUATIONS = 30
_QUERIES_PER_CHUNK = 128
_MOST_ROWS_ON_ONE_THREAD = 4 * _QUERIES_PER_CHUNK
_INITIAL_RADIUS = 3  # The root-mean-square distance of the rows from their mean, before the fit.
_LOG_WEIGHT_BOUNDS = (-5, 4)
# With all bounds finite, L-BFGS-B's first step is the whole gradient, and it sticks at a bound.
_LOG_COMMON_WEIGHT_BOUNDS = (None, 30)

# These are for a stochastic fit.
_FEWEST_STOCHASTIC_BLOCKS = 3
_N_STEPS = 48
_MATRIX_STEP_SIZE = 1.5
_LOG_WEIGHT_STEP_SIZE = 0.25
_MEAN_DECAY = 0.7
_MEAN_SQUARE_DECAY = 0.9
_LEAST_SPREAD = 1e-6

# It gives the loss and its gradient, for some parameters and a span of the rows.
_Objective = Callable[[Floats, slice], tuple[float, Floats]]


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
    blocks
        The positions of each block among the `rows`.
    is_stochastic
        Whether each step of the fit is to see one block, in float32, and not all the blocks.
    """

    def __init__(self, training: TrainingSet, initial: LinearMap) -> None:
        _, labels = factorize(training.labels)
        blocks = make_blocks(labels)
        sample = np.concatenate(blocks)
        rows = initial.apply_quickly(training.rows[sample])
        rows -= rows.mean(axis=0)
        radius = float(np.sqrt(rows.var(axis=0).sum()))
        self.scale = _INITIAL_RADIUS / (radius or 1)
        self.is_stochastic = training.is_quick and len(blocks) >= _FEWEST_STOCHASTIC_BLOCKS
        precision: Any = np.float32 if self.is_stochastic else np.float64
        self.rows: Floats = (rows * self.scale).astype(precision)
        stops = np.cumsum([len(block) for block in blocks]).tolist()
        self.blocks = [slice(start, stop) for start, stop in pairwise([0, *stops])]
        self._labels = labels[sample].astype(np.int32)
        groups = sample if training.groups is None else training.groups[sample]
        self._groups = groups.astype(np.int32)
        self._map = training.parallel_map if len(sample) > _MOST_ROWS_ON_ONE_THREAD else map

    def __call__(self, points: Floats, span: slice = slice(None)) -> tuple[float, Floats]:
        """Return the loss if `rows[span]` are mapped to these points, and the gradient's factor U.

        The `span` is one of the `blocks`, or all the rows. Where the points are `rows @ A`, the
        gradient by A is `(rows.T @ U + U.T @ rows) @ A`.
        """
        rows, labels, groups = self.rows[span], self._labels[span], self._groups[span]
        blocks = self.blocks if span == slice(None) else [slice(0, len(rows))]
        chunks = [
            _Chunk(block, start, min(start + _QUERIES_PER_CHUNK, block.stop - block.start))
            for block in blocks
            for start in range(0, block.stop - block.start, _QUERIES_PER_CHUNK)
        ]

        def evaluate(chunk: _Chunk) -> tuple[float, Floats, Floats]:
            result: tuple[float, Floats, Floats] = compute_loss_and_slopes(
                points[chunk.block],
                rows[chunk.block],
                labels[chunk.block],
                groups[chunk.block],
                chunk.start,
                chunk.stop,
                NEGLIGIBLE_GAPS[rows.dtype.name],
            )
            return result

        losses, slope_sums, weighted_rows = zip(*self._map(evaluate, chunks), strict=True)
        total_slopes = np.zeros(len(points), rows.dtype)
        for chunk, sums in zip(chunks, slope_sums, strict=True):
            total_slopes[chunk.block] += sums
        gradient_factor = rows * (total_slopes / 2)[:, None] - np.concatenate(weighted_rows)
        return sum(losses), gradient_factor


def fit_matrix(training: TrainingSet, initial: LinearMap) -> Floats:
    """Learn a square matrix to multiply the axes of `initial` by.

    The sum of the squares of its entries is added to the loss as a penalty.
    """
    loss = Loss(training, initial)
    n_axes = loss.rows.shape[1]

    def compute_loss_and_gradient(entries: Floats, span: slice) -> tuple[float, Floats]:
        rows = loss.rows[span]
        share = len(rows) / len(loss.rows)
        matrix = entries.reshape(n_axes, n_axes)
        value, gradient_factor = loss(rows @ matrix.astype(rows.dtype), span)
        product = rows.T @ gradient_factor
        gradient = (product + product.T) @ matrix
        return value + share * float(entries @ entries), gradient.ravel() + share * 2 * entries

    identity = np.eye(n_axes).ravel()
    if loss.is_stochastic:
        step_size = _MATRIX_STEP_SIZE / math.sqrt(n_axes)
        entries = _descend(compute_loss_and_gradient, identity, loss.blocks, step_size)
    else:
        entries = _minimize(compute_loss_and_gradient, identity)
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

    def compute_loss_and_gradient(logs: Floats, span: slice) -> tuple[float, Floats]:
        rows = loss.rows[span]
        share = len(rows) / len(loss.rows)
        relative_logs = logs[1:]
        weights = compute_weights(logs)
        value, gradient_factor = loss(rows * weights.astype(rows.dtype), span)
        slopes = 2 * np.einsum("ij,ij->j", rows, gradient_factor) * np.square(weights)
        gradient = np.append(slopes.sum(), slopes + share * 2 * relative_logs)
        return value + share * float(relative_logs @ relative_logs), gradient

    logs = np.zeros(n_axes + 1)
    if loss.is_stochastic:
        logs = _descend(compute_loss_and_gradient, logs, loss.blocks, _LOG_WEIGHT_STEP_SIZE)
    else:
        bounds = [_LOG_COMMON_WEIGHT_BOUNDS, *[_LOG_WEIGHT_BOUNDS] * n_axes]
        logs = _minimize(compute_loss_and_gradient, logs, bounds)
    return loss.scale * compute_weights(logs)


def _descend(
    compute_loss_and_gradient: _Objective, initial: Floats, blocks: list[slice], step_size: float
) -> Floats:
    """Return the parameters that Adam reaches (Kingma and Ba, 2015), on one block after another.

    The size of its steps falls to 0, so that the last blocks leave little noise.
    """
    parameters = initial.copy()
    mean = np.zeros_like(initial)
    mean_square = np.zeros_like(initial)
    for step in range(1, _N_STEPS + 1):
        _, gradient = compute_loss_and_gradient(parameters, blocks[step % len(blocks)])
        mean += (1 - _MEAN_DECAY) * (gradient - mean)
        mean_square += (1 - _MEAN_SQUARE_DECAY) * (np.square(gradient) - mean_square)
        spread = np.sqrt(mean_square / (1 - _MEAN_SQUARE_DECAY**step))
        direction = mean / (1 - _MEAN_DECAY**step) / (spread + _LEAST_SPREAD)
        parameters -= step_size * (1 - (step - 1) / _N_STEPS) * direction
    return parameters


def _minimize(
    compute_loss_and_gradient: _Objective,
    initial: Floats,
    bounds: object = None,
) -> Floats:
    """Return the parameters that a short run of L-BFGS-B reaches."""
    result = minimize(  # type: ignore[call-overload]
        compute_loss_and_gradient,
        initial,
        args=(slice(None),),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxfun": _MOST_EVALUATIONS},
    )
    return np.asarray(result.x)
