"""Reading and writing the typed records that artifacts hold."""

from pathlib import Path
from typing import TypeVar

from knnlab.records.codec import decode_record, dump_record
from knnlab.store.artifact import Artifact

T = TypeVar("T")


def read_settings(artifact: Artifact, settings_type: type[T]) -> T:
    """Return the settings that an artifact's step was run with."""
    return decode_record(settings_type, artifact.settings)


def read_result(artifact: Artifact, result_type: type[T]) -> T:
    """Return what an artifact's step returned, which its manifest holds."""
    return decode_record(result_type, artifact.facts)


def save_record(path: Path, record: object) -> None:
    """Write a record, or a list of them, as a JSON file."""
    path.write_text(dump_record(record), encoding="ascii")


def load_record(artifact: Artifact, file: str, record_type: type[T]) -> T:
    """Read one of an artifact's JSON files as a record."""
    return decode_record(record_type, artifact.json(file))
