"""Encoding the documents or images that a Python caller holds."""

import warnings
from dataclasses import replace
from typing import Any

from knnlab.arrays.types import Numbers
from knnlab.encoders.contents import Contents, find_images, list_images
from knnlab.encoders.encode import Embeddings, encode_contents
from knnlab.encoders.tables import list_table_contents
from knnlab.errors import KnnlabError
from knnlab.features.findings import report_cut_documents
from knnlab.features.in_memory import make_schema
from knnlab.io.readers.memory import to_table, unwrap_rows
from knnlab.io.table import Picture
from knnlab.records.encoding import EncoderSource
from knnlab.schema.align import align
from knnlab.schema.columns import Feature, Schema

_CALLER_OF_PREDICT = 6  # The level in the stack that a warning points to.
_THUMBNAIL = Picture(32, 32)  # A folder is read at this size, though the encoder opens each file.


def make_image_schema(label: str) -> Schema:
    """Return the schema that a folder of images has, so that a saved model can read one."""
    pixels = [Feature(f"pixel_{i + 1}", "number") for i in range(_THUMBNAIL.n_values)]
    schema = make_schema(pixels, label, has_header=True)
    return replace(
        schema, columns=["file", *schema.names], identifiers=["file"], picture=_THUMBNAIL
    )


def encode_with_warning(contents: Contents, source: EncoderSource, threads: int) -> Embeddings:
    """Encode some contents, and warn if documents were cut."""
    embeddings = encode_contents(contents, source, threads)
    result = embeddings.result
    for finding in report_cut_documents(result.n_cut, result.most_tokens, source.name, "the rows"):
        warnings.warn(f"[{finding.code}] {finding.message}", stacklevel=_CALLER_OF_PREDICT)
    return embeddings


def encode_new_rows(
    rows: Any, schema: Schema, source: EncoderSource, threads: int
) -> Numbers | None:
    """Return the vectors of new rows for a model with that schema, or None if there are none."""
    if isinstance(rows, list | tuple) and not rows:
        return None
    images = find_images(rows) if schema.picture else None
    if images:
        return encode_with_warning(list_images(images), source, threads).vectors
    if schema.kind == "pictures":
        raise KnnlabError(
            "This model takes a list of images: their paths, Pillow images, or arrays of the shape "
            "(height, width) or (height, width, 3). Put a single image in a list."
        )
    table = to_table(unwrap_rows(rows))
    if len(table) == 0:
        return None
    contents = list_table_contents(align(table, schema, labelled=False), schema)
    return encode_with_warning(contents, source, threads).vectors
