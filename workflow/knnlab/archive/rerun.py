"""Repeating an archived experiment in a scratch folder.

The archive may come from a stranger. Only its data files are unpacked, all under `data/`. Its
config goes through the schema and may name no other file, and the run's use of the disk is watched.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from knnlab.archive import agreement
from knnlab.archive.causes import Causes
from knnlab.archive.changes import read_differently
from knnlab.archive.contents import Archive
from knnlab.archive.experiments import ArchivedExperiments
from knnlab.io.folders import list_files, measure_size
from knnlab.pipeline.failures import explain_failure
from knnlab.pipeline.launch import start_snakemake
from knnlab.store.digests import content_digest
from knnlab.store.layout import RESULTS
from knnlab.store.versions import installed, recorded
from knnlab.text.phrases import format_list

_LEAST_BYTES, _TIMES_THE_INPUT = 2 * 10**9, 200
_MOST_SHOWN = 20


def _supplied(archive: Archive, folder: Path | None) -> dict[str, Path]:
    """For each data file that was left out, the user's file with the same digest."""
    wanted = {name: digest for name, digest in archive.data.items() if not archive.held(name)}
    found: dict[str, Path] = {}
    names = {Path(name).name for name in wanted}
    everything = [folder, *folder.rglob("*")] if folder and wanted else []
    files = [path for path in everything if path.is_file() or path.is_dir()]
    for path in sorted(files, key=lambda path: (path.name not in names, path.is_dir())):
        if len(found) == len(wanted):
            break
        digest = content_digest(path)
        found |= {name: path for name in wanted if wanted[name] == digest}
    if missing := [
        f"{name} (SHA-256 {str(wanted[name])[:12]}…)" for name in wanted if name not in found
    ]:
        where = (
            f"No file in {folder} has those bytes"
            if folder
            else "Name the folder that holds it with --data DIR"
        )
        raise archive.error(
            f"it was made without its data: {format_list(missing, 8, 200)}. {where}."
        )
    return found


def _used_bytes(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):  # The run renames its folders as we look.
        for path in folder.rglob("*"):
            total += path.stat().st_size
    return total


def _run(archive: Archive, scratch: Path, supplied: dict[str, Path], cores: int, most: int) -> Path:
    """Returns the new published folder."""
    experiments = ArchivedExperiments(archive)
    too_large = archive.error(
        f"repeating it needs over {most / 1e9:.3g} GB of disk. If you trust it, raise --max-gb."
    )
    members = dict.fromkeys(own for name in archive.data for own in archive.held(name))
    if sum(archive.zip.getinfo(name).file_size for name in members) > most:
        raise too_large
    files: dict[str, Path | None] = dict(members)
    for name, path in supplied.items():
        files |= (
            {f"{name}/{own}": path / own for own in list_files(path)}
            if path.is_dir()
            else {name: path}
        )
    for name, own in files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        source = own.open("rb") if own else archive.zip.open(name)
        with source, (scratch / name).open("xb") as target:
            shutil.copyfileobj(source, target)
    config = experiments.make_config(scratch)
    with start_snakemake(config, cores, [], scratch) as (process, log):
        while process.poll() is None:
            if _used_bytes(scratch) > most:
                raise too_large
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    if process.returncode:
        hint = ""
        if archive.release < (0, 2):
            hint = " Its data may be read differently now; CHANGELOG.md says how."
        cause = explain_failure(process.returncode, log, scratch)
        raise archive.error(f"repeating it failed. {cause}{hint}{_changed_versions(archive)}")
    return scratch / RESULTS / config.name


def _changed_versions(archive: Archive) -> str:
    try:
        then = recorded(archive.json("provenance.json"))
        now = installed(then)
    except (ValueError, LookupError, TypeError, AttributeError):
        return "\nThe archive does not say which versions made it."
    changed = [
        f"{name} {version} -> {now.get(name, 'absent')}"
        for name, versions in then.items()
        for version in versions
        if now.get(name) != version
    ]
    return f"\nVersions that changed: {format_list(changed, 30) or 'none'}."


@dataclass(frozen=True)
class Confirmed:
    """The files that were `compared`, and the differences that do not count, under their causes."""

    compared: list[str]
    excused: dict[str, list[agreement.Mismatch]]


def as_lines(items: Sequence[object]) -> str:
    rest = [f"and {len(items) - _MOST_SHOWN:,} more"] if len(items) > _MOST_SHOWN else []
    return "".join(f"\n  {line}" for line in [*items[:_MOST_SHOWN], *rest])


def _read_differently(archive: Archive, folder: Path) -> str:
    with suppress(ValueError, LookupError, TypeError):  # The comparison has named such a fault.
        if changes := read_differently(archive, folder):
            return f"\nWhat is read differently now (CHANGELOG.md says why):{as_lines(changes)}"
    return ""


def rerun(archive: Archive, data: Path | None, cores: int, max_gb: float | None) -> Confirmed:
    """Raises if the repeated experiment's choices or predictions differ."""
    supplied = _supplied(archive, data)
    compared = sorted({"summary.json", *filter(agreement.is_compared, archive.published)})
    with tempfile.TemporaryDirectory(prefix="knnlab-", ignore_cleanup_errors=True) as scratch:
        size = sum(map(measure_size, (archive.path, *supplied.values())))
        most = max(_LEAST_BYTES, _TIMES_THE_INPUT * size) if max_gb is None else int(max_gb * 1e9)
        folder = _run(
            archive, Path(scratch), supplied, cores, min(most, shutil.disk_usage(scratch).free // 2)
        )
        causes, excused = Causes(archive, folder), dict[str, list[agreement.Mismatch]]()
        for name in compared:
            for one in causes.differences(name):
                excused.setdefault(causes.of(one), []).append(one)
        if wrong := excused.pop("", None):
            raise archive.error(
                "the repeated experiment "
                f"differs:{as_lines(wrong)}{_read_differently(archive, folder)}"
                f"{_changed_versions(archive)}"
            )
    return Confirmed(compared, excused)
