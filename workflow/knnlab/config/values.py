"""How the text of a config becomes typed values."""

import codecs
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer
from pydantic_core import PydanticKnownError

from knnlab.config.yaml_text import inline
from knnlab.limits import LIMITS
from knnlab.methods.scores import SCORES
from knnlab.methods.transforms import TRANSFORMS

T = TypeVar("T")

SEPARATORS = {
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
DECIMALS = {"comma": ",", "point": ".", "dot": "."}


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def distinct(values: list[T]) -> list[T]:
    return list(dict.fromkeys(values))


def to_lower_case(value: Any) -> Any:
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


def without_nulls(value: Any) -> Any:
    return [item for item in _listed(value) if item is not None]


def _as_text(value: Any) -> Any:
    """A variant's values as a config file gives them, so that 9 and "9" make one run."""
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_text(item) for item in value]
    return None if value is None else inline(value)


def _k_item(item: Any) -> range:
    """One whole number, `first:last` or `first:step:last`."""
    text = str(item).replace(" ", "") if isinstance(item, str | int) else ""
    if not re.fullmatch(r"[0-9]{1,12}(:[0-9]{1,12}){0,2}", text):
        raise ValueError("use a whole number from 1, a list of them, first:step:last, or sqrt")
    numbers = [int(part) for part in text.split(":")]
    first, last = numbers[0], numbers[-1]
    step = numbers[1] if len(numbers) == 3 else 1
    if first < 1 or step < 1:
        raise ValueError("k and its step must be at least 1")
    if last < first:
        raise ValueError("the range is empty; its order is first:step:last, as in 1:2:21")
    return range(first, last + 1, step)


def parse_k(value: Any) -> list[int] | str | None:
    if to_lower_case(value) in ("sqrt", None):
        return None if value is None else "sqrt"
    ranges = [_k_item(item) for item in _listed(value)]
    if not ranges:
        raise ValueError("give at least one k")
    if sum(map(len, ranges)) > LIMITS["candidates"]:
        raise ValueError(f"that is over the limit of {LIMITS['candidates']:,} candidates")
    return sorted({k for ks in ranges for k in ks})


def parse_folds(value: Any) -> int | str:
    text = str(value).strip().lower() if isinstance(value, str | int) else ""
    if text in ("loo", "none"):
        return text
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) < 2:
        raise ValueError("use a whole number from 2, loo or none")
    return int(text)


def _dimensions(value: Any) -> int | float | None:
    text = str(value).strip().lower()
    if text in ("all", "none", "1.0"):
        return None
    if re.fullmatch(r"[1-9][0-9]{0,8}", text):
        return int(text)
    if re.fullmatch(r"0?\.[0-9]*[1-9][0-9]*", text):
        return float(text)
    raise ValueError("use a whole number from 1, a share between 0 and 1, or all")


def parse_dimensions(value: Any) -> Any:
    """A list for all transforms, or one for each by its name."""
    if not isinstance(value, dict):
        return None if value is None else distinct(list(map(_dimensions, _listed(value))))
    if strangers := value.keys() - TRANSFORMS.keys():
        raise ValueError(f"{min(strangers)} is not a transform")
    return {name: distinct(list(map(_dimensions, _listed(own)))) for name, own in value.items()}


def parse_image_size(value: Any) -> list[int] | None:
    """The width and the height."""
    if value is None:
        return None
    text = "x".join(map(str, _listed(value))).lower().replace(" ", "")
    if not re.fullmatch(r"[1-9][0-9]{0,3}(x[1-9][0-9]{0,3})?", text):
        raise ValueError("use the pixels of a square's side, or a width and a height as in 64x48")
    return (list(map(int, text.split("x"))) * 2)[:2]


def parse_cutoff(value: Any) -> Any:
    if to_lower_case(value) in (None, "tuned", "vote"):
        return to_lower_case(value)
    kind, own = (
        next(iter(value.items())) if isinstance(value, dict) and len(value) == 1 else ("", value)
    )
    if kind == "tuned" and own in list(SCORES):
        if not SCORES[own].needs_probabilities:
            return value
    elif kind in ("", "sensitivity", "specificity", "precision"):
        with suppress(TypeError, ValueError):
            if 0 <= float(own) <= 1:
                return {kind: float(own)} if kind else float(own)
    raise ValueError(
        "use a number from 0 to 1, tuned, vote, or a demand for sensitivity, specificity or "
        "precision, such as {sensitivity: 0.9}"
    )


def _size(value: float) -> float | int:
    if value > 1 and not value.is_integer():
        raise ValueError("use a share up to 1, or a whole number of rows")
    return int(value) if value > 1 else value


def _as_section(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


def _separator(value: str) -> str:
    value = SEPARATORS.get(value.lower(), value)
    if len(value) != 1 or value in '"\r\n':
        raise ValueError("use one character in quotes, or comma, semicolon, tab, bar or blanks")
    return value


def _decimal(value: str) -> str:
    value = DECIMALS.get(value.lower(), value)
    if value not in (".", ","):
        raise ValueError("use point or comma")
    return value


def _encoding(value: str) -> str:
    try:
        "".encode(value)
    except LookupError:
        raise ValueError("use a text encoding such as utf-8, gbk, cp1252 or utf-16") from None
    name = codecs.lookup(value).name
    return "utf-8-sig" if name == "utf-8" else name


def plain(value: Any) -> Any:
    """A Python caller's value as a config file could give it: with lists for ranges, and so on."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's and pandas'.
    return list(map(plain, value)) if isinstance(value, list | tuple | range) else value


Word = Annotated[T, BeforeValidator(to_lower_case)]
ValuesToTry = Annotated[
    list[T], BeforeValidator(_listed), AfterValidator(distinct), Field(min_length=1)
]
Names = Annotated[list[str], BeforeValidator(without_nulls), AfterValidator(distinct)]
NonEmptyList = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]
Changes = Annotated[dict[str, Any], AfterValidator(_as_text)]
Text = Annotated[
    str | None, BeforeValidator(lambda own: str(own) if isinstance(own, bool) else own)
]
DataSection = Annotated[Changes, BeforeValidator(_as_section)]
Size = Annotated[float, Field(gt=0), AfterValidator(_size), PlainSerializer(lambda own: own)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Repeats = Annotated[int, Field(ge=1, le=1000)]
Separator = Annotated[str, AfterValidator(_separator)]
Decimal = Annotated[str, AfterValidator(_decimal)]
Encoding = Annotated[str, AfterValidator(_encoding)]
