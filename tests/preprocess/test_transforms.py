"""Learnt distances: each against a plain reference, and none with a leak."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, pdist
from sklearn.covariance import ledoit_wolf
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression

from helpers import blobs
from knnlab import KNNClassifier
from knnlab.config import dimensions
from knnlab.config.presets import DataShape
from knnlab.methods.transforms import TRANSFORMS
from knnlab.model_selection.split_maps import fit_split_maps
from knnlab.model_selection.split_scalers import fit_split_scalers
from knnlab.model_selection.splits import Splits
from knnlab.preprocess import linear_map, sampling
from knnlab.preprocess.linear_map import LinearMap, TrainingSet
from knnlab.preprocess.nca import Loss, fit_weights
from knnlab.preprocess.transforms import learn_map
from knnlab.records.splitting import ColumnUse
from knnlab.targets.numbers import NumberTarget
from labelled import make_labelled_data

LEARNT = [name for name in TRANSFORMS if name != "none"]


def coded(*shape, **more):
    rows, labels = blobs(*shape, **more)
    return rows, np.unique(labels, return_inverse=True)[1]


def learnt(name, rows, labels, wanted=None, groups=None):
    outputs = None if "classification" in TRANSFORMS[name].tasks else labels[:, None].astype(float)
    training = TrainingSet(rows, labels, groups, rows.shape[1], outputs=outputs)
    fitted, (axes,) = learn_map(name, training, [wanted])
    return fitted.take_axes(axes)


def slow_loss(points, labels, groups):
    chances = np.exp(-np.sqrt(cdist(points, points, "sqeuclidean") + 0.01))
    chances[groups[:, None] == groups] = 0
    of_same_class = (chances * (labels[:, None] == labels)).sum(axis=1) / chances.sum(axis=1)
    return -np.log(of_same_class + 0.01).sum()


@pytest.mark.parametrize("group_size", [1, 4])
def test_the_kernel_equals_its_slow_reference(group_size):
    (rows, labels), groups = coded(150, 3, spread=3), np.arange(150) // group_size
    loss = Loss(TrainingSet(rows, labels, groups, 3), LinearMap.from_columns(rows))
    rows, matrix = loss.rows, np.random.RandomState(0).randn(3, 3)
    value, factor = loss(rows @ matrix)
    assert value == pytest.approx(slow_loss(rows @ matrix, labels, groups), rel=1e-11)
    steps = 1e-5 * np.eye(9).reshape(9, 3, 3)
    above, below = (
        np.array([slow_loss(rows @ nearby, labels, groups) for nearby in moved])
        for moved in (matrix + steps, matrix - steps)
    )
    gradient = (rows.T @ factor + factor.T @ rows) @ matrix
    np.testing.assert_allclose(gradient.ravel(), (above - below) / 2e-5, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_diagonal_fit_ends_near_the_least_loss(seed):
    rows, labels = make_classification(
        400, 6, n_informative=4, n_classes=8, n_clusters_per_class=1, random_state=seed
    )
    training, start = TrainingSet(rows, labels, None, 6), LinearMap.from_columns(rows)
    loss = Loss(training, start)

    def penalised(logs):
        value = loss(loss.rows * np.exp(logs))[0]
        return value + np.square(logs - logs.mean()).sum()

    least = minimize(penalised, np.zeros(6), method="SLSQP", bounds=[(-3, 3)] * 6).fun
    assert penalised(np.log(fit_weights(training, start) / loss.scale)) < 1.01 * least


@pytest.mark.parametrize("shape", [(80, 6), (20, 50)])
@pytest.mark.parametrize("wanted", [3, 0.9])
def test_pca_is_scikit_learns(shape, wanted):
    rows, labels = coded(*shape)
    ours, theirs = learnt("pca", rows, labels, wanted).apply(rows), PCA(wanted).fit_transform(rows)
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_top_features_lda_and_logistic_are_as_defined():
    rows, labels = coded(120, 8, 4, spread=3)
    best = np.argsort(-f_classif(rows, labels)[0])[:3]
    assert learnt("top_features", rows, labels, 3).columns.tolist() == best.tolist()
    axes = LogisticRegression().fit(rows, labels).coef_.T
    np.testing.assert_allclose(
        pdist(learnt("logistic", rows, labels).apply(rows)), pdist(rows @ axes), rtol=1e-3
    )
    means = np.array([rows[labels == label].mean(axis=0) for label in range(4)])
    inverse = np.linalg.inv(ledoit_wolf(rows - means[labels])[0])
    mapped = learnt("lda", rows, labels).apply(means)
    assert mapped.shape == (4, 3)
    np.testing.assert_allclose(pdist(mapped), pdist(means, "mahalanobis", VI=inverse))


@pytest.mark.parametrize("name", ["nca_diagonal", "nca", "nca_piecewise"])
def test_nca_finds_the_features_that_matter(name):
    rows = np.random.RandomState(0).randn(400, 8)
    fitted = learnt(name, rows, (np.hypot(rows[:, 2], rows[:, 5]) > 1.2).astype(int))
    assert fitted.measure_importance(rows, np.arange(8), 8)[[2, 5]].sum() > 0.6


def test_with_groups_nca_does_not_learn_to_recognise_the_patient():
    random, patient = np.random.RandomState(0), np.arange(300) // 10
    labels, mark = patient % 2, random.randn(30, 3)[patient] + 0.01 * random.randn(300, 3)
    rows = np.column_stack([2 * labels + random.randn(300), mark])
    shares = (
        learnt("nca_diagonal", rows, labels, groups=g).measure_importance(rows, np.arange(4), 4)
        for g in (None, patient)
    )
    assert next(shares)[0] < 0.5 < 0.7 < next(shares)[0]


@pytest.mark.parametrize("name", LEARNT)
@pytest.mark.parametrize("shape", [(40, 5), (30, 150)])
def test_a_transform_has_the_axes_that_the_plan_expects(name, shape):
    rows, labels = coded(*shape)
    class_sizes = (1, 1, 1) if "classification" in TRANSFORMS[name].tasks else ()
    most = dimensions.count_most_axes(
        name, DataShape(ColumnUse(shape[1], shape[1]), class_sizes, shape[0])
    )
    assert learnt(name, rows, labels).apply(rows).shape[1] == most


@pytest.mark.parametrize("name", LEARNT)
def test_neither_held_out_rows_nor_threads_change_a_map(name):
    rows, labels = coded(1300 if name == "nca" else 90, 4)
    data = make_labelled_data(rows, labels)
    if "classification" not in TRANSFORMS[name].tasks:
        data = replace(data, y=labels + rows[:, 0], target=NumberTarget())
    is_test = np.arange(len(rows)) % 10 == 0
    spoilt = replace(data, features=np.where(is_test[:, None], 9.0, rows), y=data.y * ~is_test)
    splits = Splits.build([is_test.astype(int)])
    a, b = (
        fit_split_maps(
            given, splits, fit_split_scalers(given, splits, "zscore"), name, [None], threads
        )
        for given, threads in ((data, 1), (spoilt, 3))
    )
    assert all(
        x.tobytes() == y.tobytes() for x, y in zip(vars(a).values(), vars(b).values(), strict=True)
    )


def test_equal_rows_are_mapped_alike_in_any_batch():
    random = np.random.RandomState(0)
    terms, matrix = random.randn(9000, 61), random.randn(61, 59)
    assert np.array_equal(
        linear_map._multiply_in_order(terms, matrix)[4321:4324],
        linear_map._multiply_in_order(terms[4321:4324], matrix),
    )


@pytest.mark.parametrize("sizes", [[99_900, 100], [6] * 2000, [900, 400]])
def test_blocks_keep_rare_classes_together(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    blocks = sampling.make_blocks(labels)
    used = np.concatenate(blocks)
    assert len(set(used)) == len(used) <= 8000
    assert max(map(len, blocks)) < 1050
    assert (labels[used] == 1).sum() >= min(sizes[1], 4)
    assert min(np.unique(labels[block], return_counts=True)[1].min() for block in blocks) >= 4


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[0.0], [1], [2], [3]], "aabb"),
        ([[1.0, 5]] * 12, "ab" * 6),
        ([[i % 3, 7, np.nan if i % 2 else i] for i in range(14)], "aaaaaaaaaaaaab"),
        ([[c, "x"] for c in "pqrpqrpqrs"], "abcabcabcd"),
        (np.eye(8, 300) * 1e290, "aaaabbbb"),
    ],
)
def test_auto_runs_on_whatever_the_default_runs_on(rows, labels):
    shares = KNNClassifier(preset="auto").fit(rows, list(labels)).predict_proba(rows)
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_a_candidate_does_not_depend_on_the_other_dimensions_in_the_list():
    random = np.random.RandomState(0)
    labels = np.arange(150) % 3
    texts = [" ".join(f"w{n}" for n in 20 * c + random.randint(200, size=15)) for c in labels]

    def fit(dimensions):
        return KNNClassifier(5, transform="pca", dimensions=dimensions, scoring="brier").fit(
            texts, labels
        )

    listed = fit([3, 10, 30, 60])
    results = listed.cv_results_
    for size in (3, 10, 30, 60):
        in_list = results["mean_test_score"][results["param_dimensions"] == size]
        assert fit(size).cv_results_["mean_test_score"] == pytest.approx(in_list, abs=1e-12)
    alone = fit(listed.best_params_["dimensions"])
    assert np.array_equal(alone.predict_proba(texts), listed.predict_proba(texts))
