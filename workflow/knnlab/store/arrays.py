"""Dataclasses of arrays as `.npz` files, without pickles."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from knnlab.arrays.types import is_sparse
from knnlab.store.artifact import Artifact

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")

_CSR_ARRAYS = ("data", "indices", "indptr", "shape")


def flatten_sparse(arrays: dict[str, Any]) -> dict[str, Any]:
    """Replace each sparse matrix by the four arrays of its CSR form, such as `rows.indices`."""
    flat: dict[str, Any] = {}
    for name, array in arrays.items():
        if is_sparse(array):
            flat |= {f"{name}.{part}": getattr(array, part) for part in _CSR_ARRAYS}
        else:
            flat[name] = array
    return flat


def read_array(arrays: Mapping[str, Any], name: str) -> Any:
    """Return the array of that name, or the sparse matrix that `flatten_sparse` stored under it."""
    if name in arrays:
        return arrays[name]
    from knnlab.arrays.sparse import SparseRows

    data, indices, indptr, shape = (arrays[f"{name}.{part}"] for part in _CSR_ARRAYS)
    rows = SparseRows((data, indices, indptr), tuple(shape))
    rows.check_format()
    return rows


def _get_file_name(record_type: type) -> str:
    """Return the file of a class: its FILE_STEM if it has one, and else its name in lower case."""
    stem = getattr(record_type, "FILE_STEM", record_type.__name__.lower())
    return f"{stem}.npz"


def save(folder: Path, *records: "DataclassInstance") -> None:
    """Write each record to the file that its class names."""
    for record in records:
        arrays = {field.name: getattr(record, field.name) for field in fields(record)}
        np.savez(
            folder / _get_file_name(type(record)), allow_pickle=False, **flatten_sparse(arrays)
        )


def load(artifact: Artifact, record_type: type[T]) -> T:
    """Read the record of that class from an artifact."""
    with (
        artifact.open(_get_file_name(record_type)) as file,
        np.load(file, allow_pickle=False) as arrays,
    ):
        return record_type(
            **{field.name: read_array(arrays, field.name) for field in fields(record_type)}
        )
