"""The metrics that are not plain norms, against SciPy."""

import numba
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr

from knnlab import KnnlabError, nearest
from knnlab.backend.choice import Backend
from knnlab.search.index import find_neighbours
from knnlab.search.minkowski import bound_power
from knnlab.search.neighbours import RowValues

RANDOM = np.random.RandomState(0)
MIXING = RANDOM.randn(6, 6) * np.logspace(-3, 3, 6)
ROWS, QUERIES = RANDOM.randn(300, 6) @ MIXING + 5, RANDOM.randn(20, 6) @ MIXING + 5
CODES, QUERY_CODES = RANDOM.randint(3, size=(300, 9)), RANDOM.randint(4, size=(20, 9))
BITS, QUERY_BITS = RANDOM.rand(300, 131) < 0.02, RANDOM.rand(20, 131) < 0.02
BITS[7] = QUERY_BITS[3] = False


def assert_nearest(result, expected):
    """The distances are the smallest, and ties are in the order of the rows."""
    distances, indices = result
    order = np.argsort(expected.round(11), axis=1, kind="stable")[:, : indices.shape[1]]
    np.testing.assert_array_equal(indices, order)
    np.testing.assert_allclose(distances, np.take_along_axis(expected, order, 1), 1e-8, 1e-12)


@pytest.mark.parametrize("p", [0.3, 1, 1.5, 2, 3, 20, np.inf])
@pytest.mark.parametrize(("rows", "queries"), [(ROWS, QUERIES), (CODES, QUERY_CODES)])
def test_minkowski(rows, queries, p):
    if p == 20 and rows is CODES:
        p = 4  # Under a higher power, distances differ by less than the tolerance of a tie.
    expected = cdist(queries, rows, "minkowski", p=p)
    scale = expected.max()
    distances, indices = nearest(rows, queries, 7, "minkowski", p=p)
    assert_nearest((distances / scale, indices), expected / scale)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_minkowski_neither_overflows_nor_underflows(unit):
    distances, indices = nearest(ROWS * unit, QUERIES * unit, 5, "minkowski", p=7)
    assert_nearest((distances / unit, indices), cdist(QUERIES, ROWS, "minkowski", p=7))


@pytest.mark.parametrize("p", [0.1, 1.5, 3, 50, 1000])
def test_the_bound_on_a_power_holds_for_every_mantissa(p):
    bound = numba.vectorize(lambda x, p: bound_power(x, p))  # noqa: PLW0108
    every_mantissa = np.arange(2**23, 2**24, dtype=np.float32) / 2**24
    spread = np.float32(2) ** np.linspace(-149, 20, 100_000, dtype=np.float32)
    x = np.concatenate([every_mantissa, spread, np.zeros(1, np.float32)])
    with np.errstate(all="ignore"):
        bounds, powers = bound(x, np.float32(p)), np.minimum(x.astype(float) ** p, 2)
    assert (bounds <= powers * (1 + 1e-7)).all()
    is_usual = (powers > 1e-30) & (x > 1e-30)
    assert (bounds[is_usual] >= powers[is_usual] * 2 ** -(0.003 * p + 0.001)).all()


def test_mahalanobis_uses_the_training_rows_covariance():
    expected = cdist(QUERIES, ROWS, "mahalanobis", VI=np.linalg.inv(np.cov(ROWS.T)))
    assert_nearest(nearest(ROWS, QUERIES, 7, "mahalanobis"), expected)


def test_a_singular_covariance_ignores_directions_without_variance():
    def widen(rows):
        return np.column_stack([rows, rows[:, 3] - 2 * rows[:, 4], np.full(len(rows), 0.1)])

    expected = cdist(QUERIES, ROWS, "mahalanobis", VI=np.linalg.inv(np.cov(ROWS.T)))
    assert_nearest(nearest(widen(ROWS), widen(QUERIES), 7, "mahalanobis"), expected)
    assert not nearest(np.ones((4, 2)), [[5, 6]], 2, "mahalanobis")[0].any()


def test_correlations():
    rows, queries = RANDOM.randn(300, 8), RANDOM.randn(20, 8)
    assert_nearest(nearest(rows, queries, 7, "correlation"), cdist(queries, rows, "correlation"))
    expected = 1 - spearmanr(QUERY_CODES, CODES, axis=1).statistic[:20, 20:]
    assert_nearest(nearest(CODES, QUERY_CODES, 7, "spearman"), expected)


@pytest.mark.parametrize("metric", ["correlation", "spearman"])
def test_a_constant_row_is_uncorrelated_with_all(metric):
    assert nearest(ROWS, np.full((1, 6), 0.1), 3, metric)[0].tolist() == [[1, 1, 1]]


@pytest.mark.parametrize("convert", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("metric", ["hamming", "jaccard"])
def test_bits(metric, convert):
    expected = cdist(QUERY_BITS, BITS, metric)
    assert_nearest(nearest(convert(BITS), convert(QUERY_BITS), 9, metric), expected)


@pytest.mark.parametrize("rows", [CODES, CODES % 2])
def test_hamming_compares_any_values(rows):
    assert_nearest(nearest(rows, QUERY_CODES, 9, "hamming"), cdist(QUERY_CODES, rows, "hamming"))


def test_tanimoto_of_very_sparse_counts():
    counts = sparse.random_array((120, 3000), density=0.002, format="csr", rng=0)
    is_present = counts.toarray() > 0
    expected = cdist(is_present[100:], is_present[:100], "jaccard")
    assert_nearest(nearest(counts[:100], counts[100:], 4, "tanimoto"), expected)


def test_a_long_tie_is_summed():
    labels = RowValues.one_hot(np.zeros(len(BITS), int))
    neighbours = find_neighbours(BITS, QUERY_BITS, 3, "hamming", Backend(2), labels)
    expected = cdist(QUERY_BITS, BITS, "hamming")
    n_unlisted = (expected <= neighbours.distances[:, -1:]).sum(axis=1) - 3
    totals = neighbours.tie_totals
    assert np.bincount(totals.query, totals.total, 20).tolist() == n_unlisted.tolist()


def test_a_function_and_precomputed_distances():
    expected = cdist(QUERIES, ROWS, "canberra")
    canberra = lambda a, b: (abs(a - b) / (abs(a) + abs(b))).sum()  # noqa: E731
    assert_nearest(nearest(ROWS, QUERIES, 5, canberra), expected)
    assert_nearest(nearest(cdist(ROWS, ROWS, "canberra"), expected, 5, "precomputed"), expected)


SQUARE = cdist(ROWS[:5], ROWS[:5])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS, {"metric": "jaccard"}, "needs 0 and 1"),
        (ROWS, {"p": 3}, 'parameter of metric="minkowski"'),
        (ROWS, {"metric": "minkowski", "p": 0}, "must be a number from 0.1"),
        (ROWS, {"metric": "dtw", "window": 10}, "share of the length"),
        (ROWS, {"metric": lambda a, b: -1}, "negative, infinite or NaN"),
        (ROWS, {"metric": "precomputed"}, "square matrix"),
        (np.exp(-SQUARE), {"metric": "precomputed"}, "look like similarities"),
        (-SQUARE, {"metric": "precomputed"}, "is negative"),
        (SQUARE[:, [1, 0, 2, 3, 4]], {"metric": "precomputed"}, "row 1 to itself"),
    ],
)
def test_what_cannot_be_measured_is_refused(rows, options, message):
    with pytest.raises(KnnlabError, match=message):
        nearest(rows, rows[:2], 1, **options)


@pytest.mark.parametrize("convert", [list, lambda strings: np.array(strings, object)[:, None]])
def test_bit_strings_are_compared_bit_by_bit(convert):
    train = convert(["1100", "1111", "0011"])
    distances, indices = nearest(train, convert(["1101"]), 3, "hamming")
    assert (distances.tolist(), indices.tolist()) == ([[0.25, 0.25, 0.75]], [[0, 1, 2]])
    with pytest.raises(KnnlabError):
        nearest(convert(["1100", "111"]), train, 1, "hamming")
