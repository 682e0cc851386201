"""The estimator's rows: every column is a feature, of the kind that its type says.

The workflow looks for identifiers and other columns to leave out, and asks the user when in doubt.
An estimator cannot ask, so it does not look. Nor are its rows checked for likely mistakes: in
cross-validation, a fold may well have only categories that the others lack.
"""

import warnings
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from knnlab.arrays.series import stack_series
from knnlab.arrays.types import Matrix, Numbers, is_sparse
from knnlab.features import convert, terms
from knnlab.features.distance_matrix import encode_distances
from knnlab.features.encoding import encode_table
from knnlab.features.findings import report_gaps
from knnlab.features.series import complete_series, encode_series
from knnlab.io.bit_strings import unpack_bit_strings
from knnlab.io.frames import is_records
from knnlab.io.numbers import NumberReader
from knnlab.io.readers.matrices import densify_if_small
from knnlab.io.readers.memory import to_table, unwrap_rows
from knnlab.io.table import Table
from knnlab.io.words import TOKENIZER_VERSION
from knnlab.schema import prose
from knnlab.schema.align import AlignedTable
from knnlab.schema.apply import fit_feature
from knnlab.schema.classes import read_indicator
from knnlab.schema.columns import Feature, Schema
from knnlab.schema.resolved import FeatureKind

_CALLER_OF_PREDICT = 5  # The level in the stack that a warning points to.


def read_rows(X: Any, bit_lengths: Container[int] = ()) -> Table | Matrix:
    """Return a matrix of numbers unchanged, and any other checked rows as a table.

    Strings of 0 and 1 are bits if they have one of the `bit_lengths`.
    """
    is_matrix = isinstance(X, np.ndarray) or is_sparse(X)
    if is_matrix and X.dtype.kind in "biuf":
        return X
    return unpack_bit_strings(replace(to_table(X), file="X"), bit_lengths)


def holds_plain_series(X: Any) -> bool:
    """Return whether rows of series are arrays or lists, which have no columns to match."""
    return not (hasattr(X, "columns") or is_records(X) or is_sparse(X))


def _stack_series(X: Any) -> tuple[Numbers, int]:
    if not holds_plain_series(X):
        X = X.toarray() if is_sparse(X) else np.asarray(unwrap_rows(X))
    return stack_series(X, "X")


def infer_series_schema(X: Any, label: str) -> Schema:
    """Return the schema of training series, without its classes."""
    rows, n_channels = _stack_series(X)
    width = complete_series(rows, n_channels, "X")[0].shape[1]
    features = [Feature(f"column_{i + 1}", "number") for i in range(width)]
    return replace(make_schema(features, label, has_header=False), n_channels=n_channels)


def encode_series_collection(X: Any, schema: Schema) -> Numbers:
    """Return the rows of a caller's series, with a warning if they have gaps."""
    rows, n_gaps = encode_series(*_stack_series(X), schema, "X")
    for finding in report_gaps(n_gaps, "X"):
        warnings.warn(f"[{finding.code}] {finding.message}", stacklevel=_CALLER_OF_PREDICT)
    return rows


def infer_schema(
    rows: Table | Matrix, label: str, term_settings: list[str] | None, expects_bits: bool = False
) -> Schema:
    """Return the schema of the training rows, without its classes.

    `term_settings` are the values of `model.terms`. If they are given, any columns of text are
    documents. Otherwise they are so only if all of them look like free text. With `expects_bits`,
    True and False are numbers.
    """
    if not isinstance(rows, Table):
        features = [Feature(f"column_{i + 1}", "number") for i in range(rows.shape[1])]
        schema = make_schema(features, label, has_header=False)
        return replace(schema, is_sparse=is_sparse(densify_if_small(rows)))
    rows.check_names()
    if _holds_documents(rows, has_term_settings=bool(term_settings)):
        term_settings = term_settings or ["words"]
        features = [Feature(name, "text") for name in rows.names]
        schema = make_schema(features, label, rows.has_header)
        _, vocabulary = terms.count_terms(join_texts(rows), term_settings)
        if not vocabulary:
            raise rows.error("its documents hold no word.")
        return replace(
            schema,
            is_sparse=True,
            cuts=term_settings,
            terms=vocabulary,
            tokenizer=TOKENIZER_VERSION,
        )
    reader = NumberReader(rows, [])
    features = []
    for position in range(len(rows.columns)):
        kind = _infer_kind(reader, position)
        if expects_bits and kind == "category" and read_indicator(rows, position) is not None:
            kind = "number"
        features.append(fit_feature(reader, position, kind, "keep"))
    return replace(make_schema(features, label, rows.has_header), bit_lengths=rows.bit_lengths)


def _holds_documents(table: Table, has_term_settings: bool) -> bool:
    if len(prose.find_free_text(table, n_labels=0)) == len(table.columns):
        return True
    if not has_term_settings:
        return False
    reader = NumberReader(table, [])
    return all(_infer_kind(reader, i) == "category" for i in range(len(table.columns)))


def _infer_kind(reader: NumberReader, position: int) -> FeatureKind:
    """Return a column's kind from its type. An untyped one is a category if any cell is text."""
    declared = reader.table.columns[position].declared
    if declared == "date":
        return "date"
    if declared or reader.read(position).is_text.any():
        return "category"
    return "number"


def make_schema(features: list[Feature], label: str, has_header: bool) -> Schema:
    """Return the schema of columns that are all features, with the labels kept apart."""
    names = [feature.name for feature in features]
    while label.casefold() in map(str.casefold, names):
        label += "_"  # The label must not have a feature's name.
    return Schema(
        columns=names,
        has_header=has_header,
        label=label,
        labels_apart=True,
        features=features,
        identifiers=[],
        left_out={},
        group=None,
        missing=[],
        letter_case="keep",
    )


def join_texts(table: Table) -> list[str]:
    """Return each row's document, which is the text of all its columns."""
    return prose.join_documents(table, list(range(len(table.columns))))


def make_captions(table: Table) -> list[str]:
    """Return the start of each row's document."""
    return list(map(prose.make_excerpt, join_texts(table)))


def encode_rows(rows: Table | Matrix, schema: Schema) -> Matrix:
    """Return the matrix (rows, features) of rows whose columns are in the schema's order."""
    if schema.holds_distances and is_sparse(rows):
        return encode_distances(rows, "X")  # This refuses them, even if they are few.
    if not isinstance(rows, Table):
        if all(feature.kind == "number" for feature in schema.features):
            if not schema.is_sparse:
                rows = rows.toarray() if is_sparse(rows) else rows
                if schema.holds_distances:
                    return encode_distances(rows, "X")
                return np.asarray(rows, dtype=np.uint8 if rows.dtype == bool else None)
            if np.isfinite(rows.data if is_sparse(rows) else rows).all():
                from knnlab.arrays.sparse import to_sparse_rows

                return to_sparse_rows(rows)
        rows = replace(to_table(rows), file="X")
    if len(rows.columns) != len(schema.features):
        raise rows.error(
            f"its columns hold {len(rows.columns):,} features, but held {len(schema.features):,} "
            "in training. Give each vector the length that it had there."
        )
    encoded = encode_table(AlignedTable.in_order(rows, schema.names), schema)
    convert.warn_of_findings(encoded)
    return encoded.values
