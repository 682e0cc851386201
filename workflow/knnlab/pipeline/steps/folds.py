"""The step that makes the CV folds of each train/test split's training rows."""

from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.model_selection.splitters import make_cv_splits
from knnlab.model_selection.stored_splits import StoredSplits
from knnlab.pipeline.steps.labelled_data import load_splits, load_target
from knnlab.records.splitting import FoldSettings, SplitSizes
from knnlab.store import arrays
from knnlab.store.task import Task


def run(settings: FoldSettings, task: Task, out: Path) -> SplitSizes:
    """Save the CV splits, and return their sizes."""
    ingest = task.inputs["ingest"]
    rows = arrays.load(ingest, RowMetadata)
    cv_splits = make_cv_splits(
        load_splits(task.inputs["split"]),
        rows.labels,
        load_target(ingest).get_strata,
        rows.get_groups(slice(None)),
        settings,
    )
    arrays.save(out, StoredSplits.from_splits(cv_splits))
    return cv_splits.measure(rows.duplicate_ids)
