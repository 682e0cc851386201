import io
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import (
    SMALL,
    blobs,
    config_of,
    full,
    knnlab,
    snakemake,
    snapshot,
    summary,
    write_config,
    write_table,
)
from knnlab import KnnlabError, load_model
from knnlab.backend.threads import count_cores
from knnlab.cli.predict import predict
from knnlab.config.load import read_file, validate
from knnlab.pipeline.launch import choose_profile_cores
from knnlab.pipeline.plan.study import make_plan


def test_run_needs_no_config_and_shows_progress_then_the_summary():
    write_table("my table.csv", *blobs())
    write_config({"data.drop": "not there"})
    arguments = (
        "run",
        "my table.csv",
        "--set",
        "model.k=1:2:5",
        "--set",
        "ablation.vary.model.scaling=[none]",
    )
    assert "Would run: ingest, split" in knnlab(*arguments, "-n").stdout
    assert not Path("results").exists()
    output = knnlab(
        *arguments, env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ).output
    assert re.search(
        r"ingest +1/1.*normalize +4/4.*\nneighbours +2/2.*"
        r"test_neighbours +2/2.*publish.*Selected.*Ablation.*model.scaling=none",
        output,
        re.DOTALL,
    )
    assert "jobid" not in output
    assert "Nothing would run" in knnlab(*arguments, "-n").stdout
    assert "Selected" in knnlab(*arguments).stdout
    forecast = knnlab(*arguments, "--set", "select.rule=one_se", "-n").stdout.splitlines()
    assert forecast[0].startswith("Would run: select, predict")
    reused = "ingest, split, folds, normalize, neighbours, sweep, test_neighbours"
    assert forecast[1] == f"Reused as they are: {reused}."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "absent.yaml"], "absent.yaml does not exist"),
        (["run", "--set", "model.k"], "Write --set KEY=VALUE"),
        (["run", "--set", "model.k=999"], "the largest possible k is 504"),
        (["archive"], "No experiment is published"),
        (["verify", "absent.zip"], "no such file"),
        (["predict", "absent.npz", "x.csv"], "does not exist"),
        (["diff", "a", "b"], "No published run is called a"),
    ],
)
def test_an_error_is_one_message(arguments, message):
    assert message in knnlab(*arguments, ok=False).error


def test_init_writes_a_commented_config_and_never_overwrites():
    Path("a: b.csv").write_text("".join(f"{'xy'[i % 2]};{i * i};{i % 3}\n" for i in range(12)))
    assert "could be the label: column_1" in knnlab("init", "a: b.csv", ok=False).error
    settings = {
        "data.label": "1",
        "data.separator": ";",
        "model.k": "3",
        "name": "no",
        "ablation.drop_each_feature": "true",
        "report.figures": "svg",
    }
    knnlab("init", "a: b.csv", *(f"--set={key}={value}" for key, value in settings.items()))
    text = Path("config.yaml").read_text()
    assert "# 2 features: column_2, column_3" in text
    assert validate(read_file(Path("config.yaml"))) == config_of(
        settings | {"data.path": "a: b.csv", "data.label": "column_1"}
    )
    assert "already exists" in knnlab("init", ok=False).error
    assert Path("config.yaml").read_text() == text


@pytest.fixture
def fruit():
    text = "id;größe;colour;kind\n1;20;red;A\n2;60;blue;B\n3;-1;red;A\n4;20;red;?\n"
    Path("fruit.csv").write_text(text, encoding="cp1252")
    Path("new.csv").write_text("COLOUR;Größe;id\nblue;30;x\ngreen;;y\nNA;NA;z\n", encoding="cp1252")
    model = {"k": 3, "weights": "inverse", "scaling": "minmax", "metric": "manhattan"}
    data = {"path": "fruit.csv", "encoding": "cp1252", "missing": -1}
    return full(
        {
            "data": data,
            "model": model,
            "split.method": "none",
            "cv.folds": "none",
            "predict.path": "new.csv",
        }
    )


def test_predict_gives_one_row_for_each_row_as_the_workflow_does(fruit):
    published = Path("results/fruit/new_predictions.csv").read_text()
    assert knnlab("predict", "results/fruit/model.npz", "new.csv").stdout == published
    table = pd.read_csv(io.StringIO(published))
    assert list(table) == ["row", "id", "predicted", "tied", "distance", "novelty", "p_A", "p_B"]
    assert table.p_B[0] == pytest.approx((1 / 0.75) / (1 / 0.75 + 2 / 1.25))
    assert table.id.tolist() == ["x", "y", "z"]
    explained = knnlab(
        "predict", "results/fruit", "new.csv", "--explain", "-o", "out.csv"
    ).stdout.splitlines()
    assert [line.split()[:4] for line in explained[4:7]] == [
        ["2", "B", "0.75", "0.4545"],
        ["1", "A", "1.25", "0.2727"],
        ["3", "A", "1.25", "0.2727"],
    ]
    assert Path("out.csv").read_text() == published
    assert (
        "overwrite an input"
        in knnlab("predict", "results/fruit", "new.csv", "-o", "./new.csv", ok=False).error
    )
    Path("new.csv").write_text(Path("new.csv").read_text("cp1252"), encoding="utf-16")
    assert (
        knnlab("predict", "results/fruit", "new.csv", "--set", "data.encoding=utf-16").stdout
        == published
    )


def test_predict_replaces_only_earlier_predictions_and_writes_through_links(fruit):
    def predict_to(name, force=False):
        predict(Path("results/fruit"), ["new.csv"], [], Path(name), False, force, [])
        return Path("results/fruit/new_predictions.csv").read_bytes()

    table = Path("fruit.csv").read_bytes()
    with pytest.raises(KnnlabError, match=r"fruit.csv exists.*--force"):
        predict_to("fruit.csv")
    assert Path("fruit.csv").read_bytes() == table
    assert (
        predict_to("out.csv")
        == predict_to("out.csv")
        == predict_to("fruit.csv", True)
        == Path("fruit.csv").read_bytes()
    )
    Path("link.csv").symlink_to("target.csv")
    assert predict_to("link.csv") == Path("target.csv").read_bytes()
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_bytes)
        assert predict_to("pipe") == received.result()
    assert Path("pipe").is_fifo()
    assert Path("link.csv").is_symlink()


def test_another_file_of_the_same_name_does_not_replace_the_results():
    for seed, folder in enumerate("ab"):
        Path(folder).mkdir()
        write_table(f"{folder}/data.csv", *blobs(seed=seed))
    first = full({"data.path": "a/data.csv"}).summary["run"]
    assert "Choose another name" in knnlab("run", "b/data.csv", ok=False).error
    write_config({"data.path": "b/data.csv"})
    assert "Choose another name" in snakemake(ok=False).error
    assert summary("data")["run"] == first
    write_table("a/data.csv", *blobs(seed=2))
    assert full({"data.path": "a/../a/data.csv"}).summary["run"] != first
    assert make_plan(config_of({"data.path": "b/data.csv", "name": "data"})).name == "data"


@pytest.mark.parametrize("key", ["data.path", "predict.path", "ablation.vary.data.path"])
def test_data_inside_the_published_folder_is_refused(key):
    Path("results/demo").mkdir(parents=True)
    with pytest.raises(KnnlabError, match="is inside results/demo/"):
        make_plan(config_of({"name": "demo", key: write_table("results/demo/cv.csv", *blobs())}))


@pytest.mark.parametrize(
    ("text", "cores"),
    [
        ("keep-going: true", count_cores()),
        ("cores: 1", None),
        ("jobs: 3", None),
        ("executor: slurm\njobs: 9", 10_000),
    ],
)
def test_a_profile_gets_the_cores_that_suit_it(text, cores):
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text(text)
    assert choose_profile_cores("mine") == cores


def test_new_values_are_named_by_the_command_and_in_python(fruit):
    assert "[unseen_category]" in knnlab("predict", "results/fruit", "new.csv").output
    assert "«green»" in str(fruit.summary["findings"])
    with pytest.warns(UserWarning, match="unseen_category.*«green»"):
        load_model("results/fruit").predict([[30, "green"]])


@pytest.mark.filterwarnings("ignore:.*unseen_category")
def test_a_loaded_model_takes_frames_and_arrays(fruit):
    model = load_model("results/fruit/model.npz")
    frame = pd.DataFrame(
        {
            "colour": pd.Categorical(["blue", "green", None]),
            "größe": pd.array([30, None, -1], "Int64"),
        }
    )
    expected = fruit.new_predictions
    assert model.predict_proba(frame) == pytest.approx(expected[["p_A", "p_B"]].to_numpy())
    assert (
        model.predict([[30, "blue"], [np.nan, "green"], [None, None]]).tolist()
        == expected.predicted.tolist()
    )
    assert model.predict(frame[:0]).shape == (0,)
    with pytest.raises(KnnlabError, match="the column colour is missing"):
        model.predict(frame[["größe"]])
    with pytest.raises(KnnlabError, match="not a knnlab model"):
        load_model("new.csv")


@pytest.mark.slow
def test_history_diff_and_clean():
    keys = [
        full(SMALL | changes).summary["run"]
        for changes in ({"generate.seed": 1}, {"model.k": 3}, {"name": "b"})
    ]
    lines = knnlab("history").stdout.splitlines()
    assert [line.split()[2:4] for line in lines[1:]] == [
        [keys[0], "demo"],
        [keys[1], "demo"],
        [keys[2], "b"],
    ]
    assert f"{summary('b')['test']['accuracy']:.4f}" in lines[-1]

    knnlab("archive", "b")
    mine = [
        Path("results/store/notes.txt"),
        *(folder / "mine.txt" for folder in Path("results/store/ingest").iterdir()),
    ]
    for path in mine:
        path.write_text("mine")
    before = snapshot("results")
    assert re.search(r"13 unused artifacts would free \d", knnlab("clean", "-n").stdout)
    assert snapshot("results") == before
    knnlab("clean")
    gone = before.keys() - snapshot("results").keys()
    assert {path.parts[0] for path in gone} == {"store"}
    assert all(path.exists() for path in mine)
    for changes in ({"model.k": 3}, {"name": "b"}):
        assert all(
            task.artifact.is_whole()
            for task in make_plan(config_of(SMALL | changes)).tasks.values()
            if task.step != "publish"
        )

    changed = {line.split()[0] for line in knnlab("diff", keys[0][:6], "demo").stdout.splitlines()}
    assert {"generate.seed", "model.k", "selected.k", "cv.mean"} <= changed
    assert "generate.noise" not in changed
