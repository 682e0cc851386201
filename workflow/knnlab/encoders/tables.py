"""The documents or images of a table that has been read."""

from functools import partial

from knnlab.encoders.contents import (
    Contents,
    list_documents,
    list_image_files,
    list_pixel_rows,
)
from knnlab.features.encoding import encode_table, get_documents
from knnlab.schema.align import AlignedTable
from knnlab.schema.columns import Schema


def list_table_contents(aligned: AlignedTable, schema: Schema) -> Contents:
    """Return a table's documents, its image files, or else the images of its rows of pixels."""
    if schema.cuts:
        return list_documents(get_documents(aligned, schema))
    tree = aligned.table.image_files
    if tree:
        return list_image_files(tree.names, [partial(tree.open, name) for name in tree.names])
    assert schema.picture
    return list_pixel_rows(encode_table(aligned, schema).values, schema.picture)
