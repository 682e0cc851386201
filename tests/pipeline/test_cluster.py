"""A real one-node Slurm of the test's own, listening on the loopback address only."""

import getpass
import os
import secrets
import socket
import subprocess
import time
from pathlib import Path

import pytest

from helpers import ROOT, comparable, program, require, snakemake, write_config

CONFIG = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=3600
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs.txt
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
def slurm(tmp_path_factory, monkeypatch):
    """The file in which Slurm lists its finished jobs."""
    require(os.geteuid() == 0, "root, to start Slurm")
    folder = tmp_path_factory.mktemp("slurm")
    host, ports = socket.gethostname().split(".")[0], (free_port(), free_port())
    (folder / "slurm.conf").write_text(
        CONFIG.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
    )
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    (folder / "munge.key").chmod(0o600)
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    # Inside a job the executor plugin clears SLURM_*, and its srun must still find this Slurm.
    (folder / "srun").write_text(
        f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {program("srun")} "$@"\n'
    )
    (folder / "srun").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    files = {
        "key-file": "munge.key",
        "socket": "munge.socket",
        "pid-file": "munge.pid",
        "seed-file": "munge.seed",
    }
    commands = [
        [
            program("munged"),
            "--foreground",
            "--force",
            *(f"--{key}={folder / name}" for key, name in files.items()),
        ],
        [program("slurmctld"), "-D"],
        [program("slurmd"), "-D"],
    ]
    daemons = []
    try:
        with (folder / "daemons.log").open("wb") as log:
            for command in commands:
                daemons.append(subprocess.Popen(command, stdout=log, stderr=log))
                time.sleep(1)
        deadline = time.monotonic() + 30
        while subprocess.getoutput("sinfo --noheader --format=%t") != "idle":
            assert time.monotonic() < deadline, (folder / "daemons.log").read_text()
            time.sleep(1)
        yield folder / "jobs.txt"
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


@pytest.mark.cluster
def test_a_sharded_ablation_on_slurm_gives_the_local_bytes(slurm):
    generate = {"per_class": 1500, "features": 24, "noise": 3}
    for folder in ("local", "cluster"):
        Path(folder).mkdir()
        write_config(
            {"generate": generate, "ablation.vary": {"model.metric": ["manhattan"]}},
            f"{folder}/config.yaml",
        )
    snakemake(cwd="local")
    # This Slurm keeps no accounts, so the jobs' states come from squeue.
    options = (
        "--slurm-status-command",
        "squeue",
        "--slurm-no-account",
        "--slurm-init-seconds-before-status-checks",
        2,
    )
    run = snakemake(
        "--profile",
        ROOT / "profiles/slurm",
        *options,
        "--seconds-between-status-checks",
        2,
        cwd="cluster",
        cores=100,
        env={"KNNLAB_SHARD_SECONDS": "0.004"},
    )
    assert run.jobs["shard"] >= 4
    assert slurm.read_text().count("JobState=COMPLETED") == run.jobs.total() - 1  # All but publish.
    assert comparable("cluster/results/demo") == comparable("local/results/demo")
