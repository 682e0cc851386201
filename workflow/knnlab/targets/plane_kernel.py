"""The compiled loops of `targets.planes`. For small systems they beat LAPACK several times over."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.backend.numba_kernels import compile_kernel


def _dot(left: Floats, i: int, right: Floats, j: int, length: int) -> float:
    """Return the product of the first `length` entries of `left[i]` and of `right[j]`."""
    total = 0.0
    for column in range(length):
        total += left[i, column] * right[j, column]
    return total


def _solve(products: Floats, penalty: float, factor: Floats) -> None:
    """Solve (P + penalty · I) x = b by Cholesky's method.

    `products` has the lower triangle of P, and b as a further row. That row of `factor` becomes x.
    """
    size = products.shape[1]
    for j in range(size):
        # In exact arithmetic a pivot is at least the penalty.
        pivot = max(penalty, products[j, j] + penalty - _dot(factor, j, factor, j, j))
        factor[j, j] = 1 / np.sqrt(pivot)  # The diagonal is kept inverted.
        for i in range(j + 1, size + 1):
            factor[i, j] = (products[i, j] - _dot(factor, i, factor, j, j)) * factor[j, j]
    for j in range(size - 1, -1, -1):
        solved = factor[size, j] * factor[j, j]
        factor[size, j] = solved
        for i in range(j):
            factor[size, i] -= solved * factor[j, i]


def _fit_planes(
    points: Floats,
    values: Floats,
    members: Ints,
    weights: Floats,
    ridges: Floats,
    centres: Floats,
    heights: Floats,
    slopes: Floats,
) -> None:
    """Fill the last three arrays, which start as zeros. A penalty is a ridge times the trace."""
    n_rows = members.shape[1]
    n_axes = points.shape[1]
    # With fewer rows than axes, the same slope follows from a smaller system, the dual one.
    is_dual = n_rows < n_axes
    size, length = (n_rows, n_axes) if is_dual else (n_axes, n_rows)
    vectors = np.empty((size, length))
    offsets = vectors if is_dual else vectors.T[:, :]  # Either way (rows, axes).
    residuals = np.empty((1, n_rows))
    products = np.empty((size + 1, size))
    factor = np.empty((size + 1, size))

    for plane in range(len(members)):
        # Measured from the first point, equal points are exactly 0, and get no slope from rounding.
        first = members[plane, 0]
        for row in range(n_rows):
            member = members[plane, row]
            weight = weights[plane, row]
            heights[plane] += weight * values[member]
            for axis in range(n_axes):
                offset = points[member, axis] - points[first, axis]
                offsets[row, axis] = offset
                centres[plane, axis] += weight * offset
        for row in range(n_rows):
            root = np.sqrt(weights[plane, row])
            residuals[0, row] = root * (values[members[plane, row]] - heights[plane])
            for axis in range(n_axes):
                offsets[row, axis] = root * (offsets[row, axis] - centres[plane, axis])
        for axis in range(n_axes):
            centres[plane, axis] += points[first, axis]

        trace = 0.0
        for i in range(size):
            for j in range(i + 1):
                products[i, j] = _dot(vectors, i, vectors, j, length)
            trace += products[i, i]
            products[size, i] = (
                residuals[0, i] if is_dual else _dot(vectors, i, residuals, 0, length)
            )
        if trace == 0:
            continue
        for number in range(len(ridges)):
            _solve(products, ridges[number] * trace, factor)
            for i in range(size):
                if is_dual:
                    for axis in range(n_axes):
                        slopes[number, plane, axis] += factor[size, i] * vectors[i, axis]
                else:
                    slopes[number, plane, i] = factor[size, i]


fit_planes = compile_kernel(_fit_planes, helpers=(_dot, _solve), any_order=True)
