"""The step that fits the final model to all the rows of `data.path`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knnlab.features.dataset import RowMetadata
from knnlab.model import SavedModel, get_captions, pack_identifiers
from knnlab.model_file import MODEL_FILE, write_model
from knnlab.model_selection.calibration import choose_plain_distance, complete_calibration
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import fit_final_model
from knnlab.model_selection.workload import choose_backend_for_fitting
from knnlab.pipeline.steps import stored_calibration
from knnlab.pipeline.steps.labelled_data import load_all_data
from knnlab.pipeline.steps.loading import load_selection
from knnlab.preprocess.zeros import find_used_columns, take_columns
from knnlab.records.encoding import EncodeResult
from knnlab.records.testing import FitResult, FitSettings
from knnlab.records.tuning import SelectSettings
from knnlab.schema.columns import Schema
from knnlab.store import arrays
from knnlab.store.records import read_result, read_settings
from knnlab.store.task import Task

_LARGEST_THUMBNAIL = 64 * 64 * 3  # In values.


def run(settings: FitSettings, task: Task, out: Path) -> FitResult:
    """Save `model.npz`."""
    ingest = task.inputs["ingest"]
    select = task.inputs["select"]
    rows = arrays.load(ingest, RowMetadata)
    schema = Schema.from_json(ingest.json("schema.json"))
    selected = load_selection(select).final
    encoder = selected.first.distance.encoder
    as_read = load_all_data(task.inputs).take(slice(int((~rows.from_test_file).sum())))
    data = as_read.encoded_by(encoder)
    identities = (read_result(each, EncodeResult).identity for each in task.list_inputs("encode"))
    identity = next((each for each in identities if each.name == encoder), None)
    if identity:
        schema = replace(schema, terms=[])
    elif schema.terms:
        data, schema = _drop_unused_terms(data, schema)

    select_settings = read_settings(select, SelectSettings)
    backend = choose_backend_for_fitting(data, selected, task.threads)
    fitted, kept = fit_final_model(data, selected, select_settings.selection, backend)
    plain = choose_plain_distance(selected.first.distance, select_settings.grid.distances)
    out_of_fold = stored_calibration.load(select)[-1]
    calibration = complete_calibration(
        out_of_fold, fitted.without_transform(plain), kept, data, np.arange(len(data)), task.threads
    )
    identifiers = ingest.json("identifiers.json")
    has_thumbnails = identity and schema.picture and schema.picture.n_values <= _LARGEST_THUMBNAIL
    model = SavedModel(
        fitted,
        schema,
        rows.numbers[kept],
        settings.reading,
        captions=get_captions(schema, identifiers, kept),
        encoder=identity,
        calibration=replace(calibration, reject=settings.reject),
        packed_identifiers=pack_identifiers(schema, identifiers, kept),
        thumbnails=as_read.features[kept] if has_thumbnails else None,
    )
    with (out / MODEL_FILE).open("wb") as file:
        write_model(model, file)
    return FitResult(identity)


def _drop_unused_terms(data: LabelledData, schema: Schema) -> tuple[LabelledData, Schema]:
    """Leave out the terms that only the test file has."""
    used = find_used_columns(data.features)
    data = replace(data, features=take_columns(data.features, used), types=data.types.take(used))
    return data, replace(schema, terms=[schema.terms[column] for column in used.tolist()])
