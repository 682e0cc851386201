"""A local run's jobs are forks of one process, and as good as processes of their own."""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from helpers import SMALL, comparable, ends, knnlab, snakemake, write_config
from knnlab.pipeline import server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="there is a server only on Linux")
SERVE = """
import os, sys, time
from pathlib import Path
from knnlab.pipeline import server

def work(arguments):
    Path("pid.part").write_text(str(os.getpid()))
    os.rename("pid.part", "pid")
    ways = {"fine": str, "error": sys.exit, "crash": os.abort, "long": lambda: time.sleep(99)}
    ways[arguments[0]]()

server.serve(int(sys.argv[2]), [stage.split() for stage in sys.argv[3:]], lambda _: None, work)
"""


@pytest.fixture
def serving():
    with server.run_server([sys.executable, "-c", SERVE], ".", [["json"], ["absent"], ["decimal"]]):
        yield
    assert not Path("server").exists()


def test_a_job_ends_as_its_work_does(serving):
    assert [server.request_work(".", [way]) for way in ("fine", "error", "crash", "fine")] == [
        0,
        1,
        1,
        0,
    ]
    assert Path("server").stat().st_mode & 0o077 == 0


def test_the_work_ends_with_its_job(serving):
    code = "from knnlab.pipeline import server; server.request_work('.', ['long'])"
    with subprocess.Popen([sys.executable, "-c", code]) as job:
        while not Path("pid").exists() and job.poll() is None:
            time.sleep(0.01)
        fork = psutil.Process(int(Path("pid").read_text()))
        job.kill()
    assert ends(fork)


def test_where_none_answers_a_job_is_told_to_do_the_work():
    assert server.request_work(".", ["fine"]) is None
    with server.run_server([sys.executable, "-c", "pass"], ".", [["json"]]):
        assert server.request_work(".", ["fine"]) is None


def test_a_job_looks_for_libraries_in_the_order_that_the_planner_does(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    *python, script = server.JOB_PROGRAM
    as_job = f"import runpy; runpy.run_path({script!r})['_complete_search_path'](); "
    report = "import sys; print(sys.path)"
    of_job = subprocess.check_output([*python, "-c", as_job + report])
    assert of_job == subprocess.check_output([sys.executable, "-P", "-c", report])


def test_the_launcher_and_snakemake_agree_on_the_folder_of_the_server():
    knnlab("run", "--set", "generate.per_class=20")
    assert len(list(Path(".snakemake/knnlab/runs").iterdir())) == 1


@pytest.mark.slow
def test_a_run_leaves_no_process_and_gives_the_same_files(clean_run):
    write_config(SMALL)
    snakemake()
    for process in psutil.process_iter(["cwd", "cmdline"]):
        if process.info["cwd"] == str(Path.cwd()):
            assert "--serve" not in process.info["cmdline"]
    assert comparable("results/demo") == clean_run(SMALL)
