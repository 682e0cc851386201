"""Repeating an archived experiment in a scratch folder.

The archive may come from a stranger. Only its data files are unpacked, all under `data/`. Its
config goes through the schema and may name no other file, and the run's use of the disk is watched.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from knnlab.archive.changes import list_reading_changes
from knnlab.archive.comparison import RerunComparison, compare_with_rerun
from knnlab.archive.contents import Archive
from knnlab.archive.experiments import ArchivedExperiments
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.io.folders import list_files, measure_size
from knnlab.pipeline.failures import explain_failure
from knnlab.pipeline.launch import start_snakemake
from knnlab.pipeline.standby import start_standby
from knnlab.store import versions
from knnlab.store.digests import content_digest
from knnlab.store.layout import RESULTS
from knnlab.text.phrases import format_list

# By default a rerun may write this many bytes, or that multiple of its input if it is more.
_MIN_DISK_LIMIT = 2 * 10**9
_DISK_LIMIT_PER_INPUT_BYTE = 200
_SECONDS_BETWEEN_DISK_CHECKS = 0.1
_MAX_LINES_SHOWN = 20


def rerun(
    archive: Archive,
    data_folder: Path | None,
    cores: int,
    max_gb: float | None,
    encoder_folders: Sequence[Path] = (),
) -> RerunComparison:
    """Repeat an archive's experiment, and raise an error if a result differs for no known cause.

    `data_folder` holds any data files that the archive was made without. `encoder_folders` hold
    copies of its pretrained encoders, which are matched by their digests.
    """
    supplied = _find_supplied_files(archive, data_folder)
    with tempfile.TemporaryDirectory(prefix="knnlab-", ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        max_bytes = _choose_disk_limit([archive.path, *supplied.values()], scratch, max_gb)
        experiments = ArchivedExperiments(archive, encoder_folders)
        _unpack_data(archive, supplied, scratch, max_bytes)
        config = experiments.make_config(scratch)
        _run_workflow(archive, config, scratch, cores, max_bytes)
        results = scratch / RESULTS / config.name
        comparison = compare_with_rerun(archive, results)
        if comparison.unexplained:
            paragraphs = [
                format_section("the repeated experiment differs", comparison.unexplained),
                _describe_reading_changes(archive, results),
                _describe_changed_versions(archive),
            ]
            raise archive.error("\n".join(filter(None, paragraphs)))
    return comparison


def format_section(heading: str, items: Sequence[object]) -> str:
    """Return a heading, and below it an indented line for each of the first few items."""
    lines = [f"  {item}" for item in items[:_MAX_LINES_SHOWN]]
    if len(items) > _MAX_LINES_SHOWN:
        lines.append(f"  and {len(items) - _MAX_LINES_SHOWN:,} more")
    return "\n".join([f"{heading}:", *lines])


def _find_supplied_files(archive: Archive, folder: Path | None) -> dict[str, Path]:
    """Return, for each data file that the archive left out, the user's file with its digest."""
    wanted = {name: digest for name, digest in archive.data.items() if not archive.list_parts(name)}
    supplied: dict[str, Path] = {}
    if wanted and folder:
        usual_names = {Path(name).name for name in wanted}
        paths = [path for path in (folder, *folder.rglob("*")) if path.is_file() or path.is_dir()]
        # Digests take time, so the likeliest paths come first.
        paths.sort(key=lambda path: (path.name not in usual_names, path.is_dir()))
        for path in paths:
            digest = content_digest(path)
            supplied |= {name: path for name in wanted if wanted[name] == digest}
            if len(supplied) == len(wanted):
                break

    missing = [
        f"{name} (SHA-256 {str(digest)[:12]}…)"
        for name, digest in wanted.items()
        if name not in supplied
    ]
    if not missing:
        return supplied
    if folder:
        advice = f"No file in {folder} has those bytes."
    else:
        advice = "Name the folder that holds it with --data DIR."
    raise archive.error(f"it was made without its data: {format_list(missing, 8, 200)}. {advice}")


def _choose_disk_limit(inputs: list[Path], scratch: Path, max_gb: float | None) -> int:
    """Return the number of bytes that the rerun may write, which is at most half of those free."""
    if max_gb is None:
        input_bytes = sum(map(measure_size, inputs))
        limit = max(_MIN_DISK_LIMIT, _DISK_LIMIT_PER_INPUT_BYTE * input_bytes)
    else:
        limit = int(max_gb * 1e9)
    return min(limit, shutil.disk_usage(scratch).free // 2)


def _make_disk_error(archive: Archive, max_bytes: int) -> KnnlabError:
    return archive.error(
        f"repeating it needs over {max_bytes / 1e9:.3g} GB of disk. If you trust it, raise "
        "--max-gb."
    )


def _unpack_data(
    archive: Archive, supplied: dict[str, Path], scratch: Path, max_bytes: int
) -> None:
    """Put the archive's data files, and the supplied ones, where its config looks for them."""

    def copy(source: IO[bytes], name: str) -> None:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        with (scratch / name).open("xb") as target:
            shutil.copyfileobj(source, target)

    members = {member for name in archive.data for member in archive.list_parts(name)}
    if sum(archive.zip.getinfo(member).file_size for member in members) > max_bytes:
        raise _make_disk_error(archive, max_bytes)
    for member in sorted(members):
        with archive.zip.open(member) as source:
            copy(source, member)

    supplied_files: dict[str, Path] = {}
    for name, path in supplied.items():
        if path.is_dir():
            supplied_files |= {f"{name}/{file}": path / file for file in list_files(path)}
        else:
            supplied_files[name] = path
    for name, path in supplied_files.items():
        with path.open("rb") as source:
            copy(source, name)


def _run_workflow(
    archive: Archive, config: Config, scratch: Path, cores: int, max_bytes: int
) -> None:
    """Run Snakemake in the scratch folder, and stop it if the folder outgrows the limit."""
    with (
        start_standby() as standby,
        start_snakemake(standby, config, cores, [], scratch) as (process, log),
    ):
        while process.poll() is None:
            if _measure_used_bytes(scratch) > max_bytes:
                raise _make_disk_error(archive, max_bytes)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_DISK_CHECKS)
    if process.returncode:
        message = f"repeating it failed. {explain_failure(process.returncode, log, scratch)}"
        if archive.release < (0, 2):
            message += " Its data may be read differently now; CHANGELOG.md says how."
        raise archive.error(f"{message}\n{_describe_changed_versions(archive)}")


def _measure_used_bytes(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):  # The run renames its folders meanwhile.
        for path in folder.rglob("*"):
            total += path.stat().st_size
    return total


def _describe_changed_versions(archive: Archive) -> str:
    try:
        recorded = versions.recorded(archive.json("provenance.json"))
        installed = versions.installed(recorded)
    except (ValueError, LookupError, TypeError, AttributeError):
        return "The archive does not say which versions made it."
    changes = [
        f"{package} {version} -> {installed.get(package, 'absent')}"
        for package, used_versions in recorded.items()
        for version in used_versions
        if installed.get(package) != version
    ]
    return f"Versions that changed: {format_list(changes, 30) or 'none'}."


def _describe_reading_changes(archive: Archive, results: Path) -> str:
    """Return a paragraph on what is read differently now, or "" if nothing is."""
    try:
        changes = list_reading_changes(archive, results)
    except (ValueError, LookupError, TypeError):  # The comparison has named the malformed file.
        return ""
    if not changes:
        return ""
    return format_section("What is read differently now (CHANGELOG.md says why)", changes)
