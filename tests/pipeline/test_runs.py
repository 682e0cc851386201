"""Whole runs, as a user starts them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from helpers import (
    ROOT,
    SMALL,
    blobs,
    comparable,
    full,
    snakemake,
    snapshot,
    summary,
    write_config,
    write_table,
)
from knnlab.config.load import read_file
from knnlab.store.artifact import Artifact
from rule_outputs import run_with_rule_outputs


def test_the_demo():
    shutil.copy(ROOT / "config.yaml", ".")
    assert "neighbours" in snakemake("-n").output
    assert not Path("results").exists()
    run = snakemake(cores=4)
    result = summary()
    assert (result["test"]["rows"], result["findings"]) == (270, [])
    assert 0.95 <= result["test"]["accuracy"] < 0.99
    for words in (
        "Selected",
        "CV",
        "Confusion matrix",
        "precision",
        "prediction of the test rows took",
    ):
        assert words in run.stdout
    assert "results/demo/ (start with report.html)\nAnswer" in run.stdout
    assert {path.name for path in Path("results/demo").glob("[!.]*")} == {
        *(
            "summary.json",
            "summary.txt",
            "cv.csv",
            "cv_folds.csv",
            "splits.csv",
            "predictions.csv",
            "mistakes.csv",
            "suspects.csv",
            "model.npz",
        ),
        *(
            "accuracy_curve.png",
            "errors.png",
            "regions.png",
            "confusion.png",
            "scatter.png",
            "report.html",
            "config.yaml",
            "provenance.json",
        ),
    }
    logs = "".join(log.read_text() for log in Path("results/logs/demo").glob("*.log"))
    for folder in Path("results/store").glob("*/*/"):
        assert Artifact(folder.parent.name, folder.name).is_whole()
        assert f"{folder.parent.name} {folder.name}: finished" in logs
    for path in Path("results").rglob("*.npz"):
        with np.load(path, allow_pickle=False) as arrays:
            assert all(array.dtype != object for array in arrays.values())

    snakemake("--report", "snakemake.html")
    page = Path("snakemake.html").read_text()
    assert "accuracy_curve.png" in page
    assert "the star is the selected model" in page


@pytest.mark.slow
def test_one_core_and_four_with_shards_give_the_same_bytes():
    settings = {"generate": {"per_class": 1500, "features": 24, "noise": 3}, "cv.folds": 3}
    write_config(settings, "study.yaml")
    for folder in ("one", "four"):
        Path(folder).mkdir()
        Path(folder, "config.yaml").write_text(
            "ablation: {drop_each_feature: true}"
        )  # Not to be read.
    assert "shard" not in snakemake("--configfile", "study.yaml", "-d", "one", cores=1).jobs
    short = {"KNNLAB_SHARD_SECONDS": "0.004"}
    jobs = snakemake("--configfile", "study.yaml", "-d", "four", cores=4, env=short).jobs
    assert min(jobs["shard"], jobs["test_shard"]) >= 2
    assert comparable("one/results/demo") == comparable("four/results/demo")
    assert not list(Path("four/results/store/shard").iterdir())


@pytest.mark.parametrize(
    ("settings", "message", "jobs"),
    [
        ({"model.wieghts": "uniform"}, "Did you mean model.weights?", set()),
        ({"split.test_ratio": 2}, "split.test_ratio cannot be '2': it must be less than 1", set()),
        ({"data.path": "tabel.csv"}, "tabel.csv does not exist", set()),
        ({"model.k": 500}, "the largest possible k is 67", set()),
        ({"model.k": 500, "cv.seed": 1}, "the largest possible k is 67", {"folds"}),
        (
            {"data.path": "typo.csv"},
            "typo.csv: row 90 (line 91), column f0: 'l.5' is not a number",
            set(),
        ),
        ({"predict.path": "typo.csv", "model.metric": "cosine"}, "are missing: x1, x2", set()),
        (
            {"ablation.variants": {"ok": {"model.metric": "cosine"}, "odd": {"data.drop": "x3"}}},
            "Variant 'odd': the generated data: data.drop names the column x3",
            set(),
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_error_gives_one_message_before_any_search_and_leaves_the_results_whole(
    settings, message, jobs, blank_figures
):
    run_with_rule_outputs(SMALL)
    before = snapshot("results/demo")
    rows, labels = blobs()
    write_table("typo.csv", [*rows[:-1, 0], "l.5"], labels)
    write_config(SMALL | {"name": "demo"} | settings)
    run = snakemake(ok=False)
    assert message in run.error
    assert run.output.count(message) == 1
    assert set(run.jobs) == jobs
    assert snapshot("results/demo") == before


@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.stem
)
@pytest.mark.slow
def test_the_examples_run_as_they_are(example, blank_figures):
    study = full(read_file(example))
    test = next(iter(study.datasets.values()), study).summary["test"]
    assert Path("results", example.stem).is_dir()
    assert test["balanced"]["interval"][0] > test["balanced"]["baseline"]
