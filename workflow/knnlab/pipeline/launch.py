"""Starting Snakemake on the workflow that comes with the package."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from knnlab.backend.threads import count_cores
from knnlab.config import yaml_text
from knnlab.config.load import read_file
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.pipeline import session
from knnlab.pipeline.sources import PACKAGE
from knnlab.pipeline.standby import Standby, start_standby
from knnlab.store import job_messages
from knnlab.store.files import make_key, write_atomically
from knnlab.store.layout import SCRATCH
from knnlab.store.task import Task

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


def _build_arguments(
    config: Config, cores: int | None, options: list[str], folder: Path
) -> list[str]:
    """Save the config in the working `folder`, and return Snakemake's arguments to run it."""
    config_text = yaml_text.dumps(config.model_dump())
    config_file = SCRATCH / "configs" / f"{make_key(config_text)}.yaml"
    write_atomically(folder / config_file, config_text.encode())
    arguments = ["--configfile", str(config_file)]
    arguments += ["--snakefile", str(HOME / "Snakefile")]
    arguments += ["--workflow-profile", str(HOME / "profiles" / "default")]
    if cores:
        arguments += ["--cores", str(cores)]
    return arguments + options


@contextmanager
def start_snakemake(
    standby: Standby,
    config: Config,
    cores: int | None,
    options: list[str],
    folder: Path = _WORKING_DIRECTORY,
    tasks: Sequence[Task] = (),
) -> Iterator[tuple["subprocess.Popen[bytes]", Path]]:
    """Start a run in the working `folder`, and yield Snakemake's process and the path of its log.

    Snakemake and its jobs are stopped when the block ends, or when this process is killed. If
    the `tasks` that it will run on this machine are known, their fork server gets a head start.
    """
    arguments = _build_arguments(config, cores, options, folder)
    log = folder / SCRATCH / "snakemake.log"
    job_messages.clear_messages(folder)
    log.write_bytes(b"")
    with standby.run(
        arguments,
        folder,
        {job_messages.QUIET: "1"},
        log,
        server_folder=str(session.get_run_folder(config)),
        import_stages=session.list_import_stages(tasks),
    ) as process:
        yield process, log


def call_snakemake(config: Config, cores: int | None, options: list[str]) -> int:
    """Run Snakemake with its output on the terminal, and return its exit status."""
    arguments = _build_arguments(config, cores, options, _WORKING_DIRECTORY)
    with (
        start_standby(uses_terminal=True) as standby,
        standby.run(arguments, _WORKING_DIRECTORY, variables={}, log=None) as process,
    ):
        return process.wait()
