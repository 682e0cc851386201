"""What format 1 wrote opens in every later knnlab. The fixtures are never made again."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import ROOT, knnlab
from knnlab import KnnlabError, load_model, load_study
from knnlab.store.files import seal, unseal

FIXTURES = ROOT / "tests/fixtures/format-1"
FOLDER, ARCHIVE = FIXTURES / "results/plants", FIXTURES / "plants.zip"


def test_the_model_predicts_what_it_did():
    with zipfile.ZipFile(ARCHIVE) as archive:
        rows = pd.read_csv(archive.open("data/new.csv"))
    model, then = load_model(FOLDER / "model.npz"), pd.read_csv(FOLDER / "new_predictions.csv")
    assert model.predict(rows).tolist() == then.predicted.tolist()
    assert model.predict_proba(rows) == pytest.approx(then.filter(like="p_").to_numpy())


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


def test_a_newer_format_asks_for_an_upgrade():
    np.savez("model.npz", format=2)
    Path("summary.json").write_text(json.dumps({"format": 2}))
    with zipfile.ZipFile("new.zip", "w") as archive:
        archive.writestr("archive.json", seal({"format": 2}))
    for open_, path in ((load_model, "model.npz"), (load_study, "."), (load_study, "new.zip")):
        with pytest.raises(KnnlabError, match=r"has format 2.*Upgrade knnlab"):
            open_(path)


def test_a_seal_shows_any_changed_byte():
    content = seal({"a": [1, 2], "b": {"c": "好"}})
    assert unseal(content)["b"] == {"c": "好"}
    assert not any(
        unseal(content[:i] + bytes([content[i] ^ 2]) + content[i + 1 :])
        for i in range(len(content))
    )
