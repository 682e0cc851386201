"""The final model's predictions for `predict.path`: one task reads the rows, one predicts."""

from pathlib import Path

import numpy as np

from knnlab.features import convert
from knnlab.features.contents import CONTENTS_FILE, collect_contents
from knnlab.features.dataset import Features
from knnlab.features.encoding import encode_table
from knnlab.features.findings import report_encoding
from knnlab.limits import MOST_EXPLAINED_OTHER_ROWS, MOST_NEIGHBOURS_IN_REPORT
from knnlab.model_file import MODEL_FILE, read_model
from knnlab.model_selection.workload import choose_backend_for_queries
from knnlab.pipeline.steps.reading import open_table
from knnlab.records.reading import ApplySettings, IngestSettings, NewRowsResult, NewRowsSettings
from knnlab.schema.align import align
from knnlab.schema.columns import Schema
from knnlab.schema.hints import make_later_file_hints
from knnlab.store import arrays
from knnlab.store.files import to_json
from knnlab.store.records import read_settings, save_record
from knnlab.store.task import Task
from knnlab.text.translation import compose


def read(settings: NewRowsSettings, task: Task, out: Path) -> NewRowsResult:
    """Read the new rows as the training file was, and save their features and identifiers."""
    schema = Schema.from_json(task.inputs["ingest"].json("schema.json"))
    with open_table(settings.source, task, make_later_file_hints(schema, labelled=False)) as table:
        aligned = align(table, schema, labelled=False)
        encoded = encode_table(aligned, schema, task.threads)
        if settings.refuses_likely_mistakes:
            convert.refuse_likely_mistakes(encoded)
        identifiers = convert.read_identifiers(aligned, schema)
        contents = collect_contents([aligned], [np.ones(len(table), dtype=bool)], schema)
    if contents:
        save_record(out / CONTENTS_FILE, contents)
    has_encoder = read_settings(task.inputs["ingest"], IngestSettings).columns.has_encoder
    findings = report_encoding(encoded, compose("the new rows"), has_encoder)
    arrays.save(out, Features.from_types(encoded.values, schema.column_types))
    (out / "identifiers.json").write_bytes(to_json(identifiers))
    (out / "findings.json").write_bytes(to_json([finding.to_stored() for finding in findings]))
    return NewRowsResult(len(table))


def predict(settings: ApplySettings, task: Task, out: Path) -> None:
    """Save the final model's votes for the rows that `read` saved, and what it says of them."""
    with task.inputs["fit"].open(MODEL_FILE) as file:
        model = read_model(file, MODEL_FILE)
    rows = arrays.load(task.inputs["new_vectors" if model.encoder else "rows"], Features).values
    votes, assessment = model.predict_encoded(rows, task.threads)
    assert assessment  # Only an earlier release's model lacks one.
    arrays.save(out, votes, assessment)
    save_record(out / "findings.json", model.report_unfamiliar(rows, assessment))

    explained = rows[:MOST_EXPLAINED_OTHER_ROWS]
    fitted = model.widen_for(rows).fitted
    backend = choose_backend_for_queries(fitted, explained, task.threads)
    shares = fitted.explain(explained, MOST_NEIGHBOURS_IN_REPORT, backend)
    arrays.save(out, shares.renumber_rows(model.row_numbers))
