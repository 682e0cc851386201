"""The step that makes the train/test splits."""

from pathlib import Path

import numpy as np

from knnlab.arrays.types import Ints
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
    order = _find_order(settings, task, data)
    _check_gap(settings.gap, order, ingest)
    timeline = load_timeline(ingest, order.time, settings.gap) if order.time else None
    if timeline:
        splits = make_forward_test_splits(timeline, is_in_test_file, settings)
    else:
        splits = split_without_time(settings, ingest, data)
    if settings.requires_known_class and data.target.task == "classification":
        require_known_class(splits, data.y)

    first_rows = next(iter(splits)).train
    leaking_feature = None
    if data.types.has_own_features:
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
        serial_dates=_find_serial_dates(settings, ingest, data) if order.serial else None,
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


def _find_order(settings: SplitSettings, task: Task, data: LabelledData) -> RowOrder:
    """Return the order that is given, or that a variant's base has, or else detect one."""
    ingest = task.inputs["ingest"]
    if settings.order:
        return _check_given_order(settings.order, ingest)
    if "base" in task.inputs:
        base_order = read_result(task.inputs["base"], SplitResult).order
        return _order_by_dates(base_order.time, settings, ingest) if base_order.time else base_order
    date_column = _find_serial_dates(settings, ingest, data)
    if date_column:
        return _order_by_dates(date_column, settings, ingest)

    grouping = read_result(ingest, IngestResult).group
    has_named_groups = grouping and grouping.column and not grouping.automatic
    if has_named_groups or not settings.shuffle:  # The user has said which rows stay together.
        return RowOrder()
    file_order = np.arange(len(data), dtype=float)
    return RowOrder(serial=are_serial(data, list_visible_rows(settings, ingest, data), file_order))


def _check_given_order(order: RowOrder, ingest: Artifact) -> RowOrder:
    """Return the order from `data.time` or an archive, with the time named as in the table."""
    if order.time is None:
        return order
    # The user may have given the column by its position, or in another letter case.
    column = order.time if order.automatic else read_result(ingest, IngestResult).time_columns[0]
    if not _is_test_file_later(ingest, column):
        raise KnnlabError(
            "Some rows of data.test_path are earlier than rows of data.path, so the model "
            "would train on their future. Swap the files, join them, or set data.time to none."
        )
    return RowOrder(column, order.automatic)


def _order_by_dates(column: str, settings: SplitSettings, ingest: Artifact) -> RowOrder:
    """Take a detected column as the time. If it cannot be, shuffled rows count as serial."""
    if _can_keep_order(column, settings, ingest):
        return RowOrder(column, automatic=True)
    return RowOrder(serial=settings.shuffle)


def _can_keep_order(column: str, settings: SplitSettings, ingest: Artifact) -> bool:
    """Return whether the design and the column's dates allow splits in time order."""
    time_columns = read_result(ingest, IngestResult).time_columns
    if not settings.allows_time or column not in time_columns:
        return False
    is_missing = np.isnan(arrays.load(ingest, RowTimes).values[time_columns.index(column)])
    # A test file without any dates is taken to follow the training file.
    is_in_test_file = arrays.load(ingest, RowMetadata).from_test_file
    if is_missing.any() and not np.array_equal(is_missing, is_in_test_file):
        return False
    has_lasting_groups = load_timeline(ingest, column, settings.gap).has_lasting_groups
    return _is_test_file_later(ingest, column) and not has_lasting_groups


def _is_test_file_later(ingest: Artifact, column: str) -> bool:
    """Return whether no row of the test file, if there is one, precedes a training row."""
    times = load_times(ingest, column)
    is_in_test_file = arrays.load(ingest, RowMetadata).from_test_file
    return bool(times[is_in_test_file].min(initial=np.inf) >= times[~is_in_test_file].max())


def _find_serial_dates(settings: SplitSettings, ingest: Artifact, data: LabelledData) -> str | None:
    """Return the first column of dates in whose order the rows are serial, if there is one."""
    for column in read_result(ingest, IngestResult).time_columns:
        times = load_times(ingest, column)
        rows = list_visible_rows(settings, ingest, data)
        if settings.method == "last" and _can_keep_order(column, settings, ingest):
            # With this column as the time, the latest rows are tested, and not the file's last.
            rows = np.argsort(times, kind="stable")[: len(rows)]
        if are_serial(data, rows, times):
            return column
    return None


def list_visible_rows(settings: SplitSettings, ingest: Artifact, data: LabelledData) -> Ints:
    """Return the rows that are not in a test set that the user fixed."""
    if settings.method in ("first", "last", "test_path"):
        return next(iter(split_without_time(settings, ingest, data))).train
    return np.arange(len(data))


def _check_gap(gap: Gap, order: RowOrder, ingest: Artifact) -> None:
    """Raise an error if `split.gap` is set, but the rows have no time to measure it in."""
    if gap != Gap() and order.time is None:
        raise KnnlabError(
            "split.gap needs the rows' time. Set data.time to its column, or to rows for the "
            "file's order."
        )
    if gap.days and not arrays.load(ingest, RowTimes).is_date.all():
        raise KnnlabError("split.gap is a duration, but data.time has no dates. Give it in rows.")
