"""Loading the data and its splits, from the artifacts of `ingest`, `split` and `folds`."""

from knnlab.arrays.label_sets import LabelSets
from knnlab.arrays.types import Numbers
from knnlab.features.dataset import RowMetadata
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.stored_splits import StoredSplits
from knnlab.pipeline.steps.features import load_features
from knnlab.records.reading import IngestResult
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import read_result
from knnlab.targets.make import make_target
from knnlab.targets.target import Target


def load_target(ingest: Artifact) -> Target:
    """Return the kind of label that the data has."""
    result = read_result(ingest, IngestResult)
    sets = arrays.load(ingest, LabelSets) if result.task == "multilabel" else None
    return make_target(result.task, result.classes, sets)


def load_labels(ingest: Artifact) -> Numbers:
    """Load each row's label, without the features."""
    return arrays.load(ingest, RowMetadata).labels


def load_data(ingest: Artifact) -> LabelledData:
    """Load the features and labels."""
    features = load_features(ingest)
    rows = arrays.load(ingest, RowMetadata)
    return LabelledData(
        features.values,
        features.column_types,
        rows.labels,
        load_target(ingest),
        rows.duplicate_ids,
        rows.get_groups(slice(None)),
    )


def load_splits(artifact: Artifact) -> Splits:
    """Load the splits that `split` or `folds` made."""
    return arrays.load(artifact, StoredSplits).to_splits()
