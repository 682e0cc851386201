"""A table from named arrays: a matrix, and perhaps a vector of labels."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knnlab.arrays.types import Matrix, is_sparse
from knnlab.errors import KnnlabError
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Picture, SparseColumn, Table, number_text
from knnlab.limits import FEWEST_SPARSE_CELLS, LIMITS, check_limit
from knnlab.text.phrases import format_list, shorten, suggest_spelling

Array = NDArray[Any]
_VECTORS = (np.ndarray, list, tuple)


def column_of(header: str, values: Array) -> Column:
    if values.dtype.kind in "iuf":
        return Column(header, values.astype(np.float32) if values.dtype == np.float16 else values)
    if values.dtype.kind == "b":
        return Column(header, values.astype(np.uint8))
    if values.dtype.kind == "S":
        values = np.char.decode(values, "utf-8")
    return Column(header, Cells.of(map(_text, values.tolist())))


def vector_columns(header: str, values: Array) -> list[Column]:
    """A column for each element of the rows' vectors, which are (rows, ...)."""
    elements = np.asfortranarray(values.reshape(len(values), -1)).T
    return [
        replace(column_of(f"{header}_{number}" if header else "", element), vector=header)
        for number, element in enumerate(elements, 1)
    ]


def stacked(cells: Iterable[object]) -> Array | None:
    """(cells, ...) if each holds several numbers, all in one shape."""
    vectors: list[Array] = []
    for cell in cells:
        vectors.append(np.asarray(cell).squeeze() if isinstance(cell, _VECTORS) else np.empty(0))
        first, last = vectors[0], vectors[-1]
        if last.size < 2 or last.dtype.kind not in "biuf" or last.shape != first.shape:
            return None
    return np.array(vectors) if vectors else None


def columns_of(header: str, values: Array) -> list[Column]:
    """One column, or where each row holds a vector, one for each element."""
    vectors = stacked(values) if values.dtype == object and values.ndim == 1 else values
    if vectors is not None and vectors.size > len(vectors):
        return vector_columns(header, vectors)
    return [column_of(header, values.ravel())]


def _text(value: object) -> str:
    return "" if value is None else number_text(value) if isinstance(value, float) else str(value)


def matrix_table(file: str, matrix: Array, labels: Column | None = None) -> Table:
    return Table(file, matrix_columns(matrix), has_header=False, labels=labels, is_matrix=True)


def matrix_columns(matrix: Matrix) -> list[Column]:
    if is_sparse(matrix := small_ones_dense(matrix)):
        from knnlab.arrays.sparse import to_sparse_rows

        matrix = to_sparse_rows(matrix).tocsc()
        return [SparseColumn("", matrix, position) for position in range(matrix.shape[1])]
    return [column_of("", column) for column in np.asfortranarray(matrix).T]


def small_ones_dense(matrix: Matrix) -> Matrix:
    """And vectors, which hold labels."""
    if is_sparse(matrix) and (
        math.prod(matrix.shape) < FEWEST_SPARSE_CELLS or min(matrix.shape) == 1 < matrix.shape[0]
    ):
        from knnlab.arrays.sparse import to_sparse_rows

        return to_sparse_rows(matrix).toarray()
    return matrix


def check_shape(shape: tuple[int, ...], request: Request, sparse: bool = False) -> None:
    """Refuses, before it is loaded, an array that is too large whichever way it is turned."""
    check_limit("rows", max(shape, default=0), str(request.path))
    if len(shape) == 2 and not sparse and min(shape) > LIMITS["features"] + 1:
        check_limit("features", min(shape), str(request.path))


def _is_vector(array: Array) -> bool:
    return (
        not is_sparse(array) and array.size == max(array.shape, default=1) and not array.dtype.names
    )


def _repeats(array: Array) -> bool:
    return len(set(array.ravel().tolist())) < array.size


def _label_vectors(arrays: dict[str, Array]) -> list[str]:
    """Feature names and row numbers are vectors too, but never repeat a value."""
    vectors = [name for name, array in arrays.items() if _is_vector(array) and array.size > 1]
    numeric = [name for name in vectors if arrays[name].dtype.kind in "biuf"]
    return [name for name in vectors if _repeats(arrays[name])] or numeric


def _ask(arrays: dict[str, Array], request: Request, problem: str) -> KnnlabError:
    shapes = format_list(f"{name} ({' x '.join(map(str, a.shape))})" for name, a in arrays.items())
    return request.error(
        f"{problem} It holds {shapes or 'no arrays'}. Name them with "
        "data.arrays: {features: NAME, labels: NAME}."
    )


def _named(
    arrays: dict[str, Array], request: Request, wanted: dict[str, str | None]
) -> tuple[str, str | None]:
    features, labels = str(wanted["features"]), wanted.get("labels")
    if labels not in arrays and not request.hints.needs_labels:
        labels = None
    for name in filter(None, (features, labels)):
        if name not in arrays:
            raise _ask(
                arrays,
                request,
                f"there is no array {shorten(name)}.{suggest_spelling(name, arrays)}",
            )
    return features, labels


def _found(arrays: dict[str, Array], request: Request) -> tuple[str, str | None]:
    matrices = [name for name, array in arrays.items() if not _is_vector(array)]
    vectors = _label_vectors(arrays)
    if len(arrays) == 1:
        return next(iter(arrays)), None
    if len(matrices) != 1:
        raise _ask(arrays, request, "it is not clear which array holds the features.")
    fitting = [name for name in vectors if arrays[name].size in arrays[matrices[0]].shape]
    if len(fitting or vectors) > 1 and request.hints.needs_labels:
        raise _ask(arrays, request, "it is not clear which array holds the labels.")
    return matrices[0], next(
        iter(fitting or vectors if request.hints.needs_labels else fitting), None
    )


def _images_first(stack: Array, rows: int | None, request: Request) -> Array:
    """MATLAB stacks images along the last axis, and NumPy along the first."""
    widths, last, first = request.hints.widths, stack.shape[-1], len(stack)
    if rows is None:
        is_last = stack.size // last in widths and stack.size // first not in widths
    else:
        is_last = rows == last != first
    return np.moveaxis(stack, -1, 0) if is_last else stack


def to_table(arrays: dict[str, Array], request: Request) -> Table:
    file, widths = str(request.path), request.hints.widths
    arrays = {name: small_ones_dense(own) for name, own in arrays.items()}
    if request.arrays and len(arrays) > (request.path.suffix.lower() == ".npy"):
        features, labels = _named(arrays, request, request.arrays)
    else:
        features, labels = _found(arrays, request)
    matrix = arrays[features].T if request.transpose else arrays[features]
    if not matrix.size or matrix.dtype.kind not in "biufUSOV":
        raise request.error(
            f"{shorten(features)} is empty, or holds neither real numbers nor text."
        )
    if fields := matrix.dtype.names:
        columns = [c for name in fields for c in columns_of(name, matrix.ravel()[name])]
        return Table(file, columns, True)
    picture = None
    if matrix.ndim > 2:
        rows = request.hints.n_labels if labels is None else arrays[labels].size
        matrix = _images_first(matrix, rows, request)
        if matrix.shape[3:] in ((), (1,), (3,)) and matrix.dtype.kind in "biuf":
            picture = Picture(*matrix.shape[1:])
    one_row = matrix.ndim == 1 and labels is None and widths and 1 not in widths
    if not is_sparse(matrix):  # Images become rows.
        matrix = matrix.reshape(1 if one_row or not matrix.ndim else len(matrix), -1)
    vector = None
    if labels is not None:
        if not _is_vector(arrays[labels]) or arrays[labels].size not in matrix.shape:
            raise _ask(
                arrays,
                request,
                f"{shorten(labels)} does not have one label for each row of {shorten(features)}.",
            )
        vector = column_of(labels, arrays[labels].ravel())
        matrix = matrix if matrix.shape[0] == arrays[labels].size else matrix.T
    elif (
        matrix.shape[1] not in widths
        and matrix.shape[0] in widths
        and request.path.suffix.lower() == ".mat"
    ):
        matrix = matrix.T
    if not request.hints.labels_only:
        columns_ = matrix.shape[1] - (vector is None and request.hints.needs_labels)
        check_limit("sparse features" if is_sparse(matrix) else "features", columns_, file)
    elif _is_vector(matrix):
        matrix = matrix.reshape(-1, 1)
    if request.image_size and not picture and math.prod(request.image_size) == matrix.shape[1]:
        width, height = request.image_size
        picture = Picture(height, width, by_columns=request.path.suffix.lower() == ".mat")
    return replace(matrix_table(file, matrix, vector), picture=picture)
