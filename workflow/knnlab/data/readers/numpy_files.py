"""NumPy's `.npy` and `.npz`."""

import numpy as np

from knnlab.data.readers import matrices
from knnlab.data.readers.request import Request
from knnlab.data.table import Table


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
            for array in arrays.values():
                matrices.check_shape(array.shape, request)
        return matrices.to_table(arrays, request)
