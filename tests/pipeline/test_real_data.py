"""The right values of `../shared/data/README.md`."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from helpers import codes, full, knnlab, quick, require, shared, snakemake, summary, write_config
from knnlab import KnnlabError, load_study

PLAIN = {"model.weights": "uniform", "model.scaling": "none"}
FIXED = PLAIN | {"cv.folds": "none"}
LOO = PLAIN | {"split.method": "none", "cv.folds": "loo", "model.k": 1}
MATLAB = {"model.distance_ties": "first", "model.vote_ties": "smallest"}


def correct_by_variant(settings, variants):
    """Through Snakemake: the base's right answers, then each variant's."""
    write_config(
        settings
        | {"name": "study", "ablation.variants": {f"v{i}": v for i, v in enumerate(variants)}}
    )
    snakemake()
    study = load_study("results/study")
    return [
        experiment.summary["test"]["correct"] for experiment in (study, *study.variants.values())
    ]


@pytest.mark.slow
def test_optdigits_gives_the_published_table():
    files = {"data.path": shared("optdigits.tra"), "data.test_path": shared("optdigits.tes")}
    variants = [{"model.k": k} | rules for rules in (MATLAB, {}) for k in range(1, 12)]
    _, *n_correct = correct_by_variant(FIXED | files | {"model.k": 1}, variants)
    assert n_correct[:11] == [1761, 1750, 1758, 1754, 1759, 1757, 1755, 1755, 1756, 1753, 1759]
    assert n_correct[11:] == [1761, 1761, 1759, 1765, 1758, 1764, 1757, 1760, 1758, 1759, 1760]


def test_dating():
    split = {"split.method": "first", "split.test_ratio": 0.1}
    base = (
        FIXED | split | {"data.path": shared("dating.txt"), "model.scaling": "minmax", "model.k": 3}
    )
    variants = [
        {"model.scaling": "none"},
        {"model.k": 4, "model.weights": "inverse_square"},
        {"model.k": 4} | MATLAB,
    ]
    assert [100 - right for right in correct_by_variant(base, variants)] == [5, 24, 6, 3]


def test_letter_recognition():
    split = {"split.method": "last", "split.test_ratio": 0.2}
    data = {"data.path": shared("letter-recognition.data"), "data.label": "first"}
    assert correct_by_variant(FIXED | split | data | {"model.k": 1}, [MATLAB]) == [3830, 3826]


@pytest.mark.parametrize("name", ["wine.data", "letter-recognition.data"])
def test_a_label_in_front_must_be_named(name):
    with pytest.raises(
        KnnlabError, match=r"Set data.label(; these could be the label:| to) column_1 "
    ):
        quick({"data.path": shared(name)})


@pytest.mark.parametrize(
    ("scaling", "metric", "correct"),
    [
        *[("zscore", "euclidean", 170), ("minmax", "euclidean", 169), ("robust", "euclidean", 169)],
        *[("none", "euclidean", 137), ("zscore", "manhattan", 174), ("zscore", "cosine", 168)],
        ("zscore", "chebyshev", 165),
    ],
)
def test_wine(scaling, metric, correct):
    data = {"data.path": shared("wine.data"), "data.label": "first"}
    study = quick(LOO | data | {"model.scaling": scaling, "model.metric": metric})
    assert study.summary["cv"]["mean"] == correct / 178


def test_glass_is_scored_without_its_row_counter():
    settings = LOO | {"data.path": shared("glass.data")}
    assert quick(settings).summary["cv"]["mean"] == 157 / 214
    assert (
        quick(settings | {"data.features": list(range(1, 11))}).summary["cv"]["mean"] == 212 / 214
    )


def test_smarket():
    data = {"data.path": shared("Smarket.csv")}
    lags = (
        FIXED
        | data
        | {"data.features": ["Lag1", "Lag2"], "split.method": "last", "split.test_ratio": 0.2016}
    )
    tests = [quick(lags | {"model.k": k}).summary["test"] for k in (1, 3)]
    assert [(test["correct"], test["rows"]) for test in tests] == [(126, 252), (134, 252)]
    outcome = quick(data).summary
    assert list(outcome["data"]["left_out"]) == ["column_1"]
    assert any(
        finding["code"] == "leaky_feature" and "Today" in finding["message"]
        for finding in outcome["findings"]
    )


@pytest.mark.parametrize(
    ("name", "shape", "has", "lacks"),
    [
        ("winequality-red.csv", (1599, 11, 6), {"grouped_rows"}, "duplicate_rows"),
        ("mammography.csv", (11183, 6, 2), {"imbalance"}, "grouped_rows"),
        ("madelon.mat", (2600, 500, 2), set(), "possible_identifier"),
        ("ORL.mat", (400, 1024, 40), set(), "possible_identifier"),
        ("colon.mat", (62, 2000, 2), set(), "grouped_rows"),
        ("wheat-kernels.txt", (210, 7, 3), set(), "missing_values"),
        ("iris.data", (150, 4, 3), set(), "grouped_rows"),
        ("iris.mat", (150, 4, 3), set(), "leaky_feature"),
    ],
)
def test_files_that_need_no_config(name, shape, has, lacks):
    study = quick({"data.path": shared(name)})
    data = study.summary["data"]
    assert (data["rows"], len(data["features"]), len(data["classes"])) == shape
    assert has <= set(codes(study))
    assert lacks not in codes(study)


def test_titanic():
    files = {"data.path": shared("titanic-train.csv"), "predict.path": shared("titanic-test.csv")}
    study = full(files | {"data.label": "Survived"})
    assert list(study.summary["data"]["left_out"]) == ["PassengerId", "Name", "Ticket", "Cabin"]
    assert study.summary["data"]["group"] is None
    assert "Age (177)" in study.summary["findings"][1]["message"]
    assert "Sex (category)" in Path("results/titanic-train/summary.txt").read_text()
    assert study.new_predictions["PassengerId"].tolist() == [str(i) for i in range(892, 1310)]


def test_default_is_imbalanced_and_priors_raise_its_recall():
    data = {"data.path": shared("Default.xlsx"), "data.label": "default", "model.k": 15}
    plain, even = quick(data), quick(data | {"model.priors": "uniform"})
    assert "imbalance" in codes(plain)
    assert "only 333" in str(plain.summary["findings"])
    before, after = (study.summary["test"]["per_class"]["Yes"]["recall"] for study in (plain, even))
    assert after > before + 0.3
    assert "not real-world rates" in " ".join(even.summary["notes"])


def test_watermelon_needs_its_encoding():
    assert "data.encoding" in knnlab("run", shared("watermelon-gbk.csv"), ok=False).error
    run = knnlab("run", shared("watermelon-gbk.csv"), "--set", "data.encoding=gbk")
    assert run.stdout.count("(category)") == 6
    data = summary("watermelon-gbk")["data"]
    assert (data["rows"], data["label"], len(data["features"])) == (17, "好瓜", 8)


def test_the_dating_ablation():
    ablation = {"vary": {"model.scaling": ["none", "minmax"]}, "drop_each_feature": True}
    study = full({"data.path": shared("dating.txt"), "split.repeats": 10, "ablation": ablation})
    table = study.ablation.set_index("variant")
    assert table.difference.filter(like="without").idxmax() == "without column_3"
    lines = {
        line.split()[0]: line
        for line in Path("results/dating/summary.txt").read_text().splitlines()
        if line
    }
    assert "  worse [unscaled_features" in lines["model.scaling=none"]
    assert "  not significant" in lines["model.scaling=minmax"]


@pytest.mark.large
def test_fashion_mnist():
    folder = Path("/usr/share/datasets/fashion-mnist")
    require(folder.is_dir(), "Debian's dataset-fashion-mnist")
    for part in ("train", "t10k"):
        images, labels = (
            gzip.decompress(next(folder.glob(f"{part}-{kind}*")).read_bytes())
            for kind in ("images", "labels")
        )
        np.savez(
            part,
            X=np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784),
            y=np.frombuffer(labels, np.uint8, offset=8),
        )
    base = FIXED | {"data.path": "train.npz", "data.test_path": "t10k.npz", "model.k": 1}
    assert correct_by_variant(base, [{"model.k": 5, "model.weights": "inverse"}]) == [8497, 8577]
