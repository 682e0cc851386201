"""Arrays in a form that a browser reads far more quickly than lists of numbers."""

import base64

import numpy as np

from knnlab.arrays.types import Numbers

_JAVASCRIPT_TYPES = {"u1": "Uint8", "i4": "Int32", "f4": "Float32", "f8": "Float64"}


def pack_array(values: Numbers, dtype: str) -> dict[str, str]:
    """Return the flattened values in base 64, which explorer.js makes a typed array again."""
    with np.errstate(over="ignore"):
        content = np.ascontiguousarray(values, dtype=f"<{dtype}").tobytes()
    return {"packedAs": _JAVASCRIPT_TYPES[dtype], "content": base64.b64encode(content).decode()}
