"""Stopping where the default features are probably not what the user wants to classify."""

import numpy as np

from knnlab.io.file_names import IMAGE_ENDINGS, get_ending
from knnlab.io.numbers import NumberReader
from knnlab.io.prose import are_sentences
from knnlab.io.spelling import is_id_header
from knnlab.io.table import Cells, Table
from knnlab.schema import kinds
from knnlab.text.phrases import format_list, format_option, shorten

_MAX_CODE_COLUMNS = 6
_MAX_MEDIAN_COUNT = 10
_MIN_IDENTIFIERS = 10
_SAMPLED_CELLS = 100


def _holds_counts_or_codes(reader: NumberReader, position: int) -> bool:
    """Return whether a column is anything but measurements."""
    if reader.table.columns[position].is_sparse:
        return False
    if kinds.infer_kind(reader, position) != "number":
        return True
    parsed = reader.read(position)
    values = parsed.values[np.isfinite(parsed.values)]
    if parsed.has_fractions:
        return False
    has_few_values = len(np.unique(values)) <= min(kinds.MAX_GRADES, len(values) / 2)
    return has_few_values or bool(np.median(np.abs(values)) <= _MAX_MEDIAN_COUNT)


def refuse_codes_beside_text(
    reader: NumberReader, features: list[int], dropped: list[int], unused_text: list[int]
) -> None:
    """Stop if most rows have sentences, and the features are a few small counts or codes.

    The `dropped` columns count too, so that leaving a feature out changes no answer.
    """
    table = reader.table
    if not unused_text:
        return
    dropped = [i for i in dropped if kinds.infer_kind(reader, i) in ("number", "category")]
    columns = [*features, *dropped]
    if len(columns) > _MAX_CODE_COLUMNS:
        return
    if not all(_holds_counts_or_codes(reader, position) for position in columns):
        return
    documents = []
    for position in unused_text:
        texts = list(filter(None, table.columns[position].cells.texts()))
        if 2 * len(texts) > len(table) and are_sentences(texts):
            documents.append(table.names[position])
    if documents:
        names = [table.names[position] for position in features]
        raise table.error(
            f"the features could be the text in {format_list(documents)}, or the counts and codes "
            f"in {format_list(names)}. Choose with {format_option('data.text', documents)} or "
            f"{format_option('data.features', names)}."
        )


def refuse_image_names(table: Table, features: list[int]) -> None:
    """Stop if the only feature has the names of image files, or identifiers that may be such."""
    if len(features) != 1 or table.columns[features[0]].is_sparse:
        return
    column = table.columns[features[0]]
    is_identifier = is_id_header(column.header) and len(column.cells.distinct) == len(table)
    if is_identifier and len(table) >= _MIN_IDENTIFIERS:
        name = table.names[features[0]]
        raise table.error(
            f"its only feature, {shorten(name)}, is an identifier. If it names files, give their "
            "folder, and this file as their labels: data.path: {file: FOLDER, labels_file: "
            f"THIS_FILE}}. To use it as a feature, add {format_option('data.features', [name])}."
        )
    cells = column.content
    if not isinstance(cells, Cells):
        return
    sample = cells.distinct[:_SAMPLED_CELLS]
    if 2 * sum(get_ending(cell) in IMAGE_ENDINGS for cell in sample) > len(sample):
        raise table.error(
            f"its only feature, {shorten(table.names[features[0]])}, holds the names of images, "
            "and not the images. Name their folder, and this file as their labels: "
            "data.path: {file: FOLDER, labels_file: THIS_FILE}."
        )
