"""The step that makes the CV folds of each train/test split's training rows."""

from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.model_selection.splitters import (
    make_contiguous_cv_splits,
    make_cv_splits,
    make_forward_cv_splits,
)
from knnlab.model_selection.stored_splits import StoredSplits
from knnlab.pipeline.steps.labelled_data import load_splits, load_target
from knnlab.pipeline.steps.row_order import load_timeline
from knnlab.records.splitting import FoldSettings, SplitResult, SplitSettings, SplitSizes
from knnlab.store import arrays
from knnlab.store.records import read_result, read_settings
from knnlab.store.task import Task


def run(settings: FoldSettings, task: Task, out: Path) -> SplitSizes:
    """Save the CV splits, and return their sizes."""
    ingest = task.inputs["ingest"]
    rows = arrays.load(ingest, RowMetadata)
    split = task.inputs["split"]
    test_splits = load_splits(split)
    split_settings = read_settings(split, SplitSettings)
    time = read_result(split, SplitResult).order.time
    target = load_target(ingest)
    groups = rows.get_groups(slice(None))
    if time and isinstance(settings.folds, int):
        timeline = load_timeline(ingest, time, split_settings.gap)
        cv_splits = make_forward_cv_splits(test_splits, timeline, settings.folds)
    elif split_settings.shuffle:
        cv_splits = make_cv_splits(test_splits, rows.labels, target.get_strata, groups, settings)
    else:
        are_classes = target.task == "classification"
        cv_splits = make_contiguous_cv_splits(
            test_splits, rows.labels, are_classes, groups, settings
        )
    arrays.save(out, StoredSplits.from_splits(cv_splits))
    return cv_splits.measure(rows.duplicate_ids)
