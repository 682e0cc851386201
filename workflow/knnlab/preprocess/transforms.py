"""Learnt distances. Each takes a `Training` and the most axes that are wanted, and gives a `Map`.

`config/dimensions.py` says how many axes each can have. Slow imports wait until they are needed.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse
from knnlab.limits import MOST_RAMPS, WIDE_TABLE_COLUMNS
from knnlab.methods.candidates import Dimensions
from knnlab.methods.transforms import TRANSFORMS
from knnlab.preprocess.linear_map import LinearMap, TrainingSet, spread_out, variances
from knnlab.preprocess.sampling import sample_by_class
from knnlab.preprocess.zeros import find_used_columns, take_columns

_NOISE = 1e-12  # An axis with less than this share of the largest variance is rounding.
_MOST_EXACT = 2_500  # With more rows and columns than this, principal axes are found at random.
_LOGISTIC_ROWS = 20_000


def _uses_randomized_svd(rows: Matrix, n_axes: Dimensions) -> bool:
    """Return whether that many principal axes are approximated, since all would take too long."""
    if not isinstance(n_axes, int):
        return False
    return bool(
        min(rows.shape) > (3 * n_axes if is_sparse(rows) else max(_MOST_EXACT, 10 * n_axes))
    )


def _principal_axes(centred: Matrix, most: int | None) -> Floats:
    """(columns, axes), by falling variance. Each axis's largest entry is positive."""
    rows, columns = centred.shape
    if _uses_randomized_svd(centred, most):
        from sklearn.utils.extmath import randomized_svd

        _, lengths, found = randomized_svd(centred, most, random_state=0)
        spreads, axes = np.square(lengths), found.T
    else:
        if is_sparse(centred):
            from knnlab.arrays.sparse import densify

            centred = densify(centred, "Give model.dimensions as a number, such as 100.")
        spreads, axes = np.linalg.eigh(
            centred.T @ centred if columns <= rows else centred @ centred.T
        )
        spreads, axes = spreads[::-1][:most], axes[:, ::-1][:, :most]
        axes = axes if columns <= rows else centred.T @ axes
    axes = axes[:, : max(1, int((spreads > _NOISE * spreads[0]).sum()))]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    lengths = np.linalg.norm(axes, axis=0)
    return np.asarray(axes * signs / np.where(lengths > 0, lengths, 1))


def _in_order(own: LinearMap, rows: Floats) -> LinearMap:
    """Turned so that the axes fall in variance, which changes no Euclidean distance."""
    spreads, turn = np.linalg.eigh(
        np.atleast_2d(np.cov(own.quickly(spread_out(rows)).T, bias=True))
    )
    matrix = own.then(turn[:, np.argsort(-spreads, kind="stable")]).matrix
    signs = np.sign(matrix[np.abs(matrix).argmax(axis=0), np.arange(matrix.shape[1])])
    return replace(own, matrix=matrix * signs)


def _by_anova(rows: Matrix, labels: Ints) -> Ints:
    """The columns by falling F. One that is constant comes last."""
    from scipy.sparse import csr_array

    sizes, count = np.bincount(labels), len(labels)
    rows = rows if is_sparse(rows) else rows - rows[0]  # A constant column is then exactly 0.
    sums = csr_array((np.ones(count), (labels, np.arange(count)))) @ rows
    between = (1 / np.maximum(sizes, 1)) @ sums**2 / count - np.square(rows.mean(axis=0))
    varies = (total := variances(rows)) > 0
    shares = np.divide(between, total, out=np.full(len(total), -1.0), where=varies)
    return np.argsort(-shares.round(12), kind="stable")


def _narrowed(training: TrainingSet) -> LinearMap:
    """The columns, or of a wide table the first principal components."""
    return (
        fit_pca(training, WIDE_TABLE_COLUMNS)
        if training.rows.shape[1] > WIDE_TABLE_COLUMNS
        else LinearMap.from_columns(training.rows)
    )


def fit_identity(training: TrainingSet, most: int | None) -> LinearMap:
    return LinearMap.from_columns(training.rows)


def fit_pca(training: TrainingSet, most: int | None) -> LinearMap:
    start = LinearMap.from_columns(training.rows)
    return start.then(_principal_axes(start.terms(training.rows), most))


def fit_top_features(training: TrainingSet, most: int | None) -> LinearMap:
    return LinearMap.from_columns(training.rows, _by_anova(training.rows, training.labels)[:most])


def fit_lda(training: TrainingSet, most: int | None) -> LinearMap:
    from sklearn.covariance import ledoit_wolf

    start, labels = _narrowed(training), factorize(training.labels)[1]
    rows, sizes = start.quickly(training.rows), np.bincount(labels)
    means = np.column_stack([np.bincount(labels, column) for column in rows.T]) / sizes[:, None]
    spreads, axes = np.linalg.eigh(ledoit_wolf(rows - means[labels], assume_centered=True)[0])
    whiten = axes / np.sqrt(np.maximum(spreads, 1e-9 * rows.var(axis=0).sum()))
    between = (means - rows.mean(axis=0)) @ whiten * np.sqrt(sizes)[:, None]
    return start.then(whiten @ _principal_axes(between, len(sizes) - 1))


def fit_logistic(training: TrainingSet, most: int | None) -> LinearMap:
    from sklearn.linear_model import LogisticRegression

    rows, labels = training.rows, factorize(training.labels)[1]
    some = np.sort(np.concatenate(sample_by_class(labels, _LOGISTIC_ROWS)))
    start = LinearMap.from_columns(rows)
    coefficients = LogisticRegression().fit(rows[some][:, start.columns], labels[some]).coef_
    return _in_order(start.then(coefficients.T), rows)


def fit_nca_diagonal(training: TrainingSet, most: int | None) -> LinearMap:

    is_wide = training.rows.shape[1] > WIDE_TABLE_COLUMNS
    start = (
        fit_top_features(training, WIDE_TABLE_COLUMNS)
        if is_wide
        else LinearMap.from_columns(training.rows)
    )
    found = replace(start, weights=fit_weights(training, start))
    return found.only(np.argsort(-variances(found.terms(spread_out(training.rows))), kind="stable"))


def _refined(training: TrainingSet, start: LinearMap) -> LinearMap:
    from knnlab.preprocess.nca import full

    return _in_order(start.then(full(training, start)), training.rows)


def fit_nca(training: TrainingSet, most: int | None) -> LinearMap:
    return _refined(training, _narrowed(training))


def fit_nca_piecewise(training: TrainingSet, most: int | None) -> LinearMap:
    rows, terms = training.rows, list[tuple[int, float, float, float]]()
    is_wide = rows.shape[1] + 3 * training.numbers > MOST_RAMPS
    for column in _by_anova(rows, training.labels).tolist() if is_wide else range(rows.shape[1]):
        own = [(column, -np.inf, np.inf, 1.0)]
        if column < training.numbers:
            cuts = np.unique(np.quantile(rows[:, column], [0, 0.25, 0.5, 0.75, 1]))
            own = [(column, a, b, 1 / (b - a)) for a, b in pairwise(cuts)]
        if len(terms) + len(own) > MOST_RAMPS:
            break
        terms += own
    columns, low, high, weights = map(np.array, zip(*terms, strict=True))
    centre = np.clip(spread_out(rows)[:, columns], low, high).mean(axis=0)
    return _refined(
        training, LinearMap(columns, low, high, centre, weights, np.empty((len(terms), 0)))
    )


def learn_map(
    name: str, training: TrainingSet, dimensions: list[Dimensions]
) -> tuple[LinearMap, list[slice]]:
    """Fit a transform, and return its map and the axes that each of `dimensions` stands for.

    Those axes are the same whichever other dimensions are listed. Columns that are zero in all
    the training rows take no part.
    """
    used = find_used_columns(training.rows)
    rows = take_columns(training.rows, used)
    training = replace(training, rows=rows, numbers=int((used < training.numbers).sum()))
    is_constant = not variances(rows).any() if is_sparse(rows) else (rows == rows[0]).all()
    has_one_class = (training.labels == training.labels[0]).all()
    if is_constant or (has_one_class and name != "pca"):
        name = "none"

    # The randomized SVD's first axes depend on how many it is asked for, so such a number has a
    # fit of its own. All other dimensions take the first axes of one shared fit.
    apart = [size for size in dimensions if name == "pca" and _uses_randomized_svd(rows, size)]
    shared = [size for size in dimensions if size not in apart]
    fits, axes_of = list[LinearMap](), dict[Dimensions, slice]()
    for sizes in filter(None, [shared, *([size] for size in apart)]):
        whole_numbers = [size for size in sizes if isinstance(size, int)]
        fit = TRANSFORMS[name].fit(training, max(whole_numbers) if whole_numbers == sizes else None)
        counts = {size: _count_axes(fit, rows, size) for size in sizes}
        start = sum(earlier.n_axes for earlier in fits)
        axes_of |= {size: slice(start, start + count) for size, count in counts.items()}
        fits.append(fit.take_axes(slice(max(counts.values()))))

    matrix = np.hstack([fit.matrix for fit in fits])
    joined = replace(fits[0], columns=used[fits[0].columns], matrix=matrix)
    return joined, [axes_of[size] for size in dimensions]


def _count_axes(fit: LinearMap, rows: Matrix, size: Dimensions) -> int:
    """Return how many of a map's axes are meant by a number, a share of the variance, or None."""
    if isinstance(size, float):
        explained = np.cumsum(fit.quickly(rows).var(axis=0))
        size = int(np.searchsorted(explained, size * explained[-1], "right")) + 1
    return min(fit.n_axes, size or fit.n_axes)
