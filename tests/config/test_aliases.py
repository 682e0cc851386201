"""Other tools' names for values, and lists that are written with commas alone."""

from functools import partial

import numpy as np
import pytest
from sklearn.metrics import get_scorer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from helpers import SMALL, blobs, config_of, performed
from knnlab import KNNClassifier, KnnlabError, KNNRegressor, nearest
from knnlab.config.load import override, parse_assignments, parse_text, validate
from knnlab.config.variants import Condition, list_conditions, list_variants
from knnlab.methods.aliases import ALIASES

EVERY_ALIAS = [(key, *pair) for key, names in ALIASES.items() for pair in names.items()]


def configure(*assignments):
    return validate(override({}, parse_assignments(assignments)))


def list_variant_ks(ablation):
    variants = list_variants(Condition({}, config_of({"ablation": ablation})), [])
    return {variant.name: variant.config.model.k for variant in variants}


@pytest.mark.parametrize(("key", "alias", "name"), EVERY_ALIAS)
def test_an_alias_gives_the_same_config_in_any_letter_case(key, alias, name):
    assert configure(f"{key}={alias.upper()}") == configure(f"{key}={name}")
    assert config_of({"ablation.vary": {key: [alias]}}) == config_of(
        {"ablation.vary": {key: [name]}}
    )


def test_aliases_reach_nested_variants_conditions_and_cutoffs():
    def write(metric, score, rate):
        ablation = {
            "variants": {"v": {"model": {"metric": metric}, "select.cutoff": {rate: 0.9}}},
            "across": {"select.by": [score]},
        }
        return config_of({"ablation": ablation, "select.cutoff": {"tuned": score}})

    assert write("l1", "f1_macro", "recall") == write("manhattan", "macro_f1", "sensitivity")


def test_an_alias_and_its_name_are_one_candidate():
    assert configure("model.metric=l1,cityblock,manhattan").model.metric == ["manhattan"]


@pytest.mark.usefixtures("blank_figures")
def test_an_alias_reruns_nothing():
    assert performed(SMALL | {"model.metric": "manhattan", "model.k": [1, 3]})
    assert not performed(SMALL | {"model.metric": "cityblock", "model.k": "1,3"})


@pytest.mark.parametrize(
    "assignment",
    [
        "model.metric=seuclidean",
        "model.metric=l1,distance",
        "model.weights=l2",
        "select.score=recall_macro",
        "select.score=matthews_corrcoef",
    ],
)
def test_a_name_with_another_meaning_is_refused(assignment):
    with pytest.raises(KnnlabError, match=r"cannot be '\w+': use one of"):
        configure(assignment)


@pytest.mark.parametrize("metric", ["cityblock", "l1", "l2", "infinity"])
def test_a_metrics_alias_means_what_it_does_in_scikit_learn(metric):
    X, y = blobs()
    settings = {"metric": metric, "weights": "distance"}
    expected = KNeighborsClassifier(5, algorithm="ball_tree", **settings).fit(X[:60], y[:60])
    model = KNNClassifier(5, scaling="none", **settings).fit(X[:60], y[:60])
    assert model.predict_proba(X[50:]) == pytest.approx(expected.predict_proba(X[50:]))
    distances, _ = nearest(X[:60], X[50:], 5, metric)
    assert distances == pytest.approx(expected.kneighbors(X[50:])[0])


@pytest.mark.parametrize(
    "score", [*ALIASES["select.score"], "matthews_corrcoef", "neg_mean_squared_error"]
)
def test_a_scores_alias_means_what_it_does_in_scikit_learn(score):
    X, labels = blobs(classes=2 if score in ("recall", "matthews_corrcoef") else 3, spread=2)
    y = np.unique(labels, return_inverse=True)[1]
    ours, theirs = partial(KNNClassifier, vote_ties="smallest"), KNeighborsClassifier
    if score.endswith("_error"):
        ours, theirs = KNNRegressor, KNeighborsRegressor
    elif score == "f1_micro":
        ours, y = KNNClassifier, X > 0
    fold = (np.arange(60), np.arange(60, 90))
    model = ours([5, 7], scoring=score, cv=[fold], weights="equal", scaling="none").fit(X, y)
    reference = theirs(7, weights="uniform").fit(X[:60], y[:60])
    expected = get_scorer(score)(reference, X[60:], y[60:])
    assert model.cv_results_["mean_test_score"][1] == pytest.approx(expected)


def test_matthews_corrcoef_is_refused_where_it_would_differ_from_scikit_learns():
    with pytest.raises(KnnlabError, match="needs two classes"):
        KNNClassifier(scoring="matthews_corrcoef").fit(*blobs())


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("model.k", "1,3,5"),
        ("model.k", "1:2:5, 15"),
        ("model.weights", "equal, softmax"),
        ("model.max_distance", "null,1.5"),
        ("model.dimensions", "2,all"),
        ("model.transform_metric", "l1,cosine"),
        ("rivals", "logistic,forest"),
        ("report.figures", "png,svg"),
    ],
)
def test_commas_alone_make_a_list(key, text):
    assert configure(f"{key}={text}") == configure(f"{key}=[{text}]")


def test_a_config_file_takes_a_comma_list():
    assert validate(parse_text("model:\n  k: 1,3,5\n", "config.yaml")).model.k == [1, 3, 5]


def test_paths_names_and_separators_keep_their_commas():
    data = configure("data.path=a,b.csv", "data.drop=x,y", "data.separator=,").data
    assert (data.path.file, data.drop, data.separator) == ("a,b.csv", ["x,y"], ",")
    changes = {"data.drop": "x,y", "data.label": "l1"}
    assert config_of({"ablation.vary": changes}).ablation.vary == changes


def test_a_comma_list_in_an_ablation_is_the_list():
    one_each = {"model.k=1": [1], "model.k=3": [3]}
    assert list_variant_ks({"vary": {"model.k": "1,3"}}) == one_each
    assert list_variant_ks({"vary": {"model.k": [[1, 3]]}}) == {"model.k=[1, 3]": [1, 3]}
    assert list_variant_ks({"variants": {"tuned": {"model.k": "1,3"}}}) == {"tuned": [1, 3]}
    conditions = list_conditions(configure("ablation.across.model.k=1,3"))
    assert [condition.config.model.k for condition in conditions] == [[1], [3]]


@pytest.mark.parametrize(
    ("text", "message"), [("[1 3 5]", "put commas between"), ("1,,3", "use a whole number")]
)
def test_a_malformed_list_of_k_is_refused(text, message):
    with pytest.raises(KnnlabError, match=message):
        configure(f"model.k={text}")
