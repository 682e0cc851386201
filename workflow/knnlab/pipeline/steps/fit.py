"""The step that fits the final model to all the rows of `data.path`."""

from dataclasses import replace
from pathlib import Path

from knnlab.features.dataset import RowMetadata
from knnlab.model import SavedModel, get_captions
from knnlab.model_file import MODEL_FILE, write_model
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import fit_final_model
from knnlab.model_selection.workload import choose_backend_for_fitting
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


def run(settings: FitSettings, task: Task, out: Path) -> FitResult:
    """Save `model.npz`."""
    ingest = task.inputs["ingest"]
    select = task.inputs["select"]
    rows = arrays.load(ingest, RowMetadata)
    schema = Schema.from_json(ingest.json("schema.json"))
    selected = load_selection(select).final
    encoder = selected.first.distance.encoder
    data = load_all_data(task.inputs).encoded_by(encoder)
    data = data.take(slice(int((~rows.from_test_file).sum())))
    identities = (read_result(each, EncodeResult).identity for each in task.list_inputs("encode"))
    identity = next((each for each in identities if each.name == encoder), None)
    if identity:
        schema = replace(schema, terms=[])
    elif schema.terms:
        data, schema = _drop_unused_terms(data, schema)

    positive = read_settings(select, SelectSettings).selection.options.positive
    backend = choose_backend_for_fitting(data, selected, task.threads)
    fitted, kept = fit_final_model(data, selected, positive, backend)
    captions = (
        get_captions(schema, ingest.json("identifiers.json"), kept)
        if schema.kind in ("text", "pictures")
        else []
    )
    with (out / MODEL_FILE).open("wb") as file:
        model = SavedModel(fitted, schema, rows.numbers[kept], settings.reading, captions, identity)
        write_model(model, file)
    return FitResult(identity)


def _drop_unused_terms(data: LabelledData, schema: Schema) -> tuple[LabelledData, Schema]:
    """Leave out the terms that only the test file has."""
    used = find_used_columns(data.features)
    data = replace(data, features=take_columns(data.features, used), types=data.types.take(used))
    return data, replace(schema, terms=[schema.terms[column] for column in used.tolist()])
