"""Loading the rows' times, and the units in which their test predictions are independent."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.blocks import assign_blocks
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.features.dataset import RowMetadata
from knnlab.features.times import RowTimes
from knnlab.model_selection.time_splits import Timeline
from knnlab.records.reading import IngestResult
from knnlab.records.splitting import Gap, SplitResult, SplitSettings
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import read_result, read_settings


def load_times(ingest: Artifact, column: str) -> Floats:
    """Load each row's time by that column. Rows without one come last, in the file's order."""
    position = read_result(ingest, IngestResult).time_columns.index(column)
    times = arrays.load(ingest, RowTimes).values[position]
    is_unknown = np.isnan(times)
    return np.asarray(np.where(is_unknown, np.nanmax(times) + np.cumsum(is_unknown), times))


def load_timeline(ingest: Artifact, column: str, gap: Gap) -> Timeline:
    """Load the rows' times, with the groups if the user named them."""
    grouping = read_result(ingest, IngestResult).group
    is_named = grouping is not None and not grouping.automatic
    groups = arrays.load(ingest, RowMetadata).groups if is_named else None
    return Timeline(load_times(ingest, column), gap, groups)


def load_with_units(
    predict: Artifact, ingest: Artifact, split: Artifact
) -> tuple[SplitPredictions, Ints | None]:
    """Load test predictions, with each one's block or group, or None if rows are independent."""
    predictions = arrays.load(predict, SplitPredictions)
    rows = arrays.load(ingest, RowMetadata)
    time = read_result(split, SplitResult).order.time
    if time:
        return assign_blocks(predictions, load_times(ingest, time))
    groups = rows.get_groups(predictions.row)
    if groups is None and not read_settings(split, SplitSettings).shuffle:
        return assign_blocks(predictions, times=None)
    return predictions, groups
