"""What `select` learns about each split's model and the final one, for `predict` and `fit`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.model_selection.calibration import OutOfFold
from knnlab.records.uncertainty import CONFORMAL_FILE, ConformalRule
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import load_record, save_record
from knnlab.uncertainty.novelty import NoveltyReference


@dataclass(frozen=True)
class References:
    """The models' `distances` end to end, with the number and the `rows_per_group` of each."""

    distances: Floats
    sizes: Ints
    rows_per_group: Floats


def save(folder: Path, of_models: list[OutOfFold]) -> None:
    """Save what was learnt about each split's model, and then about the final one."""
    references = [each.reference or NoveltyReference(np.empty(0)) for each in of_models]
    stored = References(
        np.concatenate([reference.distances for reference in references]),
        np.array([len(reference.distances) for reference in references]),
        np.array([reference.rows_per_group for reference in references]),
    )
    arrays.save(folder, stored)
    save_record(folder / CONFORMAL_FILE, [each.conformal for each in of_models])


def load(select: Artifact) -> list[OutOfFold]:
    """Load what `save` saved."""
    stored = arrays.load(select, References)
    rules = load_record(select, CONFORMAL_FILE, list[ConformalRule | None])
    pieces = np.split(stored.distances, np.cumsum(stored.sizes)[:-1])
    return [
        OutOfFold(NoveltyReference(distances, float(per_group)) if len(distances) else None, rule)
        for distances, per_group, rule in zip(pieces, stored.rows_per_group, rules, strict=True)
    ]
