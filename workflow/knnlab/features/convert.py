"""Converting a user's new rows: encoding them, refusing likely mistakes, and reporting the rest."""

import warnings
from dataclasses import dataclass

from knnlab.arrays.types import Matrix
from knnlab.features.encoding import EncodedTable, encode_table, get_documents
from knnlab.features.findings import report_encoding
from knnlab.finding import Finding
from knnlab.limits import LARGEST_VALUE
from knnlab.schema import prose
from knnlab.schema.align import AlignedTable
from knnlab.schema.columns import Schema
from knnlab.text.phrases import format_list, shorten

_MIN_ROWS_TO_JUDGE = 20  # For a column without one known category to be no accident.
_CALLER_OF_PREDICT = 6  # The level in the stack that a warning points to.


@dataclass(frozen=True)
class ConvertedRows:
    """The feature matrix `values` (rows, features) of a table, and the findings on reading it."""

    values: Matrix
    findings: list[Finding]


def refuse_likely_mistakes(encoded: EncodedTable) -> None:
    """Stop at a value over the limit, or at a column that has only categories new to training."""
    table = encoded.table
    if encoded.log.huge_cells:
        position, row = encoded.log.huge_cells[0]
        raise table.cell_error(
            position,
            row,
            f"is over {LARGEST_VALUE:g} in size, so no distance can be measured. Correct the "
            "cell, or list it under data.missing.",
        )
    for unseen in encoded.log.unseen:
        if len(table) >= _MIN_ROWS_TO_JUDGE and not unseen.has_known_category:
            categories = format_list(filter(None, unseen.feature.categories), 4)
            raise table.error(
                f"the column {shorten(unseen.feature.name)} has none of the values that it had in "
                f"training: {format_list(unseen.cells, 4)} here, and {categories} there. Spell "
                "them alike, list them in data.missing, or train with the column in data.drop."
            )


def convert_rows(
    aligned: AlignedTable, schema: Schema, source: str, threads: int = 1
) -> ConvertedRows:
    """Convert a table of new rows. `source` is what the findings call it."""
    encoded = encode_table(aligned, schema, threads)
    refuse_likely_mistakes(encoded)
    return ConvertedRows(encoded.values, report_encoding(encoded, source))


def warn_of_findings(encoded: EncodedTable) -> None:
    """Issue a Python warning for each finding on an encoded table."""
    for finding in report_encoding(encoded, encoded.table.file):
        warnings.warn(f"[{finding.code}] {finding.message}", stacklevel=_CALLER_OF_PREDICT)


def convert_with_warnings(aligned: AlignedTable, schema: Schema) -> Matrix:
    """Convert a Python caller's new rows, with a warning for each finding."""
    encoded = encode_table(aligned, schema)
    refuse_likely_mistakes(encoded)
    warn_of_findings(encoded)
    return encoded.values


def read_identifiers(aligned: AlignedTable, schema: Schema) -> dict[str, list[str]]:
    """Return the cells of each identifier that the table has, and the start of each document."""
    columns = {name: aligned.get_column(name) for name in schema.identifiers}
    cells = {name: column.verbatim_cells.texts() for name, column in columns.items() if column}
    if schema.cuts:
        cells[prose.EXCERPT] = list(map(prose.make_excerpt, get_documents(aligned, schema)))
    return cells
