"""`knnlab predict`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from knnlab.backend.threads import count_cores
from knnlab.cli import output as output_file
from knnlab.cli.new_rows import describe_split_document, read_new_rows
from knnlab.config.load import override, parse_assignments, validate
from knnlab.config.schema import ReadingSection
from knnlab.errors import KnnlabError
from knnlab.features import convert
from knnlab.features.encoding import EncodedTable, EncodingLog, encode_table
from knnlab.features.findings import report_cut_documents, report_encoding
from knnlab.features.row_details import RowDetails
from knnlab.finding import Finding
from knnlab.model import SavedModel
from knnlab.model_file import MODEL_FILE, load_model
from knnlab.report.explanations import PredictedRows
from knnlab.report.predictions import render_new_predictions
from knnlab.schema.align import AlignedTable, align
from knnlab.text.phrases import format_count, make_printable
from knnlab.text.tables import format_table

# The keys that may be set for a new file. An image's size and colour are fixed by the model.
_SETTABLE_KEYS = [
    f"data.{name}"
    for name in (*ReadingSection.model_fields, "missing", "letter_case")
    if name not in ("image_size", "colour", "class_level")
]
_MOST_PRINTED_VALUES = 8


def predict(
    model_path: Path,
    files: list[str],
    texts: list[str],
    output: Path | None,
    explain: bool,
    force: bool,
    assignments: list[str],
    encoder_folder: Path | None = None,
) -> None:
    """Predict some new rows, and write the predictions or show them with their neighbours."""
    model = _apply_reading_keys(load_model(model_path, encoder_folder), assignments)
    if output:
        output_file.check(output, [*map(Path, files), model_path, model_path / MODEL_FILE], force)
    threads = count_cores()
    table = read_new_rows(model, files, texts, threads)
    aligned = align(table, model.schema, labelled=False)
    source = make_printable(files[0]) if len(files) == 1 and files != ["-"] else "the new rows"
    converted = _convert_rows(model, aligned, source, threads)
    queries = converted.values
    votes, assessment = model.predict_encoded(queries, threads)
    findings = converted.findings
    if assessment:
        findings += model.report_unfamiliar(queries, assessment)
    note = describe_split_document(model, files, table)
    if note:
        print(f"Note: {note}", file=sys.stderr)
    for finding in findings:
        print(f"Finding: [{finding.code}] {finding.message}", file=sys.stderr)

    identifiers = convert.read_identifiers(aligned, model.schema)
    if len(files) > 1:
        identifiers = {"file": files} | identifiers
    writes_page = output is not None and output.suffix.lower() in (".html", ".htm")
    features = queries
    if writes_page and model.thumbnails is not None:
        features = encode_table(aligned, model.schema, threads).values
    details = RowDetails(model.schema, np.arange(len(table)) + 1, identifiers, features)
    predicted = PredictedRows(model, queries, details, votes, assessment)
    if explain:
        _print_explanations(predicted, threads)
    if output:
        content = (
            _render_page(predicted, findings, threads) if writes_page else _render_csv(predicted)
        )
        output_file.write(output, content)
        written = format_count(len(table), "prediction")
        print(f"Wrote {written} to {make_printable(str(output))}.", file=sys.stderr)
    elif not explain and sys.stdout.isatty():
        lines = _render_csv(predicted).decode("utf-8-sig").splitlines()
        print("\n".join(map(make_printable, lines)))
    elif not explain:
        sys.stdout.buffer.write(_render_csv(predicted))


def _render_csv(predicted: PredictedRows) -> bytes:
    model = predicted.model
    pieces = render_new_predictions(
        predicted.votes,
        predicted.assessment,
        model.reject,
        model.fitted.target,
        predicted.details.identifiers,
    )
    return b"".join(pieces)


def _render_page(predicted: PredictedRows, findings: list[Finding], threads: int) -> bytes:
    from knnlab.report.why_page import render_why_page  # Its templates are slow to load.

    return render_why_page(predicted, findings, threads).encode()


def _convert_rows(
    model: SavedModel, aligned: AlignedTable, source: str, threads: int
) -> convert.ConvertedRows:
    """Return the rows as the model searches for them. `source` is what the findings call them."""
    if not model.encoder:
        return convert.convert_rows(aligned, model.schema, source, threads)
    from knnlab.encoders.encode import encode_contents
    from knnlab.encoders.tables import list_table_contents

    contents = list_table_contents(aligned, model.schema)
    embeddings = encode_contents(contents, model.encoder_source, threads)
    result = embeddings.result
    findings = report_encoding(
        EncodedTable(aligned.table, None, EncodingLog()), source, has_encoder=True
    )
    findings += report_cut_documents(result.n_cut, result.most_tokens, model.encoder.name, source)
    return convert.ConvertedRows(embeddings.vectors, findings)


def _apply_reading_keys(model: SavedModel, assignments: list[str]) -> SavedModel:
    """Return the model with the `--set` options that say how the new file is to be read."""
    changes = parse_assignments(assignments)
    saved = {
        **model.reading,
        "missing": model.schema.missing,
        "letter_case": model.schema.letter_case,
    }
    data = validate(override({"data": saved}, changes)).data
    for key in changes:
        if ".".join(key.split(".")[:2]) not in _SETTABLE_KEYS:
            raise KnnlabError(
                f"{key} is fixed in a saved model. Here --set takes {', '.join(_SETTABLE_KEYS)}."
            )
    schema = replace(model.schema, missing=data.missing, letter_case=data.letter_case)
    return replace(model, schema=schema, reading=data.reading_keys())


def _print_explanations(predicted: PredictedRows, threads: int) -> None:
    """Print each row's prediction, and a table of the neighbours that voted for it."""
    n_rows = len(predicted.details.numbers)
    for explanation in predicted.explain(n_rows, _MOST_PRINTED_VALUES, threads):
        print(explanation.heading)
        if explanation.remarks:
            print(f"  {explanation.remarks}")
        columns = explanation.table.columns
        text_columns = [position for position, column in enumerate(columns) if column.is_text]
        header = [column.title for column in columns]
        print(format_table([header, *explanation.table.rows], left=text_columns))
