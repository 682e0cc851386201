"""The config that replays an archive."""

import json
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers import blobs, full, write_table
from knnlab.archive.experiments import ArchivedExperiments
from knnlab.archive.write import write_archive
from knnlab.config.datasets import configure_datasets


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
    assert config.data.archived.resolved_data["label"] == ["label"]


def test_published_decisions_are_replayed_as_they_are():
    full({"data.path": write_table("t.csv", *blobs(40)), "model.k": 1})
    resolved = {"label": ["label"], "features": ["f1"], "kinds": {"f1": "category"}, "group": None}
    config = replay_config(write_archive("t").path, lambda data: data.update(resolved=resolved))
    assert config.data.archived.resolved_data.items() >= resolved.items()
