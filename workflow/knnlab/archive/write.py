"""Writing a published folder's archive. One folder always gives the same bytes."""

import hashlib
import io
import json
import re
import textwrap
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

import yaml

from knnlab.archive import without_data
from knnlab.archive.contents import CONFIG, DATA, INDEX, PUBLISHED
from knnlab.config import yaml_text
from knnlab.config.names import legal
from knnlab.config.schema import Ablation
from knnlab.config.variants import declared
from knnlab.errors import KnnlabError
from knnlab.io.folders import list_files
from knnlab.store import published
from knnlab.store.digests import folder_digest
from knnlab.store.files import FORMAT, Json, replacing, seal
from knnlab.store.layout import ARCHIVES, RESULTS
from knnlab.store.versions import recorded
from knnlab.text.phrases import make_printable

_README = """\
{name}: a k-nearest-neighbour experiment, made with knnlab {version} on Python {python}

{answer}

Open published/report.html for the full account.

To check it, install knnlab {version} or later, and run:

    knnlab verify {zip}
    knnlab verify {zip} --rerun{data_option}

The first compares each member with its SHA-256, as `sha256sum -c SHA256SUMS` does after
unzipping. The second repeats the experiment and compares the results.

published/        the results
config.yaml       the settings, with paths relative to this folder
data/             {data}
requirements.txt  the package versions that were used
archive.json      each member's and each data file's SHA-256
"""


@dataclass(frozen=True)
class Written:
    path: Path
    members: list[str]
    with_data: bool

    def __str__(self) -> str:
        text = f"Wrote {self.path.as_posix()} ({self.path.stat().st_size / 1e6:.1f} MB)."
        if self.with_data:
            return text
        return "\n".join(
            [
                text,
                without_data.REMAINS,
                "Its members:",
                *(f"  {make_printable(m)}" for m in self.members),
            ]
        )


def _data_members(digests: dict[str, str]) -> dict[str, str]:
    """Each data file's name in the archive, which keeps the ending that picks its reader."""
    members: dict[str, str] = {}
    for number, path in enumerate(digests, 1):
        ending = re.search(r"(\.[A-Za-z0-9]{1,8}){0,2}$", PurePath(path).name)
        assert ending
        name = DATA + legal(PurePath(path).name[: ending.start()]) + ending[0]
        taken = name.casefold() in {member.casefold() for member in members.values()}
        members[path] = name.replace(DATA, f"{DATA}{number}/", 1) if taken else name
    return members


def _portable_config(folder: Path, members: dict[str, str]) -> bytes:
    """Variants are spelt out, so that they keep the names that their old paths gave them."""

    def moved(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {inner: moved(inner, item) for inner, item in value.items()}
        if isinstance(value, list):
            return [moved(key, item) for item in value]
        is_path = key.rpartition(".")[2] in ("path", "test_path", "file", "labels_file")
        return members[value] if is_path and isinstance(value, str) and value in members else value

    config = yaml.safe_load(published.read(folder, CONFIG))
    if config["ablation"]:
        named = declared(Ablation.model_validate(config["ablation"]))
        config["ablation"] |= {"vary": None, "variants": dict(named)}
    return yaml_text.dumps(moved("", config)).encode()


def _requirements(record: Json) -> bytes:
    """Where steps used different versions, the earliest step's is pinned and all are named."""
    lines = []
    for package, versions in recorded(record).items():
        uses = "; ".join(f"{version}: {', '.join(steps)}" for version, steps in versions.items())
        pin = f"{package}=={next(iter(versions))}" + f"  # {uses}" * (len(versions) > 1)
        lines.append(f"# {pin}" if package in ("knnlab", "python") else pin)
    return "\n".join([*sorted(lines, key=lambda line: line[0] != "#"), ""]).encode()


def _readme(record: Json, zip_name: str, with_data: bool) -> bytes:
    versions = record["versions"]
    return _README.format(
        name=record["name"],
        version=versions["knnlab"],
        python=versions["python"],
        answer=textwrap.fill(record["answer"], 95),
        zip=f'"{zip_name}"' if " " in zip_name else zip_name,
        data_option="" if with_data else " --data FOLDER_WITH_THE_DATA",
        data="the data files"
        if with_data
        else "left out, with all else that holds single rows' values",
    ).encode()


def _add(archive: zipfile.ZipFile, name: str, content: IO[bytes]) -> str:
    """Returns the digest of what was written."""
    info = zipfile.ZipInfo(name)  # Dated 1980, whatever the clock says.
    info.compress_type, info.create_system, info.external_attr = (
        zipfile.ZIP_DEFLATED,
        3,
        0o100644 << 16,
    )
    info.file_size = content.seek(0, io.SEEK_END)
    content.seek(0)
    digest = hashlib.sha256()
    with archive.open(info, "w") as member:
        while block := content.read(2**20):
            digest.update(block)
            member.write(block)
    return digest.hexdigest()


def _is_of_text(folder: Path, file: str) -> bool:
    """Whether that file is the importance of terms."""
    if not PurePosixPath(file).match("importance.*"):
        return False
    summary = published.read(folder, PurePosixPath(file).with_name("summary.json").as_posix())
    return bool(json.loads(summary)["data"]["kind"] == "text")


def _add_data(archive: zipfile.ZipFile, name: str, path: Path, digest: str) -> dict[str, str]:
    """Returns the digests of the members: the file, or each of a folder's."""

    def add(member: str, source: Path) -> str:
        if not published.is_inside(member):
            raise KnnlabError(
                f"{make_printable(str(source))} has a name that not every system can unpack. Rename it."
            )
        with source.open("rb") as file:
            return _add(archive, member, file)

    if path.is_file() and add(name, path) == digest:
        return {name: digest}
    if path.is_dir():
        inside = {own: add(f"{name}/{own}", path / own) for own in list_files(path)}
        if folder_digest(inside) == digest:
            return {f"{name}/{own}": found for own, found in inside.items()}
    raise KnnlabError(
        f"{make_printable(str(path))} is missing, or has changed since the run. Put it back, run the "
        "experiment again, or archive --without-data."
    )


def write_archive(name: str, with_data: bool = True) -> Written:
    folder = RESULTS / name
    record = published.provenance(folder)
    data = _data_members(record["data"])
    path = ARCHIVES / f"{name}-{record['run']}{'' if with_data else '-without-data'}.zip"
    members: dict[str, str] = {}
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:

        def add(member: str, content: bytes) -> None:
            members[member] = _add(archive, member, io.BytesIO(content))

        add("README.txt", _readme(record, path.name, with_data))
        add(CONFIG, _portable_config(folder, data))
        add("requirements.txt", _requirements(record))
        for file in sorted(published.own_files(folder)):
            if with_data:
                add(PUBLISHED + file, published.read(folder, file))
            elif without_data.is_kept(file, _is_of_text(folder, file)):
                add(
                    PUBLISHED + file,
                    without_data.cleaned(file, published.read(folder, file), record["format"]),
                )
        for source, member in data.items() if with_data else ():
            members |= _add_data(archive, member, Path(source), record["data"][source])
        add(
            "SHA256SUMS",
            "".join(f"{digest}  {member}\n" for member, digest in members.items()).encode(),
        )
        index = {
            "format": FORMAT,
            "name": name,
            "run": record["run"],
            "members": dict(members),
            "data": {member: record["data"][source] for source, member in data.items()},
        }
        add(INDEX, seal(index))
    return Written(path, list(members), with_data)
