"""The reader of IDX, the format in which MNIST is published.

A file starts with two zero bytes, a byte for the type and one for the number of axes. Then come the
length of each axis and the values, all big-endian.
"""

import math
import struct

import numpy as np

from knnlab.io.readers import text_file
from knnlab.io.readers.named_arrays import make_table
from knnlab.io.readers.request import Request
from knnlab.io.table import Table
from knnlab.limits import check_limit

_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read(request: Request) -> Table:
    """Read an IDX file of images, of rows of features, or of labels."""
    with request.reading_as("an IDX file"), text_file.open_bytes(request) as file:
        zeros, type_code, n_axes = struct.unpack(">HBB", file.read(4))
        if zeros or type_code not in _TYPES or not n_axes:
            raise ValueError("it does not start as one")
        shape = struct.unpack(f">{n_axes}I", file.read(4 * n_axes))
        check_limit("rows", shape[0], str(request.path))
        check_limit("features", math.prod(shape[1:]), str(request.path))
        if request.hints.needs_labels:
            raise request.error(
                "an IDX file holds either features or labels. Name both files: "
                "data.path: {file: ..., labels_file: ...}."
            )
        dtype = np.dtype(_TYPES[type_code])
        values = np.frombuffer(file.read(math.prod(shape) * dtype.itemsize + 1), dtype)
        array = values.reshape(shape).astype(dtype.newbyteorder("="))
    return make_table({"": array}, request)
