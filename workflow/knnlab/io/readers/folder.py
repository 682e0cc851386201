"""A folder of pictures or of text files, with a subfolder for each class where there are labels."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from knnlab.io.folders import list_files
from knnlab.io.readers import text_file
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import format_count, format_list, quote_cell

FILE = "file"  # The column that names each row's file.
_PICTURES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".pgm",
    ".ppm",
    ".pbm",
    ".bmp",
    ".tif",
    ".tiff",
    ".gif",
    ".webp",
}
_ABOUT = re.compile(r"(read_?me|licen[cs]e|copying|citation)(\.[a-z]+)?", re.IGNORECASE)
_TRAINING = re.compile(r"(.*[\W_])?train(ing)?([\W_].*|set)?", re.IGNORECASE)
_HELD_OUT = re.compile(r"(.*[\W_])?(test(ing)?|val(id|idation)?|dev)([\W_].*|set)?", re.IGNORECASE)


def _refuse_splits(classes: list[str], request: Request) -> None:
    train, held = (list(filter(own.fullmatch, classes)) for own in (_TRAINING, _HELD_OUT))
    if train and held:
        raise request.error(
            f"its subfolders ({format_list(classes)}) are a split, not classes. Set data.path to "
            f"{(request.path / train[0]).as_posix()} and data.test_path to "
            f"{(request.path / held[0]).as_posix()}."
        )


def _texts(names: list[str], request: Request) -> Table:
    def text(name: str) -> str:
        own = replace(request, path=request.path / name)
        with own.library("text"):
            return "".join(text_file.blocks(own, text_file.BLOCK))

    return Table(
        str(request.path), [Column("text", Cells.of(map(text, names)), "text", "text")], True
    )


def read(request: Request) -> Table:
    everything = [
        name for name in list_files(request.path) if not _ABOUT.fullmatch(PurePosixPath(name).name)
    ]
    pictures = [name for name in everything if PurePosixPath(name).suffix.lower() in _PICTURES]
    hints = request.hints
    # A picture may have a note of its own beside it.
    is_of_pictures = bool(hints.picture) or (
        not hints.is_text and 0 < len(everything) <= 3 * len(pictures)
    )
    skipped = set(everything) - set(pictures) if is_of_pictures else set(pictures)
    if not (names := [name for name in everything if name not in skipped]):
        kind = (
            "pictures"
            if hints.picture
            else "text files"
            if hints.is_text
            else "pictures or text files"
        )
        raise request.error(f"the folder holds no {kind}. Check the path.")
    check_limit("rows", len(names), str(request.path))
    labels = Cells.of(name.partition("/")[0] if "/" in name else "" for name in names)
    if hints.needs_labels:
        _refuse_splits(list(filter(None, labels.distinct)), request)
        if not any(labels.distinct):
            raise request.error("it has no subfolders. Put each class's files in one of its name.")
    if is_of_pictures:
        from knnlab.io.readers import pictures as reader

        table = reader.read(names, request)
    else:
        table = _texts(names, request)
    shown = format_list(map(quote_cell, sorted(skipped)), 3)
    return replace(
        table,
        columns=[Column(FILE, Cells.of(names), role="identifier"), *table.columns],
        labels=Column("class", labels, "category"),
        notes=table.notes
        + [f"skipped {format_count(len(skipped), 'other file')} ({shown})"] * bool(skipped),
    )
