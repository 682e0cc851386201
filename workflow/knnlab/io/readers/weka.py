"""Weka's ARFF and KEEL's dialect of it, whose declared column types are kept."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from knnlab.io.readers import text_file
from knnlab.io.readers.matrices import matrix_columns
from knnlab.io.readers.request import Request
from knnlab.io.spelling import is_plain_number
from knnlab.io.table import Cells, Column, Declared, Role, Table
from knnlab.limits import check_column_limit, check_limit
from knnlab.text.phrases import format_count, shorten

# No pattern here can backtrack, so a line takes time in proportion to its length.
_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*+|[{{}},]|[^\s{{}},%'"][^\s{{}},%]*+|['"].*+""")
_SPECIAL = re.compile(r"""[{}%'"]|<null>""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_TYPES: dict[str, Declared | None] = {
    **dict.fromkeys(("numeric", "real", "integer")),
    "{": "category",
    "string": "text",
    "date": "date",
}


@dataclass(frozen=True)
class _Attribute:
    """`values` are those that a category may have. A sparse row leaves out the first, or 0."""

    name: str
    declared: Declared | None
    values: list[str]


def starts(lines: Iterable[str]) -> bool:
    """Whether these are the first lines of an ARFF file."""
    first = next((text for line in lines if (text := line.strip()) and text[0] != "%"), "")
    return re.match(r"@relation\s", first, re.IGNORECASE) is not None


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _value(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token in ("?", "<null>") else token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _values(tokens: list[str]) -> list[str]:
    """Commas and blanks both separate values; two commas in a row have a missing one between."""
    pairs = zip([",", *tokens], tokens, strict=False)
    return ["" if t == "," else _value(t) for before, t in pairs if t != "," or before == ","]


def _attribute(tokens: list[str], where: str, request: Request) -> _Attribute:
    kind = tokens[1].lower().partition("[")[0] if len(tokens) > 1 else ""
    if kind not in _TYPES:
        raise request.error(
            f"{where} declares the type '{shorten(kind)}', which knnlab does not read. Use "
            "numeric, string, date or a list of values."
        )
    values = [_value(t) for t in tokens[2:] if t not in (",", "}")] if kind == "{" else []
    return _Attribute(_value(tokens[0]), _TYPES[kind], values)


def _header(
    lines: Iterator[tuple[int, str]], request: Request
) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """The attributes, and the names that KEEL lists after @inputs and @outputs."""
    attributes: list[_Attribute] = []
    listed: dict[str, list[str]] = {}
    for number, line in lines:
        if not (tokens := _tokens(line)):
            continue
        keyword = tokens[0].lower().removesuffix("s")
        if keyword == "@data" and attributes:
            return attributes, listed
        if keyword == "@attribute":
            attributes.append(_attribute(tokens[1:], f"line {number}", request))
            check_limit("sparse features", len(attributes), str(request.path))
        elif keyword in ("@relation", "@input", "@output"):
            listed[keyword] = _values(tokens[1:])
        else:
            raise ValueError(f"line {number} is no declaration")
    raise ValueError("it has no @data")


def _row(line: str, width: int) -> list[str] | dict[int, str]:
    """Its cells, or for a sparse row those that it gives, by position."""
    if not _SPECIAL.search(line) and len(cells := line.split(",")) == width:
        return cells
    tokens = _tokens(line)
    if tokens[-4:-2] == [",", "{"] and tokens[-1] == "}":
        raise ValueError("its rows have weights, which knnlab cannot use")
    if tokens[:1] != ["{"]:
        return _values(tokens)
    entries = [token for token in tokens if token not in ("{", "}", ",")]
    given = dict(zip(map(int, entries[::2]), map(_value, entries[1::2]), strict=True))
    if given and not 0 <= min(given) <= max(given) < width:
        raise ValueError("a row names an attribute that is not declared")
    return given


def _content(attribute: _Attribute, texts: Iterable[str]) -> Cells | np.typing.NDArray[np.float64]:
    cells = Cells.of(texts)
    cells = Cells.coded(["" if cell == "?" else cell for cell in cells.distinct], cells.codes)
    if attribute.declared or not all(is_plain_number(cell) for cell in cells.distinct if cell):
        return cells
    return np.array([float(cell or "nan") for cell in cells.distinct])[cells.codes]


def _role(name: str, listed: dict[str, list[str]]) -> Role | None:
    if name in listed.get("@output", []):
        return "label"
    return "ignored" if "@output" in listed and name not in listed.get("@input", [name]) else None


def _columns(
    attributes: list[_Attribute], listed: dict[str, list[str]], rows: list[Any], request: Request
) -> list[Column]:
    """Of many sparse rows the numbers stay sparse, unless some are missing."""

    def column(own: _Attribute, texts: Iterable[str]) -> Column:
        return Column(own.name, _content(own, texts), own.declared, _role(own.name, listed))

    if all(isinstance(row, list) for row in rows):
        check_column_limit(len(attributes), str(request.path))
        return list(map(column, attributes, zip(*rows, strict=True)))
    from scipy.sparse import coo_array

    rows = [row if isinstance(row, dict) else dict(enumerate(row)) for row in rows]
    entries = [(i, place, cell) for i, row in enumerate(rows) for place, cell in row.items()]
    dense = {place for _, place, cell in entries if not is_plain_number(cell)}
    dense |= {
        place for place, own in enumerate(attributes) if own.declared or _role(own.name, listed)
    }
    row, place, values = (
        np.array([(i, j, float(v)) for i, j, v in entries if j not in dense]).reshape(-1, 3).T
    )
    matrix = coo_array((values, (row.astype(int), place.astype(int))), (len(rows), len(attributes)))
    columns = [
        own.named(of.name) for own, of in zip(matrix_columns(matrix), attributes, strict=True)
    ]
    for position in dense:
        own = attributes[position]
        usual = own.values[0] if own.values else "" if own.declared else "0"
        columns[position] = column(own, [cells.get(position, usual) for cells in rows])
    return columns


def _table(request: Request) -> Table:
    blocks = text_file.blocks(request, text_file.BLOCK)
    lines = enumerate((line for block in blocks for line in block[:-1].split("\n")), 1)
    attributes, listed = _header(lines, request)
    rows, numbers = [], []
    for number, line in lines:
        if not line.strip() or (cells := _row(line, len(attributes))) == []:
            continue
        if isinstance(cells, list) and len(cells) != len(attributes):
            raise request.error(
                f"line {number} has {format_count(len(cells), 'value')}, but the header declares "
                f"{format_count(len(attributes), 'attribute')}. Correct it, or put quotes around a value "
                "that holds a blank or a comma."
            )
        rows.append(cells)
        numbers.append(number)
        check_limit("rows", len(rows), str(request.path))
    columns = _columns(attributes, listed, rows, request) if rows else []
    table = Table(str(request.path), columns, True, line_of=numbers.__getitem__, label_is_last=True)
    for position, (own, column) in enumerate(zip(attributes, columns, strict=False)):
        known = {"", "?", *map(str.strip, own.values)}
        odd = [cell not in known for cell in column.cells.distinct] if own.values else []
        if any(odd):
            row = int(np.array(odd)[column.cells.codes].argmax())
            raise table.cell_error(position, row, "is not among its declared values. Correct it.")
    return table


def read(request: Request) -> Table:
    with request.library("an ARFF file"):
        return _table(request)
