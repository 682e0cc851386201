"""MATLAB's `.mat`: SciPy reads those before version 7.3, and h5py that one, which is HDF5."""

import warnings
from typing import Any

import numpy as np
from scipy import io, sparse

from knnlab.io.readers import matrices
from knnlab.io.readers.matrices import Array
from knnlab.io.readers.request import Request
from knnlab.io.table import Table

_NUMERIC = {
    "double",
    "single",
    "logical",
    *(f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)),
}
Variables = dict[str, Array | None]  # None stands for an object, which only MATLAB can read.


def _cell_array(cells: Array) -> Array:
    """A vector or an image in each cell makes a matrix with a row for each."""
    if cells.size == max(cells.shape) and (rows := matrices.stacked(cells.ravel())) is not None:
        return rows.reshape(len(rows), -1)
    texts = np.empty(cells.shape, dtype=object)
    for place, cell in np.ndenumerate(cells):
        # More than one value has no place in a table's cell, and so stays as text.
        texts[place] = np.asarray(cell).item() if np.size(cell) == 1 else _as_text(cell)
    return texts


def _as_text(cell: Any) -> str:
    return " ".join(map(str, np.ravel(cell)))


def _unpack_classic(name: str, value: Any) -> Variables:
    if sparse.issparse(value):
        return {name: value}  # type: ignore[dict-item]
    if isinstance(value, io.matlab.MatlabOpaque | io.matlab.MatlabObject):
        return {name: None}
    if value.dtype.names:  # A struct: each field is a variable.
        fields = value.dtype.names if value.size == 1 else ()
        return {
            k: v for f in fields for k, v in _unpack_classic(f"{name}.{f}", value[f].item()).items()
        }
    return {name: _cell_array(value) if value.dtype == object else value}


def _classic(request: Request) -> Variables:
    with warnings.catch_warnings(action="ignore"):
        content = io.loadmat(str(request.path), appendmat=False)
    named = (_unpack_classic(k, v) for k, v in content.items() if not k.startswith("__"))
    return {name: value for variables in named for name, value in variables.items()}


def _hdf5(request: Request) -> Variables:
    import h5py

    def array(node: Any) -> Any:
        kind = bytes(node.attrs.get("MATLAB_class", b"double")).decode()
        if "MATLAB_sparse" in node.attrs:
            parts: Any = (array(node[own]) if own in node else [] for own in ("data", "ir", "jc"))
            entries, rows, starts = map(np.ravel, parts)
            shape = int(node.attrs["MATLAB_sparse"]), len(starts) - 1
            return sparse.csc_array((entries, rows.astype(int), starts.astype(int)), shape)
        if not isinstance(node, h5py.Dataset) or kind not in {*_NUMERIC, "char", "cell"}:
            return None
        if node.external or node.is_virtual:
            raise request.error("it refers to other files, which knnlab does not follow.")
        matrices.check_shape(node.shape, request)
        values: Array = np.empty(0) if node.attrs.get("MATLAB_empty") else node[()].T
        if kind == "char":
            return np.array(["".join(map(chr, row)) for row in values])
        if kind == "cell":
            cells = np.empty(values.shape, dtype=object)
            for place, reference in np.ndenumerate(values):
                cells[place] = array(node.file[reference])
            return _cell_array(cells)
        return values

    def unpack(group: Any, prefix: str) -> Variables:
        found: Variables = {}
        for name in group:
            if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
                continue
            if group[name].attrs.get("MATLAB_class") == b"struct":
                found |= unpack(group[name], f"{prefix}{name}.")
            else:
                found[prefix + name] = array(group[name])
        return found

    with h5py.File(request.path, "r") as file:
        return unpack(file, "")


def read(request: Request) -> Table:
    with request.library("a MATLAB file"):
        is_hdf5 = io.matlab.matfile_version(str(request.path), appendmat=False)[0] == 2
        variables = _hdf5(request) if is_hdf5 else _classic(request)
    arrays = {name: value for name, value in variables.items() if value is not None}
    named = {name for name in (request.arrays or {}).values() if name}
    if len(arrays) < len(variables) and not (named and named <= arrays.keys()):
        raise request.error(
            "it holds a MATLAB table, or another object that only MATLAB can read. Save it there "
            "with writetable(T, 'data.csv'), or name plain arrays with data.arrays."
        )
    for array in arrays.values():
        matrices.check_shape(array.shape, request, sparse.issparse(array))
    with request.library("a MATLAB file"):
        return matrices.to_table(arrays, request)
