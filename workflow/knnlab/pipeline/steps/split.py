"""The step that makes the train/test splits."""

from pathlib import Path

import numpy as np

from knnlab.arrays.types import Bools, Ints
from knnlab.diagnostics.leaking_feature import find_leaking_feature
from knnlab.diagnostics.serial_rows import are_serial
from knnlab.errors import KnnlabError
from knnlab.features.dataset import RowMetadata
from knnlab.features.times import RowTimes
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.splitters import (
    make_forward_test_splits,
    make_test_splits,
    require_known_class,
)
from knnlab.model_selection.stored_splits import StoredSplits
from knnlab.model_selection.subsampling import subsample_and_flip
from knnlab.pipeline.steps.labelled_data import load_data
from knnlab.pipeline.steps.row_order import load_timeline, load_times
from knnlab.preprocess.zeros import measure_column_use
from knnlab.records.reading import IngestResult
from knnlab.records.splitting import Gap, RowOrder, SplitResult, SplitSettings
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import read_result
from knnlab.store.task import Task


def run(settings: SplitSettings, task: Task, out: Path) -> SplitResult:
    """Save the splits, and return the facts about their training rows that later steps need."""
    ingest = task.inputs["ingest"]
    data = load_data(ingest)
    is_in_test_file = arrays.load(ingest, RowMetadata).from_test_file
    order = _find_order(settings, task, data, is_in_test_file)
    _check_gap(settings.gap, order, ingest)
    timeline = load_timeline(ingest, order.time, settings.gap) if order.time else None
    if timeline:
        splits = make_forward_test_splits(timeline, is_in_test_file, settings)
    else:
        splits = split_without_time(settings, ingest, data)
    if settings.requires_known_class and data.target.task == "classification":
        require_known_class(splits, data.y)

    first_rows = next(iter(splits)).train
    leaking_feature = find_leaking_feature(data.features, data.y, first_rows, data.target.task)
    is_training = splits.find_training_rows(len(data))
    if settings.subsampling:
        splits = subsample_and_flip(
            splits, data.y, data.groups, settings.subsampling, data.target.get_strata, timeline
        )
    arrays.save(out, StoredSplits.from_splits(splits))
    return SplitResult(
        sizes=splits.measure(data.duplicate_ids),
        column_use=measure_column_use(data.features, data.types, is_training),
        class_sizes=data.target.count_classes(data.y[is_training]).tolist(),
        leaking_feature=leaking_feature,
        order=order,
    )


def split_without_time(settings: SplitSettings, ingest: Artifact, data: LabelledData) -> Splits:
    """Make the train/test splits of rows that have no time."""
    if settings.method == "test_path":
        return Splits.build([arrays.load(ingest, RowMetadata).from_test_file.astype(np.int32)])
    # Detected groups do not change a test set that the user fixed.
    grouping = read_result(ingest, IngestResult).group
    are_detected = grouping and grouping.automatic
    groups = None if are_detected and settings.method in ("first", "last") else data.groups
    are_classes = data.target.task == "classification"
    return make_test_splits(data.target.get_strata(data.y), groups, settings, are_classes)


def _find_order(
    settings: SplitSettings, task: Task, data: LabelledData, is_in_test_file: Bools
) -> RowOrder:
    """Return the order that is given, or that a variant's base has, or else detect one."""
    ingest = task.inputs["ingest"]
    ingested = read_result(ingest, IngestResult)

    def is_test_file_later(column: str) -> bool:
        times = load_times(ingest, column)
        return bool(times[is_in_test_file].min(initial=np.inf) >= times[~is_in_test_file].max())

    if settings.order:
        if settings.order.time is None:
            return settings.order
        column = settings.order.time if settings.order.automatic else ingested.time_columns[0]
        if not is_test_file_later(column):
            raise KnnlabError(
                "Some rows of data.test_path are earlier than rows of data.path, so the model "
                "would train on their future. Swap the files, join them, or set data.time to none."
            )
        return RowOrder(column, settings.order.automatic)

    def date_if_possible(column: str) -> RowOrder:
        if settings.allows_time and column in ingested.time_columns and is_test_file_later(column):
            return RowOrder(column, automatic=True)
        return RowOrder(serial=settings.shuffle)

    if "base" in task.inputs:
        of_base = read_result(task.inputs["base"], SplitResult).order
        return date_if_possible(of_base.time) if of_base.time else of_base
    rows = _list_visible_rows(settings, ingest, data)
    for column in ingested.time_columns:
        times = load_times(ingest, column)
        visible = rows
        if settings.method == "last":  # If this column is the time, the latest rows are tested.
            visible = np.argsort(times, kind="stable")[: len(rows)]
        if are_serial(data, visible, times):
            return date_if_possible(column)
    is_settled = not settings.shuffle or (
        ingested.group and not ingested.group.automatic and ingested.group.column
    )
    return RowOrder(
        serial=not is_settled and are_serial(data, rows, np.arange(len(data), dtype=float))
    )


def _list_visible_rows(settings: SplitSettings, ingest: Artifact, data: LabelledData) -> Ints:
    """Return the rows that are not in a test set that the user fixed."""
    if settings.method in ("first", "last", "test_path"):
        return next(iter(split_without_time(settings, ingest, data))).train
    return np.arange(len(data))


def _check_gap(gap: Gap, order: RowOrder, ingest: Artifact) -> None:
    if gap != Gap() and order.time is None:
        raise KnnlabError(
            "split.gap needs the rows' time. Set data.time to its column, or to rows for the "
            "file's order."
        )
    if gap.days and not arrays.load(ingest, RowTimes).is_date.all():
        raise KnnlabError("split.gap is a duration, but data.time has no dates. Give it in rows.")
