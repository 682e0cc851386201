"""Where rows lie in a scatter plot: at their own features if those are few, or else projected.

The points are those of the first split's stored preprocessing. The projection only chooses the
plane in which to view the ones that are drawn, and no prediction depends on it.
"""

from dataclasses import dataclass

import numpy as np

from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse
from knnlab.preprocess.encoding import encode
from knnlab.preprocess.series import scale_series
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import shorten

_MOST_AXES = 3
_N_ITERATIONS = 8
_N_SPARE_DIRECTIONS = 8


@dataclass(frozen=True)
class Coordinates:
    """The `points` (rows, axes) to draw. With `are_features`, the axes are unscaled features."""

    points: Floats
    axis_names: list[str]
    are_features: bool = False


def locate_rows(results: Results, rows: Ints) -> Coordinates:
    """Return the coordinates of those rows, on one to three axes."""
    schema = results.schema
    distance = results.split_models[0].first.distance
    preprocessor = results.load_preprocessing(distance).get_preprocessor(results.splits[0])
    features = results.data.encoded_by(distance.encoder).features[rows]

    template = "Component {number} ({share:.1%})"
    if schema.holds_distances:
        points = _scale_classically(features[:, features[:, -1].astype(np.intp)])
    elif distance.learns_map:
        points = preprocessor.transform(features)
        if points.shape[1] == 1 and not is_sparse(points):
            name = fill("The one axis after {transform}", transform=distance.transform)
            return Coordinates(points, [name])
        template = "Component {number} after {transform} ({share:.1%})"
    elif distance.is_encoded:
        points = encode(features, preprocessor.types, preprocessor.scaler, "euclidean")
    elif schema.n_channels:
        series = scale_series(features, schema.n_channels, preprocessor.scaler, distance.scaling)
        points = np.nan_to_num(series)
    elif not schema.is_sparse and len(schema.features) <= _MOST_AXES and _are_numbers(results):
        points = np.where(np.isnan(features), preprocessor.scaler.fill, features).astype(float)
        return Coordinates(points, [shorten(name) for name in schema.names], are_features=True)
    else:
        points = encode(features, preprocessor.types, preprocessor.scaler, "euclidean")

    projected, shares = project_onto_plane(points)
    names = [
        fill(template, number=number, transform=distance.transform, share=share)
        for number, share in enumerate(shares, 1)
    ]
    return Coordinates(projected, names)


def _scale_classically(distances: Floats) -> Floats:
    """Return points whose distances are close to these, by classical multidimensional scaling."""
    unit = distances.max() or 1  # So that the squares cannot overflow.
    products = np.square((distances + distances.T) / (2 * unit)) / -2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    eigenvalues, eigenvectors = np.linalg.eigh(products)
    return np.asarray(unit * eigenvectors * np.sqrt(eigenvalues.clip(0)))


def _are_numbers(results: Results) -> bool:
    return bool(results.schema.column_types.is_numeric.all())


def project_onto_plane(points: Matrix) -> tuple[Floats, Floats]:
    """Return the points on their first two principal axes, and each axis's share of the variance.

    The axes are found by subspace iteration, which needs no matrix of features by features.
    """
    if is_sparse(points):  # Dense points with the same distances have no more columns than rows.
        eigenvalues, eigenvectors = np.linalg.eigh((points @ points.T).toarray())
        points = eigenvectors * np.sqrt(eigenvalues.clip(0))
    centred = points - points.mean(axis=0)
    scaled = centred / (np.abs(centred).max() or 1)  # So that the squares cannot overflow.
    basis = np.random.RandomState(0).standard_normal((points.shape[1], 2 + _N_SPARE_DIRECTIONS))
    for _ in range(_N_ITERATIONS):
        basis = np.linalg.qr(scaled.T @ (scaled @ basis)).Q
    rotation = np.linalg.svd(scaled @ basis, full_matrices=False).Vh
    axes = basis @ rotation[:2].T
    # An axis has either sign. Making its largest entry positive gives the same figure everywhere.
    largest_entries = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
    axes *= np.sign(largest_entries)
    shares = np.square(scaled @ axes).sum(axis=0) / (np.square(scaled).sum() or 1)
    return centred @ axes, shares
