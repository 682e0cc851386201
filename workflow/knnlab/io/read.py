"""The one way in for a user's data, whatever its format and purpose."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from knnlab.io.file_names import TABLE_ENDINGS, get_ending, is_about_the_data
from knnlab.io.file_tree import FileTree, is_archive, open_tree
from knnlab.io.formats import DELIMITED, PARQUET, find_format
from knnlab.io.labels.of_rows import add_labels
from knnlab.io.read_file import check_rows, read_file
from knnlab.io.readers import folder
from knnlab.io.readers.request import LABELS_FILE_HINTS, Request
from knnlab.io.table import Table
from knnlab.text.phrases import format_list, quote_cell, shorten
from knnlab.text.translation import compose


def read_table(
    request: Request, labels_file: Path | None = None, label: str | None = None
) -> Table:
    """Read a file, a folder or an archive, and the file of its labels if there is one.

    `label` names the column to take from a labels file that has several.
    """
    label_table = None
    if labels_file:
        label_request = Request(labels_file, encoding=request.encoding, hints=LABELS_FILE_HINTS)
        label_table = read_table(label_request)
        hints = replace(request.hints, needs_labels=False, n_labels=len(label_table))
        request = replace(request, hints=hints)
    if not request.path.exists():
        raise request.error("the file does not exist. Check the path.")
    if request.path.is_file() and not request.path.stat().st_size:
        raise request.error("the file is empty. Check that it was saved or downloaded whole.")

    if request.path.is_dir() or is_archive(request.path):
        return _read_tree(request, label_table, label)
    if request.member:
        raise request.error("it is no folder or archive, so it has no member. Remove that key.")
    return add_labels(read_file(request), label_table, label, request.hints)


def _read_tree(request: Request, label_table: Table | None, label: str | None) -> Table:
    """Read a folder or an archive, or the `member` of it that the request names."""
    whole = open_tree(request.path, request.encoding)
    member = (request.member or "").strip("/")
    if member in whole.names:
        table = read_file(request.for_file(whole, member))
        table = add_labels(table, label_table, label, request.hints)
    else:
        tree = _enter_member(whole, member, request)
        inner_request = replace(request, path=request.path / member, member=None)
        one_table = _read_as_one_table(inner_request, tree)
        if one_table is not None:
            table = add_labels(one_table, label_table, label, request.hints)
        else:
            if label_table is None and request.hints.needs_labels:
                label_table = folder.find_listing(request, whole, tree)
            table = check_rows(folder.read(inner_request, tree, label_table, label), request)
    notes = [compose("read the member {name}", name=quote_cell(member))] if member else []
    return replace(table, notes=notes + table.notes)


def _enter_member(whole: FileTree, member: str, request: Request) -> FileTree:
    if not member:
        return whole
    tree = whole.enter(member)
    if not tree.names:
        top_names = dict.fromkeys(name.partition("/")[0] for name in whole.names)
        raise request.error(
            f"it has no member {shorten(member, 100)}. It holds {format_list(top_names)}."
        )
    return tree


def _read_as_one_table(request: Request, tree: FileTree) -> Table | None:
    """Read files that are one table or its parts. Return None if each file may be a row."""
    names = [name for name in tree.names if not is_about_the_data(name)]
    # Spark leaves files such as _SUCCESS beside its parts.
    parts = [name for name in names if not PurePosixPath(name).name.startswith("_")]
    if parts and all(PARQUET.matches(PurePosixPath(name)) for name in parts):
        from knnlab.io.readers.parquet import read_parts  # Arrow's Parquet is slow to load.

        folder.refuse_split(parts, request)
        return check_rows(read_parts(request, replace(tree, names=parts)), request)
    if len(names) != 1:
        return None
    has_table_ending = get_ending(names[0]) in TABLE_ENDINGS
    is_table = has_table_ending or find_format(PurePosixPath(names[0])) is not DELIMITED
    # An archive of one file is that file, compressed. A folder may hold one new document or image.
    if is_table or (tree.is_archive and not request.hints.picture):
        return read_file(request.for_file(tree, names[0]))
    return None
