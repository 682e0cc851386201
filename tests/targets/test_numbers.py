"""Regression's estimates, against a plain reference and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from knnlab import KnnlabError, KNNRegressor, load_model
from knnlab.targets.planes import fit_planes

TRANSFORMS = ["pca", "top_features", "gradient", "gradient_diagonal", "gradient_piecewise"]


def weigh(distances, k, weights):
    """Every row's weight. Those at the k-th distance share the places that are left."""
    distances = distances.round(9)
    kth, following = np.sort(distances)[k - 1 : k + 1]
    is_nearer = distances < kth
    is_tied = distances == kth
    shares = is_nearer + is_tied * (k - is_nearer.sum()) / is_tied.sum()
    if weights == "inverse_square":
        shares = shares * (distances == 0 if distances.min() == 0 else 1 / distances**2)
    elif weights == "triangular" and distances.min() < following:
        shares = shares * (following - distances).clip(0)
    return shares / shares.sum()


def estimate(X, y, query, k, weights, kind, ridge):
    w = weigh(np.linalg.norm(X - query, axis=1), k, weights)
    if kind == "mean":
        return w @ y
    if kind == "median":
        losses = np.array([w @ np.abs(y - value) for value in y])
        best = y[(losses <= losses.min() + 1e-9) & (w > 0)]
        return (best.min() + best.max()) / 2
    offsets = X - w @ X
    covariance = offsets.T * w @ offsets
    if np.trace(covariance) < 1e-20:
        return w @ y
    penalty = ridge * np.trace(covariance) / X.shape[1] * np.eye(X.shape[1])
    slope = np.linalg.solve(covariance + penalty, offsets.T * w @ (y - w @ y))
    return np.clip(w @ y + slope @ (query - w @ X), y.min(), y.max())


def draw(seed, n_levels, n_features=3):
    """With few levels, ties run past any list of neighbours."""
    random = np.random.RandomState(seed)
    X = random.randint(n_levels, size=(330, n_features)).astype(float)
    return X[:300], X[:300, 0] / n_levels + random.randn(300), X[300:] + (seed % 2) / 4


@parametrize_with_checks([KNNRegressor()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", ["mean", "median", "linear"])
@pytest.mark.parametrize("weights", ["uniform", "inverse_square", "triangular"])
def test_each_estimate_equals_the_plain_reference_whatever_the_ties(kind, weights):
    for seed, (n_levels, n_features, k) in enumerate(
        [(2, 2, 5), (2, 2, 90), (4, 3, 8), (5, 3, 1), (1000, 3, 12), (1000, 9, 4)]
    ):
        X, y, queries = draw(seed, n_levels, n_features)
        model = KNNRegressor(k, weights=weights, estimate=kind, ridge=0.3, scaling="none")
        expected = [estimate(X, y, query, k, weights, kind, 0.3) for query in queries]
        np.testing.assert_allclose(model.fit(X, y).predict(queries), expected, atol=1e-7)


@pytest.mark.parametrize(("weights", "theirs"), [("uniform", "uniform"), ("inverse", "distance")])
def test_cross_validation_equals_scikit_learns_with_scaling_inside_each_fold(weights, theirs):
    X, y = make_friedman1(150, noise=1, random_state=0)
    X[0] *= 50
    scorers = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}
    for name, scorer in (scorers | {"r2": metrics.r2_score}).items():
        ours = KNNRegressor([2, 7], weights=weights, cv=KFold(4), scoring=name).fit(X, y)
        peers = [
            make_pipeline(StandardScaler(), KNeighborsRegressor(k, weights=theirs)) for k in (2, 7)
        ]
        expected = [scorer(y, cross_val_predict(peer, X, y, cv=KFold(4))) for peer in peers]
        np.testing.assert_allclose(ours.cv_results_["mean_test_score"], expected)


@pytest.mark.parametrize("transform", ["none", *TRANSFORMS, "ridge_regression"])
def test_a_fold_is_scored_as_a_model_of_its_training_rows_alone_predicts(transform):
    X, y, _ = draw(0, n_levels=3)
    train, test = np.arange(220), np.arange(220, 300)
    keys = {"weights": "uniform", "transform": transform}
    if transform in ("pca", "top_features"):
        keys["dimensions"] = 2
    tuned = KNNRegressor([3, 20], estimate=["median", "linear"], cv=[(train, test)], **keys)
    results = tuned.fit(X, y).cv_results_
    for params, score in zip(results["params"], results["mean_test_score"], strict=True):
        alone = KNNRegressor(params["k"], estimate=params["estimate"], **keys)
        y_pred = alone.fit(X[train], y[train]).predict(X[test])
        assert score == pytest.approx(metrics.root_mean_squared_error(y[test], y_pred))


@pytest.mark.parametrize("transform", ["none", *TRANSFORMS[2:]])
def test_the_order_of_the_rows_and_the_number_of_threads_change_nothing(transform):
    X, y, queries = draw(1, n_levels=4)
    order = np.random.RandomState(0).permutation(len(y))
    model = KNNRegressor(9, weights="uniform", estimate="linear", transform=transform, n_jobs=1)
    expected = model.fit(X, y).predict(queries)
    assert np.array_equal(model.set_params(n_jobs=3).fit(X, y).predict(queries), expected)
    np.testing.assert_allclose(model.fit(X[order], y[order]).predict(queries), expected, atol=1e-9)


@pytest.mark.parametrize("size", [3, 40])
def test_a_plane_is_scikit_learns_ridge_regression_with_few_rows_or_many(size):
    from sklearn.linear_model import Ridge

    random = np.random.RandomState(0)
    X, y, weights = random.randn(size, 6), random.randn(size), random.dirichlet(np.ones(size))
    planes = fit_planes(X, y, np.arange(size)[None], weights[None], [0.1], n_dimensions=6)
    alpha = 0.1 * np.cov(X.T, aweights=weights, bias=True).trace() / 6
    np.testing.assert_allclose(planes.slopes[0, 0], Ridge(alpha).fit(X, y, weights).coef_)


@pytest.mark.parametrize("transform", TRANSFORMS[2:])
def test_gradients_find_the_features_that_matter_among_noise(transform):
    X = np.random.RandomState(0).randn(900, 12)
    y = np.abs(X[:, 0]) + np.sin(2 * X[:, 1])
    scores = [
        KNNRegressor(transform=name).fit(X[:600], y[:600]).score(X[600:], y[600:])
        for name in ("none", transform)
    ]
    assert scores[0] < 0.6 < 0.9 < scores[1]


def test_auto_takes_categories_and_gaps_and_its_saved_model_predicts_alike():
    random = np.random.RandomState(0)
    frame = pd.DataFrame({"size": random.rand(200), "town": random.choice(["a", "b", "c"], 200)})
    price = 100 * frame["size"] + 50 * (frame.town == "b") + random.randn(200)
    frame.loc[3, "size"] = np.nan
    model = KNNRegressor(preset="auto").fit(frame[:150], price[:150])
    assert model.score(frame[150:], price[150:]) > 0.99
    model.save("model.npz")
    saved = load_model("model.npz")
    assert saved.task == "regression"
    assert np.array_equal(saved.predict(frame[150:]), model.predict(frame[150:]))
    with pytest.raises(KnnlabError, match="no probabilities"):
        saved.predict_proba(frame)


def test_a_setting_for_classes_is_refused():
    X, y, _ = draw(0, n_levels=9)
    for keys in ({"transform": "lda"}, {"scoring": "accuracy"}):
        with pytest.raises(KnnlabError, match="this run predicts a number"):
            KNNRegressor(**keys).fit(X, y)
