"""The reader of NumPy's `.npy` and `.npz`, and of SciPy's sparse `.npz`."""

from typing import Any

import numpy as np

from knnlab.arrays.types import is_sparse
from knnlab.io.readers.named_arrays import check_shape, make_table
from knnlab.io.readers.request import Request
from knnlab.io.table import Table

# The arrays that SciPy's `save_npz` always writes, and those beside "data" that it may write.
_SPARSE_SIGNATURE = {"format", "data", "shape"}
_SPARSE_PARTS = {
    "format",
    "shape",
    "indices",
    "indptr",
    "row",
    "col",
    "coords",
    "offsets",
    "_is_array",
}


def read(request: Request) -> Table:
    """Read a NumPy file. Nothing in it is unpickled."""
    with request.reading_as("a NumPy file of plain arrays; text must be saved with .astype(str)"):
        content = np.load(request.path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            check_shape(content.shape, request)
            array = np.array(content, order="F" if content.ndim == 2 else "C")
            return make_table({"": array}, request)
        with content:
            arrays = _load_arrays(content, request)
        for array in arrays.values():
            check_shape(array.shape, request, is_sparse(array))
        return make_table(arrays, request)


def _load_arrays(npz: Any, request: Request) -> dict[str, Any]:
    """Load the arrays that `data.arrays` names, or all if it names none or one is not there."""
    named = request.array_names
    names = named if named and named <= set(npz.files) else npz.files
    if not _SPARSE_SIGNATURE.issubset(npz.files):
        return {name: npz[name] for name in names}
    from scipy.sparse import load_npz

    arrays = {name: npz[name] for name in names if name not in _SPARSE_PARTS}
    return arrays | {"data": load_npz(request.path)}
