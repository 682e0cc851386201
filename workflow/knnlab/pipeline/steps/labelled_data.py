"""Loading the data and its splits, from the artifacts of `ingest`, `split` and `folds`."""

from dataclasses import replace

from knnlab.arrays.label_sets import LabelSets
from knnlab.arrays.types import Numbers
from knnlab.features.dataset import Features, RowMetadata
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.stored_splits import StoredSplits
from knnlab.pipeline.steps.features import load_features
from knnlab.records.encoding import EncodeResult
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


def load_all_data(inputs: dict[str, Artifact]) -> LabelledData:
    """Load the input `ingest`, with the vectors of any inputs `encode` or `encode/n`."""
    embeddings = {
        read_result(artifact, EncodeResult).identity.name: arrays.load(artifact, Features).values
        for role, artifact in inputs.items()
        if role.partition("/")[0] == "encode"
    }
    return replace(load_data(inputs["ingest"]), embeddings=embeddings)


def load_encoded_data(inputs: dict[str, Artifact]) -> LabelledData:
    """Load the input `ingest`. If there is an input `encode`, its vectors are the features."""
    data = load_all_data(inputs)
    return data.encoded_by(next(iter(data.embeddings), None))


def load_splits(artifact: Artifact) -> Splits:
    """Load the splits that `split` or `folds` made."""
    return arrays.load(artifact, StoredSplits).to_splits()
