"""The reader of a folder of images or text files, with a subfolder for each class."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from knnlab.io.folders import list_files
from knnlab.io.readers import text_file
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import format_count, format_list, quote_cell

_FILE_COLUMN = "file"
_IMAGE_ENDING = re.compile(r"\.(png|jpe?g|p[gpb]m|bmp|tiff?|gif|webp)", re.IGNORECASE)
_MAX_FILES_PER_IMAGE = 3  # An image may have notes of its own beside it.
_ABOUT = re.compile(r"(read_?me|licen[cs]e|copying|citation)(\.[a-z]+)?", re.IGNORECASE)
_TRAINING = re.compile(r"(.*[\W_])?train(ing)?([\W_].*|set)?", re.IGNORECASE)
_TEST = re.compile(r"(.*[\W_])?(test(ing)?|val(id|idation)?|dev)([\W_].*|set)?", re.IGNORECASE)


def read(request: Request) -> Table:
    """Read a folder, with a row for each file. The subfolder at the top is its label."""
    hints = request.hints
    files = [
        name for name in list_files(request.path) if not _ABOUT.fullmatch(PurePosixPath(name).name)
    ]
    images = {name for name in files if _IMAGE_ENDING.fullmatch(PurePosixPath(name).suffix)}
    has_many_images = 0 < len(files) <= _MAX_FILES_PER_IMAGE * len(images)
    is_of_images = hints.picture is not None or (has_many_images and not hints.is_text)
    skipped = set(files) - images if is_of_images else images
    names = [name for name in files if name not in skipped]
    if not names:
        if hints.picture:
            raise request.error("the folder holds no images. Check the path.")
        if hints.is_text:
            raise request.error("the folder holds no text files. Check the path.")
        raise request.error("the folder holds no images or text files. Check the path.")
    check_limit("rows", len(names), str(request.path))
    labels = Cells.of(name.partition("/")[0] if "/" in name else "" for name in names)
    if hints.needs_labels:
        _check_subfolders(list(filter(None, labels.distinct)), request)

    if is_of_images:
        from knnlab.io.readers.pictures import read_images  # Pillow is slow to load.

        table = read_images(names, request)
    else:
        table = _read_documents(names, request)
    notes = list(table.notes)
    if skipped:
        examples = format_list(map(quote_cell, sorted(skipped)), 3)
        notes.append(f"skipped {format_count(len(skipped), 'other file')} ({examples})")
    return replace(
        table,
        columns=[Column(_FILE_COLUMN, Cells.of(names), role="identifier"), *table.columns],
        labels=Column("class", labels, "category"),
        notes=notes,
    )


def _check_subfolders(subfolders: list[str], request: Request) -> None:
    """Stop if there are no subfolders, or if they are a split and not classes."""
    if not subfolders:
        raise request.error(
            "it has no subfolders. Put each class's files in a subfolder named after the class."
        )
    training = list(filter(_TRAINING.fullmatch, subfolders))
    test = list(filter(_TEST.fullmatch, subfolders))
    if training and test:
        raise request.error(
            f"its subfolders ({format_list(subfolders)}) are a split, not classes. Set data.path "
            f"to {(request.path / training[0]).as_posix()} and data.test_path to "
            f"{(request.path / test[0]).as_posix()}."
        )


def _read_documents(names: list[str], request: Request) -> Table:
    def read_document(name: str) -> str:
        file_request = replace(request, path=request.path / name)
        with file_request.reading_as("text"):
            return text_file.read_text(file_request)

    column = Column("text", Cells.of(map(read_document, names)), declared="text", role="text")
    return Table(str(request.path), [column], has_header=True)
