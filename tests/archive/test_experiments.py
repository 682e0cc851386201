"""The config that replays an archive."""

import contextlib
import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers import blobs, full, knnlab, performed, write_table
from knnlab import KnnlabError, load_study
from knnlab.archive.experiments import ArchivedExperiments
from knnlab.archive.write import write_archive
from knnlab.config.datasets import configure_datasets
from knnlab.schema.resolved import ResolvedData


def replay_config(path, edit):
    """The config of an archive whose summaries' `data` went through `edit`."""
    with zipfile.ZipFile(path) as file:
        file.extractall("unpacked")

    def read_json(name):
        content = json.loads(Path("unpacked/published", name).read_bytes())
        if name.endswith("summary.json"):
            edit(content["data"])
        return content

    archive = SimpleNamespace(
        path=path,
        data={f"data/{file.name}" for file in Path("unpacked/data").iterdir()},
        json=read_json,
        read=lambda name: Path("unpacked", name).read_bytes(),
    )
    return ArchivedExperiments(archive).make_config(Path("unpacked"))


def as_in_release_0_2(data):
    del data["positive"]
    data.pop("resolved", None)


@pytest.mark.parametrize(("n_zeros", "positive"), [(10, "0"), (20, "1"), (30, "1")])
def test_each_data_set_gets_its_settings_and_the_old_positive_class(n_zeros, positive):
    rows, _ = blobs(40)
    path = write_table("t.csv", rows, [0] * n_zeros + [1] * (40 - n_zeros))
    full({"datasets": {"t": path}, "split.method": "none", "model.k": [1, 3]})
    config = configure_datasets(replay_config(write_archive("study").path, as_in_release_0_2))["t"]
    assert (config.data.positive, config.model.scaling) == (positive, ["zscore"])
    assert config.data.archived.resolved_data.schema.label == ["label"]


def test_published_decisions_are_replayed_as_they_are():
    full({"data.path": write_table("t.csv", *blobs(40)), "model.k": 1})
    resolved = {"label": ["label"], "features": ["f1"], "kinds": {"f1": "category"}, "group": None}
    config = replay_config(write_archive("t").path, lambda data: data.update(resolved=resolved))
    assert config.data.archived.resolved_data.to_json().items() >= resolved.items()


def run_mixed_study():
    """Publish an ablation of a table with groups and a category, and return its results."""
    rows, labels = blobs(60)
    plots = [f"plot{row // 3 // 2}{label}" for row, label in enumerate(labels)]
    colours = ["red", "red", "blue", "green", "blue"] * 12
    path = write_table("t.csv", rows, labels, plot_id=plots, colour=colours)
    ablation = {"across": {"model.k": [1, 3]}, "vary": {"data.drop": ["colour"]}}
    return full({"data.path": path, "ablation": ablation})


def test_a_new_archive_reruns_without_inference_or_migration(monkeypatch, blank_figures):
    study = run_mixed_study()
    resolved = study.summary["data"]["resolved"]
    assert (resolved["kinds"], resolved["group"]["column"]) == ({"colour": "category"}, "plot_id")
    monkeypatch.delattr("knnlab.archive.migration.Migration.resolve_data")
    monkeypatch.delattr("knnlab.features.assemble.infer_schema")
    config = replay_config(write_archive("t").path, lambda data: None)
    monkeypatch.chdir("unpacked")
    performed(config.model_dump())
    rerun = load_study("results/t")
    assert rerun.summary["data"] == study.summary["data"]
    assert rerun.ablation.equals(study.ablation)
    for name, variant in study.variants.items():
        assert rerun.variants[name].summary["data"] == variant.summary["data"]


def test_the_migration_resolves_what_a_run_does(blank_figures):
    run_mixed_study()
    path = write_archive("t").path
    migrated = replay_config(path, lambda data: data.pop("resolved", None))

    def allow_old_units(data):
        data.get("resolved", {})["uses_old_rules"] = True

    assert migrated == replay_config(path, allow_old_units)


def test_a_replay_predicts_new_rows_that_a_new_run_would_question(blank_figures):
    rows, labels = blobs(40)
    train = write_table("t.csv", rows, labels, town=["Ely", "Ayr"] * 20)
    new = write_table("new.csv", rows, labels, town="Yeovil")
    settings = {"data.path": train, "model.k": 1}
    with pytest.raises(KnnlabError, match="none of the values that it had in training"):
        full(settings | {"predict.path": new})
    resolved = ResolvedData.from_json(full(settings).summary["data"]["resolved"])
    study = full(settings | {"predict.path": new, "data.archived": {"resolved_data": resolved}})
    assert len(study.new_predictions) == 40


def test_names_and_flags_keep_their_types_on_the_way_through_snakemake(blank_figures):
    rows, labels = blobs(60)
    columns = {
        name: ["x", "x", "y", "z", "y"] * 12 for name in ("null", "1.50", "true", "a.b: {c}")
    }
    path = write_table("t.csv", rows, labels, site=[row % 20 for row in range(60)], **columns)
    study = full({"data.path": path, "data.group": "site", "data.header": True, "model.k": 1})
    assert list(study.summary["data"]["resolved"]["kinds"]) == list(columns)
    assert "results are the same" in knnlab("verify", write_archive("t").path, "--rerun").stdout


def test_a_replayed_ablation_names_the_presets_that_were_compared(blank_figures):
    study = full(
        {
            "data.path": write_table("t.csv", *blobs(60)),
            "model": {"preset": "auto", "transform": ["none"]},
            "ablation.variants": {"plain": {"model.preset": "textbook"}, "one": {"model.k": 1}},
        }
    )
    assert study.ablation["model.preset"].tolist() == ["auto", "textbook", "auto"]
    config = replay_config(write_archive("t").path, lambda data: None)
    with contextlib.chdir("unpacked"):
        performed(config.model_dump())
        assert load_study("results/t").ablation.equals(study.ablation)
