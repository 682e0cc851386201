"""Reading a folder's text files: each as one document, or each as a class with one on each line."""

from dataclasses import replace

from knnlab.io.file_tree import FileTree
from knnlab.io.folder_classes import name_class_files
from knnlab.io.readers import documents, text_file
from knnlab.io.readers.request import Request
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import compose_count, compose_list, format_list, quote_cell
from knnlab.text.translation import Message, compose

_MIN_LINES_OF_CLASS = 2
_MAX_COPIES = 5  # Of a document, on average.
_SAMPLED_LINES = 200


def read_documents(request: Request, tree: FileTree, names: list[str]) -> Table:
    """Return a table with a row for each file."""
    texts, notes = _read_texts(request, tree, names)
    return Table(str(request.path), [_make_text_column(texts)], has_header=True, notes=notes)


def read_class_files(request: Request, tree: FileTree, names: list[str]) -> Table | None:
    """Return a table with a row for each line, or None unless each file stands for a class."""
    hints = request.hints
    classes = name_class_files(names)
    if not classes or not (hints.needs_labels or hints.values.issuperset(classes)):
        return None
    texts, notes = _read_texts(request, tree, names)
    identifiers = []
    lines: list[str] = []
    labels = []
    for name, class_name, text in zip(names, classes, texts, strict=True):
        numbered = {i: line for i, line in enumerate(text.split("\n"), 1) if line.strip()}
        sample = list(numbered.values())[:_SAMPLED_LINES]
        if len(sample) < _MIN_LINES_OF_CLASS or documents.are_table_rows(sample):
            return None
        if _MAX_COPIES * len(set(sample)) < len(sample):  # It may be the labels of another file.
            return None
        identifiers += [f"{name}:{number}" for number in numbered]
        lines += numbered.values()
        labels += [class_name] * len(numbered)
    check_limit("rows", len(lines), str(request.path))
    return Table(
        str(request.path),
        [Column("file", Cells.of(identifiers), role="identifier"), _make_text_column(lines)],
        has_header=True,
        labels=Column("class", Cells.of(labels), "category"),
        notes=[compose("took each file for a class, and each of its lines for a document"), *notes],
    )


def _make_text_column(texts: list[str]) -> Column:
    return Column("text", Cells.of(texts), declared="text", role="text")


def _try_to_read(request: Request) -> str | None:
    """Return a file's text, or None if it has another encoding."""
    try:
        with request.reading_as("text"):
            return text_file.read_text(request)
    except text_file.EncodingError:
        return None


def _read_texts(
    request: Request, tree: FileTree, names: list[str]
) -> tuple[list[str], list[Message]]:
    """Return each file's text, and a note if some may have another encoding than the rest."""
    text_of = {name: _try_to_read(request.for_file(tree, name)) for name in names}
    failed = [name for name, text in text_of.items() if text is None]
    # Text in another encoding is hardly ever valid UTF-8, unless it is all ASCII.
    beyond_ascii = [name for name, text in text_of.items() if text is None or not text.isascii()]
    is_utf8 = request.encoding in (None, "utf-8-sig")
    in_utf8 = []
    if failed or not is_utf8:
        utf8_request = replace(request, encoding=None)
        in_utf8 = [name for name in beyond_ascii if _try_to_read(utf8_request.for_file(tree, name))]
    in_other = sorted(set(beyond_ascii) - set(in_utf8))
    if failed and in_utf8 and in_other:
        raise request.error(
            f"its files have different encodings: {format_list(in_utf8, 3)} can be read as UTF-8, "
            f"and {format_list(in_other, 10)} cannot. One data.encoding cannot serve both, so "
            "save them all as UTF-8."
        )
    if failed:
        text_file.read_text(request.for_file(tree, failed[0]))  # This raises the file's error.
    notes = []
    if in_utf8:
        files = compose_count(len(in_utf8), "file")
        examples = compose_list(map(quote_cell, in_utf8), 3)
        template = "used data.encoding also for {files} that may be UTF-8 ({examples})"
        notes.append(compose(template, files=files, examples=examples))
    return [text or "" for text in text_of.values()], notes
