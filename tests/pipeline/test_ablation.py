from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from helpers import SMALL, blobs, full, quick, write_table


def test_a_variants_numbers_are_those_of_its_config_alone():
    variants = {
        "edited": {"model.editing": "wilson", "cv.folds": 3},
        "noisier": {"generate.noise": 4},
    }
    study = full(SMALL | {"split.repeats": 3, "ablation.variants": variants})
    table = study.ablation.set_index("variant")
    assert list(table.index) == ["base", "edited", "noisier"]
    for name, changes in variants.items():
        alone, variant = quick(SMALL | {"split.repeats": 3} | changes), study.variants[name]
        assert variant.summary | {"name": "", "run": ""} == alone.summary | {"name": "", "run": ""}
        pd.testing.assert_frame_equal(variant.predictions, alone.predictions)
        gaps = [
            a["accuracy"] - b["accuracy"]
            for a, b in zip(alone.summary["splits"], study.summary["splits"], strict=True)
        ]
        row = table.loc[name]
        assert (row.test, row.difference) == ("paired_t", pytest.approx(np.mean(gaps)))
        assert (row.p < 0.05) == (not row.low <= 0 <= row.high)
    assert table.p_holm.min() == pytest.approx(min(1, 2 * table.p.min()))


@pytest.mark.usefixtures("blank_figures")
def test_two_or_three_repeats_prove_no_less_than_one():
    settings = {
        "data.path": write_table("iris.csv", *load_iris(return_X_y=True)),
        "split.label_noise": 0.3,
        "model.k": 1,
        "model.weights": "uniform",
        "ablation.vary": {"model.editing": ["repeated"]},
        "ablation.across": {"split.repeats": [1, 2, 3]},
    }
    table = full(settings).ablation
    base, edited = table[table.variant == "base"], table[table.variant != "base"]
    assert (edited.low > 0).all()
    assert (base.score_low > 1 / 3).all()
    assert (base.score_high - base.score_low).is_monotonic_decreasing


def test_two_models_embeddings_of_the_same_rows_are_paired():
    rows, labels = blobs(200, 8)
    for name, array in {"good": rows, "poor": blobs(200, 5, seed=1)[0], "labels": labels}.items():
        np.save(name, array)
    good, poor = ({"file": f"{name}.npy", "labels_file": "labels.npy"} for name in ("good", "poor"))
    row = full(
        {"data.path": good, "ablation.variants": {"poor": {"data.path": poor}}}
    ).ablation.iloc[1]
    assert row.test == "mcnemar"
    assert row.high < 0
    assert Path("results/good/summary.txt").read_text().count("worse") == 1


def test_variants_with_other_test_rows_get_scores_only_and_the_reason():
    vary = {
        "split.seed": [1],
        "split.method": ["none"],
        "generate.label_noise": [0.3],
        "select.score": ["accuracy"],
    }
    study = full(SMALL | {"select.score": "macro_f1", "ablation.vary": vary})
    table = study.ablation.iloc[1:]
    assert table.test.tolist() == ["none", "none", "none", "paired_t"]
    assert table.p.isna().tolist() == [True, True, True, False]
    assert table.score.iloc[1] == pytest.approx(
        study.variants["split.method=none"].summary["cv"]["mean"]
    )
    assert table.score.iloc[3] == pytest.approx(
        study.variants["select.score=accuracy"].summary["test"]["macro_f1"]
    )
    page = Path("results/demo/report.html").read_text()
    assert "it has no test set" in page
    assert "its test rows or their labels are not the base" in page


def test_a_variant_that_is_gone_leaves_nothing_behind():
    full(SMALL | {"ablation.vary": {"model.k": [1]}})
    assert full(SMALL).ablation is None
    assert not [*Path("results/demo").glob("ablation*"), *Path("results/demo").glob("variants")]
