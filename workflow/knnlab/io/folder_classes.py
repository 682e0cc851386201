"""The classes that the paths of a folder's files give.

The planner imports this module, so it needs no NumPy.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from pathlib import PurePosixPath

from knnlab.io.file_names import IMAGE_ENDINGS, find_common_folder

_LAST_NUMBER = re.compile(r"[\W_]*\d+\)?$")
_FIRST_FIELD = re.compile(r"[^\W_]+")
_NUMBERED = re.compile(r"(\D+?)[\W_]*\d+")
# What cameras and scripts call their files, and what stands before a class's number.
_NOT_CLASSES = re.compile(
    r"|img|image|dsc[nf]?|pxl|pic|picture|photo|scan|frame|screenshot.*|file|doc|\d{5,}|"
    r"train|test|val",
    re.IGNORECASE,
)
_CLASS_WORDS = ("class", "label", "category", "digit", "grade", "c")
_MAX_SINGLE_SHARE = 0.1  # Of the files that are alone in their class.


def list_folders_at(names: list[str], level: int) -> list[str]:
    """Return each file's folder at that level, counted from 0, or "" if it lies higher up."""
    paths = (name.split("/") for name in names)
    return [parts[level] if level < len(parts) - 1 else "" for parts in paths]


def find_top_level(names: list[str]) -> int:
    """Return the first level below any folders that only wrap all the files."""
    return find_common_folder(names).count("/")


def has_subfolders(names: list[str]) -> bool:
    """Return whether the files are spread over several folders."""
    return any(list_folders_at(names, find_top_level(names)))


def find_level_of(names: list[str], classes: Container[str]) -> int | None:
    """Return the level at which the most files lie in a folder that is named after a class."""
    counts = Counter(
        level
        for name in names
        for level, folder in enumerate(name.split("/")[:-1])
        if folder in classes
    )
    return min(counts, key=lambda level: (-counts[level], level), default=None)


def _are_numbered_cases(folders: set[str]) -> bool:
    """Return whether the folders are numbered under one word, as case1 and case2 are."""
    matches = map(_NUMBERED.fullmatch, folders)
    words = {match[1].casefold() if match else "" for match in matches}
    return len(words) == 1 and words.isdisjoint(("", *_CLASS_WORDS))


def are_crossed(upper: list[str], lower: list[str]) -> bool:
    """Return whether the lower folders recur under the upper, so that either could be the class."""
    n_parents = Counter(folder for _, folder in set(zip(upper, lower, strict=True)) if folder)
    n_recurring = sum(count > 1 for count in n_parents.values())
    if n_recurring < 2 or 2 * n_recurring <= len(n_parents):
        return False
    return not _are_numbered_cases(set(n_parents)) or _are_numbered_cases(set(upper))


def find_copy_of_classes(upper: list[str], lower: list[str]) -> str | None:
    """Return an upper folder whose subfolders are named as all the other upper folders are."""
    subfolders_of = defaultdict(set)
    for folder, subfolder in zip(upper, lower, strict=True):
        subfolders_of[folder].add(subfolder)
    folders = set(subfolders_of) - {""}
    if len(folders) <= 2:
        return None
    for folder, subfolders in subfolders_of.items():
        if len(subfolders) >= len(folders) - 1 and subfolders - {""} == folders - {folder}:
            return folder
    return None


def _are_sensible(classes: list[str]) -> bool:
    sizes = Counter(classes)
    n_single = sum(size == 1 for size in sizes.values())
    if len(sizes) < 2 or n_single > _MAX_SINGLE_SHARE * len(classes):
        return False
    return not any(map(_NOT_CLASSES.fullmatch, sizes))


def _get_stem(name: str) -> str:
    path = PurePosixPath(name)
    return path.stem if path.suffix.lower() in {*IMAGE_ENDINGS, ".txt"} else path.name


def find_classes_in_names(names: list[str], known: Container[str] = ()) -> list[str] | None:
    """Return the class that starts each file's name, or None if no one reading is sensible.

    The class is all before a last number, as in great_dane_7.jpg, or else the first field, as in
    subject01.happy. `known` are the classes of the training rows, if these are later rows.
    """
    stems = list(map(_get_stem, names))
    before_number = [_LAST_NUMBER.sub("", stem) for stem in stems]
    first_fields = ["".join(_FIRST_FIELD.findall(stem)[:1]) for stem in stems]
    for classes in (before_number, first_fields):
        if 2 * sum(name in known for name in classes) > len(classes):
            return classes
    are_numbered = all(map(_LAST_NUMBER.search, stems))
    if not (are_numbered and _are_sensible(before_number)):
        return first_fields if _are_sensible(first_fields) else None
    # In 25_0_17.jpg, either of the first two numbers could be the class.
    has_more_fields = len(set(before_number)) != len(set(first_fields))
    if has_more_fields and any(re.search(r"[\W_]\d", name) for name in before_number):
        return None
    return before_number


def name_class_files(names: list[str]) -> list[str] | None:
    """Return the class that each file stands for, as spam.txt or reviews.pos does, if they do."""
    paths = list(map(PurePosixPath, names))
    classes = [path.stem for path in paths]
    if len(set(classes)) == 1:
        classes = [path.suffix.removeprefix(".") for path in paths]
    are_distinct = 1 < len(set(classes)) == len(classes) and all(classes)
    # Names such as 1.txt and mail2.txt are those of documents, but class2.txt is not.
    are_numbered = all(map(_LAST_NUMBER.search, classes))
    words = {_LAST_NUMBER.sub("", name).casefold() for name in classes}
    are_documents = are_numbered and words.isdisjoint(_CLASS_WORDS)
    return classes if are_distinct and not are_documents else None
