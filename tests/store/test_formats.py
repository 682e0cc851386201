"""What each format wrote opens in every later knnlab. The fixtures are never made again."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import ROOT, knnlab
from knnlab import KnnlabError, load_model, load_study
from knnlab.archive.agreement import Mismatch
from knnlab.archive.corrections import explain_corrected_statistic
from knnlab.store.files import seal, unseal

FIXTURES = ROOT / "tests/fixtures/format-1"
FOLDER, ARCHIVE = FIXTURES / "results/plants", FIXTURES / "plants.zip"


@pytest.mark.filterwarnings("ignore:.unseen_category")
def test_the_model_predicts_what_it_did():
    with zipfile.ZipFile(ARCHIVE) as archive:
        rows = pd.read_csv(archive.open("data/new.csv"))
    model, stored = load_model(FOLDER / "model.npz"), pd.read_csv(FOLDER / "new_predictions.csv")
    assert model.predict(rows).tolist() == stored.predicted.tolist()
    assert model.predict_proba(rows) == pytest.approx(stored.filter(like="p_").to_numpy())


@pytest.mark.parametrize("path", [FOLDER, ARCHIVE], ids=["folder", "archive"])
def test_the_results_open_whole(path):
    study = load_study(path)
    assert (study.summary["format"], study.config["model"]["k"]) == (1, [1, 3, 5])
    assert (study.predictions.actual == study.predictions.predicted).sum() == study.summary["test"][
        "correct"
    ]
    tables = (study.cv, study.splits, study.new_predictions, study.removed, study.ablation)
    assert all(len(table) for table in tables)
    assert len(study.variants["model.scaling=none"].predictions) == len(study.predictions)


def test_the_archive_is_confirmed_by_a_rerun():
    assert "results are the same" in knnlab("verify", ARCHIVE, "--rerun").stdout


def test_the_commands_work_on_the_old_results():
    shutil.copytree(FIXTURES / "results", "results")
    assert "plants" in knnlab("history").stdout
    assert "Nothing to free" in knnlab("clean").stdout
    assert "without-data.zip" in knnlab("archive", "--without-data").stdout
    with zipfile.ZipFile(next(Path("results/archive").iterdir())) as archive:
        assert b"\n<td></td><td></td><td>0</td>" in archive.read("published/report.html")
    Path("plants.csv").write_text("a,k\n1,x\n2,y\n")
    Path("other").mkdir()
    shutil.move("plants.csv", "other")
    assert "holds the results of other data" in knnlab("run", "other/plants.csv", ok=False).error


def test_an_archive_whose_guesses_would_now_be_questioned_is_confirmed():
    """Its label, a column with dashes and a generate key would each stop a new run."""
    output = knnlab("verify", FIXTURES.with_name("format-1-questioned") / "guessed.zip", "--rerun")
    assert "results are the same" in output.stdout
    assert "test.score.interval[0]: archived 0.039" in output.stdout


def test_an_archive_whose_row_of_units_has_a_number_is_confirmed():
    """A new run would take that row for data, and stop at its words."""
    output = knnlab("verify", FIXTURES.with_name("format-1-questioned") / "units.zip", "--rerun")
    assert "results are the same" in output.stdout


def test_an_archive_of_a_misread_file_fails_and_says_what_is_read_differently():
    archive = FIXTURES.with_name("format-1-questioned") / "unlabelled.zip"
    output = knnlab("verify", archive, "--rerun", ok=False).output
    assert "the classes are high, low, and were NA, high, low" in output.partition("differently")[2]


def test_format_2_opens_and_is_confirmed():
    folder = FIXTURES.with_name("format-2")
    study, model = load_study(folder / "trees.zip"), load_model(folder / "model.npz")
    assert (study.summary["format"], study.summary["data"]["group"]["column"]) == (2, "plot_id")
    with pytest.warns(UserWarning, match="decimal comma"):
        predicted = model.predict(pd.DataFrame({"mass": ["1.250", "1.700", "650"], "lit": True}))
    assert predicted.tolist() == study.new_predictions.predicted.tolist() == ["elm", "oak", "ash"]
    assert "results are the same" in knnlab("verify", folder / "trees.zip", "--rerun").stdout


OLD_DEFAULTS = FIXTURES.with_name("format-2-old-defaults") / "seeds.zip"


def test_an_archive_reruns_with_the_defaults_that_it_had_and_reports_corrections():
    """Its positive class is 0, it has costs, and it standardized rows that are mostly zeros."""
    output = knnlab("verify", OLD_DEFAULTS, "--rerun").stdout
    fits, statistics = output.split("Since knnlab 0.3.0, a score's interval")
    assert "learnt distance ignores columns that are zero in all training rows" in fits
    assert "variants/lda/predictions.csv, row 16, column predicted" in fits
    assert "ablation.csv, row 2, column p: archived 0.59" in statistics
    assert "the same" not in output
    assert "OK" not in output.splitlines()[-1]
    assert "are not confirmed: it changes 15 of the 108 predictions" in output.splitlines()[-1]
    assert "\n  cv.csv" not in output
    assert "\n  predictions.csv" not in output


@pytest.mark.parametrize(
    ("release", "file", "place", "is_excused"),
    [
        ((0, 2), "summary.json", "test.interval[0]", True),
        ((0, 2), "summary.json", "test.binary.f1.interval[1]", True),
        ((0, 2), "summary.json", "datasets.iris.interval[0]", True),
        ((0, 2), "ablation.csv", "row 2, column test", True),
        ((0, 2), "summary.json", "test.macro_f1", False),
        ((0, 2), "ablation.csv", "row 2, column score", False),
        ((0, 2), "ranks.csv", "row 2, column p", False),
        ((0, 1), "summary.json", "test.macro_f1", True),
        ((0, 3), "summary.json", "test.interval[0]", False),
    ],
)
def test_only_what_a_later_release_corrected_is_excused(release, file, place, is_excused):
    explanation = explain_corrected_statistic(release, Mismatch(file, place, ""))
    assert (explanation is not None) == is_excused


@pytest.mark.parametrize(
    ("place", "change"),
    [
        ("test.macro_f1", "come from each repeat's pooled predictions"),
        ("the identifier name", "serial numbers and free text are recognised"),
        ("test.interval[0]", "interval does not widen when there are few splits"),
    ],
)
def test_each_correction_says_what_it_changed(place, change):
    assert change in explain_corrected_statistic((0, 1), Mismatch("summary.json", place, ""))


def test_a_model_with_an_unknown_part_asks_for_an_upgrade():
    arrays = dict(np.load(FIXTURES.with_name("format-2") / "model.npz"))
    about = json.loads(arrays["about"].tobytes())
    assert about["parts"] == ["decimal_marks", "one_hot_label"]
    about["parts"].append("wormholes")
    np.savez("model.npz", **arrays | {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)})
    with pytest.raises(KnnlabError, match=r"uses wormholes.*Upgrade knnlab"):
        load_model("model.npz")


def test_a_newer_format_asks_for_an_upgrade():
    np.savez("model.npz", format=3)
    Path("summary.json").write_text(json.dumps({"format": 3}))
    with zipfile.ZipFile("new.zip", "w") as archive:
        archive.writestr("archive.json", seal({"format": 3}))
    for open_, path in ((load_model, "model.npz"), (load_study, "."), (load_study, "new.zip")):
        with pytest.raises(KnnlabError, match=r"has format 3.*Upgrade knnlab"):
            open_(path)


def test_a_seal_shows_any_changed_byte():
    content = seal({"a": [1, 2], "b": {"c": "好"}})
    assert unseal(content)["b"] == {"c": "好"}
    assert not any(
        unseal(content[:i] + bytes([content[i] ^ 2]) + content[i + 1 :])
        for i in range(len(content))
    )


@pytest.mark.parametrize(
    "name",
    [
        "blend",
        "text",
        "pictures",
        "sparse",
        "case-sensitive-names",
        "unused-indices",
        "tokenizer-2",
        "pixel-type",
        "regression",
        "multilabel",
        "series",
        "mahalanobis",
        "precomputed",
        "bit-strings",
        "reject",
    ],
)
def test_each_part_of_a_format_2_model_predicts_what_it_did(name):
    folder = FIXTURES.with_name("format-2") / name
    (rows,) = folder.glob("new*")
    knnlab("predict", folder / "model.npz", rows, "-o", "now.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(folder / "predictions.csv"))
