"""Recognising what a single cell or header is: a number, a date, missing, or a name."""

import re
import unicodedata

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
DAY_AND_MONTH = re.compile(
    rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?:\d{{4}}|\d\d){_TIME}",
    re.IGNORECASE,
)
_YEAR_FIRST = r"\d{4}([-/.])\d\d?\1\d\d?"
_NAMED_MONTH = rf"\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
_CLEAR_DATE = re.compile(rf"(?:{_YEAR_FIRST}|{_NAMED_MONTH}){_TIME}", re.IGNORECASE)


def _compile_number_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    money = "(?:[$€£¥] ?)?"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{grouping} '’\u00a0\u202f]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"{money}([-+−]?){money}({digits})(?:\s?[$€£¥]|\s?(%))?")


_NUMBER = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_FULL_WIDTH_OFFSET = 0xFEE0
_HALF_WIDTH = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}
_INFINITE = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)
_DIGITS_ONLY = {
    mark: str.maketrans({mark: ".", **dict.fromkeys(f"{grouping} '’\u00a0\u202f")})
    for mark, grouping in ((".", ","), (",", "."))
}


def normalize_name(name: str) -> str:
    """Return a column's name without its letter case and stray blanks."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def to_half_width(cell: str) -> str:
    """Replace the full-width letters and digits of an East Asian keyboard by the usual ones."""
    return cell if cell.isascii() else cell.translate(_HALF_WIDTH)


def is_plain_number(cell: str) -> bool:
    """Return whether a cell is a number as programs write it, such as -1.5e3."""
    return _PLAIN.fullmatch(cell) is not None


def parse_number(cell: str, mark: str) -> float | None:
    """Return a cell's value with that decimal mark, or None if it is no number.

    Thousands may be grouped, a currency sign is ignored, and 5% is 0.05.
    """
    if mark == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    match = _NUMBER[mark].fullmatch(to_half_width(cell))
    if match is None:
        return float("inf") if _INFINITE.fullmatch(cell) else None
    sign, digits, percent = match.groups()
    value = float(digits.translate(_DIGITS_ONLY[mark]))
    if percent:
        value /= 100
    return -value if sign in ("-", "−") else value


def parse_with_either_mark(cell: str) -> float | None:
    """Return a cell's value with a decimal point, or else with a decimal comma, or else None."""
    value = parse_number(cell, ".")
    return parse_number(cell, ",") if value is None else value


def strip_bound(cell: str) -> str:
    """Return 5.5 for <5.5, 3 for 3+, and any other cell as it is."""
    may_be_bound = cell[:1] in "<>≤≥＜＞" or cell[-1] == "+"  # Far quicker than the pattern.
    match = _BOUND.fullmatch(cell) if may_be_bound else None
    if match is None:
        return cell
    return match[1] or match[2]


def is_number(cell: str) -> bool:
    """Return whether a cell is a number with either decimal mark."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def parse_vector(cell: str) -> list[float] | None:
    """Return the numbers of a cell such as [0.1, 0.2], or None for any other cell."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    numbers = cell[1:-1].replace(",", " ").split()
    return list(map(float, numbers)) if all(map(is_plain_number, numbers)) else None


def are_codes(cells: list[str]) -> bool:
    """Return whether NA would be one more of these cells, as it is beside EU and AS."""
    n_two_letters = sum(len(cell) == 2 for cell in cells)
    are_capitals = all(cell.isascii() and cell.isalpha() and cell.isupper() for cell in cells)
    return are_capitals and (n_two_letters >= 2 or n_two_letters == len(cells) == 1)


def is_date(cell: str) -> bool:
    """Return whether a cell is a date, perhaps with a time of day."""
    return bool(_CLEAR_DATE.fullmatch(cell) or DAY_AND_MONTH.fullmatch(cell))


def is_id_header(header: str) -> bool:
    """Return whether a header names an identifier, as id, plot_id and userId do."""
    return bool(_ID_WORD.fullmatch(normalize_name(header)) or _ID_SUFFIX.fullmatch(header))


def _split_header(header: str) -> str:
    """Return a header's words in lower case, with one blank between them."""
    return " ".join(
        re.findall(r"[^\W_]+|#", normalize_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)))
    )


def is_serial_header(header: str) -> bool:
    """Return whether whole numbers under this header, such as Sample number, identify rows."""
    return _SERIAL.fullmatch(_split_header(header)) is not None


def may_be_serial_header(header: str) -> bool:
    """Return whether a header ends like a serial number's, as Reynolds number does too."""
    return _NUMBERED.fullmatch(_split_header(header)) is not None


def is_counter_header(header: str) -> bool:
    """Return whether a header is usual for a row counter, though a measurement may have it."""
    return _COUNTER_WORD.fullmatch(normalize_name(header)) is not None


def parse_position_range(reference: str) -> tuple[str, str] | None:
    """Return the two ends of a rising range of columns' positions, such as 73:78, or else None."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*:\s*([0-9]{1,9})\s*", reference)
    return (match[1], match[2]) if match and int(match[1]) <= int(match[2]) else None
