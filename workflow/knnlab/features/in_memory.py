"""The estimator's rows: every column is a feature, of the kind that its type says.

The workflow looks for identifiers and other columns to leave out, and asks the user when in doubt.
An estimator cannot ask, so it does not look. Nor are its rows checked for likely mistakes: in
cross-validation, a fold may well have only categories that the others lack.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from knnlab.arrays.types import Ints, Matrix, is_sparse
from knnlab.features import convert, terms
from knnlab.features.encoding import encode_table
from knnlab.io.numbers import NumberReader
from knnlab.io.readers.matrices import densify_if_small
from knnlab.io.readers.memory import to_table
from knnlab.io.table import Table
from knnlab.io.words import TOKENIZER_VERSION
from knnlab.schema import prose
from knnlab.schema.align import AlignedTable
from knnlab.schema.apply import fit_feature
from knnlab.schema.columns import Feature, Schema
from knnlab.schema.resolved import FeatureKind


def read_rows(X: Any) -> Table | Matrix:
    """Return a matrix of numbers unchanged, and any other checked rows as a table."""
    is_matrix = isinstance(X, np.ndarray) or is_sparse(X)
    if is_matrix and X.dtype.kind in "biuf":
        return X
    return replace(to_table(X), file="X")


def infer_schema(rows: Table | Matrix, label: str, term_settings: list[str] | None) -> Schema:
    """Return the schema of the training rows, without its classes.

    `term_settings` are the values of `model.terms`. If they are given, any columns of text are
    documents. Otherwise they are so only if all of them look like free text.
    """
    if not isinstance(rows, Table):
        features = [Feature(f"column_{i + 1}", "number") for i in range(rows.shape[1])]
        schema = _make_schema(features, label, has_header=False)
        return replace(schema, is_sparse=is_sparse(densify_if_small(rows)))
    rows.check_names()
    if _holds_documents(rows, has_term_settings=bool(term_settings)):
        term_settings = term_settings or ["words"]
        features = [Feature(name, "text") for name in rows.names]
        schema = _make_schema(features, label, rows.has_header)
        _, vocabulary = terms.count_terms(_join_texts(rows), term_settings)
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
    features = [
        fit_feature(reader, position, _infer_kind(reader, position), "keep")
        for position in range(len(rows.columns))
    ]
    return _make_schema(features, label, rows.has_header)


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


def _make_schema(features: list[Feature], label: str, has_header: bool) -> Schema:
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


def _join_texts(table: Table) -> list[str]:
    return prose.join_documents(table, list(range(len(table.columns))))


def make_captions(table: Table, row_indices: Ints) -> list[str]:
    """Return the start of the document in each of those rows."""
    texts = _join_texts(table)
    return [prose.make_excerpt(texts[row]) for row in row_indices]


def encode_rows(rows: Table | Matrix, schema: Schema) -> Matrix:
    """Return the matrix (rows, features) of rows whose columns are in the schema's order."""
    if not isinstance(rows, Table):
        if all(feature.kind == "number" for feature in schema.features):
            if not schema.is_sparse:
                rows = rows.toarray() if is_sparse(rows) else rows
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
