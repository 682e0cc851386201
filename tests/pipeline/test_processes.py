"""However a run is ended, its processes end too. If it cannot start, the message says why."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from helpers import SMALL, add_to_path, ends, full, knnlab, snakemake_command, write_config
from knnlab.archive.write import write_archive
from knnlab.pipeline.failures import explain_failure
from knnlab.store import lock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tests use Linux's signals")

KNNLAB = [sys.executable, "-m", "knnlab"]
# As `sitecustomize`, this makes each process that starts on an artifact say so and never finish.
STALL = """
import os, sys, time

def stall(event, arguments):
    if event == "os.mkdir" and "store/{step}/.tmp-" in str(arguments[0]):
        os.close(os.open(os.path.join({folder!r}, str(os.getpid())), os.O_CREAT))
        time.sleep(600)

sys.addaudithook(stall)
"""


@pytest.fixture
def start_stalled(tmp_path):
    """Give a function that starts a command and waits until a job of it is stuck in a step.

    The function returns the command's process, and all the processes that descend from it.
    """
    stalled = tmp_path / "stalled"
    stalled.mkdir()
    (tmp_path / "temporary").mkdir()
    started = []

    def start(command, step="ingest"):
        (tmp_path / "sitecustomize.py").write_text(STALL.format(step=step, folder=str(stalled)))
        environment = os.environ | add_to_path(tmp_path) | {"TMPDIR": str(tmp_path / "temporary")}
        process = psutil.Popen(
            command, env=environment, start_new_session=True, stderr=subprocess.PIPE, text=True
        )
        started.append(process)
        while not any(stalled.iterdir()):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        descendants = process.children(recursive=True)
        started.extend(descendants)
        return process, descendants

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def assert_unlocked():
    lock.require_free()
    assert not list(Path(".snakemake").glob("locks/*"))


@pytest.mark.parametrize(
    ("name", "is_for_group"),
    [("SIGTERM", False), pytest.param("SIGHUP", True, marks=pytest.mark.faults)],
    ids=["kill", "closed terminal"],
)
def test_a_termination_signal_acts_as_ctrl_c(start_stalled, name, is_for_group):
    write_config(SMALL)
    process, descendants = start_stalled([*KNNLAB, "run"])
    send = os.killpg if is_for_group else os.kill
    send(process.pid, signal.Signals[name])
    assert process.wait(20) == 130
    assert_unlocked()
    assert all(map(ends, descendants))


def test_a_run_under_nohup_keeps_ignoring_the_hangup():
    code = "from knnlab.pipeline import lifetime; print(*lifetime.list_termination_signals())"
    output = subprocess.check_output(["nohup", sys.executable, "-c", code], text=True)
    assert output.split() == [str(signal.SIGTERM)]


def test_a_run_ends_and_unlocks_when_the_python_that_started_it_is_killed(start_stalled):
    process, descendants = start_stalled([sys.executable, "-c", "import knnlab; knnlab.run()"])
    process.kill()
    assert all(map(ends, descendants))
    assert_unlocked()


def test_jobs_and_their_workers_end_when_snakemake_is_killed(start_stalled):
    write_config(SMALL | {"generate.features": 4, "ablation.drop_each_feature": True})
    process, descendants = start_stalled(snakemake_command(), step="normalize")
    process.kill()
    assert all(map(ends, descendants))


def test_a_terminated_rerun_removes_its_scratch_folder(start_stalled, tmp_path, blank_figures):
    full(SMALL)
    archive = write_archive("demo").path
    process, descendants = start_stalled([*KNNLAB, "verify", archive, "--rerun"])
    assert list(tmp_path.glob("temporary/knnlab-*"))
    process.terminate()
    assert process.wait(20) == 130
    assert all(map(ends, descendants))
    assert not list(tmp_path.glob("temporary/knnlab-*"))


@pytest.mark.faults
def test_a_killed_job_is_put_down_to_memory(start_stalled, tmp_path):
    write_config(SMALL)
    process, _ = start_stalled([*KNNLAB, "run"])
    (marker,) = (tmp_path / "stalled").iterdir()
    os.kill(int(marker.name), signal.SIGKILL)
    assert "ingest ended with no message. It may have been killed" in process.communicate()[1]


@pytest.mark.slow
def test_a_run_needs_no_home_folder_and_ignores_the_default_profile(monkeypatch):
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)
    Path("file").touch()  # Not even root can make a folder in a file.
    write_config(SMALL)
    environment = {"HOME": str(Path("file/home").absolute()), "SNAKEMAKE_PROFILE": "absent"}
    assert "Selected" in knnlab("run", env=environment).stdout


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--nonsense", "unrecognized arguments: --nonsense"),
        ("absent.txt", "MissingRuleException: No rule to produce absent.txt"),
    ],
)
def test_snakemakes_own_complaint_is_passed_on(option, cause):
    message = knnlab("run", "--", option, ok=False).error
    assert message.startswith(f"Snakemake could not run the workflow: {cause}")


def test_a_broken_installation_of_snakemake_is_named(tmp_path):
    (tmp_path / "snakemake.py").write_text("import its_dependency")
    assert knnlab("run", ok=False, env=add_to_path(tmp_path)).error == (
        "Snakemake could not run the workflow: "
        "ModuleNotFoundError: No module named 'its_dependency'"
    )


@pytest.mark.parametrize(
    ("exit_status", "output", "cause"),
    [
        (-9, "Building DAG of jobs...\n", "Snakemake was killed, perhaps because memory ran out."),
        (3, "", "Snakemake could not run the workflow: its exit status was 3."),
        (
            1,
            "Error in rule fit:\n    message: Job submission failed.\n    jobid: 4\n",
            "The job fit failed: Job submission failed.",
        ),
        (
            1,
            'Traceback (most recent call last):\n  File "job.py"\nImportError: no psutil\n'
            "Error in rule fit:\n    message: None\n",
            "The job fit failed: ImportError: no psutil",
        ),
    ],
)
def test_the_cause_of_a_failure_is_read_from_the_log(exit_status, output, cause):
    Path("log").write_text(output)
    assert explain_failure(exit_status, Path("log"), Path()).splitlines()[0] == cause
