"""Stopping a run that would publish over a user's data, or over another table's results."""

import os
from contextlib import suppress
from pathlib import Path

from knnlab.config.load import list_named_files, parse_text, validate
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.store import published
from knnlab.store.files import make_key
from knnlab.store.layout import RESULTS
from knnlab.text.phrases import make_printable


def fingerprint_data(config: Config, digests: dict[str, str]) -> list[str]:
    """Return fingerprints of the bytes and the location of `data.path`.

    Two files that have any fingerprint in common count as the same data.
    """
    if config.data.path is None:
        return ["generated"]
    file = config.data.path.file
    project = RESULTS.resolve().parent
    paths = {Path(os.path.abspath(file)), Path(file).resolve()}
    # The path within the project survives a move of the whole folder.
    paths |= {path.relative_to(project) for path in paths if path.is_relative_to(project)}
    return sorted(make_key(text) for text in (digests[file], *map(Path.as_posix, paths)))


def _read_published_fingerprints(folder: Path) -> list[str] | None:
    """Return the fingerprints of the data whose results the folder holds, if it holds any."""
    fingerprints = published.read_data_fingerprints(folder)
    if fingerprints is None:
        with suppress(KnnlabError):  # Format 1 records none, but has the config and the digests.
            config = validate(parse_text(published.read(folder, "config.yaml").decode(), ""))
            return fingerprint_data(config, published.read_provenance(folder)["data"])
    return fingerprints


def refuse_to_replace_other_results(config: Config, fingerprints: list[str]) -> None:
    """Raise an error if a default name would make this data's results replace other data's."""
    if config.is_named:
        return
    folder = RESULTS / config.name
    earlier_fingerprints = _read_published_fingerprints(folder)
    if not earlier_fingerprints or set(earlier_fingerprints) & set(fingerprints):
        return
    if config.datasets:
        data_name = "these data sets"
    elif config.data.path:
        data_name = make_printable(config.data.path.file)
    else:
        data_name = "generated data"
    raise KnnlabError(
        f"{folder.as_posix()}/ holds the results of other data, which those of {data_name} would "
        f"replace. Choose another name, as in --set name={config.name}-2, or set name to "
        f"{config.name} to replace them."
    )


def refuse_data_in_folder(name: str, config: Config) -> None:
    """Raise an error if one of the config's data files is inside `results/<name>/`."""
    folder = RESULTS / name
    for file in list_named_files(config):
        paths = (Path(file).resolve(), Path(file).parent.resolve())  # A link counts at both ends.
        if any(path.is_relative_to(folder.resolve()) for path in paths):
            raise KnnlabError(
                f"{make_printable(file)} is inside {folder.as_posix()}/, where this run's results "
                "could displace it. Move it out of there, or set another name."
            )
