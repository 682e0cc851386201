"""Making a table of a file's named arrays: a matrix, and perhaps a vector of labels."""

import math
from dataclasses import replace

import numpy as np

from knnlab.arrays.series import stack_series
from knnlab.arrays.types import is_sparse
from knnlab.errors import KnnlabError
from knnlab.io.readers.matrices import (
    Array,
    densify_if_small,
    make_column,
    make_series_table,
    split_field,
    split_matrix,
)
from knnlab.io.readers.request import Request
from knnlab.io.table import Picture, Table
from knnlab.limits import LIMITS, check_limit
from knnlab.text.phrases import format_list, shorten, suggest_spelling

# Values of NumPy's `dtype.kind`.
_NUMBER_KINDS = "biuf"  # Booleans, integers and floats.
_READABLE_KINDS = _NUMBER_KINDS + "USOV"  # Also strings, bytes, objects and records.


def check_shape(shape: tuple[int, ...], request: Request, sparse: bool = False) -> None:
    """Refuse, before it is loaded, an array that is too large whichever way it is turned."""
    check_limit("rows", max(shape, default=0), str(request.path))
    if len(shape) == 2 and not sparse and min(shape) > LIMITS["features"] + 1:
        check_limit("features", min(shape), str(request.path))


def make_table(arrays: dict[str, Array], request: Request) -> Table:
    """Return the table of the arrays that `data.arrays` names, or else of the obvious ones."""
    file = str(request.path)
    hints = request.hints
    arrays = {name: densify_if_small(array) for name, array in arrays.items()}
    has_names = bool(arrays) and "" not in arrays  # A .npy file's one array has no name.
    if request.arrays and has_names:
        features_name, labels_name = _check_given_names(arrays, request, request.arrays)
    else:
        features_name, labels_name = _infer_names(arrays, request)
    matrix = arrays[features_name].T if request.transpose else arrays[features_name]
    if not matrix.size or matrix.dtype.kind not in _READABLE_KINDS:
        raise request.error(
            f"{shorten(features_name)} is empty, or holds neither real numbers nor text."
        )
    if matrix.dtype.names:  # A structured array, whose fields are the columns.
        records = matrix.ravel()
        fields = [split_field(name, records[name]) for name in matrix.dtype.names]
        return Table(file, [column for field in fields for column in field], has_header=True)

    if hints.is_series and matrix.ndim > 2:
        return _make_table_of_series(matrix, arrays, labels_name, request)
    picture = None
    if matrix.ndim > 2:
        n_rows = hints.n_labels if labels_name is None else arrays[labels_name].size
        matrix = _put_images_first(matrix, n_rows, hints.widths)
        is_grey_or_rgb = matrix.shape[3:] in ((), (1,), (3,))
        if is_grey_or_rgb and matrix.dtype.kind in _NUMBER_KINDS:
            picture = Picture(*matrix.shape[1:])
    if not is_sparse(matrix):
        # A vector is one column, unless the expected numbers of columns (`widths`) rule that out.
        needs_many_columns = labels_name is None and bool(hints.widths) and 1 not in hints.widths
        is_one_row = matrix.ndim == 0 or (matrix.ndim == 1 and needs_many_columns)
        matrix = matrix.reshape(1 if is_one_row else len(matrix), -1)

    labels = None
    is_matlab = request.path.suffix.lower() == ".mat"
    if labels_name is not None:
        vector = arrays[labels_name]
        if not _is_vector(vector) or vector.size not in matrix.shape:
            problem = (
                f"{shorten(labels_name)} does not have one label for each row of "
                f"{shorten(features_name)}."
            )
            raise _ask_for_names(arrays, request, problem)
        labels = make_column(labels_name, vector.ravel())
        if matrix.shape[0] != vector.size:
            matrix = matrix.T
    elif is_matlab and matrix.shape[1] not in hints.widths and matrix.shape[0] in hints.widths:
        matrix = matrix.T  # Only this way round does it have an expected number of columns.

    if not hints.labels_only:
        has_label_column = labels is None and hints.needs_labels
        n_features = matrix.shape[1] - 1 if has_label_column else matrix.shape[1]
        check_limit("sparse features" if is_sparse(matrix) else "features", n_features, file)
    elif _is_vector(matrix):
        matrix = matrix.reshape(-1, 1)
    if request.image_size and not picture and math.prod(request.image_size) == matrix.shape[1]:
        width, height = request.image_size
        picture = Picture(height, width, by_columns=is_matlab)
    columns = split_matrix(matrix)
    return Table(file, columns, has_header=False, labels=labels, is_matrix=True, picture=picture)


def _make_table_of_series(
    series: Array, arrays: dict[str, Array], labels_name: str | None, request: Request
) -> Table:
    """Return the table of an array (series, channels, time), with the labels of that name."""
    file = str(request.path)
    if series.ndim != 3:
        raise request.error(f"series need the axes (series, channels, time), not {series.ndim}.")
    check_limit("features", series[0].size, file)
    table = make_series_table(file, *stack_series(series, file))
    if labels_name is None:
        return table
    if arrays[labels_name].size != len(series):
        problem = f"{shorten(labels_name)} does not have one label for each series."
        raise _ask_for_names(arrays, request, problem)
    return replace(table, labels=make_column(labels_name, arrays[labels_name].ravel()))


def _is_vector(array: Array) -> bool:
    if is_sparse(array) or array.dtype.names:
        return False
    return array.size == max(array.shape, default=1)


def _has_repeats(array: Array) -> bool:
    return len(set(array.ravel().tolist())) < array.size


def _list_label_vectors(arrays: dict[str, Array]) -> list[str]:
    """Return the vectors that could be labels. Feature names and row numbers never repeat."""
    vectors = [name for name, array in arrays.items() if _is_vector(array) and array.size > 1]
    repeating = [name for name in vectors if _has_repeats(arrays[name])]
    return repeating or [name for name in vectors if arrays[name].dtype.kind in _NUMBER_KINDS]


def _ask_for_names(arrays: dict[str, Array], request: Request, problem: str) -> KnnlabError:
    shapes = format_list(
        f"{name} ({' x '.join(map(str, array.shape))})" for name, array in arrays.items()
    )
    return request.error(
        f"{problem} It holds {shapes or 'no arrays'}. Name them with "
        "data.arrays: {features: NAME, labels: NAME}."
    )


def _check_given_names(
    arrays: dict[str, Array], request: Request, names: dict[str, str | None]
) -> tuple[str, str | None]:
    """Return the names of the features and the labels in `data.arrays`, which must be there."""
    features = str(names["features"])
    labels = names.get("labels")
    if labels not in arrays and not request.hints.needs_labels:
        labels = None
    for name in filter(None, (features, labels)):
        if name not in arrays:
            problem = f"there is no array {shorten(name)}.{suggest_spelling(name, arrays)}"
            raise _ask_for_names(arrays, request, problem)
    return features, labels


def _infer_names(arrays: dict[str, Array], request: Request) -> tuple[str, str | None]:
    """Return the names of the only matrix, and of the only vector of labels if there is one."""
    if len(arrays) == 1:
        return next(iter(arrays)), None
    matrices = [name for name, array in arrays.items() if not _is_vector(array)]
    if len(matrices) != 1:
        raise _ask_for_names(arrays, request, "it is not clear which array holds the features.")
    vectors = _list_label_vectors(arrays)
    candidates = [name for name in vectors if arrays[name].size in arrays[matrices[0]].shape]
    if request.hints.needs_labels or request.hints.labels_only:
        candidates = candidates or vectors  # One of the wrong length gets a message of its own.
        if len(candidates) > 1:
            raise _ask_for_names(arrays, request, "it is not clear which array holds the labels.")
    return matrices[0], candidates[0] if candidates else None


def _put_images_first(stack: Array, n_rows: int | None, widths: frozenset[int]) -> Array:
    """Return a stack with the images along its first axis. MATLAB has them along the last."""
    n_first = stack.shape[0]
    n_last = stack.shape[-1]
    if n_rows is None:
        is_along_last = stack.size // n_last in widths and stack.size // n_first not in widths
    else:
        is_along_last = n_rows == n_last != n_first
    return np.moveaxis(stack, -1, 0) if is_along_last else stack
