"""Dataclasses of arrays as `.npz` files, without pickles."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from knnlab.arrays.types import is_sparse
from knnlab.store.artifact import Artifact

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")


_OF_SPARSE = ("data", "indices", "indptr", "shape")


def plain(arrays: dict[str, Any]) -> dict[str, Any]:
    """Sparse rows become the four arrays of SciPy's CSR form, such as `rows.indices`."""
    found = {name: own for name, own in arrays.items() if not is_sparse(own)}
    for name in arrays.keys() - found.keys():
        found |= {f"{name}.{part}": getattr(arrays[name], part) for part in _OF_SPARSE}
    return found


def restored(arrays: Any, name: str) -> Any:
    if name in arrays:
        return arrays[name]
    from knnlab.arrays.sparse import SparseRows

    *entries, shape = (arrays[f"{name}.{part}"] for part in _OF_SPARSE)
    (rows := SparseRows(tuple(entries), tuple(shape))).check_format()
    return rows


def _file(kind: type) -> str:
    return f"{getattr(kind, 'FILE_STEM', kind.__name__.lower())}.npz"


def save(folder: Path, *values: "DataclassInstance") -> None:
    for value in values:
        arrays = {field.name: getattr(value, field.name) for field in fields(value)}
        np.savez(folder / _file(type(value)), allow_pickle=False, **plain(arrays))


def load(artifact: Artifact, kind: type[T]) -> T:
    with artifact.open(_file(kind)) as file, np.load(file, allow_pickle=False) as arrays:
        return kind(**{field.name: restored(arrays, field.name) for field in fields(kind)})
