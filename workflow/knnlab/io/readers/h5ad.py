"""The reader of AnnData's `.h5ad`, in the layout that anndata 0.7 and later write.

A file has a matrix `X` (observations, variables), others in `layers` and `obsm`, and the data
frames `obs` and `var`, which describe the rows and the columns.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from knnlab.arrays.types import Matrix
from knnlab.io.readers.matrices import make_column, split_matrix
from knnlab.io.readers.request import Request
from knnlab.io.spelling import LABEL_HEADERS, is_id_header, normalize_name
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import format_list, shorten

_SPARSE_TYPES = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}
_ROW_NAMES = "obs_names"


def read(request: Request) -> Table:
    """Read one matrix as the features, and `obs` as the columns that could be labels or groups."""
    with request.reading_as("an AnnData file"), h5py.File(request.path, "r") as file:
        _refuse_outside_data(file, request)
        path = _find_matrix(file, request)
        matrix = _read_matrix(file[path], request)
        names = _name_features(file, path, matrix.shape[1])
        obs = file["obs"]
        row_names = _read_column(obs, obs.attrs["_index"])
        annotations = [_read_column(obs, name) for name in obs.attrs["column-order"]]
        if len(row_names.content) != matrix.shape[0] or len(names) != matrix.shape[1]:
            raise ValueError(f"{path} does not have the shape that obs and var give it")

    # An annotation is no feature unless `data.features` lists it.
    annotations = [replace(column, role="ignored") for column in annotations]
    features = [
        column.named(name) for column, name in zip(split_matrix(matrix), names, strict=True)
    ]
    return Table(
        str(request.path),
        [replace(row_names, header=_ROW_NAMES, role="identifier"), *annotations, *features],
        has_header=True,
        possible_labels=_list_possible_labels(annotations, request),
    )


def _refuse_outside_data(file: Any, request: Request) -> None:
    """Stop at HDF5's ways of taking data from other files, which no digest would cover."""

    def is_outside(name: str, link: Any) -> bool | None:
        if isinstance(link, h5py.ExternalLink):
            return True
        node = file[name]
        if isinstance(node, h5py.Dataset) and (node.external or node.is_virtual):
            return True
        return None  # This tells h5py to go on.

    if file.visititems_links(is_outside):
        raise request.error("it takes data from other files. Save it again with write_h5ad.")


def _find_matrix(file: Any, request: Request) -> str:
    """Return the path in the file of the matrix that `data.arrays` names, which by default is X."""
    paths = [path for path in ("X", "raw/X") if path in file]
    paths += [f"{group}/{name}" for group in ("layers", "obsm") for name in file.get(group, ())]
    wanted = str((request.arrays or {}).get("features", "X"))
    for path in paths:
        if wanted in (path, path.replace("/", ".", 1), path.partition("/")[2]):
            return path
    raise request.error(
        f"it has no matrix {shorten(wanted)}. It holds {format_list(paths, 12) or 'none'}; name "
        "one with data.arrays: {features: NAME}."
    )


def _read_matrix(node: Any, request: Request) -> Matrix:
    is_dense = isinstance(node, h5py.Dataset)
    n_rows, n_columns = node.shape if is_dense else node.attrs["shape"]
    check_limit("rows", n_rows, str(request.path))
    check_limit("features" if is_dense else "sparse features", n_columns, str(request.path))
    if is_dense:
        return node[()]
    arrays = (node["data"][()], node["indices"][()], node["indptr"][()])
    matrix = _SPARSE_TYPES[node.attrs["encoding-type"]](arrays, shape=(n_rows, n_columns))
    matrix.check_format()
    return matrix


def _name_features(file: Any, path: str, n_columns: int) -> list[str]:
    """Return the variables' names, with -1, -2 after any that repeat, as anndata makes them."""
    if path.startswith("obsm/"):
        return [f"{path.removeprefix('obsm/')}_{number}" for number in range(1, n_columns + 1)]
    var = file["raw/var" if path == "raw/X" else "var"]
    n_seen: Counter[str] = Counter()
    names = []
    for name in _read_column(var, var.attrs["_index"]).cells.texts():
        names.append(f"{name}-{n_seen[name]}" if n_seen[name] else name)
        n_seen[name] += 1
    return names


def _read_array(node: Any) -> Any:
    """Return a column's values. One that may have missing values is a group with a `mask`."""
    if isinstance(node, h5py.Dataset):
        return node.asstr()[()] if h5py.check_string_dtype(node.dtype) else node[()]
    values = _read_array(node["values"])
    return np.where(node["mask"][()], None if values.dtype == object else np.nan, values)


def _read_column(frame: Any, name: str) -> Column:
    node = frame[name]
    if "categories" in node.attrs:  # In anndata 0.7, the codes refer to their categories.
        categories = frame[node.attrs["categories"]]
        codes = node[()]
    elif node.attrs.get("encoding-type") == "categorical":
        categories = node["categories"]
        codes = node["codes"][()]
    else:
        return make_column(name, _read_array(node))
    texts = make_column(name, _read_array(categories)).cells.texts()
    # A missing value has the code -1, and so takes the last text.
    cells = Cells.of(np.array([*texts, ""], dtype=object)[codes])
    return Column(name, cells, "category")


def _list_possible_labels(annotations: list[Column], request: Request) -> list[str]:
    """Return the annotation that `data.arrays` names, or else all that could hold classes."""
    named = (request.arrays or {}).get("labels")
    if named:
        return [named.removeprefix("obs/").removeprefix("obs.")]
    return [
        column.header
        for column in annotations
        if normalize_name(column.header) in LABEL_HEADERS
        or (isinstance(column.content, Cells) and not is_id_header(column.header))
    ]
