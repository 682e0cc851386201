"""Writing a published folder's archive. One folder always gives the same bytes."""

import hashlib
import io
import json
import re
import textwrap
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

import yaml

from knnlab.archive import without_data
from knnlab.archive.contents import BLOCK_BYTES, CONFIG, DATA, INDEX, PUBLISHED
from knnlab.config import yaml_text
from knnlab.config.names import make_legal
from knnlab.config.schema import Ablation
from knnlab.config.variants import list_declared_variants
from knnlab.errors import KnnlabError
from knnlab.io.folders import list_files
from knnlab.store import published, versions
from knnlab.store.digests import folder_digest
from knnlab.store.files import FORMAT, Json, replacing, seal
from knnlab.store.layout import ARCHIVES, RESULTS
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
_README_WIDTH = 95
_PATH_KEYS = ("path", "test_path", "file", "labels_file")  # The config's keys that name a file.
_ENDINGS = re.compile(r"(\.[A-Za-z0-9]{1,8}){0,2}$")  # Such as .csv.gz, or nothing.
_UNIX = 3  # The zip format's number for the system that made a member.
_FILE_MODE = 0o100644  # A regular file that everyone may read.


@dataclass(frozen=True)
class WrittenArchive:
    """A new archive's path and members. As text, it is the message for the user."""

    path: Path
    members: list[str]
    with_data: bool

    def __str__(self) -> str:
        lines = [f"Wrote {self.path.as_posix()} ({self.path.stat().st_size / 1e6:.1f} MB)."]
        if not self.with_data:
            lines += [without_data.WHAT_IS_KEPT, "Its members:"]
            lines += [f"  {make_printable(member)}" for member in self.members]
        return "\n".join(lines)


def write_archive(name: str, with_data: bool = True) -> WrittenArchive:
    """Write the archive of `results/<name>` into `results/archive/`."""
    folder = RESULTS / name
    provenance = published.read_provenance(folder)
    data_digests = provenance["data"]
    member_of = _name_data_members(list(data_digests))
    suffix = "" if with_data else "-without-data"
    path = ARCHIVES / f"{name}-{provenance['run']}{suffix}.zip"
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as file:
        writer = _MemberWriter(file)
        writer.add("README.txt", _make_readme(provenance, path.name, with_data))
        writer.add(CONFIG, _make_portable_config(folder, member_of))
        writer.add("requirements.txt", _make_requirements(provenance))
        for published_file, content in _read_published(folder, provenance["format"], with_data):
            writer.add(PUBLISHED + published_file, content)
        if with_data:
            for source, member in member_of.items():
                writer.add_data(member, Path(source), data_digests[source])
        sums = "".join(f"{digest}  {member}\n" for member, digest in writer.digests.items())
        writer.add("SHA256SUMS", sums.encode())
        index = {
            "format": FORMAT,
            "name": name,
            "run": provenance["run"],
            "members": dict(writer.digests),
            "data": {member: data_digests[source] for source, member in member_of.items()},
        }
        writer.add(INDEX, seal(index))
    return WrittenArchive(path, list(writer.digests), with_data)


class _MemberWriter:
    """Adds members to a zip file, and keeps their `digests` by name."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self.digests: dict[str, str] = {}

    def add(self, member: str, content: bytes) -> None:
        """Add a member with that content."""
        self._add_stream(member, io.BytesIO(content))

    def add_data(self, member: str, path: Path, expected_digest: str) -> None:
        """Add a data file or a folder's files, and stop if they are not what the run read."""
        digest = None
        if path.is_file():
            digest = self._add_file(member, path)
        elif path.is_dir():
            files = list_files(path)
            digests = {file: self._add_file(f"{member}/{file}", path / file) for file in files}
            digest = folder_digest(digests)
        if digest != expected_digest:
            raise KnnlabError(
                f"{make_printable(str(path))} is missing, or has changed since the run. Put it "
                "back, run the experiment again, or archive --without-data."
            )

    def _add_file(self, member: str, path: Path) -> str:
        """Add a file from the disk, and return its digest."""
        if not published.is_inside(member):
            raise KnnlabError(
                f"{make_printable(str(path))} has a name that not every system can unpack. "
                "Rename it."
            )
        with path.open("rb") as content:
            self._add_stream(member, content)
        return self.digests[member]

    def _add_stream(self, member: str, content: IO[bytes]) -> None:
        info = zipfile.ZipInfo(member)  # It is dated 1980, whatever the clock says.
        info.compress_type = zipfile.ZIP_DEFLATED
        info.create_system = _UNIX
        info.external_attr = _FILE_MODE << 16
        info.file_size = content.seek(0, io.SEEK_END)
        content.seek(0)
        digest = hashlib.sha256()
        with self._file.open(info, "w") as target:
            while block := content.read(BLOCK_BYTES):
                digest.update(block)
                target.write(block)
        self.digests[member] = digest.hexdigest()


def _name_data_members(paths: list[str]) -> dict[str, str]:
    """Return each data file's name in the archive, which keeps the endings that pick its reader."""
    member_of: dict[str, str] = {}
    for number, path in enumerate(paths, 1):
        name = PurePath(path).name
        endings = _ENDINGS.search(name)
        assert endings
        name = make_legal(name[: endings.start()]) + endings[0]
        is_taken = (DATA + name).casefold() in map(str.casefold, member_of.values())
        member_of[path] = f"{DATA}{number}/{name}" if is_taken else DATA + name
    return member_of


def _make_portable_config(folder: Path, member_of: dict[str, str]) -> bytes:
    """Return the published config, with each data file's name in the archive as its path."""

    def replace_paths(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {inner_key: replace_paths(inner_key, item) for inner_key, item in value.items()}
        if isinstance(value, list):
            return [replace_paths(key, item) for item in value]
        is_path = isinstance(value, str) and key.rpartition(".")[2] in _PATH_KEYS
        return member_of.get(value, value) if is_path else value

    config = yaml.safe_load(published.read(folder, CONFIG))
    if config["ablation"]:
        # The variants are spelt out, so that they keep the names that their old paths gave them.
        variants = list_declared_variants(Ablation.model_validate(config["ablation"]))
        config["ablation"] |= {"vary": None, "variants": dict(variants)}
    return yaml_text.dumps(replace_paths("", config)).encode()


def _make_requirements(provenance: Json) -> bytes:
    """Return `requirements.txt`. Of several versions it pins the earliest step's, and names all."""
    comments = []
    pins = []
    for package, steps_by_version in versions.recorded(provenance).items():
        line = f"{package}=={next(iter(steps_by_version))}"
        if len(steps_by_version) > 1:
            uses = (f"{version}: {', '.join(steps)}" for version, steps in steps_by_version.items())
            line += f"  # {'; '.join(uses)}"
        if package in ("knnlab", "python"):
            comments.append(f"# {line}")
        else:
            pins.append(line)
    return "\n".join([*comments, *pins, ""]).encode()


def _make_readme(provenance: Json, zip_name: str, with_data: bool) -> bytes:
    data_option = ""
    data_description = "the data files"
    if not with_data:
        data_option = " --data FOLDER_WITH_THE_DATA"
        data_description = "left out, as is everything else that holds individual rows' values"
    return _README.format(
        name=provenance["name"],
        version=provenance["versions"]["knnlab"],
        python=provenance["versions"]["python"],
        answer=textwrap.fill(provenance["answer"], _README_WIDTH),
        zip=f'"{zip_name}"' if " " in zip_name else zip_name,
        data_option=data_option,
        data=data_description,
    ).encode()


def _read_published(
    folder: Path, format_number: int, with_data: bool
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of each published file that goes into the archive."""
    for file in sorted(published.read_file_digests(folder)):
        if with_data:
            yield file, published.read(folder, file)
        elif without_data.is_kept(file) and not _lists_terms(folder, file):
            yield file, without_data.redact(file, published.read(folder, file), format_number)


def _lists_terms(folder: Path, file: str) -> bool:
    """Return whether a file gives the importance of terms, which are taken from the documents."""
    path = PurePosixPath(file)
    if path.stem != "importance":
        return False
    summary = json.loads(published.read(folder, path.with_name("summary.json").as_posix()))
    return bool(summary["data"]["kind"] == "text")
