"""The workflow from Python, and the manual's examples."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import knnlab
from helpers import ROOT, SMALL, blobs, full
from helpers import knnlab as command


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_examples_run(page, capsys):
    text = (ROOT / page).read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert "'metric': " in capsys.readouterr().out


def test_a_frame_keeps_its_types_and_its_run_is_cached_and_archived(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")  # As in Jupyter.
    rows, labels = blobs()
    frame = pd.DataFrame(
        {"kind": labels, "x": rows[:, 0], "ward": pd.Categorical(np.arange(90) % 4)}
    )
    frame.index = pd.Index(rows[:, 1], name="weight")
    study = knnlab.run(frame, label="kind", name="mine", model={"k": range(1, 4)})
    assert (study.summary["data"]["features"], set(study.cv["k"])) == (["x", "ward"], {1, 2, 3})
    assert knnlab.load_model("results/mine/model.npz").schema.column_types.n_categories.astype(
        bool
    ).tolist() == [
        False,
        True,
    ]
    assert re.fullmatch(r"(\w+ +\d+/\d+  [^\x1b\n]+\n)+\n?", capsys.readouterr().out)
    written = Path("results/mine/summary.json").stat().st_mtime_ns
    knnlab.run(frame.copy(), "kind", name="mine", model={"k": [1, 2, 3]})
    assert Path("results/mine/summary.json").stat().st_mtime_ns == written
    command("archive", "mine")
    command("verify", *Path("results/archive").glob("*.zip"))
    with pytest.raises(knnlab.KnnlabError, match=r"the DataFrame.*Did you mean kind"):
        knnlab.run(frame, label="knid")


def test_a_study_prints_briefly_and_finds_its_artifacts():
    study = full(SMALL | {"name": "a&b"})
    assert len(repr(study).splitlines()) < 6
    assert "<h3>a&amp;b</h3>" in study._repr_html_()
    assert study._repr_html_().count("<img") == 5
    (folder,) = study.steps.query("step == 'neighbours' and parts == 'inner'")["folder"]
    with np.load(Path(folder, "neighbours.npz")) as arrays:
        assert arrays["indices"].shape == (84, 32)
    mean = np.average(study.cv_folds["score"], weights=study.cv_folds["rows"])
    assert mean == pytest.approx(study.summary["cv"]["mean"])
