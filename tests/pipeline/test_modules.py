"""As a module, knnlab reads k as it was written, and shares the store with its other uses."""

import json
import threading
from pathlib import Path

import pytest

from helpers import ROOT, SMALL, comparable, config_of, snakemake, summary
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.work import perform
from knnlab.store import lock
from knnlab.store.artifact import Artifact
from knnlab.store.create import create_artifact

MODULE = """
module {name}:
    snakefile: "{root}/Snakefile"
    config: {config}

use rule * from {name} as {name}_*
"""
# The last line of a Snakefile, which prints the k of each of its modules.
PRINT_K = """
import json
modules = {names}
print(json.dumps({{name: module.knn.config.model.k for name, module in modules.items()}}))
"""
CONFIG = """
walltime: 1:03
comment: {name: comment, model: {k: [31, 63, 127]}}  # about 1:3
number: {name: number, model: {k: 63}}
range: {name: range, model: &shared {k: 1:3}}
mixed: {name: mixed, model: {k: [63, 1:3, "5:6"]}}
merged: {name: merged, model: {<<: *shared, metric: manhattan}}
replaced: {name: replaced, model: {k: 1:3}}
"""


def write_snakefile(configs, ending=""):
    """Write a Snakefile that uses knnlab once for each name and Python expression in `configs`."""
    modules = [
        MODULE.format(name=name, root=ROOT.as_posix(), config=config)
        for name, config in configs.items()
    ]
    Path("Snakefile").write_text("".join(['configfile: "mine.yaml"\n', *modules, ending]))


def test_only_a_k_that_was_an_unquoted_range_is_restored():
    expected = {
        "comment": [31, 63, 127],
        "number": [63],
        "range": [1, 2, 3],
        "mixed": [1, 2, 3, 5, 6, 63],
        "merged": [1, 2, 3],
        "replaced": [63],
    }
    Path("mine.yaml").write_text(CONFIG)
    Path("later.json").write_text('{"replaced":\t{"model": {"k": 63}}}')
    configs = {f"knn_{name}": f'{{**config["{name}"]}}' for name in expected}
    names = ", ".join(f'"{name}": knn_{name}' for name in expected)
    write_snakefile(configs, PRINT_K.format(names=f"{{{names}}}"))
    run = snakemake("--configfile", "later.json", "--list-target-rules", home=Path())
    assert json.loads(run.stdout.splitlines()[0]) == expected


def test_a_k_that_python_may_have_copied_from_a_range_is_refused():
    Path("mine.yaml").write_text("ks: 1:2:21")
    write_snakefile({"knn": '{"model": {"k": config["ks"]}}'})
    assert 'Write "1:2:21" there, in quotes' in snakemake("-n", home=Path(), ok=False).error


@pytest.mark.faults
def test_two_modules_share_a_sharded_search(clean_run):
    generate = {"per_class": 40, "noise": 2.5}
    configs = {name: {"name": name, "generate": generate} for name in ("demo", "other")}
    Path("mine.yaml").write_text(json.dumps(configs))
    write_snakefile({name: f'config["{name}"]' for name in configs})
    targets = [f"results/{name}/report.html" for name in configs]
    snakemake(*targets, home=Path(), env={"KNNLAB_SHARD_SECONDS": "0.002"})
    assert comparable("results/demo") == clean_run(SMALL)
    assert summary("other")["test"] == summary("demo")["test"]


def test_a_finished_artifact_is_not_discarded_by_another_job_that_makes_it(monkeypatch):
    """The second job gets its chance just after the first has seen that there is no artifact."""
    artifact = Artifact("step", "0" * 16)
    discard = Artifact.discard
    facts_seen_by_second_job = []

    def run_second_job():
        create_artifact(artifact, {}, lambda out: {"job": "second"})
        facts_seen_by_second_job.append(artifact.read_manifest()["facts"])

    second_job = threading.Thread(target=run_second_job)

    def discard_late(self):
        if threading.current_thread() is not second_job:
            second_job.start()
            second_job.join(0.3)
        discard(self)

    monkeypatch.setattr(Artifact, "discard", discard_late)
    create_artifact(artifact, {}, lambda out: {"job": "first"})
    second_job.join()
    assert facts_seen_by_second_job == [artifact.read_manifest()["facts"]]


def perform_until(is_wanted):
    """Perform a small run's tasks in order, and return the first wanted one without doing it."""
    while True:
        task = make_plan(config_of(SMALL)).list_pending_tasks()[0]
        if is_wanted(task):
            return task
        perform(task)


def test_a_job_whose_shards_another_has_joined_succeeds(monkeypatch):
    monkeypatch.setenv("KNNLAB_SHARD_SECONDS", "0.0003")
    join = perform_until(lambda task: task.shards)
    perform(join)
    assert not any(shard.exists() for shard in join.shards.values())
    perform(join)
    assert join.artifact.is_whole()


@pytest.mark.usefixtures("blank_figures")
def test_a_publication_waits_for_another():
    publish = perform_until(lambda task: task.step == "publish")
    job = threading.Thread(target=perform, args=[publish])
    with lock.hold("publish"):
        job.start()
        job.join(0.2)
        assert not Path("results/demo").exists()
    job.join()
    assert make_plan(config_of(SMALL)).is_published()
