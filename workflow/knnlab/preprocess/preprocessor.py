"""The fitted preprocessing of one set of training rows."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Matrix, is_sparse
from knnlab.preprocess.encoding import encode, encode_compactly
from knnlab.preprocess.linear_map import LinearMap
from knnlab.preprocess.scaling import Scaler

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Preprocessor:
    """Turns features into the points that are searched: it scales, encodes, and applies any map."""

    types: ColumnTypes
    scaler: Scaler
    metric: str
    linear_map: LinearMap | None = None

    def transform(self, features: Matrix, threads: int = 1) -> Matrix:
        """Return the points for any rows (rows, features)."""
        if self.linear_map is None:
            return encode_compactly(features, self.types, self.scaler, self.metric, threads)
        if self.types.is_text:
            return self.linear_map.apply(encode_for_map(features, self.types, self.scaler))
        # The encoded rows may be far wider than the mapped ones, so few are held at a time.
        step = max(1, _CELLS_AT_ONCE // self.types.n_encoded)
        chunks = []
        for start in range(0, max(1, len(features)), step):
            encoded = encode_for_map(features[start : start + step], self.types, self.scaler)
            chunks.append(self.linear_map.apply(encoded))
        return np.vstack(chunks)


def encode_for_map(features: Matrix, types: ColumnTypes, scaler: Scaler) -> Matrix:
    """Encode rows as a transform takes them, whatever the metric. Only documents stay sparse."""
    if is_sparse(features) and not types.is_text:
        from knnlab.arrays.sparse import densify

        reason = "A transform makes them dense. Leave out model.transform and --auto."
        features = densify(features, reason)
    return encode(features, types, scaler, "euclidean")
