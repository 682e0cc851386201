"""The race drops losers early, and knows only the training rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import knnlab, performed, quick, snakemake, summary, write_config, write_table
from knnlab import KNNClassifier, KNNRegressor
from knnlab.preprocess.linear_map import TrainingSet
from knnlab.preprocess.transforms import fit_nca, fit_nca_diagonal

AUTO = {"model.preset": "auto"}


def make_data(n_rows, seed=0):
    """Only the first two of eight features matter, and not linearly."""
    rows = np.random.RandomState(seed).randn(n_rows, 8)
    return rows, np.where(rows[:, 0] * rows[:, 1] > 0, "same", "other")


@pytest.mark.parametrize("fit", [fit_nca, fit_nca_diagonal])
def test_the_stochastic_fit_finds_the_features_that_matter(fit):
    rows, labels = make_data(3000)
    training = TrainingSet(rows, (labels == "same") * 1, None, 8, is_quick=True)
    importance = fit(training, None).measure_importance(rows, np.arange(8), 8)
    assert importance[:2].sum() > 0.95


@pytest.mark.slow
def test_the_losers_are_dropped_alike_on_any_number_of_threads():
    rows, labels = make_data(4000)
    one, two = (KNNClassifier(preset="auto", n_jobs=n).fit(rows, labels) for n in (1, 2))
    transforms = set(one.cv_results_["param_transform"])
    assert transforms
    assert not transforms & {"none", "logistic"}
    np.testing.assert_equal(one.cv_results_, two.cv_results_)
    assert one.score(*make_data(1000, seed=1)) > 0.97


def test_few_rows_and_a_switched_off_race_keep_every_distance():
    rows, _ = make_data(3200)
    keys = {"metric": ["euclidean", "manhattan", "chebyshev", "cosine"], "k": 5}
    for race, n_rows, n_metrics in [(True, 3200, 2), (True, 2000, 4), (None, 3200, 4)]:
        regressor = KNNRegressor(race=race, **keys).fit(rows[:n_rows], rows[:n_rows, 0])
        assert len(set(regressor.cv_results_["param_metric"])) == n_metrics


def test_test_rows_take_no_part_and_the_report_says_what_was_dropped():
    settings = AUTO | {"data.path": write_table("t.csv", *make_data(3200))}
    studies = []
    for seed in (1, 2):
        rows, labels = make_data(500, seed)
        test_path = write_table("test.csv", seed * rows, np.roll(labels, seed - 1))
        studies.append(quick(settings | {"data.test_path": test_path}))
    pd.testing.assert_frame_equal(studies[0].cv, studies[1].cv)
    (note,) = [note for note in studies[0].summary["notes"] if "distances were" in note]
    assert "logistic/euclidean" in note
    assert "logistic" not in set(studies[0].cv["transform"])


@pytest.mark.usefixtures("blank_figures")
def test_several_splits_have_no_race():
    settings = {"data.path": write_table("t.csv", *make_data(5000)), "select.race": True}
    settings |= {"model.metric": ["euclidean", "manhattan", "cosine"]}
    assert performed(settings)["race"] == 1
    assert "race" not in performed(settings | {"split.repeats": 2})


@pytest.mark.slow
def test_a_race_runs_through_snakemake_is_recorded_and_reruns():
    write_config(AUTO | {"data.path": write_table("t.csv", *make_data(5000))})
    assert snakemake().jobs["race"] == 1
    assert summary("t")["tried"]["select"]["race"] is True
    assert "race: true" in Path("results/t/config.yaml").read_text()
    assert not snakemake().jobs
    knnlab("archive", "t")
    (archive,) = Path("results/archive").glob("*.zip")
    assert "results are the same" in knnlab("verify", archive, "--rerun").stdout
