"""Dataclasses of arrays as `.npz` files, without pickles."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from knnlab.store.artifact import Artifact

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")


def _file(kind: type) -> str:
    return f"{kind.__name__.lower()}.npz"


def save(folder: Path, *values: "DataclassInstance") -> None:
    for value in values:
        arrays = {field.name: getattr(value, field.name) for field in fields(value)}
        np.savez(folder / _file(type(value)), allow_pickle=False, **arrays)


def load(artifact: Artifact, kind: type[T]) -> T:
    with artifact.open(_file(kind)) as file, np.load(file, allow_pickle=False) as arrays:
        return kind(**{name: arrays[name] for name in arrays.files})
