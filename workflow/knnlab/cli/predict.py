"""`knnlab predict`."""

import sys
from dataclasses import replace
from pathlib import Path

from knnlab.arrays.types import Numbers
from knnlab.backend.threads import count_cores
from knnlab.cli import output as output_file
from knnlab.config.load import override, parse_assignments, validate
from knnlab.config.schema import Reading
from knnlab.errors import KnnlabError
from knnlab.features import convert
from knnlab.features.terms import shared_terms
from knnlab.io.read import later_hints, read_table
from knnlab.io.readers.request import Request
from knnlab.model import FILE, Model, load_model
from knnlab.report.predictions import new_predictions
from knnlab.schema.align import align
from knnlab.search.engine import SearchOptions
from knnlab.text.phrases import format_count, make_printable, shorten
from knnlab.text.tables import format_table
from knnlab.voting.vote import Votes

_KEYS = [
    f"data.{name}"
    for name in (*Reading.model_fields, "missing", "letter_case")
    if name not in ("image_size", "colour")
]


def _with_settings(model: Model, assignments: list[str]) -> Model:
    changes = parse_assignments(assignments)
    own = {
        **model.reading,
        "missing": model.schema.missing,
        "letter_case": model.schema.letter_case,
    }
    data = validate(override({"data": own}, changes)).data
    if others := [key for key in changes if ".".join(key.split(".")[:2]) not in _KEYS]:
        raise KnnlabError(
            f"{others[0]} is fixed in a saved model. Here --set takes {', '.join(_KEYS)}."
        )
    schema = replace(model.schema, missing=data.missing, letter_case=data.letter_case)
    return replace(model, schema=schema, reading=data.reading_keys())


def _explain(
    model: Model,
    rows: Numbers,
    votes: Votes,
    identifiers: dict[str, list[str]],
    options: SearchOptions,
) -> None:
    for row, voters in enumerate(model.classifier.voters(rows, options)):
        names = "".join(
            f", {shorten(name)} {shorten(cells[row])}" for name, cells in identifiers.items()
        )
        answer = votes.predicted[row]
        share = (
            f"{votes.probabilities[row, answer]:.1%} of the"
            f" vote{', tied' if votes.tied[row] else ''}"
        )
        print(f"Row {row + 1}{names}: {shorten(model.classes[answer], 80)} ({share})")
        header = ["training row", "class", "distance", "share"]
        table = [
            [
                str(model.row_numbers[v.row]),
                model.classes[v.label],
                f"{v.distance:.6g}",
                f"{v.share:.4f}",
            ]
            for v in voters
        ]
        cast = [voter.row or 0 for voter in voters]
        if model.schema.cuts:
            header.append("shared terms")
            weights = model.classifier.members[0].preprocessor.scaler.scale
            for line, own in zip(table, cast, strict=True):
                line.append(
                    ", ".join(
                        shared_terms(
                            rows[[row]], model.classifier.rows[[own]], weights, model.schema.terms
                        )
                    )
                )
        if model.captions:
            header.append("text" if model.schema.cuts else "file")
            table = [[*line, model.captions[own]] for line, own in zip(table, cast, strict=True)]
        print(format_table([header, *table], left=(1, 4, 5)))


def predict(
    model_path: Path,
    file: str,
    output: Path | None,
    explain: bool,
    force: bool,
    assignments: list[str],
) -> None:
    model = _with_settings(load_model(model_path), assignments)
    if output:
        output_file.check(output, [Path(file), model_path, model_path / FILE], force)
    options, hints = SearchOptions(count_cores()), later_hints(model.schema, labelled=False)
    table = read_table(Request(Path(file), **model.reading, hints=hints, threads=options.threads))
    found = align(table, model.schema, labelled=False)
    converted = convert.features(found, model.schema, make_printable(file), threads=options.threads)
    rows, identifiers = converted.values, convert.identifiers(found, model.schema)
    for finding in converted.findings:
        print(f"Finding: [{finding.code}] {finding.message}", file=sys.stderr)
    model = model.widen_for(rows)
    votes = model.classifier.vote(rows, options)
    content = b"".join(new_predictions(votes, model.classes, identifiers))
    if explain:
        _explain(model, rows, votes, identifiers, options)
    if output:
        output_file.write(output, content)
        print(
            f"Wrote {format_count(len(rows), 'prediction')} to {make_printable(str(output))}.",
            file=sys.stderr,
        )
    elif not explain and sys.stdout.isatty():
        print("\n".join(map(make_printable, content.decode("utf-8-sig").splitlines())))
    elif not explain:
        sys.stdout.buffer.write(content)
