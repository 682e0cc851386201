"""Starting Snakemake on the workflow that comes with the package."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from knnlab.common.cores import available_cores
from knnlab.common.errors import KnnlabError
from knnlab.config import yaml_text
from knnlab.config.load import read_file
from knnlab.config.schema import Config
from knnlab.pipeline.sources import PACKAGE
from knnlab.store import faults
from knnlab.store.files import key_of, write_atomically
from knnlab.store.layout import SCRATCH

# The Snakefile, the profiles and the commented config: in a wheel, or else in the checkout.
HOME = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent.parent
_HERE = Path()


def profile_cores(profile: str) -> int | None:
    """The cores for a run under that Snakemake profile, or None if the profile says it itself."""
    from snakemake.cli import get_profile_dir

    if (found := get_profile_dir(profile)) is None:
        raise KnnlabError(f"There is no profile {profile}. Use slurm, or a profile's folder.")
    settings = read_file(found[1])
    is_local = settings.get("executor", "local") == "local"
    if "cores" in settings or (is_local and "jobs" in settings):
        return None
    # On a cluster, the cores are those of all jobs together, and the profile limits the jobs.
    return available_cores() if is_local else 10_000


def command(
    config: Config, cores: int | None, options: list[str], folder: Path = _HERE
) -> list[str]:
    text = yaml_text.dumps(config.model_dump())
    file = SCRATCH / "configs" / f"{key_of(text)}.yaml"
    write_atomically(folder / file, text.encode())
    return [
        *(sys.executable, "-P", "-m", "snakemake"),
        *("--configfile", str(file), "--snakefile", str(HOME / "Snakefile")),
        *("--workflow-profile", str(HOME / "profiles" / "default")),
        *(("--cores", str(cores)) if cores else ()),
        *options,
    ]


def _stop(process: "subprocess.Popen[bytes]", grace: float) -> None:
    """End Snakemake and its jobs. In the `grace` seconds it may unlock and cancel by itself."""
    family: list[psutil.Process] = []
    with suppress(psutil.Error):
        family = psutil.Process(process.pid).children(recursive=True)
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        if grace:
            process.terminate()  # It then starts no new job.
            _kill([job for job in family if _is_job(job)])
        process.wait(grace)
    process.kill()
    _kill(family)
    process.wait()


def _is_job(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return str(PACKAGE / "pipeline/job.py") in process.cmdline()
    return False


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


@contextmanager
def launched(
    config: Config, cores: int | None, options: list[str], folder: Path = _HERE
) -> Iterator[tuple["subprocess.Popen[bytes]", Path]]:
    """The running Snakemake, and the file that its output goes to. It ends with the block."""
    arguments, log = command(config, cores, options, folder), folder / SCRATCH / "snakemake.log"
    faults.clear(folder)
    environment = os.environ | {faults.QUIET: "1", "PYTHONUTF8": "1"}
    with log.open("wb") as output:
        process = subprocess.Popen(
            arguments, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        yield process, log
    finally:
        if process.poll() is None:
            _stop(process, grace=30 if isinstance(sys.exception(), KeyboardInterrupt) else 0)


def why_it_failed(log: Path, folder: Path = _HERE) -> str:
    if message := faults.first(folder):
        return message
    lines = log.read_bytes().decode(errors="replace").splitlines()
    if any("LockException" in line for line in lines):
        return (
            "This folder is still locked by a run that was killed. Unlock it with "
            "`knnlab run -- --unlock`, then run again; finished steps are kept."
        )
    if any("No space left" in line for line in lines) or not psutil.disk_usage(str(folder)).free:
        return "No space left on the disk. Free some, as with knnlab clean, then run again."
    last = "".join(f"\n  {line}" for line in lines[-12:])
    return (
        f"Snakemake stopped; a job may have been killed for want of memory. Its log, {log},"
        f" ends:{last}"
    )
