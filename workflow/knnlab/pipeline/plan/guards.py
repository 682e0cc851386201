"""Stopping a run that would publish over a user's data, or over another table's results."""

import os
from contextlib import suppress
from pathlib import Path

from knnlab.config.load import data_files, parse_text, validate
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.store import published
from knnlab.store.files import key_of
from knnlab.store.layout import RESULTS
from knnlab.text.phrases import make_printable


def source_of(config: Config, digests: dict[str, str]) -> list[str]:
    """Marks of `data.path`: its bytes, and its place. Two files that share a mark are one."""
    if config.data.path is None:
        return ["generated"]
    file, home = config.data.path.file, RESULTS.resolve().parent
    places = {Path(os.path.abspath(file)), Path(file).resolve()}
    # The place within the project survives a move of the whole folder.
    places |= {place.relative_to(home) for place in places if place.is_relative_to(home)}
    return sorted(key_of(mark) for mark in (digests[file], *map(Path.as_posix, places)))


def _published_source(folder: Path) -> list[str] | None:
    if (source := published.source(folder)) is None:
        with suppress(KnnlabError):  # Format 1 has no such record, but has what it is made of.
            config = validate(parse_text(published.read(folder, "config.yaml").decode(), ""))
            return source_of(config, published.provenance(folder)["data"])
    return source


def refuse_anothers_folder(config: Config, source: list[str]) -> None:
    """A name that nobody chose must not make one table's results replace another's."""
    folder = RESULTS / config.name
    if config.is_named or not (earlier := _published_source(folder)) or set(earlier) & set(source):
        return
    own = make_printable(config.data.path.file) if config.data.path else "generated data"
    own = "these data sets" if config.datasets else own
    raise KnnlabError(
        f"{folder.as_posix()}/ holds the results of other data, which those of {own} would "
        f"replace. Set name to another, as in --set name={config.name}-2, or to {config.name} to "
        "replace them."
    )


def refuse_data_in_folder(name: str, config: Config) -> None:
    folder = RESULTS / name
    for file in data_files(config):
        places = (Path(file).resolve(), Path(file).parent.resolve())  # A link counts at both ends.
        if any(place.is_relative_to(folder.resolve()) for place in places):
            raise KnnlabError(
                f"{make_printable(file)} is inside {folder.as_posix()}/, where this run's results could "
                "displace it. Move it out of there, or set another name."
            )
