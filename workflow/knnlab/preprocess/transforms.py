"""Learnt distances. Each takes a `Training` and the most axes that are wanted, and gives a `Map`.

`config/dimensions.py` says how many axes each can have. Slow imports wait until they are needed.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from knnlab.common.choices import definer
from knnlab.common.limits import MOST_RAMPS, WIDE
from knnlab.common.twins import by_first_appearance
from knnlab.common.types import Floats, Ints, Matrix, is_sparse
from knnlab.preprocess.maps import Dimensions, Map, Training, spread_out, variances
from knnlab.preprocess.sampling import by_class

_NOISE = 1e-12  # An axis with less than this share of the largest variance is rounding.
_MOST_EXACT = 2_500  # With more rows and columns than this, principal axes are found at random.
_LOGISTIC_ROWS = 20_000


@dataclass(frozen=True)
class Transform:
    learn: Callable[[Training, int | None], Map]
    words: str


TRANSFORMS: dict[str, Transform] = {}
define = definer(TRANSFORMS, Transform)


def _principal_axes(centred: Matrix, most: int | None) -> Floats:
    """(columns, axes), by falling variance. Each axis's largest entry is positive."""
    rows, columns = centred.shape
    if is_sparse(centred) and not (most and min(rows, columns) > 3 * most):
        from knnlab.common.sparse import densified

        centred = densified(centred, "Give model.dimensions as a number, such as 100.")
    if most and (is_sparse(centred) or min(rows, columns) > max(_MOST_EXACT, 10 * most)):
        from sklearn.utils.extmath import randomized_svd

        _, lengths, found = randomized_svd(centred, most, random_state=0)
        spreads, axes = np.square(lengths), found.T
    else:
        spreads, axes = np.linalg.eigh(
            centred.T @ centred if columns <= rows else centred @ centred.T
        )
        spreads, axes = spreads[::-1][:most], axes[:, ::-1][:, :most]
        axes = axes if columns <= rows else centred.T @ axes
    axes = axes[:, : max(1, int((spreads > _NOISE * spreads[0]).sum()))]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    lengths = np.linalg.norm(axes, axis=0)
    return np.asarray(axes * signs / np.where(lengths > 0, lengths, 1))


def _in_order(own: Map, rows: Floats) -> Map:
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


def _narrowed(training: Training) -> Map:
    """The columns, or of a wide table the first principal components."""
    return pca(training, WIDE) if training.rows.shape[1] > WIDE else Map.of_columns(training.rows)


@define("no transform")
def none(training: Training, most: int | None) -> Map:
    return Map.of_columns(training.rows)


@define("principal component analysis")
def pca(training: Training, most: int | None) -> Map:
    start = Map.of_columns(training.rows)
    return start.then(_principal_axes(start.terms(training.rows), most))


@define("keeping the features with the highest ANOVA F")
def top_features(training: Training, most: int | None) -> Map:
    return Map.of_columns(training.rows, _by_anova(training.rows, training.labels)[:most])


@define("linear discriminant analysis with Ledoit-Wolf shrinkage")
def lda(training: Training, most: int | None) -> Map:
    from sklearn.covariance import ledoit_wolf

    start, labels = _narrowed(training), by_first_appearance(training.labels)[1]
    rows, sizes = start.quickly(training.rows), np.bincount(labels)
    means = np.column_stack([np.bincount(labels, column) for column in rows.T]) / sizes[:, None]
    spreads, axes = np.linalg.eigh(ledoit_wolf(rows - means[labels], assume_centered=True)[0])
    whiten = axes / np.sqrt(np.maximum(spreads, 1e-9 * rows.var(axis=0).sum()))
    between = (means - rows.mean(axis=0)) @ whiten * np.sqrt(sizes)[:, None]
    return start.then(whiten @ _principal_axes(between, len(sizes) - 1))


@define("projection onto the coefficients of a logistic regression")
def logistic(training: Training, most: int | None) -> Map:
    from sklearn.linear_model import LogisticRegression

    rows, labels = training.rows, by_first_appearance(training.labels)[1]
    some = np.sort(np.concatenate(by_class(labels, _LOGISTIC_ROWS)))
    start = Map.of_columns(rows)
    coefficients = LogisticRegression().fit(rows[some][:, start.columns], labels[some]).coef_
    return _in_order(start.then(coefficients.T), rows)


@define("a weight for each feature, learnt by neighbourhood components analysis")
def nca_diagonal(training: Training, most: int | None) -> Map:
    from knnlab.preprocess.nca import diagonal

    is_wide = training.rows.shape[1] > WIDE
    start = top_features(training, WIDE) if is_wide else Map.of_columns(training.rows)
    found = replace(start, weights=diagonal(training, start))
    return found.only(np.argsort(-variances(found.terms(spread_out(training.rows))), kind="stable"))


def _refined(training: Training, start: Map) -> Map:
    from knnlab.preprocess.nca import full

    return _in_order(start.then(full(training, start)), training.rows)


@define("neighbourhood components analysis")
def nca(training: Training, most: int | None) -> Map:
    return _refined(training, _narrowed(training))


@define("neighbourhood components analysis of each number's four quartile ramps")
def nca_piecewise(training: Training, most: int | None) -> Map:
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
    return _refined(training, Map(columns, low, high, centre, weights, np.empty((len(terms), 0))))


def learn(name: str, training: Training, dimensions: list[Dimensions]) -> tuple[Map, list[int]]:
    """The map, and how many of its first axes each of the `dimensions` stands for."""
    numbers = [own for own in dimensions if isinstance(own, int)]
    rows, labels = training.rows, training.labels
    is_flat = not variances(rows).any() if is_sparse(rows) else (rows == rows[0]).all()
    is_blind = is_flat or (name != "pca" and (labels == labels[0]).all())
    most = max(numbers) if numbers == dimensions else None
    found = TRANSFORMS["none" if is_blind else name].learn(training, most)
    axes = found.matrix.shape[1] or len(found.columns)

    def count(wanted: Dimensions) -> int:
        if not isinstance(wanted, float):
            return min(axes, wanted or axes)
        explained = np.cumsum(found.quickly(rows).var(axis=0))
        return min(axes, int(np.searchsorted(explained, wanted * explained[-1], "right")) + 1)

    return found, list(map(count, dimensions))
