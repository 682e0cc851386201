"""Crashes, edits and second runs end in the right result or one clear message."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from helpers import (
    SMALL,
    Run,
    blobs,
    comparable,
    config_of,
    copy_of_knnlab,
    ends,
    full,
    knnlab,
    program,
    require,
    snakemake,
    snakemake_command,
    snapshot,
    write_config,
    write_table,
)
from knnlab import KnnlabError
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.work import perform
from knnlab.store import digests, lock, published
from rule_outputs import run_with_rule_outputs

pytestmark = pytest.mark.usefixtures("blank_figures")
SHARDS = {"KNNLAB_SHARD_SECONDS": "0.0003"}


def start_command(command, **env):
    return subprocess.Popen(
        command,
        env=os.environ | env,
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def list_manifests():
    inodes = {}
    for path in Path("results/store").glob("*/[0-9a-f]*/manifest.json"):
        with suppress(FileNotFoundError):  # A run removes its shards as it goes.
            inodes[path] = path.stat().st_ino
    return inodes


@pytest.mark.parametrize(
    "seed",
    [pytest.param(seed, marks=[] if seed == 12 else [pytest.mark.faults]) for seed in range(20)],
)
def test_after_kill_9_the_next_run_finishes_and_repeats_no_finished_step(seed, clean_run):
    settings = SMALL | {"model.editing": ["none", "wilson"]}
    full(SMALL | {"generate.seed": 1})
    earlier = len(list_manifests())
    write_config(settings)
    process = start_command(snakemake_command(), **SHARDS)
    wait_until(lambda: len(list_manifests()) >= earlier + seed * 0.85, process)
    time.sleep(random.Random(seed).uniform(0, 0.8))
    with suppress(ProcessLookupError):  # The last moments may fall after the end.
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    finished = list_manifests()
    snakemake("--unlock")
    snakemake(env=SHARDS)
    assert comparable("results/demo") == clean_run(settings)
    assert {
        path: inode for path, inode in finished.items() if path.exists()
    }.items() <= list_manifests().items()
    assert all(path.exists() for path in finished if path.parent.parent.name != "shard")


@pytest.mark.parametrize("moment", range(1, 26, 4))
def test_a_publication_that_is_cut_short_mixes_no_runs_and_loses_no_file(
    moment, monkeypatch, clean_run
):
    full(SMALL | {"model.k": 3, "model.editing": "wilson"})
    old = snapshot("results/demo")
    replace = os.replace
    calls = iter(range(moment))
    Path("results/demo/notes.txt").write_text("mine")

    def failing(source, target):
        if "demo" in Path(target).parts and next(calls, None) is None:
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing)
        with pytest.raises(KeyboardInterrupt):
            full(SMALL)
    now = {
        n: c for n, c in snapshot("results/demo").items() if n.name in ("summary.json", "cv.csv")
    }
    assert len({old[name] == content for name, content in now.items()}) <= 1
    assert not list(Path("results/demo").glob(".run-*"))
    full(SMALL)
    assert comparable("results/demo") == clean_run(SMALL)
    assert [
        path.name
        for path in Path("results/demo").iterdir()
        if path.name not in published.read_file_digests(path.parent) and path.name[0] != "."
    ] == ["notes.txt"]


@pytest.mark.parametrize(
    "command",
    [snakemake_command(), [sys.executable, "-m", "knnlab", "run"]],
    ids=["snakemake", "knnlab"],
)
def test_ctrl_c_ends_a_long_search_and_leaves_no_lock(command):
    write_config({"generate": {"per_class": 150_000, "classes": 2, "features": 16}})
    process = start_command(command, KNNLAB_SHARD_SECONDS="999")

    jobs = []

    def is_searching():
        with suppress(psutil.Error):
            family = psutil.Process(process.pid).children(True)
            # Asking for a zombie's command line is an error, which would hide all the others.
            family = [job for job in family if job.status() != psutil.STATUS_ZOMBIE]
            is_asked = any("neighbours" in job.cmdline() for job in family)
            is_busy = any("--serve" in job.cmdline() and job.num_threads() > 2 for job in family)
            if is_asked and is_busy:
                jobs.extend(family)
        return jobs

    wait_until(is_searching, process)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60)
    assert jobs
    assert all(map(ends, jobs))
    assert not list(Path(".snakemake").glob("locks/*"))


@pytest.mark.slow
def test_a_stale_lock_gets_its_remedy():
    write_config(SMALL)
    process = start_command(snakemake_command())
    wait_until(list_manifests, process)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert "knnlab run -- --unlock" in knnlab("run", ok=False).error
    knnlab("run", "--", "--unlock")
    assert "Selected" in knnlab("run").stdout


def test_a_second_run_in_the_folder_is_turned_away():
    write_config(SMALL)
    with lock.hold():
        assert "another knnlab run" in snakemake(ok=False).error
        assert "another knnlab run" in knnlab("run", ok=False).error
        assert "another knnlab run" in knnlab("clean", ok=False).error
    assert not list_manifests()


@pytest.mark.slow
def test_damaged_artifacts_are_named_once_and_then_rebuilt(clean_run):
    run_with_rule_outputs(SMALL)
    for path in Path("results/store/neighbours").glob("*/neighbours.npz"):
        path.write_bytes(path.read_bytes()[:-9])
    (path,) = Path("results/store/ingest").glob("*/features.npz")
    path.write_bytes(path.read_bytes()[:500] + b"x" + path.read_bytes()[501:])
    next(Path("results/store/normalize").glob("*/scaler.npz")).unlink()
    (path,) = Path("results/store/folds").glob("*/manifest.json")
    path.write_text(path.read_text().replace('"smallest": 67', '"smallest": 2'))
    before = snapshot("results/demo")
    write_config(SMALL | {"model.k": 3})
    assert "is damaged or missing" in snakemake(ok=False).error
    assert snapshot("results/demo") == before
    snakemake()
    assert comparable("results/demo") == clean_run(SMALL | {"model.k": 3})


@pytest.mark.slow
def test_deleted_artifacts_and_a_deleted_store_are_rebuilt(clean_run):
    run_with_rule_outputs(SMALL)
    for folder in ("neighbours", ""):
        shutil.rmtree(Path("results/store", folder))
        write_config(settings := SMALL | {"model.k": len(folder) + 1})
        snakemake()
        assert comparable("results/demo") == clean_run(settings)


def test_users_files_in_the_published_folder_are_never_lost():
    Path("results/demo").mkdir(parents=True)
    Path("results/demo/report.html").write_text("my own report")
    Path("results/demo/notes.txt").write_text("my notes")
    run_with_rule_outputs(SMALL)
    right = comparable("results/demo")
    Path("results/demo/cv.csv").write_text("edited in a spreadsheet")
    Path("results/demo/scatter.png").unlink()
    write_config(SMALL)
    run = snakemake()
    assert set(run.jobs) == {"publish"}
    assert "kept as cv.yours-1.csv" in run.output
    assert right.items() <= comparable("results/demo").items()
    assert {b"my own report", b"my notes", b"edited in a spreadsheet"} <= set(
        snapshot("results/demo").values()
    )
    assert Path("results/demo/scatter.png").exists()


def test_data_edited_after_planning_is_not_stored_under_the_old_key():
    plan = make_plan(config_of({"data.path": write_table("t.csv", *blobs())}))
    write_table("t.csv", *blobs(seed=1))
    with pytest.raises(KnnlabError, match=r"t\.csv: the file changed during the run"):
        perform(next(iter(plan.tasks.values())))
    assert not list(Path("results/store/ingest").iterdir())


def test_an_edit_that_leaves_no_trace_in_the_files_size_or_times_is_seen(monkeypatch):
    """As one through numpy.memmap may be."""
    monkeypatch.setattr(digests, "signature", lambda path: [])
    rows, labels = blobs()
    np.save("t.npy", np.column_stack([rows, labels == "c0"]))
    view = np.load("t.npy", mmap_mode="r+")
    view[0, 0] = 1  # Only the first write to a page sets the file's time.
    before = full({"data.path": "t.npy"}).summary["run"]
    view[:, 0] = 0
    assert full({"data.path": "t.npy"}).summary["run"] != before


def test_only_a_runs_own_processes_take_its_digests():
    with digests.share_digests({"t.csv": "abc"}):
        left_over = os.environ[digests.DIGESTS_VARIABLE]
        assert digests.read_shared_digests() == {"t.csv": "abc"}
    assert digests.read_shared_digests() == {}
    assert not Path(left_over).exists()


def test_the_lock_holds_in_every_folder_that_links_to_the_results():
    full(SMALL)
    Path("other").mkdir()
    Path("other/results").symlink_to(Path("results").resolve())
    with lock.hold():
        assert "another knnlab run" in knnlab("clean", ok=False, cwd="other").error


@pytest.mark.parametrize("locked", ["cv.csv", "report.html", "summary.json", "removed.csv"])
def test_a_published_file_that_is_open_elsewhere_leaves_the_folder_whole(locked, monkeypatch):
    full(SMALL | {"model.editing": "wilson"})
    Path("results/demo/splits.csv").write_text("edited")
    before = snapshot("results/demo")
    replace = os.replace

    def refusing(source, target):
        if Path("results/demo", locked) in (source, target):
            raise PermissionError(13, "in use by another process")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", refusing)
        with pytest.raises(KnnlabError, match=f"results/demo/{locked} cannot be replaced"):
            full(SMALL)
    assert snapshot("results/demo") == before
    assert full(SMALL).removed is None


@pytest.mark.slow
def test_a_full_disk_loses_nothing(clean_run):
    """The whole working folder is a small file system, in a mount namespace of the test's own."""
    mount = "mount -t tmpfs -o size=12m none disk"
    Path("disk").mkdir()
    refused = subprocess.call([program("unshare"), "-rm", "sh", "-c", mount])
    require(not refused, "permission to mount a tmpfs in a private namespace")
    full(SMALL)
    write_config(SMALL | {"model.k": 3})
    run = f"'{sys.executable}' -m knnlab run"
    script = f"""{mount} && cp -r results config.yaml disk && cd disk
        for spare in 0 300 700; do
            head -c ${{spare}}k /dev/zero > spare; cat /dev/zero > filler 2> /dev/null; rm spare
            {run} > /dev/null && exit 1; rm filler; diff -r results/demo ../results/demo || exit 1
        done
        {run} > /dev/null && cp -r results/demo ../after"""
    messages = Run(["unshare", "-rm", "sh", "-c", script]).output.splitlines()
    assert ["No space left" in message for message in messages] == [True] * 3
    assert comparable("after") == clean_run(SMALL | {"model.k": 3})


def test_a_source_file_edited_during_a_run_stores_nothing_under_the_old_key(tmp_path):
    edit = copy_of_knnlab(tmp_path / "home")
    write_config(SMALL)
    process = subprocess.Popen(
        snakemake_command(home=tmp_path / "home"), stderr=subprocess.PIPE, encoding="utf-8"
    )
    wait_until(Path("results/store/normalize").exists, process)  # The plan is final by then.
    edit("knnlab/report/figures/style.py", "#0072B2", "#0000FF")
    assert "source files changed while this run" in process.communicate()[1]
    assert not list(Path("results/store").glob("report/*/manifest.json"))
