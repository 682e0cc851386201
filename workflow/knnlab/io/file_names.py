"""What the names of files say: their kind, and whether they are for training or testing.

The planner imports this module, so it needs no NumPy.
"""

import re
from pathlib import PurePosixPath

IMAGE_ENDINGS = frozenset(
    {
        *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".pgm", ".ppm", ".pbm", ".pnm", ".bmp"),
        *(".tif", ".tiff", ".gif", ".webp", ".avif", ".jp2"),
    }
)
UNREAD_IMAGE_ENDINGS = frozenset(
    {".heic", ".heif", ".jxl", ".dcm", ".nii", ".svg", ".psd", ".cr2", ".nef", ".arw", ".dng"}
)
TABLE_ENDINGS = frozenset({".csv", ".tsv"})

_ABOUT = re.compile(r"(read_?me|licen[cs]e|copying|citation)(\.[a-z]+)?", re.IGNORECASE)
_TRAINING = re.compile(r"(.*[\W_])?train(ing)?(\d*|[\W_].*|set|data)", re.IGNORECASE)
_TEST = re.compile(r"(.*[\W_])?test(ing)?(\d*|[\W_].*|set|data)", re.IGNORECASE)
_VALIDATION = re.compile(
    r"(.*[\W_])?(val(id|idation)?|dev|eval(uation)?|holdout)(\d*|[\W_].*|set|data)", re.IGNORECASE
)
_TRAINING_WORD = re.compile(r"training|train|(?<=\.)tra$|(?<=\.)trn$")
_TEST_WORDS = (
    *("test", "testing", "tes", "tst", "t10k"),
    *("val", "valid", "validation", "dev", "eval", "evaluation", "holdout"),
)


def get_ending(name: str) -> str:
    """Return the last ending of a file's name in lower case, such as ".png"."""
    return PurePosixPath(name).suffix.lower()


def is_about_the_data(name: str) -> bool:
    """Return whether a file is a README, a licence or a citation."""
    return _ABOUT.fullmatch(name.rpartition("/")[2]) is not None


def is_training_name(name: str) -> bool:
    """Return whether a file's or a folder's name says that it holds training rows."""
    return _TRAINING.fullmatch(name) is not None and not is_test_name(name)


def is_test_name(name: str) -> bool:
    """Return whether a name says that it holds test rows."""
    return _TEST.fullmatch(name) is not None


def is_validation_name(name: str) -> bool:
    """Return whether a name says that it holds validation rows."""
    return _VALIDATION.fullmatch(name) is not None and not _TRAINING.fullmatch(name)


def have_one_role(table: str, folder: str) -> bool:
    """Return whether a table and a folder are both named for training, testing or validation."""
    # The table may be named as trainLabels.csv is.
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", PurePosixPath(table).stem)
    roles = (is_training_name, is_test_name, is_validation_name)
    return any(has_role(stem) and has_role(PurePosixPath(folder).name) for has_role in roles)


def may_list_labels(name: str) -> bool:
    """Return whether a file is a table, other than a sample submission with made-up labels."""
    return get_ending(name) in TABLE_ENDINGS and "submission" not in name.rpartition("/")[2].lower()


def are_training_and_test(first: str, second: str) -> bool:
    """Return whether two paths differ only in a word for training, against one for testing."""
    first = first.casefold().rstrip("/\\")
    second = second.casefold().rstrip("/\\")
    for test_word in _TEST_WORDS:
        replacements = [_TRAINING_WORD.sub(test_word, first)]
        for match in _TRAINING_WORD.finditer(first):
            replacements.append(first[: match.start()] + test_word + first[match.end() :])
        if second != first and second in replacements:
            return True
    return False


def find_common_folder(names: list[str]) -> str:
    """Return the deepest folder that holds all of these files, with its last /, or else ""."""
    lowest = min(names).split("/")[:-1]
    highest = max(names).split("/")[:-1]
    common = ""
    for one, other in zip(lowest, highest, strict=False):
        if one != other:
            break
        common += f"{one}/"
    return common
