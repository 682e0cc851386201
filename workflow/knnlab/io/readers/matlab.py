"""The reader of MATLAB's `.mat`: SciPy reads those before version 7.3, and h5py that one."""

import warnings
from typing import Any

import numpy as np
from scipy import io, sparse

from knnlab.io.readers.matrices import Array, stack_vectors
from knnlab.io.readers.named_arrays import check_shape, make_table
from knnlab.io.readers.request import Request
from knnlab.io.table import Table

Variables = dict[str, Array | None]  # None stands for an object, which only MATLAB can read.

_HDF5_VERSION = 2  # As `matfile_version` numbers version 7.3.
_READABLE_CLASSES = {
    *("double", "single", "logical", "char", "cell"),
    *("int8", "int16", "int32", "int64"),
    *("uint8", "uint16", "uint32", "uint64"),
}


def read(request: Request) -> Table:
    """Read a MATLAB file. A struct's field is an array named as in s.X."""
    with request.reading_as("a MATLAB file"):
        version, _ = io.matlab.matfile_version(str(request.path), appendmat=False)
        variables = _load_hdf5(request) if version == _HDF5_VERSION else _load_classic(request)
        arrays = {name: value for name, value in variables.items() if value is not None}
        has_named_arrays = bool(request.array_names) and request.array_names <= arrays.keys()
        if len(arrays) < len(variables) and not has_named_arrays:
            raise request.error(
                "it holds a MATLAB table, or another object that only MATLAB can read. Save it "
                "there with writetable(T, 'data.csv'), or name plain arrays with data.arrays."
            )
        for array in arrays.values():
            check_shape(array.shape, request, sparse.issparse(array))
        return make_table(arrays, request)


def _convert_cell_array(cells: Array) -> Array:
    """Return a matrix with a row for each cell if each holds a vector, or else single values."""
    rows = stack_vectors(cells.ravel()) if cells.size == max(cells.shape) else None
    if rows is not None:
        return rows.reshape(len(rows), -1)
    values = np.empty(cells.shape, dtype=object)
    for index, cell in np.ndenumerate(cells):
        if np.size(cell) == 1:
            values[index] = np.asarray(cell).item()
        else:  # Several values have no place in a table's cell, and so become text.
            values[index] = " ".join(map(str, np.ravel(cell)))
    return values


def _load_classic(request: Request) -> Variables:
    with warnings.catch_warnings(action="ignore"):
        content = io.loadmat(str(request.path), appendmat=False)
    variables: Variables = {}
    for name, value in content.items():
        if not name.startswith("__"):
            variables |= _unpack_classic(name, value)
    return variables


def _unpack_classic(name: str, value: Any) -> Variables:
    if sparse.issparse(value):
        return {name: value}  # type: ignore[dict-item]
    if isinstance(value, io.matlab.MatlabOpaque | io.matlab.MatlabObject):
        return {name: None}
    if not value.dtype.names:
        return {name: _convert_cell_array(value) if value.dtype == object else value}
    variables: Variables = {}
    if value.size == 1:  # Each field of a single struct is a variable.
        for field in value.dtype.names:
            variables |= _unpack_classic(f"{name}.{field}", value[field].item())
    return variables


def _load_hdf5(request: Request) -> Variables:
    import h5py

    def unpack(group: Any, prefix: str) -> Variables:
        variables: Variables = {}
        for name in group:
            if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
                continue
            if group[name].attrs.get("MATLAB_class") == b"struct":
                variables |= unpack(group[name], f"{prefix}{name}.")
            else:
                variables[prefix + name] = _read_hdf5_node(group[name], request)
        return variables

    with h5py.File(request.path, "r") as file:
        return unpack(file, "")


def _read_hdf5_node(node: Any, request: Request) -> Any:
    """Return a node's dense or sparse array, or None if it is an object."""
    import h5py

    if "MATLAB_sparse" in node.attrs:
        entries, rows, starts = (
            np.ravel(_read_hdf5_node(node[part], request) if part in node else [])
            for part in ("data", "ir", "jc")
        )
        shape = (int(node.attrs["MATLAB_sparse"]), len(starts) - 1)
        return sparse.csc_array((entries, rows.astype(int), starts.astype(int)), shape)
    matlab_class = bytes(node.attrs.get("MATLAB_class", b"double")).decode()
    if not isinstance(node, h5py.Dataset) or matlab_class not in _READABLE_CLASSES:
        return None
    if node.external or node.is_virtual:
        raise request.error("it refers to other files, which knnlab does not follow.")
    check_shape(node.shape, request)
    values: Array = np.empty(0) if node.attrs.get("MATLAB_empty") else node[()].T
    if matlab_class == "char":
        return np.array(["".join(map(chr, row)) for row in values])
    if matlab_class == "cell":
        cells = np.empty(values.shape, dtype=object)
        for index, reference in np.ndenumerate(values):
            cells[index] = _read_hdf5_node(node.file[reference], request)
        return _convert_cell_array(cells)
    return values
