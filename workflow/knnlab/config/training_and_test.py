"""Recognising files or folders as a training set, a test set and new rows."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from knnlab.config.load import RawConfig, override, validate
from knnlab.config.schema import Config, Data, Source
from knnlab.config.variants import prefix_errors
from knnlab.errors import KnnlabError
from knnlab.io import file_names, folder_classes
from knnlab.io.file_names import IMAGE_ENDINGS, get_ending
from knnlab.io.file_tree import is_archive, open_tree
from knnlab.io.formats import IDX, find_format
from knnlab.io.spelling import LABEL_HEADERS, normalize_name
from knnlab.text.phrases import format_list, make_printable

if TYPE_CHECKING:
    from knnlab.io.table import Column, Table

_MAX_MEMBERS = 6
_PREVIEW_CHARACTERS = 2**20
_ROLE_SENTENCES = {
    "data.path": "The training rows are in {}.",
    "data.test_path": "The test rows are in {}.",
    "predict.path": "The rows in {} have no labels, and get predictions.",
}


@dataclass(frozen=True)
class Completion:
    """The `changes` to a config, by dotted key, and the sentences that tell the user of them."""

    changes: RawConfig = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def assign(self, key: str, source: Source) -> None:
        """Give a source the role that the config's `key` stands for."""
        self.changes[key] = source.model_dump()
        name = Path(source.file, source.member or "").as_posix()
        self.notes.append(_ROLE_SENTENCES[key].format(make_printable(name)))


@dataclass(frozen=True)
class _LackedLabel:
    """A label column that the training table has and the later table lacks.

    It `is_usual` if knnlab would take it for the label without seeing the later table. Otherwise
    `name` is what `data.label` must be set to, if the column has a name.
    """

    name: str | None
    is_usual: bool


def pair_files(first: str, second: str, overrides: RawConfig) -> tuple[Config, list[str]] | None:
    """Return the config of two files that belong together, or None if they are two data sets."""
    if file_names.are_training_and_test(second, first):
        first, second = second, first
    are_named = file_names.are_training_and_test(first, second)
    raw = override({"data": {"path": first}}, overrides)
    config = validate(raw)
    training = config.data.path
    later = Source(file=second)
    if not (training and Path(first).exists() and Path(second).exists()) or config.data.test_path:
        return None

    completion = Completion()
    completion.assign("data.path", training)
    if Path(first).is_dir() or is_archive(Path(first)):
        if not are_named:
            return None
        names = [open_tree(Path(path)).names for path in (first, second) if _is_tree(Path(path))]
        is_labelled = len(names) < 2 or _has_labels(names[1], names[0])
    else:
        lacked = _find_lacked_label(config.data, training, later)
        if not (are_named or (lacked and lacked.is_usual)):
            return None
        is_labelled = lacked is None
        if lacked and lacked.name:
            _name_label(completion, lacked.name)
    completion.assign("data.test_path" if is_labelled else "predict.path", later)
    with prefix_errors("".join(f"{note} " for note in completion.notes)):
        return validate(override(raw, completion.changes)), completion.notes


def split_folder(config: Config, source: Source) -> Completion:
    """Split a folder or archive whose members' names say that they are for training and testing."""
    path = Path(source.file)
    if source.member or not _is_tree(path):
        return Completion()
    tree = open_tree(path, source.encoding or config.data.encoding)
    names = [name for name in tree.names if not file_names.is_about_the_data(name)]
    wrapper = file_names.find_common_folder(names) if names else ""
    inner_names = [name.removeprefix(wrapper) for name in names]
    folders = list(dict.fromkeys(name.partition("/")[0] for name in inner_names if "/" in name))
    members = folders or inner_names
    tables = [name for name in inner_names if "/" not in name and file_names.may_list_labels(name)]
    has_images = any(get_ending(name) in IMAGE_ENDINGS for name in names)
    if _has_training_name(tables) and not (has_images or _has_training_name(folders)):
        # Folders of other things may lie beside train.csv and test.csv.
        members = list(dict.fromkeys(name.partition("/")[0] for name in inner_names))
        folders = []
    training = list(filter(file_names.is_training_name, members))
    tests = list(filter(file_names.is_test_name, members))
    validations = list(filter(file_names.is_validation_name, members))
    if len(training) != 1 or not (tests or validations) or max(len(tests), len(validations)) > 1:
        return Completion()
    if len(members) > _MAX_MEMBERS:  # Among many classes there may be a train and a test tube.
        return Completion()

    def locate(member: str) -> Source:
        return source.model_copy(update={"member": wrapper + member})

    completion = Completion()
    completion.assign("data.path", locate(training[0]))
    unused = [member for member in members if member != training[0]]
    for member in dict.fromkeys(tests + validations):
        if folders:
            training_names = tree.enter(wrapper + training[0]).names
            is_labelled = _has_labels(tree.enter(wrapper + member).names, training_names)
            if has_images and not is_labelled:
                listings = [locate(name) for name in tables]
                is_labelled = _are_listed_alike(config.data, listings, training[0], member)
        else:
            lacked = _find_lacked_label(config.data, locate(training[0]), locate(member))
            is_labelled = lacked is None
            if lacked and lacked.name:
                _name_label(completion, lacked.name)
        key = "data.test_path" if is_labelled else "predict.path"
        if key not in completion.changes and (is_labelled or not config.predict.path):
            completion.assign(key, locate(member))
            unused.remove(member)
    if unused:
        completion.notes.append(f"The run does not use {format_list(unused)}.")
    return completion


def _has_training_name(names: list[str]) -> bool:
    return any(map(file_names.is_training_name, names))


def _are_listed_alike(data: Data, tables: list[Source], training: str, later: str) -> bool:
    """Return whether each of two folders has a table, and the later fills the same columns."""
    filled_columns = []
    for folder in (training, later):
        listings = [
            table for table in tables if file_names.have_one_role(table.member or "", folder)
        ]
        if len(listings) != 1:
            return False
        try:
            table = _preview(data, listings[0])
        except KnnlabError:
            return False
        columns = zip(table.names, table.columns, strict=True)
        filled_columns.append({name for name, column in columns if _is_filled(column)})
    return len(filled_columns[0]) > 1 and filled_columns[0] <= filled_columns[1]


def _is_tree(path: Path) -> bool:
    return path.is_dir() or (is_archive(path) and path.is_file())


def _name_label(completion: Completion, name: str) -> None:
    completion.changes["data.label"] = name
    completion.notes.append(f"The label is {make_printable(name)}, which the other file lacks.")


def _has_labels(names: list[str], training_names: list[str]) -> bool:
    """Return whether a folder's files have classes, by their paths and those in training."""
    if not names or not training_names:
        return True
    level = folder_classes.find_top_level(training_names)
    classes = set(folder_classes.list_folders_at(training_names, level)) - {""}
    if classes:
        return (
            folder_classes.has_subfolders(names)
            or folder_classes.find_level_of(names, classes) is not None
        )
    if any(get_ending(name) in IMAGE_ENDINGS for name in training_names):
        names = [name for name in names if get_ending(name) in IMAGE_ENDINGS] or names
        training_names = [name for name in training_names if get_ending(name) in IMAGE_ENDINGS]
    elif len(training_names) == 1 or folder_classes.name_class_files(training_names):
        return True  # It is a table, or has a file for each class.
    classes = set(folder_classes.find_classes_in_names(training_names) or ())
    return not classes.isdisjoint(folder_classes.find_classes_in_names(names, classes) or ())


def _preview(data: Data, source: Source) -> "Table":
    """Read the start of a file, whether or not it has labels."""
    # These import NumPy, which planning does not need otherwise.
    from knnlab.io.read import read_table
    from knnlab.io.readers.request import Hints, Request

    request = Request(
        Path(source.file),
        **source.merge_reading_keys(data),
        hints=Hints(needs_labels=False),
        most_characters=_PREVIEW_CHARACTERS,
    )
    return read_table(request)


def _find_lacked_label(data: Data, training: Source, later: Source) -> _LackedLabel | None:
    """Return the label if the later table has the training table's columns, except for that one."""
    if find_format(Path(training.file)) is IDX or training.labels_file:
        return None
    try:
        first = _preview(data, training).without_blank_columns()
        second = _preview(data, later).without_blank_columns()
    except KnnlabError:  # The run reads both again, and reports it.
        return None
    if first.labels or second.labels:
        has_same_width = len(first.columns) == len(second.columns)
        return _LackedLabel(None, is_usual=True) if has_same_width and not second.labels else None
    if not (first.has_header and second.has_header):
        has_one_fewer = len(second.columns) == len(first.columns) - 1
        are_documents = second.columns[0].role == "text"
        return _LackedLabel(None, is_usual=are_documents) if has_one_fewer else None

    names = list(map(normalize_name, first.names))
    later_names = list(map(normalize_name, second.names))
    is_filled = dict(zip(later_names, map(_is_filled, second.columns), strict=True))
    lacked = [i for i, name in enumerate(names) if not is_filled.get(name)]
    evident = [normalize_name(name) for name in data.label] or LABEL_HEADERS.intersection(names)
    if evident:
        lacks_label = any(names[position] in evident for position in lacked)
        has_features = set(names) - set(evident) <= set(later_names)
        return _LackedLabel(None, is_usual=has_features) if lacks_label else None
    if len(lacked) != 1:
        return None
    is_last = lacked[0] == len(names) - 1
    if not is_last and names[lacked[0]] in later_names:  # It is only a feature without values.
        return None
    return _LackedLabel(None if is_last else first.names[lacked[0]], is_usual=is_last)


def _is_filled(column: "Column") -> bool:
    """Return whether a column has a cell other than blanks and question marks."""
    distinct = None if column.is_sparse else getattr(column.content, "distinct", None)
    return not column.is_blank and distinct != ["?"]
