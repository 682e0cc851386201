"""What a Snakemake user expects: targets, --until, modules, and rules of their own."""

import re
from pathlib import Path

from helpers import (
    ROOT,
    SMALL,
    Run,
    blobs,
    full,
    snakemake,
    snakemake_command,
    summary,
    write_config,
    write_table,
)
from knnlab.store.artifact import Artifact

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


def test_a_module_between_a_users_rules():
    def run():
        command = snakemake_command("mine.csv", home=Path())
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


def test_deleting_all_output_leaves_no_half_artifact():
    full(SMALL)
    write_config(SMALL)
    snakemake("--delete-all-output")
    assert not Path("results/demo/report.html").exists()
    folders = list(Path("results/store").glob("*/*"))
    assert [Artifact(f.parent.name, f.name).is_whole() for f in folders] == [True] * len(folders)
    assert set(snakemake().jobs) == {"publish"}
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
