"""`knnlab predict`."""

import sys
from dataclasses import replace
from pathlib import Path

from knnlab.arrays.types import Matrix, to_dense
from knnlab.backend.threads import count_cores
from knnlab.cli import output as output_file
from knnlab.config.load import override, parse_assignments, validate
from knnlab.config.schema import ReadingSection, Source
from knnlab.config.sources import complete_source
from knnlab.errors import KnnlabError
from knnlab.features import convert
from knnlab.features.encoding import EncodedTable, EncodingLog
from knnlab.features.findings import report_cut_documents, report_encoding
from knnlab.features.terms import find_shared_terms
from knnlab.io.read import read_table
from knnlab.io.readers.request import Request
from knnlab.model import SavedModel
from knnlab.model_file import MODEL_FILE, load_model
from knnlab.model_selection.workload import choose_backend_for_queries
from knnlab.records.testing import VoteShare
from knnlab.report.predictions import NEIGHBOUR_TITLES, render_new_predictions
from knnlab.schema.align import AlignedTable, align
from knnlab.schema.hints import make_later_file_hints
from knnlab.targets.target import Votes
from knnlab.text.phrases import format_count, make_printable, shorten
from knnlab.text.tables import format_table

# The keys that may be set for a new file. An image's size and colour are fixed by the model.
_SETTABLE_KEYS = [
    f"data.{name}"
    for name in (*ReadingSection.model_fields, "missing", "letter_case")
    if name not in ("image_size", "colour", "class_level")
]
_ESTIMATES: dict[str | None, str] = {
    "mean": "the weighted mean",
    "median": "the weighted median",
    "linear": "a plane fitted with these weights",
}
_TEXT_COLUMNS = (1, 4, 5)  # Those of an explanation's table that are set flush left.


def predict(
    model_path: Path,
    file: str,
    output: Path | None,
    explain: bool,
    force: bool,
    assignments: list[str],
    encoder_folder: Path | None = None,
) -> None:
    """Predict the rows of a file, and write the predictions or print them with their neighbours."""
    model = _apply_reading_keys(load_model(model_path, encoder_folder), assignments)
    if output:
        output_file.check(output, [Path(file), model_path, model_path / MODEL_FILE], force)
    threads = count_cores()
    hints = make_later_file_hints(model.schema, labelled=False)
    lists_images = model.schema.picture is not None
    source = complete_source(Source(file=file), lists_images, needs_labels=False)
    request = Request(Path(source.file), **model.reading, hints=hints, threads=threads)
    table = read_table(request, Path(source.labels_file) if source.labels_file else None)
    aligned = align(table, model.schema, labelled=False)
    converted = _convert_rows(model, aligned, make_printable(file), threads)
    rows = converted.values
    identifiers = convert.read_identifiers(aligned, model.schema)
    for finding in converted.findings:
        print(f"Finding: [{finding.code}] {finding.message}", file=sys.stderr)

    model = model.widen_for(rows)
    votes = model.predict_encoded(rows, threads)
    content = b"".join(render_new_predictions(votes, model.fitted.target, identifiers))
    if explain:
        _print_explanations(model, rows, votes, identifiers, threads)
    if output:
        output_file.write(output, content)
        written = format_count(len(rows), "prediction")
        print(f"Wrote {written} to {make_printable(str(output))}.", file=sys.stderr)
    elif not explain and sys.stdout.isatty():
        print("\n".join(map(make_printable, content.decode("utf-8-sig").splitlines())))
    elif not explain:
        sys.stdout.buffer.write(content)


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


def _print_explanations(
    model: SavedModel, rows: Matrix, votes: Votes, identifiers: dict[str, list[str]], threads: int
) -> None:
    """Print each row's prediction, and a table of the neighbours that voted for it."""
    label_title, share_title = NEIGHBOUR_TITLES[model.task]
    header = ["training row", label_title.lower(), "distance", share_title.lower()]
    if model.schema.terms:
        header.append("shared terms")
    if model.captions:
        header.append("text" if model.schema.cuts else "file")
    backend = choose_backend_for_queries(model.fitted, rows, threads)
    for row, neighbours in enumerate(model.fitted.explain(rows, backend)):
        names = "".join(
            f", {shorten(name)} {shorten(cells[row])}" for name, cells in identifiers.items()
        )
        print(f"Row {row + 1}{names}: {_describe_prediction(model, votes, row)}")
        lines = [_describe_neighbour(model, rows[[row]], neighbour) for neighbour in neighbours]
        print(format_table([header, *lines], left=_TEXT_COLUMNS))


def _describe_prediction(model: SavedModel, votes: Votes, row: int) -> str:
    if model.task == "regression":
        number = model.fitted.target.describe_label(votes.y_pred[row])
        estimates = {member.vote.estimate for member in model.fitted.selected.members}
        return f"{number} ({' and '.join(sorted(_ESTIMATES[name] for name in estimates))})"
    tied = ", tied" if votes.tied[row] else ""
    if model.task == "classification":
        label = votes.y_pred[row]
        share = votes.probabilities[row, label]
        return f"{shorten(model.classes[label], 80)} ({share:.1%} of the vote{tied})"
    (shares,) = to_dense(votes.probabilities[[row]])
    (is_predicted,) = to_dense(votes.y_pred[[row]])
    labels = [
        f"{shorten(model.classes[label], 80)} ({shares[label]:.1%} of the vote)"
        for label in is_predicted.nonzero()[0]
    ]
    return (", ".join(labels) or "no label") + tied


def _describe_neighbour(model: SavedModel, query: Matrix, neighbour: VoteShare) -> list[str]:
    row = neighbour.row
    assert row is not None  # `FittedModel.explain` lists every row of a tie.
    cells = [
        str(model.row_numbers[row]),
        model.fitted.target.describe_label(neighbour.label),
        f"{neighbour.distance:.6g}",
        f"{neighbour.share:.4f}",
    ]
    if model.schema.terms:
        term_weights = model.fitted.members[0].preprocessor.scaler.scale
        terms = find_shared_terms(query, model.fitted.rows[[row]], term_weights, model.schema.terms)
        cells.append(", ".join(terms))
    if model.captions:
        cells.append(model.captions[row])
    return cells
