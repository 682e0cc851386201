"""What a Snakemake user expects: targets, --until, modules, and rules of their own."""

import json
import re
from pathlib import Path

import pytest

from helpers import (
    ROOT,
    SMALL,
    Run,
    blobs,
    comparable,
    full,
    knnlab,
    snakemake,
    snakemake_command,
    summary,
    write_config,
    write_table,
)
from knnlab.store.artifact import Artifact
from rule_outputs import run_with_rule_outputs

USERS_SNAKEFILE = """\
configfile: "mine.yaml"

module knn:
    snakefile: "{root}/Snakefile"
    config: config["knn"]

use rule * from knn as knn_*

rule table:
    input: "raw.csv"
    output: "table.csv"
    shell: "cp {{input}} {{output}}"

rule mine:
    input: "results/study/cv.csv"
    output: "mine.csv"
    shell: "cp {{input}} {{output}}"
"""


def identify_artifacts():
    """Return each artifact's folder and the time when it was made."""
    manifests = Path("results/store").glob("*/*/manifest.json")
    return {(path.parent, path.stat().st_mtime_ns) for path in manifests}


def list_remade_steps(earlier_artifacts):
    return {folder.parent.name for folder, _ in identify_artifacts() - earlier_artifacts}


@pytest.mark.slow
def test_each_output_is_a_real_file_and_forcing_recomputes():
    write_config(SMALL)
    snakemake()
    rows = [line.split("\t") for line in snakemake("--summary").stdout.splitlines()[1:]]
    assert {(status, plan) for *_, status, plan in rows} == {("ok", "no update")}
    outputs = {rule: Path(path) for path, _, rule, *_ in rows}
    assert all(path.is_file() and path.parts[0] == "results" for path in outputs.values())
    listed_folders = json.loads(outputs["sweep"].read_bytes())["artifacts"]
    assert list(map(Path, listed_folders)) == list(Path("results/store/sweep").iterdir())
    assert outputs["sweep"].as_posix() in snakemake("--filegraph").stdout

    tables = comparable("results/demo")
    before = identify_artifacts()
    assert "rule evaluate" in snakemake("-n", "--forcerun", "sweep").output
    assert identify_artifacts() == before
    after_sweep = {"sweep", "select", "predict", "evaluate", "fit", "report"}
    assert set(snakemake("--forcerun", "sweep").jobs) == after_sweep | {"publish"}
    assert list_remade_steps(before) == after_sweep

    before = identify_artifacts()
    snakemake("--forceall")
    assert len(identify_artifacts() - before) == len(before)
    assert comparable("results/demo") == tables


@pytest.mark.slow
def test_a_forced_run_that_stops_early_leaves_the_results_and_is_finished_later(blank_figures):
    run_with_rule_outputs(SMALL)
    write_config(SMALL)
    tables = comparable("results/demo")
    assert set(snakemake("--forcerun", "select", "--until", "select").jobs) == {"select"}
    assert comparable("results/demo") == tables
    assert set(snakemake().jobs) == {"predict", "evaluate", "fit", "report", "publish"}


def test_clean_removes_the_manifests_of_the_artifacts_that_it_removes(blank_figures):
    run_with_rule_outputs(SMALL)
    needed = set(Path("results/store/manifests").iterdir())
    run_with_rule_outputs(SMALL | {"model.k": 3})
    run_with_rule_outputs(SMALL)
    assert set(Path("results/store/manifests").iterdir()) > needed
    knnlab("clean")
    assert set(Path("results/store/manifests").iterdir()) == needed


@pytest.mark.slow
def test_until_a_step_and_then_files_which_are_never_stale():
    write_config({"data.path": write_table("t.csv", *blobs(90))})
    until = {"ingest", "split", "folds", "normalize", "neighbours", "sweep"}
    assert set(snakemake("--until", "sweep").jobs) == until
    assert not Path("results/t").exists()
    assert "sweep" not in snakemake("results/t/cv.csv", "results/t/report.html").jobs
    for rows, target in ((100, "report.html"), (110, "cv.csv")):
        write_table("t.csv", *blobs(rows))
        snakemake(f"results/t/{target}")
        assert summary("t")["data"]["rows"] == rows


@pytest.mark.slow
def test_a_module_between_a_users_rules():
    def run(*options):
        command = snakemake_command("mine.csv", *options, home=Path())
        jobs = Run(command).jobs
        assert Path("mine.csv").read_bytes() == Path("results/study/cv.csv").read_bytes()
        return jobs

    Path("Snakefile").write_text(USERS_SNAKEFILE.format(root=ROOT.as_posix()))
    Path("config.yaml").write_text("name: not_this_one")
    config = "knn:\n  name: study\n  data: {path: table.csv}\n  model:\n    k: 1:2:5\n"
    Path("mine.yaml").write_text(config)
    write_table("raw.csv", *blobs(90))
    run()
    assert (summary("study")["data"]["rows"], summary("study")["selected"]["k"] <= 5) == (90, True)
    assert not run()
    write_table("raw.csv", *blobs(120))
    run()
    assert summary("study")["data"]["rows"] == 120
    Path("mine.yaml").write_text(config.replace("1:2:5", "8"))
    assert "knn_neighbours" not in run()
    assert summary("study")["selected"]["k"] == 8
    before = identify_artifacts()
    assert run("--forcerun", "knn_fit")["mine"] == 1
    assert list_remade_steps(before) == {"fit", "report"}
    assert not run()


@pytest.mark.slow
def test_deleting_all_output_leaves_no_half_artifact():
    run_with_rule_outputs(SMALL)
    write_config(SMALL)
    before = identify_artifacts()
    snakemake("--delete-all-output")
    assert not Path("results/demo/report.html").exists()
    folders = list(Path("results/store").glob("*/*/"))
    assert [Artifact(f.parent.name, f.name).is_whole() for f in folders] == [True] * len(folders)
    snakemake()
    assert identify_artifacts() == before
    assert Path("results/demo/report.html").exists()


def test_the_only_lints_are_those_that_the_manual_explains():
    lints = set(re.findall(r"^ +\* (.*):$", snakemake("--lint", ok=False).output, re.MULTILINE))
    manual = " ".join((ROOT / "docs/architecture.md").read_text(encoding="utf-8").split())
    assert lints
    assert [lint for lint in lints if lint not in manual] == []


def test_dropping_each_feature_stores_the_table_once():
    full(SMALL | {"generate.features": 3, "ablation.drop_each_feature": True})
    assert len(list(Path("results/store/ingest").glob("*/manifest.json"))) == 4
    assert len(list(Path("results/store/ingest").glob("*/features.npz"))) == 1
