"""The rows' documents or image files, which `ingest` keeps for a pretrained encoder to read."""

from dataclasses import dataclass, field
from itertools import compress

from knnlab.arrays.types import Bools
from knnlab.features.encoding import get_documents
from knnlab.schema.align import AlignedTable
from knnlab.schema.columns import Schema

CONTENTS_FILE = "contents.json"  # It holds a `RowContents`.


@dataclass(frozen=True)
class RowContents:
    """Each row's whole document, or else the names of its image files.

    `image_files` has one list for the training data, and a second for any separate test data.
    """

    documents: list[str] = field(default_factory=list)
    image_files: list[list[str]] = field(default_factory=list)


def collect_contents(
    files: list[AlignedTable], is_kept: list[Bools], schema: Schema
) -> RowContents | None:
    """Return the contents of each file's kept rows, or None without documents or image files."""
    if schema.cuts:
        pairs = zip(files, is_kept, strict=True)
        kept = (compress(get_documents(file, schema), mask.tolist()) for file, mask in pairs)
        return RowContents(documents=[document for of_file in kept for document in of_file])
    trees = [file.table.image_files for file in files]
    if not (schema.picture and any(trees)):
        return None
    names = [
        list(compress(tree.names, mask.tolist())) if tree else []
        for tree, mask in zip(trees, is_kept, strict=True)
    ]
    return RowContents(image_files=names)
