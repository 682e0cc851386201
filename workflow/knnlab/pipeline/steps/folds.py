"""The inner parts of each outer part's training rows."""

from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning import splits
from knnlab.tuning.parts import Folds


def run(task: Task, out: Path) -> Json:
    rows, outer = (
        arrays.load(task.inputs["ingest"], RowMetadata),
        arrays.load(task.inputs["split"], Folds),
    )
    groups = rows.get_groups(slice(None))
    parts = splits.inner_parts(outer, rows.labels, groups, **task.settings)
    arrays.save(out, parts)
    return parts.sizes(rows.duplicate_ids)
