"""The step that makes the train/test splits."""

from pathlib import Path

import numpy as np

from knnlab.diagnostics.leaking_feature import find_leaking_feature
from knnlab.features.dataset import RowMetadata
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.splitters import make_test_splits, require_known_class
from knnlab.model_selection.stored_splits import StoredSplits
from knnlab.model_selection.subsampling import subsample_and_flip
from knnlab.pipeline.steps.labelled_data import load_data
from knnlab.preprocess.zeros import measure_column_use
from knnlab.records.reading import IngestResult
from knnlab.records.splitting import SplitResult, SplitSettings
from knnlab.store import arrays
from knnlab.store.records import read_result
from knnlab.store.task import Task


def run(settings: SplitSettings, task: Task, out: Path) -> SplitResult:
    """Save the splits, and return the facts about their training rows that later steps need."""
    ingest = task.inputs["ingest"]
    data = load_data(ingest)
    ingested = read_result(ingest, IngestResult)
    has_classes = data.target.task == "classification"
    if settings.method == "test_path":
        splits = Splits.build([arrays.load(ingest, RowMetadata).from_test_file.astype(np.int32)])
    else:
        # Detected groups do not change a test set that the user fixed.
        are_detected = ingested.group and ingested.group.automatic
        groups = None if are_detected and settings.method in ("first", "last") else data.groups
        splits = make_test_splits(data.target.get_strata(data.y), groups, settings, has_classes)
    if settings.requires_known_class and has_classes:
        require_known_class(splits, data.y)

    leaking_feature = find_leaking_feature(
        data.features, data.y, next(iter(splits)).train, data.target.task
    )
    is_training = splits.find_training_rows(len(data))
    if settings.subsampling:
        splits = subsample_and_flip(
            splits, data.y, data.groups, settings.subsampling, data.target.get_strata
        )
    arrays.save(out, StoredSplits.from_splits(splits))
    return SplitResult(
        sizes=splits.measure(data.duplicate_ids),
        column_use=measure_column_use(data.features, data.types, is_training),
        class_sizes=data.target.count_classes(data.y[is_training]).tolist(),
        leaking_feature=leaking_feature,
    )
