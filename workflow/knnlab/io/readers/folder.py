"""The reader of a folder or archive of images or text files, in which each file is a row."""

from dataclasses import dataclass, replace
from pathlib import PurePath, PurePosixPath

from knnlab.io import file_names, folder_classes
from knnlab.io.file_names import IMAGE_ENDINGS, TABLE_ENDINGS, UNREAD_IMAGE_ENDINGS, get_ending
from knnlab.io.file_tree import FileTree
from knnlab.io.formats import DELIMITED, find_format
from knnlab.io.labels.of_files import join_on_file_names, names_files
from knnlab.io.labels.of_rows import add_labels
from knnlab.io.read_file import read_file
from knnlab.io.readers import text_folder
from knnlab.io.readers.request import LABELS_FILE_HINTS, Request
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import check_limit
from knnlab.text.phrases import (
    compose_count,
    compose_list,
    format_count,
    format_list,
    quote_cell,
    shorten,
)
from knnlab.text.translation import Message, compose

_FILE_COLUMN = "file"
_FOLDER_COLUMN = "folder"
_LABEL_COLUMN = "class"
_MAX_FILES_PER_IMAGE = 3  # An image may have notes of its own beside it.
_TEXT_ENDINGS = frozenset({".txt", ".md", ".xml", ".json", ".html", ".eml", *TABLE_ENDINGS})
# An archive that `uses_old_rules` was made when these did not count as images.
_NEW_IMAGE_ENDINGS = frozenset({".jpe", ".jfif", ".pnm", ".avif", ".jp2"})
_MAX_LISTINGS = 10  # A folder with more tables is not searched for one that labels its images.


@dataclass(frozen=True)
class _PathLabels:
    """Each file's class by its path, and its `group`: a folder that is not the class, or ""."""

    classes: list[str]
    groups: list[str]
    notes: list[Message]


def read(
    request: Request, tree: FileTree, label_table: Table | None = None, label: str | None = None
) -> Table:
    """Read the files. Their labels are in the `label_table`, or else in their paths."""
    hints = request.hints
    names, is_of_images, notes = _select_files(request, tree, label_table)
    joined = None
    if label_table is not None and not hints.uses_old_rules:
        joined = join_on_file_names(names, label_table, label, hints)
    if joined:
        table = read_files(request, tree, [names[row] for row in joined.rows], is_of_images)
        columns = table.columns + joined.other_columns
        notes = joined.notes + table.notes + notes
        return replace(table, columns=columns, labels=joined.labels, notes=notes)

    path_labels = _label_by_paths(names, request)
    if not is_of_images and label_table is None and path_labels is None:
        table_of_lines = text_folder.read_class_files(request, tree, names)
        if table_of_lines is not None:
            return replace(table_of_lines, notes=table_of_lines.notes + notes)
    if path_labels is None and hints.needs_labels:
        raise request.error(
            f"it has no subfolders, and its files' names ({format_list(names, 3)}) do not start "
            "with their classes. Put each class's files in a subfolder named after the class, or "
            "name a table of files and labels: data.path: {file: ..., labels_file: ...}. If one of "
            "them holds all the rows, name that file."
        )
    table = read_files(request, tree, names, is_of_images)
    table = replace(table, notes=table.notes + notes)
    if path_labels is None:
        if label_table is not None and len(label_table.columns) > 1:
            note = compose(
                "matched the labels to the files by their order, since no column names the files"
            )
            table = replace(table, notes=[note, *table.notes])
        return add_labels(table, label_table, label, hints)
    columns = list(table.columns)
    if len(set(path_labels.groups) - {""}) > 1:
        columns.append(Column(_FOLDER_COLUMN, Cells.of(path_labels.groups), role="identifier"))
    labels = Column(_LABEL_COLUMN, Cells.of(path_labels.classes), "category")
    return replace(table, columns=columns, labels=labels, notes=path_labels.notes + table.notes)


def read_files(request: Request, tree: FileTree, names: list[str], is_of_images: bool) -> Table:
    """Return a table without labels, which has a row for each of those images or documents."""
    if is_of_images:
        from knnlab.io.readers.pictures import read_images  # Pillow is slow to load.

        table = replace(read_images(tree, names, request), image_files=replace(tree, names=names))
    else:
        table = text_folder.read_documents(request, tree, names)
    file_column = Column(_FILE_COLUMN, Cells.of(names), role="identifier")
    return replace(table, columns=[file_column, *table.columns])


def _find_images(request: Request, tree: FileTree, files: list[str]) -> set[str]:
    """Return the files that have an image's ending, or an unknown one and an image's content."""
    if request.hints.uses_old_rules:
        return {name for name in files if get_ending(name) in IMAGE_ENDINGS - _NEW_IMAGE_ENDINGS}
    images = {name for name in files if get_ending(name) in IMAGE_ENDINGS}
    unknown = [
        name for name in files if name not in images and get_ending(name) not in _TEXT_ENDINGS
    ]
    if unknown:
        from knnlab.io.readers.pictures import is_image

        images.update(name for name in unknown if is_image(tree, name))
    return images


def _select_files(
    request: Request, tree: FileTree, label_table: Table | None
) -> tuple[list[str], bool, list[Message]]:
    """Return the files to read, whether they are images, and a note on any that are skipped."""
    hints = request.hints
    files = [name for name in tree.names if not file_names.is_about_the_data(name)]
    if label_table is not None and not hints.uses_old_rules:  # It may lie among the files.
        labels_name = PurePath(label_table.file).name
        files = [name for name in files if name != labels_name]
    images = _find_images(request, tree, files)
    if not (hints.is_text or hints.uses_old_rules):
        _refuse_unread_images(files, images, request)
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
    if not is_of_images:
        _refuse_tables(names, request)
    examples = compose_list(map(quote_cell, sorted(skipped)), 3)
    other_files = compose_count(len(skipped), "other file")
    note = compose("skipped {files} ({examples})", files=other_files, examples=examples)
    return names, is_of_images, [note] if skipped else []


def _refuse_unread_images(files: list[str], images: set[str], request: Request) -> None:
    """Stop if some folder has only images of a format that knnlab cannot read."""
    read_folders = {name.rpartition("/")[0] for name in images}
    unread = [
        name
        for name in files
        if get_ending(name) in UNREAD_IMAGE_ENDINGS and name.rpartition("/")[0] not in read_folders
    ]
    if unread:
        raise request.error(
            f"knnlab cannot read the format of {format_count(len(unread), 'image')} "
            f"({format_list(unread, 3)}). Convert them to PNG or JPEG."
        )


def _refuse_tables(names: list[str], request: Request) -> None:
    """Stop if the files lie side by side, and some are tables, which must not become documents."""
    if folder_classes.has_subfolders(names):
        return
    tables = [
        name
        for name in names
        if get_ending(name) in TABLE_ENDINGS or find_format(PurePosixPath(name)) is not DELIMITED
    ]
    is_listed = request.hints.n_labels is not None
    if 2 * len(tables) >= len(names) and not (is_listed or request.hints.is_text):
        raise request.error(
            f"it holds {format_list(names)}, and not one table. Name the table's file, which in an "
            "archive is data.path: {file: ..., member: ...}."
        )


def refuse_split(names: list[str], request: Request) -> None:
    """Stop if the names of these files or folders say that they are a training and a test set."""
    training = list(filter(file_names.is_training_name, names))
    tests = filter(file_names.is_test_name, names)
    test = next(tests, None) or next(filter(file_names.is_validation_name, names), None)
    if len(training) > 1 and test:
        raise request.error(
            f"its contents ({format_list(names)}) are several parts of a training set, and a test "
            "set. Put the parts in a folder named train, and the others in one named test. If "
            "they are classes, set data.class_level to 1."
        )
    if training and test:
        raise request.error(
            f"its contents ({format_list(names)}) are a training and a test set. Set data.path to "
            f"{(request.path / training[0]).as_posix()} and data.test_path to "
            f"{(request.path / test).as_posix()}. In an archive, give each as "
            "{file: ..., member: ...}. If they are classes, set data.class_level to 1."
        )


def _label_by_paths(names: list[str], request: Request) -> _PathLabels | None:
    """Return the classes that the files' folders or names give, or None if they give none."""
    hints = request.hints
    if not hints.needs_labels:
        return None
    if hints.uses_old_rules:
        return _PathLabels(folder_classes.list_folders_at(names, 0), [], [])
    level = _choose_class_level(names, request)
    if level is None:
        classes = folder_classes.find_classes_in_names(names, hints.values)
        note = compose("took each file's class from the start of its name")
        return _PathLabels(classes, [], [note]) if classes else None

    groups = folder_classes.list_folders_at(names, level + 1)
    top_level = folder_classes.find_top_level(names)
    if not any(groups) and level > top_level:
        groups = folder_classes.list_folders_at(names, level - 1)
    notes = []
    if top_level and level >= top_level:
        wrapper = file_names.find_common_folder(names).rstrip("/")
        notes.append(compose("found the classes inside {folder}", folder=quote_cell(wrapper)))
    return _PathLabels(folder_classes.list_folders_at(names, level), groups, notes)


def _choose_class_level(names: list[str], request: Request) -> int | None:
    """Return the level of the folders that are the classes, counted from 0, or None if none is."""
    level = folder_classes.find_top_level(names)
    known_level = folder_classes.find_level_of(names, request.hints.values)
    if known_level is not None:
        return known_level
    if request.class_level:
        level += request.class_level - 1
        if not any(folder_classes.list_folders_at(names, level)):
            raise request.error(
                f"it has no folders at data.class_level {request.class_level}. Use a lower level."
            )
        return level
    upper = folder_classes.list_folders_at(names, level)
    if not any(upper):
        return None
    upper_names = list(filter(None, dict.fromkeys(upper)))
    refuse_split(upper_names, request)
    lower = folder_classes.list_folders_at(names, level + 1)
    copy = folder_classes.find_copy_of_classes(upper, lower)
    if copy:
        raise request.error(
            f"its folder {shorten(copy)} has the same subfolders as the folder around it, so it "
            "may be a second copy of the data. Name that folder, or remove it. If it is a class, "
            "set data.class_level to 1."
        )
    if folder_classes.are_crossed(upper, lower):
        raise request.error(
            f"the classes could be its folders {format_list(upper_names, 5)}, or the folders "
            f"{format_list(filter(None, dict.fromkeys(lower)), 5)} inside each of those. Set "
            "data.class_level to 1 for the former, or to 2 for the latter."
        )
    return level


def find_listing(request: Request, whole: FileTree, tree: FileTree) -> Table | None:
    """Return the table in a folder that labels its images, if they lie side by side.

    The images are in `tree`, which is the `whole` folder or a part of it.
    """
    images = [name for name in tree.names if get_ending(name) in IMAGE_ENDINGS]
    tables = [name for name in whole.names if file_names.may_list_labels(name)]
    if not images or len(tables) > _MAX_LISTINGS or request.hints.uses_old_rules:
        return None
    if folder_classes.has_subfolders(images):
        return None
    listings = {}
    for name in tables:
        listing_request = Request(request.path, encoding=request.encoding, hints=LABELS_FILE_HINTS)
        table = read_file(listing_request.for_file(whole, name))
        if names_files(table, images):
            note = compose("took the labels from {file}", file=quote_cell(name))
            listings[name] = replace(table, notes=[note])
    # The training and the test images may have the same names, each with a table of its own.
    for_member = [name for name in listings if file_names.have_one_role(name, request.member or "")]
    if len(for_member) == 1:
        return listings[for_member[0]]
    if len(listings) > 1:
        raise request.error(
            f"its labels could be in any of {format_list(listings)}. Name one: "
            "data.path: {file: ..., labels_file: ...}."
        )
    return next(iter(listings.values()), None)
