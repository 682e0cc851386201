"""An `ingest` artifact's features. A variant that only has fewer refers to its base's."""

from pathlib import Path

import numpy as np

from knnlab.arrays.types import is_sparse
from knnlab.features.dataset import Features
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json


def load_features(ingest: Artifact) -> Features:
    if (columns := ingest.facts["columns_of_base"]) is None:
        return arrays.load(ingest, Features)
    whole = load_features(Artifact("ingest", ingest.manifest["inputs"]["base"]))
    return Features(whole.values.take(columns, axis=1), whole.levels[columns])


def save_features(out: Path, features: Features, names: list[str], base: Artifact | None) -> Json:
    """Returns the fact that `load_features` needs."""
    places = {name: i for i, name in enumerate(base.facts["features"])} if base else {}
    is_dense = base and not (base.facts["is_sparse"] or is_sparse(features.values))
    if (
        base
        and is_dense
        and base.facts["rows"] == len(features.values)
        and places.keys() >= set(names)
    ):
        whole, columns = load_features(base), [places[name] for name in names]
        if np.array_equal(whole.levels[columns], features.levels) and np.array_equal(
            whole.values.take(columns, axis=1), features.values, equal_nan=True
        ):
            return {"columns_of_base": columns}
    arrays.save(out, features)
    return {"columns_of_base": None}
