"""Saving and loading the feature matrix that the step `ingest` makes.

An ablation's variant often uses a subset of the base experiment's features. It then stores only
their column numbers in the base's matrix.
"""

from pathlib import Path

import numpy as np

from knnlab.arrays.types import is_sparse
from knnlab.features.dataset import Features
from knnlab.records.reading import IngestResult
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import read_result


def load_features(ingest: Artifact) -> Features:
    """Return the features of an `ingest` artifact."""
    columns = read_result(ingest, IngestResult).columns_of_base
    if columns is None:
        return arrays.load(ingest, Features)
    base = Artifact("ingest", ingest.manifest["inputs"]["base"])
    return load_features(base).take(np.array(columns))


def save_features(
    out: Path, features: Features, names: list[str], base: Artifact | None
) -> list[int] | None:
    """Save the features. If the base has them all, return their columns there instead."""
    columns = _find_in_base(features, names, base) if base else None
    if columns is None:
        arrays.save(out, features)
    return columns


def _find_in_base(features: Features, names: list[str], base: Artifact) -> list[int] | None:
    """Return the base's columns that equal these dense features, or None if it lacks some."""
    base_result = read_result(base, IngestResult)
    if base_result.is_sparse or is_sparse(features.values):
        return None
    if base_result.kind in ("series", "distances") or not features.column_types.has_own_features:
        return None
    column_of = {name: column for column, name in enumerate(base_result.features)}
    if base_result.rows != len(features.values) or not column_of.keys() >= set(names):
        return None
    columns = [column_of[name] for name in names]
    in_base = load_features(base).take(np.array(columns))
    if not np.array_equal(in_base.n_categories, features.n_categories):
        return None
    return columns if np.array_equal(in_base.values, features.values, equal_nan=True) else None
