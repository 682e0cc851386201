"""What a single cell or header looks like."""

import re

from knnlab.data.table import fold

MISSING = frozenset({"", "?", "na", "n/a", "nan", "null", "#n/a"})
TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计"})
LABEL_HEADERS = frozenset({"label", "class", "target"})

_ID_WORD = re.compile(
    r"(.*[\W_])?(id|uuid|guid)|id[\W_].*|unnamed: \d+(\.\d+)?|__index_level_\d+__|编号|序号"
)
_ID_SUFFIX = re.compile(r".*[a-z\d](Id|ID)")
_COUNTER_WORD = re.compile(r"index|idx|row|rownames|row[ _]?(number|num|no|names?)|no\.?|nr\.?|#")

_TIME = r"(?:[ T,]+\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[ap]m)?\s?(?:Z|UTC|[+-]\d\d:?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY_AND_MONTH = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(?:\d{{4}}|\d\d){_TIME}", re.IGNORECASE)
_YEAR_FIRST = r"\d{4}([-/.])\d\d?\1\d\d?"
_NAMED_MONTH = rf"\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
_CLEAR_DATE = re.compile(rf"(?:{_YEAR_FIRST}|{_NAMED_MONTH}){_TIME}", re.IGNORECASE)


def _number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    money = "(?:[$€£¥] ?)?"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '’\u00a0\u202f]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"{money}([-+−]?){money}({digits})(?:\s?[$€£¥]|\s?(%))?")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_INFINITE = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)
_DIGITS_ONLY = {
    mark: str.maketrans({mark: ".", **dict.fromkeys(f"{grouping} '’\u00a0\u202f")})
    for mark, grouping in ((".", ","), (",", "."))
}


def narrow(cell: str) -> str:
    """With the full-width letters and digits of an East Asian keyboard as their usual selves."""
    return cell if cell.isascii() else cell.translate(_NARROW)


def is_plain_number(cell: str) -> bool:
    return _PLAIN.fullmatch(cell) is not None


def number(cell: str, mark: str) -> float | None:
    """The cell's value with that decimal mark. Thousands may be grouped; 5% is 0.05."""
    if mark == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    if match := _NUMBER[mark].fullmatch(narrow(cell)):
        sign, digits, percent = match.groups()
        value = float(digits.translate(_DIGITS_ONLY[mark])) / (100 if percent else 1)
        return -value if sign in ("-", "−") else value
    return float("inf") if _INFINITE.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def is_date(cell: str) -> bool:
    return bool(_CLEAR_DATE.fullmatch(cell) or DAY_AND_MONTH.fullmatch(cell))


def is_id_header(header: str) -> bool:
    return bool(_ID_WORD.fullmatch(fold(header)) or _ID_SUFFIX.fullmatch(header))


def is_counter_header(header: str) -> bool:
    """Names that a row counter often has, but that a measurement may have too."""
    return _COUNTER_WORD.fullmatch(fold(header)) is not None
