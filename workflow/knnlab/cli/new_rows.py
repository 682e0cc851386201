"""Reading the rows that `knnlab predict` is given: files, standard input, or typed documents."""

import io
import sys
from dataclasses import replace
from pathlib import Path

from knnlab.config.schema import Source
from knnlab.config.sources import complete_source
from knnlab.errors import KnnlabError
from knnlab.io.file_names import IMAGE_ENDINGS, TABLE_ENDINGS, get_ending
from knnlab.io.file_tree import FileTree, is_archive
from knnlab.io.read import read_table
from knnlab.io.read_file import read_file
from knnlab.io.readers import folder
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table
from knnlab.model import SavedModel
from knnlab.schema.hints import make_later_file_hints
from knnlab.text.phrases import make_printable

_STANDARD_INPUT = "-"


def read_new_rows(model: SavedModel, files: list[str], texts: list[str], threads: int) -> Table:
    """Return the rows as one table. Each text, image, or one of several text files is a row."""
    if bool(files) == bool(texts):
        raise KnnlabError(
            'Give either the files to predict, - for standard input, or --text "a document".'
        )
    if texts:
        return _tabulate_texts(model, texts)
    hints = make_later_file_hints(model.schema, labelled=False)
    request = Request(Path(files[0]), **model.reading, hints=hints, threads=threads)
    if files == [_STANDARD_INPUT]:
        return _read_standard_input(replace(request, path=Path("standard input")))
    if len(files) > 1 or (_is_image(files[0]) and not request.path.is_dir()):
        return _read_one_row_from_each(files, request)
    source = complete_source(Source(file=files[0]), hints.picture is not None, needs_labels=False)
    labels_file = Path(source.labels_file) if source.labels_file else None
    return read_table(replace(request, path=Path(source.file)), labels_file)


def describe_split_document(model: SavedModel, files: list[str], table: Table) -> str | None:
    """Return a note if one file was read as a document for each line, which may be a surprise.

    It is one if the model was trained on a folder, in which each whole file was a document.
    """
    schema = model.schema
    was_folder = schema.kind == "text" and schema.labels_apart and schema.identifiers == ["file"]
    if not was_folder or len(files) != 1 or len(table) < 2 or len(table.columns) > 1:
        return None
    if files == [_STANDARD_INPUT]:
        source = "standard input"
    elif Path(files[0]).is_file() and get_ending(files[0]) not in TABLE_ENDINGS:
        source = make_printable(files[0])
    else:
        return None
    return (
        f"Each line of {source} was predicted on its own. For one prediction of the whole text, "
        "put it in a file in a folder and name the folder, or give it with --text."
    )


def _is_image(file: str) -> bool:
    return get_ending(file) in IMAGE_ENDINGS


def _tabulate_texts(model: SavedModel, texts: list[str]) -> Table:
    if model.schema.kind != "text":
        raise KnnlabError("--text needs a model of documents. Give this one a file of rows.")
    # A document may have been joined from several columns.
    first, *others = model.features
    columns = [Column(first, Cells.of(texts), "text")]
    columns += [Column(name, Cells.of([""] * len(texts)), "text") for name in others]
    return Table("--text", columns, has_header=True)


def _read_standard_input(request: Request) -> Table:
    content = sys.stdin.buffer.read()
    if not content:
        raise request.error("it is empty. Pipe the rows in, or name a file.")
    if request.hints.picture:
        from knnlab.io.readers.pictures import is_image

        tree = FileTree([_STANDARD_INPUT], lambda _: io.BytesIO(content))
        if is_image(tree, _STANDARD_INPUT):
            return folder.read_files(request, tree, tree.names, is_of_images=True)
    try:
        return read_file(replace(request, opener=lambda: io.BytesIO(content)))
    except KnnlabError as error:
        raise KnnlabError(
            f"{error} Standard input is read as plain text, such as CSV. For any other format, "
            "name the file in place of -."
        ) from error


def _read_one_row_from_each(files: list[str], request: Request) -> Table:
    hints = request.hints
    for file in files:
        name = make_printable(file)
        path = Path(file)
        if file != _STANDARD_INPUT and not path.exists():
            raise KnnlabError(f"{name}: the file does not exist. Check the path.")
        if _is_image(file) and not hints.picture:
            raise KnnlabError(f"{name} is an image, and this model was not trained on images.")
        holds_rows = not path.is_file() or is_archive(path) or get_ending(file) in TABLE_ENDINGS
        if holds_rows or not (hints.picture or hints.is_text):
            raise KnnlabError(
                f"{name} is not one image or document, so it cannot be given with other files. "
                "Predict one table or folder at a time."
            )
    tree = FileTree(files, io.FileIO, is_archive=False)
    request = replace(request, path=Path())
    return folder.read_files(request, tree, files, is_of_images=hints.picture is not None)
