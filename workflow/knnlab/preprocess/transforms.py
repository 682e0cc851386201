"""The transforms that `methods.transforms` lists, each of which learns a distance.

Each `fit_` function takes the training rows and the most axes that are wanted, or None for all, and
returns a linear map. The map may have more axes, of which `learn_map` keeps the first. Libraries
that are slow to import wait until they are needed.
"""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse, to_dense
from knnlab.limits import MOST_GRADIENT_COLUMNS, MOST_RAMPS, WIDE_TABLE_COLUMNS
from knnlab.methods.candidates import Dimensions
from knnlab.methods.transforms import TRANSFORMS
from knnlab.preprocess.linear_map import LinearMap, TrainingSet, compute_variances
from knnlab.preprocess.principal_axes import find_principal_axes, fix_signs, uses_randomized_svd
from knnlab.preprocess.sampling import sample_by_class, take_evenly
from knnlab.preprocess.zeros import find_used_columns, take_columns

_MOST_LOGISTIC_ROWS = 20_000
_LEAST_WITHIN_CLASS_VARIANCE = 1e-9  # As a share of the total, so that LDA never divides by 0.
_RIDGE_PER_ROW = 0.3
_QUARTILES = [0, 0.25, 0.5, 0.75, 1]
_DIGITS = 12  # Shares of variance that differ beyond these are equal in exact arithmetic.


def learn_map(
    name: str, training: TrainingSet, dimensions: list[Dimensions]
) -> tuple[LinearMap, list[slice]]:
    """Fit a transform, and return its map and the axes that each of `dimensions` stands for.

    Those axes are the same whichever other dimensions are listed. Columns that are zero in all
    the training rows take no part.
    """
    used_columns = find_used_columns(training.rows)
    rows = take_columns(training.rows, used_columns)
    n_numeric = int((used_columns < training.n_numeric).sum())
    training = replace(training, rows=rows, n_numeric=n_numeric)
    if _has_nothing_to_learn(name, training):
        name = "none"

    maps = []
    axes_of_size: dict[Dimensions, slice] = {}
    first_axis = 0
    for sizes in _group_by_fit(name, rows, dimensions):
        whole_numbers = [size for size in sizes if isinstance(size, int)]
        most_axes = max(whole_numbers) if whole_numbers == sizes else None
        linear_map = TRANSFORMS[name].fit(training, most_axes)
        counts = [_count_axes(linear_map, rows, size) for size in sizes]
        for size, n_axes in zip(sizes, counts, strict=True):
            axes_of_size[size] = slice(first_axis, first_axis + n_axes)
        maps.append(linear_map.take_axes(slice(max(counts))))
        first_axis += max(counts)

    matrix = np.hstack([linear_map.matrix for linear_map in maps])
    joined = replace(maps[0], columns=used_columns[maps[0].columns], matrix=matrix)
    return joined, [axes_of_size[size] for size in dimensions]


def _has_nothing_to_learn(name: str, training: TrainingSet) -> bool:
    """Return whether all rows are equal, or have one label while the transform needs several."""
    rows = training.rows
    is_constant = not compute_variances(rows).any() if is_sparse(rows) else (rows == rows[0]).all()
    has_one_class = (training.labels == training.labels[0]).all()
    return bool(is_constant or (has_one_class and name != "pca"))


def _group_by_fit(name: str, rows: Matrix, dimensions: list[Dimensions]) -> list[list[Dimensions]]:
    """Group the dimensions that can take the first axes of one shared fit.

    The randomized SVD's first axes depend on how many it is asked for, so it shares no fit.
    """
    separate = [size for size in dimensions if name == "pca" and uses_randomized_svd(rows, size)]
    shared = [size for size in dimensions if size not in separate]
    groups = [[size] for size in separate]
    return [shared, *groups] if shared else groups


def _count_axes(linear_map: LinearMap, rows: Matrix, size: Dimensions) -> int:
    """Return how many of a map's axes are meant by a number, a share of the variance, or None."""
    if isinstance(size, float):
        explained = np.cumsum(linear_map.apply_quickly(rows).var(axis=0))
        size = int(np.searchsorted(explained, size * explained[-1], "right")) + 1
    return min(linear_map.n_axes, size or linear_map.n_axes)


def fit_identity(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Keep every column, which changes no distance."""
    return LinearMap.from_columns(training.rows)


def fit_pca(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Project onto the principal components. Sparse rows are not centred first."""
    centring = LinearMap.from_columns(training.rows)
    return centring.compose(find_principal_axes(centring.compute_terms(training.rows), most_axes))


def fit_top_features(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Keep the columns with the highest ANOVA F, or for numbers the highest correlation."""
    if training.outputs is None:
        columns = _rank_by_anova(training.rows, training.labels)
    else:
        columns = _rank_by_correlation(training.rows, training.outputs)
    return LinearMap.from_columns(training.rows, columns[:most_axes])


def fit_lda(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Project onto the linear discriminants, with the within-class covariance shrunk."""
    from sklearn.covariance import ledoit_wolf

    initial = _reduce_if_wide(training)
    rows = initial.apply_quickly(training.rows)
    _, labels = factorize(training.labels)
    class_sizes = np.bincount(labels)
    class_sums = np.column_stack([np.bincount(labels, column) for column in rows.T])
    class_means = class_sums / class_sizes[:, None]

    covariance, _ = ledoit_wolf(rows - class_means[labels], assume_centered=True)
    variances, axes = np.linalg.eigh(covariance)
    least_variance = _LEAST_WITHIN_CLASS_VARIANCE * rows.var(axis=0).sum()
    whitening = axes / np.sqrt(np.maximum(variances, least_variance))
    # Once the classes are round, the discriminants are the principal axes of their means.
    whitened_means = (class_means - rows.mean(axis=0)) @ whitening
    weighted_means = whitened_means * np.sqrt(class_sizes)[:, None]
    return initial.compose(whitening @ find_principal_axes(weighted_means, len(class_sizes) - 1))


def fit_logistic(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Project onto the coefficients of a logistic regression."""
    from sklearn.linear_model import LogisticRegression

    rows = training.rows
    _, labels = factorize(training.labels)
    sample = np.sort(np.concatenate(sample_by_class(labels, _MOST_LOGISTIC_ROWS)))
    centring = LinearMap.from_columns(rows)
    regression = LogisticRegression().fit(rows[sample][:, centring.columns], labels[sample])
    return _rotate_to_principal_axes(centring.compose(regression.coef_.T), rows)


def fit_nca_diagonal(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Weight each column by NCA. Of a wide table, only the top features are kept."""
    from knnlab.preprocess.nca import fit_weights

    if training.rows.shape[1] > WIDE_TABLE_COLUMNS:
        initial = fit_top_features(training, WIDE_TABLE_COLUMNS)
    else:
        initial = LinearMap.from_columns(training.rows)
    weighted = replace(initial, weights=fit_weights(training, initial))
    variances = compute_variances(weighted.compute_terms(take_evenly(training.rows)))
    return weighted.take_terms(np.argsort(-variances, kind="stable"))


def fit_nca(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Learn a full matrix by neighbourhood components analysis."""
    return _refine_by_nca(training, _reduce_if_wide(training))


def fit_gradient_diagonal(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Weight each column by the target's gradient. Of a wide table, the top features are kept."""
    if training.rows.shape[1] > MOST_GRADIENT_COLUMNS:
        initial = fit_top_features(training, MOST_GRADIENT_COLUMNS)
    else:
        initial = LinearMap.from_columns(training.rows)
    weights = _learn_stretch(training, initial, is_diagonal=True).diagonal()
    return replace(initial, weights=weights).take_terms(np.argsort(-weights, kind="stable"))


def fit_gradient(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Stretch the directions in which the target changes. A wide table is first reduced by PCA."""
    if training.rows.shape[1] > MOST_GRADIENT_COLUMNS:
        initial = fit_pca(training, MOST_GRADIENT_COLUMNS).take_axes(slice(MOST_GRADIENT_COLUMNS))
    else:
        initial = LinearMap.from_columns(training.rows)
    return initial.compose(fix_signs(_learn_stretch(training, initial, is_diagonal=False)))


def _learn_stretch(training: TrainingSet, initial: LinearMap, is_diagonal: bool) -> Floats:
    from knnlab.preprocess.gradients import learn_stretch

    rows = to_dense(initial.apply(training.rows))
    return learn_stretch(rows, training.labels.astype(float), is_diagonal, training.parallel_map)


def fit_ridge_regression(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Project onto a ridge regression's predictions, or of many labels their main directions.

    The penalty is in proportion to the sum of the squares of a typical column.
    """
    from sklearn.linear_model import Ridge

    rows = training.rows
    outputs = training.outputs
    assert outputs is not None
    if outputs.shape[1] > WIDE_TABLE_COLUMNS:
        outputs = outputs @ find_principal_axes(outputs, WIDE_TABLE_COLUMNS)[:, :WIDE_TABLE_COLUMNS]
    variances = compute_variances(rows)
    typical_variance = np.square(variances).sum() / variances.sum()
    regression = Ridge(alpha=_RIDGE_PER_ROW * len(rows) * typical_variance)
    coefficients = np.atleast_2d(regression.fit(rows, to_dense(outputs)).coef_)
    return _rotate_to_principal_axes(LinearMap.from_columns(rows).compose(coefficients.T), rows)


class _Term(NamedTuple):
    """One term of a `LinearMap`, before its centre is known."""

    column: int
    low: float
    high: float
    weight: float


def fit_nca_piecewise(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Cut each number into ramps between its quartiles, and learn a matrix of those by NCA.

    If that would give too many terms, the columns with the highest ANOVA F are taken.
    """
    rows = training.rows
    has_too_many = rows.shape[1] + 3 * training.n_numeric > MOST_RAMPS
    order = _rank_by_anova(rows, training.labels) if has_too_many else np.arange(rows.shape[1])
    terms: list[_Term] = []
    for column in order.tolist():
        of_column = _make_ramps(training, column)
        if len(terms) + len(of_column) > MOST_RAMPS:
            break
        terms += of_column
    return _refine_by_nca(training, _map_onto_terms(terms, rows))


def fit_gradient_piecewise(training: TrainingSet, most_axes: int | None) -> LinearMap:
    """Put each number's quartiles at equal steps, and weight the results by the target's gradient.

    That spreads out a skewed column where most of its rows are.
    """
    rows = training.rows
    columns = np.arange(rows.shape[1])
    if len(columns) > MOST_GRADIENT_COLUMNS:
        columns = fit_top_features(training, MOST_GRADIENT_COLUMNS).columns
    terms = [term for column in columns.tolist() for term in _make_ramps(training, column)]
    ramps = _map_onto_terms(terms, rows)
    summed = ramps.compose(np.equal.outer(ramps.columns, np.unique(ramps.columns)).astype(float))
    deviations = summed.apply(rows).std(axis=0)
    is_rescaled = (np.unique(ramps.columns) < training.n_numeric) & (deviations > 0)
    initial = replace(summed, matrix=summed.matrix / np.where(is_rescaled, deviations, 1))
    weights = _learn_stretch(training, initial, is_diagonal=True).diagonal()
    return initial.compose(np.diag(weights)[:, np.argsort(-weights, kind="stable")])


def _map_onto_terms(terms: list[_Term], rows: Floats) -> LinearMap:
    columns, low, high, weights = map(np.array, zip(*terms, strict=True))
    centre = np.clip(take_evenly(rows)[:, columns], low, high).mean(axis=0)
    return LinearMap(columns, low, high, centre, weights, matrix=np.empty((len(terms), 0)))


def _make_ramps(training: TrainingSet, column: int) -> list[_Term]:
    """Return terms that each rise by 1 from one quartile to the next. A category stays whole."""
    if column >= training.n_numeric:
        return [_Term(column, -np.inf, np.inf, weight=1.0)]
    quartiles = np.unique(np.quantile(training.rows[:, column], _QUARTILES))
    return [_Term(column, low, high, weight=1 / (high - low)) for low, high in pairwise(quartiles)]


def _refine_by_nca(training: TrainingSet, initial: LinearMap) -> LinearMap:
    from knnlab.preprocess.nca import fit_matrix

    return _rotate_to_principal_axes(initial.compose(fit_matrix(training, initial)), training.rows)


def _reduce_if_wide(training: TrainingSet) -> LinearMap:
    """Return the map onto all the columns, or for a wide table its first principal components."""
    if training.rows.shape[1] > WIDE_TABLE_COLUMNS:
        return fit_pca(training, WIDE_TABLE_COLUMNS)
    return LinearMap.from_columns(training.rows)


def _rotate_to_principal_axes(linear_map: LinearMap, rows: Floats) -> LinearMap:
    """Rotate a map so that its axes fall in variance, which changes no Euclidean distance."""
    points = linear_map.apply_quickly(take_evenly(rows))
    variances, rotation = np.linalg.eigh(np.atleast_2d(np.cov(points.T, bias=True)))
    rotated = linear_map.compose(rotation[:, np.argsort(-variances, kind="stable")])
    return replace(rotated, matrix=fix_signs(rotated.matrix))


def _rank_by_anova(rows: Matrix, labels: Ints) -> Ints:
    """Return the columns by falling ANOVA F, with the constant ones last.

    F rises with the share of a column's variance that lies between the classes, which is used here.
    """
    from scipy.sparse import csr_array

    n_rows = len(labels)
    if not is_sparse(rows):
        rows = rows - rows[0]  # A constant column is then exactly 0.
    membership = csr_array((np.ones(n_rows), (labels, np.arange(n_rows))))  # (classes, rows)
    class_sums = membership @ rows
    inverse_sizes = 1 / np.maximum(np.bincount(labels), 1)
    between_classes = inverse_sizes @ class_sums**2 / n_rows - np.square(rows.mean(axis=0))
    total = compute_variances(rows)
    shares = np.divide(between_classes, total, out=np.full(len(total), -1.0), where=total > 0)
    return np.argsort(-shares.round(_DIGITS), kind="stable")


def _rank_by_correlation(rows: Matrix, outputs: Matrix) -> Ints:
    """Return the columns by the share of the outputs' variance that each explains on its own.

    For one output that is the order of the F statistic. Constant columns come last.
    """
    if not is_sparse(rows):
        rows = rows - rows[0]  # A constant column is then exactly 0.
    if not is_sparse(outputs):
        outputs = outputs - outputs.mean(axis=0)
    mean_products = to_dense(rows.T @ outputs) / len(rows)
    covariances = mean_products - np.outer(rows.mean(axis=0), outputs.mean(axis=0))
    explained = np.square(covariances).sum(axis=1) / compute_variances(outputs).sum()
    variances = compute_variances(rows)
    shares = np.divide(explained, variances, out=np.full(len(variances), -1.0), where=variances > 0)
    return np.argsort(-shares.round(_DIGITS), kind="stable")
