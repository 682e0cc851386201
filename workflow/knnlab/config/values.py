"""The validators that turn a config's text into typed values, and the types that use them."""

import codecs
import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer
from pydantic_core import PydanticKnownError

from knnlab.config.yaml_text import format_inline
from knnlab.limits import LIMITS
from knnlab.methods.aliases import resolve_alias
from knnlab.methods.candidates import MODEL_KEYS
from knnlab.methods.encoders import DEFAULT_ENCODER, NO_ENCODER
from knnlab.methods.scores import SCORES
from knnlab.methods.transforms import TRANSFORMS

T = TypeVar("T")

_SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "bar": "|",
    "blank": " ",
    "blanks": " ",
    "space": " ",
    "whitespace": " ",
}
_DECIMAL_MARK_NAMES = {"comma": ",", "point": ".", "dot": "."}
_KEYS_WITH_COMMA_LISTS = {
    f"model.{key}" for key in (*MODEL_KEYS, "transform_metric", "linear_weights")
}
_CONSTRAINABLE_RATES = ("sensitivity", "specificity", "precision")
_CUTOFF_FORMS = (
    "use a number from 0 to 1, tuned, vote, or a minimum for sensitivity, specificity or "
    "precision, such as {sensitivity: 0.9}"
)


def _wrap_in_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _split_at_commas(value: Any) -> Any:
    """Return a text such as "1,3,5" as a list, and any other value as it is.

    This is only for keys whose values cannot hold a comma, as a path or a column's name can.
    """
    if not isinstance(value, str) or "," not in value:
        return value
    items = [item.strip() for item in value.split(",")]
    return [None if item == "null" else item for item in items]


def parse_list(value: Any) -> Any:
    """Return one value, a list, or a text with commas between its values, as a list."""
    return _wrap_in_list(_split_at_commas(value))


def accept_aliases(key: str) -> BeforeValidator:
    """Return a validator that replaces an alias of one of the key's values by knnlab's name."""
    return BeforeValidator(partial(resolve_alias, key))


def drop_repeats(values: list[T]) -> list[T]:
    """Return the values in their order, without any that came earlier."""
    return list(dict.fromkeys(values))


def drop_nulls(value: Any) -> Any:
    """Return one value or several as a list, without any None."""
    return [item for item in _wrap_in_list(value) if item is not None]


def to_lower_case(value: Any) -> Any:
    """Return text stripped and in lower case, and any other value as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def require_one_of(names: Iterable[str]) -> BeforeValidator:
    """Return a validator that allows these names, in any letter case."""

    def check(value: Any) -> Any:
        allowed = list(names)
        if to_lower_case(value) not in allowed:
            raise PydanticKnownError("literal_error", {"expected": ", ".join(allowed)})
        return to_lower_case(value)

    return BeforeValidator(check)


def parse_none(value: Any) -> Any:
    """Return None for the word "none", and any other value as it is."""
    return None if to_lower_case(value) == "none" else value


def _convert_scalars_to_text(value: Any) -> Any:
    """Return a variant's values as a config file gives them, so that 9 and "9" make one run."""
    if isinstance(value, dict):
        return {key: _convert_scalars_to_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_convert_scalars_to_text(item) for item in value]
    return None if value is None else format_inline(value)


def _normalize_change(key: str, value: Any) -> Any:
    """Resolve the aliases and comma lists under a dotted key, so that a variant has one name."""
    if key in _KEYS_WITH_COMMA_LISTS:
        value = _split_at_commas(value)
    if isinstance(value, list):
        return [_normalize_change(key, item) for item in value]
    if isinstance(value, dict) and key == "select.cutoff":
        return _resolve_cutoff_aliases(value)
    if isinstance(value, dict):
        return {name: _normalize_change(f"{key}.{name}", item) for name, item in value.items()}
    return resolve_alias(key, value)


def _normalize_changes(changes: dict[str, Any]) -> dict[str, Any]:
    return {key: _normalize_change(key, value) for key, value in changes.items()}


def _convert_boolean_to_text(value: Any) -> Any:
    return str(value) if isinstance(value, bool) else value


def _parse_k_range(item: Any) -> range:
    """Parse one whole number, `first:last` or `first:step:last`."""
    text = str(item) if isinstance(item, str | int) else ""
    if re.search(r"[0-9] +[0-9]", text):  # MATLAB's [1 3 5] must not be read as 135.
        raise ValueError("put commas between the values, as in [1, 3, 5]")
    text = text.replace(" ", "")
    if not re.fullmatch(r"[0-9]{1,12}(:[0-9]{1,12}){0,2}", text):
        raise ValueError("use a whole number from 1, a list of them, first:step:last, or sqrt")
    numbers = [int(part) for part in text.split(":")]
    first = numbers[0]
    last = numbers[-1]
    step = numbers[1] if len(numbers) == 3 else 1
    if first < 1 or step < 1:
        raise ValueError("k and its step must be at least 1")
    if last < first:
        raise ValueError("the range is empty; its order is first:step:last, as in 1:2:21")
    return range(first, last + 1, step)


def parse_k(value: Any) -> list[int] | str | None:
    """Parse `model.k` into the sorted values to try, or "sqrt"."""
    if value is None:
        return None
    if to_lower_case(value) == "sqrt":
        return "sqrt"
    ranges = [_parse_k_range(item) for item in parse_list(value)]
    if not ranges:
        raise ValueError("give at least one k")
    if sum(map(len, ranges)) > LIMITS["candidates"]:
        raise ValueError(f"that is over the limit of {LIMITS['candidates']:,} candidates")
    return sorted({k for k_range in ranges for k in k_range})


def parse_folds(value: Any) -> int | str:
    """Parse `cv.folds` into a number of folds, "loo" or "none"."""
    text = str(value).strip().lower() if isinstance(value, str | int) else ""
    if text in ("loo", "none"):
        return text
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) < 2:
        raise ValueError("use a whole number from 2, loo or none")
    return int(text)


def _parse_one_dimensions_value(value: Any) -> int | float | None:
    """Parse a number of axes, or a share of the variance. None stands for all the axes."""
    text = str(value).strip().lower()
    if text in ("all", "none", "1.0"):
        return None
    if re.fullmatch(r"[1-9][0-9]{0,8}", text):
        return int(text)
    if re.fullmatch(r"0?\.[0-9]*[1-9][0-9]*", text):
        return float(text)
    raise ValueError("use a whole number from 1, a fraction between 0 and 1, or all")


def _parse_dimensions_list(value: Any) -> list[int | float | None]:
    return drop_repeats([_parse_one_dimensions_value(item) for item in parse_list(value)])


def parse_dimensions(value: Any) -> Any:
    """Parse `model.dimensions` into one list for all transforms, or a list for each by name."""
    if value is None:
        return None
    if not isinstance(value, dict):
        return _parse_dimensions_list(value)
    unknown_names = value.keys() - TRANSFORMS.keys()
    if unknown_names:
        raise ValueError(f"{min(unknown_names)} is not a transform")
    return {name: _parse_dimensions_list(sizes) for name, sizes in value.items()}


def parse_image_size(value: Any) -> list[int] | None:
    """Parse `data.image_size` into a width and a height."""
    if value is None:
        return None
    text = "x".join(map(str, _wrap_in_list(value))).lower().replace(" ", "")
    if not re.fullmatch(r"[1-9][0-9]{0,3}(x[1-9][0-9]{0,3})?", text):
        raise ValueError("use the pixels of a square's side, or a width and a height as in 64x48")
    width, _, height = text.partition("x")
    return [int(width), int(height or width)]


def _parse_cutoff_number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(_CUTOFF_FORMS) from None
    if not 0 <= number <= 1:
        raise ValueError(_CUTOFF_FORMS)
    return number


def _resolve_cutoff_aliases(rule: dict[str, Any]) -> dict[str, Any]:
    """Resolve the score's name in {"tuned": score} or in {rate: minimum}."""
    resolve_score = partial(resolve_alias, "select.score")
    return {resolve_score(kind): resolve_score(argument) for kind, argument in rule.items()}


def parse_cutoff(value: Any) -> Any:
    """Parse `select.cutoff`: a number, "tuned", "vote", {"tuned": score} or {rate: minimum}."""
    if to_lower_case(value) in (None, "tuned", "vote"):
        return to_lower_case(value)
    if not (isinstance(value, dict) and len(value) == 1):
        return _parse_cutoff_number(value)
    ((kind, argument),) = _resolve_cutoff_aliases(value).items()
    if kind in _CONSTRAINABLE_RATES:
        return {kind: _parse_cutoff_number(argument)}
    tunable_scores = [
        name
        for name, score in SCORES.items()
        if not (score.needs_probabilities or score.task == "regression")
    ]
    if kind == "tuned" and argument in tunable_scores:
        return {kind: argument}
    raise ValueError(_CUTOFF_FORMS)


def _check_share_or_count(value: float) -> float | int:
    if value <= 1:
        return value
    if not value.is_integer():
        raise ValueError("use a fraction up to 1, or a whole number of rows")
    return int(value)


def _expand_path_to_section(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


def _parse_separator(value: str) -> str:
    separator = _SEPARATOR_NAMES.get(value.lower(), value)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError("use one character in quotes, or comma, semicolon, tab, bar or blanks")
    return separator


def _parse_decimal_mark(value: str) -> str:
    mark = _DECIMAL_MARK_NAMES.get(value.lower(), value)
    if mark not in (".", ","):
        raise ValueError("use point or comma")
    return mark


def _parse_encoding(value: str) -> str:
    """Return Python's name for a text encoding. UTF-8 may start with a byte order mark."""
    try:
        "".encode(value)  # Unlike `codecs.lookup`, this refuses codecs that are not for text.
    except LookupError:
        raise ValueError("use a text encoding such as utf-8, gbk, cp1252 or utf-16") from None
    name = codecs.lookup(value).name
    return "utf-8-sig" if name == "utf-8" else name


def _normalize_encoder(name: str) -> str:
    """Return the two words in lower case, and a model's name or a path as it is."""
    word = name.strip().lower()
    return word if word in (NO_ENCODER, DEFAULT_ENCODER) else name


def convert_to_builtins(value: Any) -> Any:
    """Convert a Python caller's value to the dicts, lists and scalars that a config file has."""
    if isinstance(value, Mapping):
        return {key: convert_to_builtins(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # NumPy's and pandas' arrays and scalars have it.
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [convert_to_builtins(item) for item in value]
    return value


CaseInsensitive = Annotated[T, BeforeValidator(to_lower_case)]
# Each of these three lists may be written as a single value.
NonEmptyList = Annotated[list[T], BeforeValidator(_wrap_in_list), Field(min_length=1)]
ValuesToTry = Annotated[
    list[T], BeforeValidator(parse_list), AfterValidator(drop_repeats), Field(min_length=1)
]
Names = Annotated[list[str], BeforeValidator(drop_nulls), AfterValidator(drop_repeats)]

ClassName = Annotated[str | None, BeforeValidator(_convert_boolean_to_text)]
# These two map config keys to new values, which are checked only once they are applied.
Changes = Annotated[
    dict[str, Any], AfterValidator(_convert_scalars_to_text), AfterValidator(_normalize_changes)
]
DatasetChanges = Annotated[Changes, BeforeValidator(_expand_path_to_section)]
ShareOrCount = Annotated[
    float,
    Field(gt=0),
    AfterValidator(_check_share_or_count),
    PlainSerializer(lambda size: size),  # Otherwise a count would be written as a float.
]
EncoderName = Annotated[str, Field(min_length=1), AfterValidator(_normalize_encoder)]
OptionalShare = Annotated[Annotated[float, Field(gt=0, lt=1)] | None, BeforeValidator(parse_none)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Repeats = Annotated[int, Field(ge=1, le=1000)]
Separator = Annotated[str, AfterValidator(_parse_separator)]
DecimalMark = Annotated[str, AfterValidator(_parse_decimal_mark)]
Encoding = Annotated[str, AfterValidator(_parse_encoding)]
