"""An `ingest` artifact as the library takes it."""

from knnlab.data.dataset import Rows
from knnlab.pipeline.steps.features import load_features
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.tuning.part_scalers import LabelledRows


def labelled_rows(ingest: Artifact) -> LabelledRows:
    features, rows = load_features(ingest), arrays.load(ingest, Rows)
    classes = len(ingest.facts["classes"])
    return LabelledRows(
        features.values,
        features.levels,
        rows.labels,
        classes,
        rows.twins,
        rows.groups_of(slice(None)),
    )
