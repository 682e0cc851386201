"""Repeating an archived experiment in a scratch folder.

The archive may come from a stranger. Only its data files are unpacked, all under `data/`. Its
config goes through the schema and may name no other file, and the run's use of the disk is watched.
"""

import json
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from knnlab.archive import agreement
from knnlab.archive.contents import CONFIG, PUBLISHED, Archive
from knnlab.config.load import data_files, parse_text, validate
from knnlab.config.schema import Config
from knnlab.config.variants import variants
from knnlab.launch import launched, why_it_failed
from knnlab.store.files import file_sha256
from knnlab.store.layout import RESULTS
from knnlab.store.versions import installed
from knnlab.text import listing, printable, shorten

_LEAST_BYTES, _TIMES_THE_INPUT = 2 * 10**9, 200
_MOST_SHOWN = 20


def _config(archive: Archive) -> Config:
    config = validate(
        parse_text(archive.read(CONFIG).decode(errors="replace"), f"{archive.path}, {CONFIG}")
    )
    for own in (config, *(variant.config for variant in variants(config, []))):
        if strangers := [path for path in data_files(own) if path not in archive.data]:
            raise archive.error(
                f"its config names {printable(strangers[0])}, which is not one of its data files,"
                " so it is not run."
            )
    return config


def _supplied(archive: Archive, folder: Path | None) -> dict[str, Path]:
    """For each data file that was left out, the user's file with the same digest."""
    wanted = {name: digest for name, digest in archive.data.items() if name not in archive.members}
    found: dict[str, Path] = {}
    names = {Path(name).name for name in wanted}
    files = [path for path in folder.rglob("*") if path.is_file()] if folder and wanted else []
    for path in sorted(files, key=lambda path: path.name not in names):
        if len(found) == len(wanted):
            break
        digest = file_sha256(path)
        found |= {name: path for name in wanted if wanted[name] == digest}
    if missing := [
        f"{name} (SHA-256 {str(wanted[name])[:12]}…)" for name in wanted if name not in found
    ]:
        where = (
            f"No file in {folder} has those bytes"
            if folder
            else "Name the folder that holds it with --data DIR"
        )
        raise archive.error(f"it was made without its data: {listing(missing, 8, 200)}. {where}.")
    return found


def _used_bytes(folder: Path) -> int:
    total = 0
    with suppress(FileNotFoundError):  # The run renames its folders as we look.
        for path in folder.rglob("*"):
            total += path.stat().st_size
    return total


def _run(archive: Archive, scratch: Path, supplied: dict[str, Path], cores: int, most: int) -> Path:
    """Returns the new published folder."""
    config = _config(archive)
    too_large = archive.error(
        f"repeating it needs over {most / 1e9:.3g} GB of disk. If you trust it, raise --max-gb."
    )
    if (
        sum(archive.zip.getinfo(name).file_size for name in archive.data if name not in supplied)
        > most
    ):
        raise too_large
    for name in archive.data:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        source = supplied[name].open("rb") if name in supplied else archive.zip.open(name)
        with source, (scratch / name).open("xb") as target:
            shutil.copyfileobj(source, target)
    with launched(config, cores, [], scratch) as (process, log):
        while process.poll() is None:
            if _used_bytes(scratch) > most:
                raise too_large
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    if process.returncode:
        raise archive.error(
            f"repeating it failed. {why_it_failed(log, scratch)}{_changed_versions(archive)}"
        )
    return scratch / RESULTS / config.name


def _changed_versions(archive: Archive) -> str:
    try:
        then = dict(json.loads(archive.read(f"{PUBLISHED}provenance.json"))["versions"])
    except (ValueError, LookupError, TypeError):
        return "\nThe archive does not say which versions made it."
    now = installed()
    changed = [
        f"{name} {version} -> {now.get(name, 'absent')}"
        for name, version in then.items()
        if now.get(name) != version
    ]
    return f"\nVersions that changed: {listing(changed, 30) or 'none'}."


def rerun(archive: Archive, data: Path | None, cores: int, max_gb: float | None) -> list[str]:
    """Returns the files that were compared, and raises if any of them differs."""
    supplied = _supplied(archive, data)
    compared = sorted({"summary.json", *filter(agreement.is_compared, archive.published)})
    with tempfile.TemporaryDirectory(prefix="knnlab-", ignore_cleanup_errors=True) as scratch:
        size = sum(path.stat().st_size for path in (archive.path, *supplied.values()))
        most = max(_LEAST_BYTES, _TIMES_THE_INPUT * size) if max_gb is None else int(max_gb * 1e9)
        folder = _run(
            archive, Path(scratch), supplied, cores, min(most, shutil.disk_usage(scratch).free // 2)
        )
        found = []
        for name in compared:
            if (folder / name).is_file():
                found += agreement.differences(
                    name, archive.read(PUBLISHED + name), (folder / name).read_bytes()
                )
            else:
                found.append(f"{shorten(name, 120)} was not made again")
    if found:
        rest = [f"and {len(found) - _MOST_SHOWN:,} more"] if len(found) > _MOST_SHOWN else []
        lines = "".join(f"\n  {line}" for line in found[:_MOST_SHOWN] + rest)
        raise archive.error(f"the repeated experiment differs:{lines}{_changed_versions(archive)}")
    return compared
