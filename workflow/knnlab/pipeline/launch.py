"""Starting Snakemake on the workflow that comes with the package."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from knnlab.backend.threads import count_cores
from knnlab.config import yaml_text
from knnlab.config.load import read_file
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.pipeline.sources import PACKAGE
from knnlab.store import job_messages
from knnlab.store.files import make_key, write_atomically
from knnlab.store.layout import SCRATCH

# The Snakefile, the profiles and the commented config: in a wheel, or else in the checkout.
HOME = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent.parent
_WORKING_DIRECTORY = Path()
# On a cluster, the cores are those of all jobs together, and the profile limits the jobs instead.
_UNLIMITED_CORES = 10_000


def choose_profile_cores(profile: str) -> int | None:
    """Return the cores for a run under a Snakemake profile, or None if the profile sets them."""
    from snakemake.cli import get_profile_dir

    location = get_profile_dir(profile)
    if location is None:
        raise KnnlabError(f"There is no profile {profile}. Use slurm, or a profile's folder.")
    _, profile_file = location
    settings = read_file(profile_file)
    is_local = settings.get("executor", "local") == "local"
    if "cores" in settings or (is_local and "jobs" in settings):
        return None
    return count_cores() if is_local else _UNLIMITED_CORES


def _build_command(
    config: Config, cores: int | None, options: list[str], folder: Path
) -> list[str]:
    """Save the config in the working `folder`, and return the command that runs it."""
    config_text = yaml_text.dumps(config.model_dump())
    config_file = SCRATCH / "configs" / f"{make_key(config_text)}.yaml"
    write_atomically(folder / config_file, config_text.encode())
    command = [sys.executable, "-P", str(PACKAGE / "pipeline" / "snakemake_main.py")]
    command += ["--configfile", str(config_file)]
    command += ["--snakefile", str(HOME / "Snakefile")]
    command += ["--workflow-profile", str(HOME / "profiles" / "default")]
    if cores:
        command += ["--cores", str(cores)]
    return command + options


@contextmanager
def _start_process(
    command: list[str], folder: Path, variables: dict[str, str], output: IO[bytes] | None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start `snakemake_main.py` with more environment variables, and stop it after the block."""
    environment = os.environ | variables
    # The user's default profile is meant for other workflows, and may send jobs to a cluster.
    environment.pop("SNAKEMAKE_PROFILE", None)
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
    )
    try:
        yield process
    finally:
        try:
            process.communicate()  # This closes Snakemake's input, which tells it to stop.
        except KeyboardInterrupt:  # A second Ctrl-C does not wait for Snakemake to clean up.
            process.kill()
            process.wait()
            raise


@contextmanager
def start_snakemake(
    config: Config, cores: int | None, options: list[str], folder: Path = _WORKING_DIRECTORY
) -> Iterator[tuple["subprocess.Popen[bytes]", Path]]:
    """Start a run in the working `folder`, and yield Snakemake's process and the path of its log.

    Snakemake and its jobs are stopped when the block ends, or when this process is killed.
    """
    command = _build_command(config, cores, options, folder)
    log = folder / SCRATCH / "snakemake.log"
    job_messages.clear_messages(folder)
    variables = {job_messages.QUIET: "1", "PYTHONUTF8": "1"}
    with log.open("wb") as output, _start_process(command, folder, variables, output) as process:
        yield process, log


def call_snakemake(config: Config, cores: int | None, options: list[str]) -> int:
    """Run Snakemake with its output on the terminal, and return its exit status."""
    command = _build_command(config, cores, options, _WORKING_DIRECTORY)
    with _start_process(command, _WORKING_DIRECTORY, variables={}, output=None) as process:
        return process.wait()
