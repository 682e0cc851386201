import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import sklearn
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ShuffleSplit,
    cross_val_score,
    cross_validate,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import blobs, knnlab, quick
from knnlab import KNNClassifier, KnnlabError, load_model


def mixed(rows=120):
    """Numbers with gaps, a category, and labels whose natural order is not the alphabet's."""
    points, labels = blobs(rows, spread=2)
    random = np.random.RandomState(0)
    frame = pd.DataFrame(points.round(1), columns=["a", "b", "c"])
    frame.loc[random.rand(rows) < 0.1, "b"] = np.nan
    frame["colour"] = random.choice(["red", "green", None], rows)
    return frame, pd.Series(labels, name="label").replace({"c0": "c10"})


@parametrize_with_checks([KNNClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("cv", [KFold(4), ShuffleSplit(3, test_size=30, random_state=0)], ids=str)
def test_tuning_equals_a_grid_search_that_scales_inside_each_fold(cv):
    rows, labels = blobs(120, classes=2, spread=3)
    rows[0] *= 50  # It would spoil the scales of the split that holds it out, if it leaked.
    ks = [1, 3, 7, 15]
    ours = KNNClassifier(ks, weights="uniform", cv=cv).fit(rows, labels)
    steps = make_pipeline(StandardScaler(), KNeighborsClassifier())
    theirs = GridSearchCV(steps, {"kneighborsclassifier__n_neighbors": ks}, cv=cv).fit(rows, labels)
    assert ours.cv_results_["mean_test_score"] == pytest.approx(
        theirs.cv_results_["mean_test_score"]
    )
    assert ours.cv_results_["rank_test_score"][ours.best_index_] == 1
    assert [params["k"] for params in ours.cv_results_["params"]] == ks
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    new, peer = blobs(20, seed=1)[0], theirs.best_estimator_
    assert ours.predict_proba(new) == pytest.approx(peer.predict_proba(new))
    distances, indices = peer[-1].kneighbors(peer[0].transform(new))
    assert ours.kneighbors(new)[0] == pytest.approx(distances)
    assert np.array_equal(ours.kneighbors(new)[1], indices)


@pytest.mark.parametrize("grouped", [False, True])
def test_it_makes_a_runs_choice_and_predictions(grouped):
    frame, labels = mixed()
    groups = pd.Series(np.arange(120) % 23) if grouped else None
    frame.assign(label=labels, **{"site": groups} if grouped else {}).pipe(
        lambda table: table[[*table.columns.drop("label"), "label"]]
    ).to_csv("t.csv", index=False)
    model = {"k": [1, 2, 4, 9], "metric": ["euclidean", "manhattan"]}
    study = quick({"data.path": "t.csv", "data.group": "site" if grouped else None, "model": model})
    test = study.predictions["row"].to_numpy() - 1
    train = np.setdiff1d(np.arange(120), test)
    ours = KNNClassifier(**model).fit(
        frame.iloc[train], labels[train], groups[train] if grouped else None
    )
    assert ours.best_params_ == study.summary["selected"]
    assert ours.best_score_ == pytest.approx(study.summary["cv"]["mean"])
    assert ours.predict(frame.iloc[test]).tolist() == study.predictions["predicted"].tolist()


def test_copied_rows_stay_in_one_fold():
    rows, labels = np.random.RandomState(0).rand(100, 4), np.arange(100) % 2
    model = KNNClassifier([1, 3]).fit(np.tile(rows, (3, 1)), np.tile(labels, 3))
    assert model.best_score_ < 0.7


def test_groups_reach_the_inner_folds_by_routing():
    random, groups = np.random.RandomState(0), np.arange(300) // 5
    rows, labels = random.rand(60, 4)[groups] + 0.001 * random.rand(300, 4), groups % 2
    assert KNNClassifier([1, 3]).fit(rows, labels).best_score_ > 0.95
    with sklearn.config_context(enable_metadata_routing=True):
        model = KNNClassifier([1, 3]).set_fit_request(groups=True)
        results = cross_validate(
            model, rows, labels, params={"groups": groups}, cv=GroupKFold(3), return_estimator=True
        )
    assert max(fitted.best_score_ for fitted in results["estimator"]) < 0.75


def test_it_works_with_scikit_learns_tools_and_leaves_no_trace():
    (rows, labels), children = blobs(), psutil.Process().children()
    assert cross_val_score(make_pipeline(PCA(2), KNNClassifier()), rows, labels).mean() > 0.6
    search = GridSearchCV(KNNClassifier(), {"metric": ["euclidean", "cosine"]}).fit(rows, labels)
    model = search.best_estimator_
    for copy in (pickle.loads(pickle.dumps(model)), clone(model).fit(rows, labels)):
        assert np.array_equal(copy.predict_proba(rows), model.predict_proba(rows))
    assert (list(Path().iterdir()), psutil.Process().children()) == ([], children)


@pytest.mark.parametrize("labels", [[True, False], [10, 9], [2.0, -1.0], ["b", "B"]], ids=str)
def test_labels_come_back_in_their_own_type_even_from_two_rows(labels):
    predicted = KNNClassifier().fit([[0], [1]], labels).predict([[0], [1]])
    assert (predicted.tolist(), predicted.dtype) == (labels, np.array(labels).dtype)


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b"), ("category", "i")])
def test_labels_of_pandas_own_types_come_back_as_such(dtype, kind):
    labels = pd.Series([0, 1, 1, 0]).astype(dtype)
    assert KNNClassifier().fit([[0], [5], [6], [1]], labels).predict([[0]]).dtype.kind == kind


def test_folds_too_small_for_every_k_are_dropped():
    model = KNNClassifier([3, 5]).fit([[0], [1], [2]], [0, 1, 0])
    assert (model.best_params_["k"], np.isnan(model.best_score_)) == (3, True)


def test_one_candidate_runs_no_cv_and_no_column_is_left_out():
    frame = pd.DataFrame({"id": range(40), "constant": 1})
    model = KNNClassifier(1, weights="uniform").fit(frame, np.arange(40) // 20)
    assert np.isnan(model.best_score_)
    assert model.predict(frame.iloc[[0, 39]]).tolist() == [0, 1]


def test_a_wrong_parameter_gets_the_configs_message():
    with pytest.raises(KnnlabError, match="manhattan"):
        KNNClassifier(metric="manhatan").fit(*blobs())


def test_a_saved_model_is_read_by_the_command():
    frame, labels = mixed()
    model = KNNClassifier().fit(frame[:90], labels[:90])
    model.save("model.npz")
    frame[90:].to_csv("new.csv", index=False)
    knnlab("predict", "model.npz", "new.csv", "--output", "out.csv")
    assert pd.read_csv("out.csv")["predicted"].tolist() == model.predict(frame[90:]).tolist()
    assert len(repr(load_model("model.npz")).splitlines()) < 8


def test_a_models_quick_way_for_plain_numbers_changes_nothing():
    rows, labels = blobs()
    model = KNNClassifier(5).fit(frame := pd.DataFrame(rows, columns=list("abc")), labels).model_
    expected = model.predict_proba(rows.astype(object))
    for given in (rows, frame, frame[["c", "a", "b"]]):
        assert np.array_equal(model.predict_proba(given), expected)
    with pytest.raises(ValueError, match="is infinite"):
        model.predict(np.array([[0, np.inf, 0]]))


@pytest.mark.parametrize("order", [[2, 0, 1], slice(None, None, -1)], ids=["shuffled", "reversed"])
@pytest.mark.parametrize(
    "names",
    [pd.RangeIndex(3), pd.RangeIndex(1, 4), pd.RangeIndex(2, -1, -1), [0, 1, 2], [30, 10, 20]],
    ids=str,
)
def test_integer_column_names_are_never_matched_wrongly_by_position(names, order):
    rows, labels = blobs()
    frame = pd.DataFrame(rows, columns=names)
    permuted = frame.iloc[:, order]
    model = KNNClassifier(5).fit(frame, labels)
    expected = model.predict_proba(rows)
    assert np.array_equal(model.predict_proba(permuted), expected)
    model.save("model.npz")
    saved = load_model("model.npz")
    assert np.array_equal(saved.predict_proba(frame), expected)
    if isinstance(names, pd.RangeIndex) and names.step == 1:  # The file has no such names.
        with pytest.raises(KnnlabError, match="numbered out of order"):
            saved.predict_proba(permuted)
    else:
        assert np.array_equal(saved.predict_proba(permuted), expected)


def test_a_model_of_an_array_refuses_only_shuffled_column_numbers():
    rows, labels = blobs()
    model = KNNClassifier(5).fit(rows, labels)
    for names in ([0, 1, 2], [7, 3, 5]):
        assert np.array_equal(model.predict(pd.DataFrame(rows, columns=names)), model.predict(rows))
    with pytest.raises(KnnlabError, match=r"numbered out of order.*sort_index"):
        model.predict(pd.DataFrame(rows)[[2, 0, 1]])


def test_folds_may_be_boolean_masks():
    rows, labels = blobs(spread=3)
    folds = list(KFold(3).split(rows))
    masks = [(np.isin(range(90), train), np.isin(range(90), test)) for train, test in folds]
    by_mask = KNNClassifier(cv=masks).fit(rows, labels).cv_results_
    by_index = KNNClassifier(cv=folds).fit(rows, labels).cv_results_
    assert np.array_equal(by_mask["mean_test_score"], by_index["mean_test_score"])


def test_folds_may_be_tuples_of_plain_integers():
    rows, labels = blobs(spread=3)
    folds = list(KFold(3).split(rows))
    tuples = [(tuple(train.tolist()), tuple(test.tolist())) for train, test in folds]
    by_tuple = KNNClassifier(cv=tuples).fit(rows, labels).cv_results_
    by_array = KNNClassifier(cv=folds).fit(rows, labels).cv_results_
    assert np.array_equal(by_tuple["mean_test_score"], by_array["mean_test_score"])


@pytest.mark.parametrize("scoring", ["neg_log_loss", "neg_brier_score"])
def test_a_negated_loss_has_the_sign_and_ranks_of_a_grid_search(scoring):
    rows, labels = blobs(120, classes=2, spread=3)
    ks = [1, 7, 15]
    options = {"cv": KFold(4), "scoring": scoring}
    ours = KNNClassifier(ks, weights="uniform", scaling="none", **options).fit(rows, labels)
    theirs = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, **options)
    theirs.fit(rows, (labels == "c1").astype(int))
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    for column in ("mean_test_score", "rank_test_score"):
        assert ours.cv_results_[column] == pytest.approx(theirs.cv_results_[column])


@pytest.mark.parametrize(
    ("dtype", "positive", "place"), [(bool, 1, 1), (bool, 0, 0), (int, True, 1), (int, False, 0)]
)
def test_one_and_true_name_the_same_positive_class(dtype, positive, place):
    labels = np.array([0, 0, 1, 1], dtype=dtype)
    model = KNNClassifier(1, positive=positive).fit([[0], [1], [5], [6]], labels)
    assert model.model_.fitted.positive == place


def test_without_x_a_row_is_not_its_own_neighbour():
    rows, labels = blobs()
    ours = KNNClassifier(3, scaling="none").fit(rows, labels)
    distances, indices = KNeighborsClassifier(3).fit(rows, labels).kneighbors()
    assert ours.kneighbors()[0] == pytest.approx(distances)
    assert np.array_equal(ours.kneighbors(return_distance=False), indices)
    with pytest.raises(KnnlabError, match="from 1 to 89"):
        ours.kneighbors(n_neighbors=90)


def test_without_x_duplicate_rows_are_each_others_neighbours():
    model = KNNClassifier(1).fit([[0], [0], [0], [0], [5]], [0, 0, 0, 0, 1])
    assert model.kneighbors(n_neighbors=2)[1].tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]


def test_without_x_the_rows_that_editing_removed_have_neighbours_too():
    rows, labels = blobs(spread=3)
    model = KNNClassifier(1, scaling="none", editing="wilson").fit(rows, labels)
    kept = model.model_.row_numbers - 1
    distances = np.linalg.norm(rows[:, None] - rows, axis=2)
    np.fill_diagonal(distances, np.inf)
    assert len(kept) < len(rows)
    assert np.array_equal(model.kneighbors()[1][:, 0], kept[distances[:, kept].argmin(axis=1)])
