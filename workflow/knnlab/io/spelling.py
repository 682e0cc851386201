"""What a single cell or header looks like."""

import re

from knnlab.io.table import fold

MISSING = frozenset({"", "?", "na", "n/a", "nan", "-nan", "null", "#n/a"})
TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "合计", "总计"})
LABEL_HEADERS = frozenset({"label", "class", "target"})

_ID_WORD = re.compile(
    r"(.*[\W_])?(id|uuid|guid)|id[\W_].*|unnamed: \d+(\.\d+)?|__index_level_\d+__|编号|序号"
)
_ID_SUFFIX = re.compile(r".*[a-z\d](Id|ID)")
_SERIAL_WORD = r"(number|num|no|nr|code|key|#)"
_NUMBERED_THING = (
    "sample|specimen|case|record|serial|patient|subject|participant|respondent|student|employee|"
    "customer|client|member|account|order|invoice|ticket|policy|ref|reference|registration|code|id"
)
_SERIAL = re.compile(
    rf"(.* )?(({_NUMBERED_THING}) ?{_SERIAL_WORD}|serial|identifier|barcode|code|ref)"
)
_NUMBERED = re.compile(rf"(.* )?{_SERIAL_WORD}")
_BOUND = re.compile(r"(?:[<>]=?|[≤≥＜＞]) ?(.+)|(.*\d) ?\+")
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


def without_bound(cell: str) -> str:
    """5.5 for <5.5, and 3 for 3+. Any other cell is returned as it is."""
    match = _BOUND.fullmatch(cell) if cell[:1] in "<>≤≥＜＞" or cell[-1] == "+" else None
    return match[1] or match[2] if match else cell


def is_number(cell: str) -> bool:
    return number(cell, ".") is not None or number(cell, ",") is not None


def vector(cell: str) -> list[float] | None:
    """The numbers of a cell such as [0.1, 0.2]."""
    numbers = cell[1:-1].replace(",", " ").split() if cell[:1] + cell[-1:] == "[]" else [""]
    return list(map(float, numbers)) if all(map(is_plain_number, numbers)) else None


def are_codes(cells: list[str]) -> bool:
    """Whether NA would be one more of these, as it is beside EU and AS."""
    short = sum(len(cell) == 2 for cell in cells)
    capitals = all(cell.isascii() and cell.isalpha() and cell.isupper() for cell in cells)
    return capitals and short >= (1 if short == len(cells) else 2)


def is_date(cell: str) -> bool:
    return bool(_CLEAR_DATE.fullmatch(cell) or DAY_AND_MONTH.fullmatch(cell))


def is_id_header(header: str) -> bool:
    return bool(_ID_WORD.fullmatch(fold(header)) or _ID_SUFFIX.fullmatch(header))


def _words(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))))


def is_serial_header(header: str) -> bool:
    """Names such as Sample code number, under which whole numbers identify a row."""
    return _SERIAL.fullmatch(_words(header)) is not None


def may_be_serial_header(header: str) -> bool:
    """Also names such as Reynolds number, which a measurement may have."""
    return _NUMBERED.fullmatch(_words(header)) is not None


def is_counter_header(header: str) -> bool:
    """Names that a row counter often has, but that a measurement may have too."""
    return _COUNTER_WORD.fullmatch(fold(header)) is not None
