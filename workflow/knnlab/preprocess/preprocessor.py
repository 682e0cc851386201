"""The fitted preprocessing of one set of training rows."""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Matrix, is_sparse
from knnlab.methods.candidates import DistanceSpec
from knnlab.methods.metrics import MetricSpec, get_metric
from knnlab.preprocess.encoding import encode, encode_compactly
from knnlab.preprocess.linear_map import LinearMap
from knnlab.preprocess.scaling import Scaler
from knnlab.preprocess.series import compute_slopes, require_width, scale_series
from knnlab.preprocess.whitening import whiten

_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Preprocessor:
    """Turns features into the points that are searched under a `distance`.

    It scales and encodes them, applies any learnt map, and for the Mahalanobis distance whitens.
    """

    types: ColumnTypes
    scaler: Scaler
    distance: DistanceSpec
    linear_map: LinearMap | None = None
    whitening: LinearMap | None = None

    @property
    def metric(self) -> MetricSpec:
        """The metric to search the points with."""
        n_channels = 0 if self.linear_map or self.whitening else self.types.n_channels
        return self.distance.get_metric_spec(n_channels)

    def transform(self, features: Matrix, threads: int = 1) -> Matrix:
        """Return the points for any rows (rows, features)."""
        if self.types.holds_distances:
            return features
        if self.linear_map:
            points = self._apply_map(features, self.linear_map)
        elif self.types.n_channels:
            points = self._prepare_series(features)
        else:
            points = encode_compactly(features, self.types, self.scaler, self.metric, threads)
        return whiten(points, self.whitening) if self.whitening else points

    def _apply_map(self, features: Matrix, linear_map: LinearMap) -> Matrix:
        scaling = self.distance.scaling
        if self.types.is_text:
            return linear_map.apply(encode_for_map(features, self.types, self.scaler, scaling))
        # The encoded rows may be far wider than the mapped ones, so few are held at a time.
        step = max(1, _CELLS_AT_ONCE // self.types.n_encoded)
        chunks = []
        for start in range(0, max(1, len(features)), step):
            rows = features[start : start + step]
            chunks.append(linear_map.apply(encode_for_map(rows, self.types, self.scaler, scaling)))
        return np.vstack(chunks)

    def _prepare_series(self, features: Matrix) -> Matrix:
        n_channels = self.types.n_channels
        series = scale_series(features, n_channels, self.scaler, self.distance.scaling)
        if self.distance.transform == "slope":
            series = compute_slopes(series, n_channels)
        if get_metric(self.metric).takes_any_length:
            return series
        return require_width(series, len(self.types), n_channels)


def encode_for_map(features: Matrix, types: ColumnTypes, scaler: Scaler, scaling: str) -> Matrix:
    """Encode rows as a transform takes them, whatever the metric. Only documents stay sparse."""
    if types.n_channels:
        series = scale_series(features, types.n_channels, scaler, scaling)
        return require_width(series, len(types), types.n_channels)
    if is_sparse(features) and not types.is_text:
        from knnlab.arrays.sparse import densify

        reason = "A transform makes them dense. Leave out model.transform and --auto."
        features = densify(features, reason)
    return encode(features, types, scaler, "euclidean")
