"""An `ingest` artifact as the library takes it."""

from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps.features import load_features
from knnlab.preprocess.scaling import Scaler
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.task import Task
from knnlab.tuning.part_scalers import LabelledRows, PartScalers
from knnlab.tuning.parts import Folds


def scaled_parts(task: Task) -> tuple[LabelledRows, Folds, PartScalers]:
    """The task's data, its parts, and their scalers."""
    data, own = labelled_rows(task.inputs["ingest"]), task.inputs["normalize"]
    scalers = PartScalers(data, own.settings["scaling"], arrays.load(own, Scaler))
    return data, arrays.load(task.inputs["parts"], Folds), scalers


def labelled_rows(ingest: Artifact) -> LabelledRows:
    features, rows = load_features(ingest), arrays.load(ingest, RowMetadata)
    classes = len(ingest.facts["classes"])
    return LabelledRows(
        features.values,
        features.levels,
        rows.labels,
        classes,
        rows.duplicate_ids,
        rows.get_groups(slice(None)),
    )
