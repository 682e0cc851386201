"""NumPy's `.npy` and `.npz`."""

from typing import cast

import numpy as np

from knnlab.arrays.types import Matrix, is_sparse
from knnlab.io.readers import matrices
from knnlab.io.readers.request import Request
from knnlab.io.table import Table

_OF_SPARSE = (
    "format",
    "shape",
    "indices",
    "indptr",
    "row",
    "col",
    "coords",
    "offsets",
    "_is_array",
)


def read(request: Request) -> Table:
    with request.library("a NumPy file of plain arrays; text must be saved with .astype(str)"):
        content = np.load(request.path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            matrices.check_shape(content.shape, request)
            arrays = {"": np.array(content, order="F" if content.ndim == 2 else "C")}
        else:
            with content:
                named = {name for name in (request.arrays or {}).values() if name}
                names = named if named and named <= set(content.files) else content.files
                arrays = {name: content[name] for name in names}
                if {"format", "data", "shape"} <= {*content.files}:  # From SciPy's save_npz.
                    from scipy.sparse import load_npz

                    arrays = {name: own for name, own in arrays.items() if name not in _OF_SPARSE}
                    arrays["data"] = cast(Matrix, load_npz(request.path))
            for array in arrays.values():
                matrices.check_shape(array.shape, request, is_sparse(array))
        return matrices.to_table(arrays, request)
