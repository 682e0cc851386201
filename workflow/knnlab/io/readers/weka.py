"""The reader of Weka's ARFF with KEEL's and MEKA's dialects. Declared types are kept."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from knnlab.io.readers import text_file
from knnlab.io.readers.matrices import split_matrix
from knnlab.io.readers.request import Request
from knnlab.io.spelling import is_plain_number
from knnlab.io.table import Cells, Column, ColumnRole, DeclaredType, Table
from knnlab.limits import check_column_limit, check_limit
from knnlab.text.phrases import format_count, shorten

# No pattern here can backtrack, so a line takes time in proportion to its length.
_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*+|[{{}},]|[^\s{{}},%'"][^\s{{}},%]*+|['"].*+""")
_SPECIAL = re.compile(r"""[{}%'"]|<null>""")
_CLASS_OF_WORD_VECTORS = "@@class@@"
_LONGEST_RELATION = 1000
_MEKA_LABELS = re.compile(r":(?:.*\s)?-C\s+(-?\d{1,9})\b")  # In the relation's name.
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_TYPES: dict[str, DeclaredType | None] = {
    **dict.fromkeys(("numeric", "real", "integer")),
    "{": "category",
    "string": "text",
    "date": "date",
}


@dataclass(frozen=True)
class _Attribute:
    """A declared column. `categories` are the values that it may have, if it lists any."""

    name: str
    declared: DeclaredType | None
    categories: list[str]
    role: ColumnRole | None = None

    @property
    def default(self) -> str:
        """The value that a sparse row leaves out."""
        if self.categories:
            return self.categories[0]
        return "" if self.declared else "0"

    def make_column(self, texts: Iterable[str]) -> Column:
        """Return the attribute's column, as numbers unless it is declared or holds other text."""
        cells = Cells.of(texts)
        distinct = ["" if cell == "?" else cell for cell in cells.distinct]
        cells = Cells.from_codes(distinct, cells.codes)
        if self.declared or not all(is_plain_number(cell) for cell in cells.distinct if cell):
            return Column(self.name, cells, self.declared, self.role)
        numbers = np.array([float(cell or "nan") for cell in cells.distinct])
        return Column(self.name, numbers[cells.codes], role=self.role)


def is_arff(lines: Iterable[str]) -> bool:
    """Return whether these are the first lines of an ARFF file."""
    for line in map(str.strip, lines):
        if line and not line.startswith("%"):
            return re.match(r"@relation\s", line, re.IGNORECASE) is not None
    return False


def read(request: Request) -> Table:
    """Read an ARFF file, whose rows may be dense or sparse."""
    with request.reading_as("an ARFF file"):
        lines = enumerate(text_file.read_lines(request), 1)
        attributes = _parse_header(lines, request)
        rows = _parse_rows(lines, len(attributes), request)
        columns = _make_columns(attributes, list(rows.values()), request) if rows else []
        is_sparse = any(isinstance(row, dict) for row in rows.values())
        table = Table(
            str(request.path),
            columns,
            has_header=True,
            find_line=list(rows).__getitem__,
            label_is_last=True,
            possible_labels=_list_possible_labels(attributes, is_sparse),
        )
        _check_categories(table, attributes)
        return table


def _list_possible_labels(attributes: list[_Attribute], is_sparse: bool) -> list[str] | None:
    """Return the attributes that could be the class, or None if the custom of the last one holds.

    Weka's word vectors have the class first, and a number for each word after it.
    """
    if any(attribute.role for attribute in attributes):
        return None
    nominal = [attribute.name for attribute in attributes if attribute.categories]
    if _CLASS_OF_WORD_VECTORS in nominal:
        return [_CLASS_OF_WORD_VECTORS]
    if len(nominal) != 1 or attributes[-1].declared:
        return None
    return nominal if is_sparse else [*nominal, attributes[-1].name]


def _tokenize(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _parse_value(token: str) -> str:
    if token[0] not in "'\"":
        return "" if token in ("?", "<null>") else token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _parse_values(tokens: list[str]) -> list[str]:
    """Return the values between commas or blanks. Between two commas, one is missing."""
    values = []
    for previous, token in zip([",", *tokens], tokens, strict=False):
        if token != ",":
            values.append(_parse_value(token))
        elif previous == ",":
            values.append("")
    return values


def _parse_attribute(tokens: list[str], line_number: int, request: Request) -> _Attribute:
    type_name = tokens[1].lower().partition("[")[0] if len(tokens) > 1 else ""
    if type_name not in _TYPES:
        raise request.error(
            f"line {line_number} declares the type '{shorten(type_name)}', which knnlab does not "
            "read. Use numeric, string, date or a list of values."
        )
    categories = []
    if type_name == "{":
        categories = [_parse_value(token) for token in tokens[2:] if token not in (",", "}")]
    return _Attribute(_parse_value(tokens[0]), _TYPES[type_name], categories)


def _parse_header(lines: Iterator[tuple[int, str]], request: Request) -> list[_Attribute]:
    """Take the lines up to @data, and return the attributes that they declare."""
    attributes: list[_Attribute] = []
    names_by_keyword: dict[str, list[str]] = {}
    for number, line in lines:
        tokens = _tokenize(line)
        if not tokens or tokens[0].startswith("#"):  # People comment a line out so, too.
            continue
        keyword = tokens[0].lower().removesuffix("s")
        if keyword == "@data" and attributes:
            relation = " ".join(names_by_keyword.get("@relation", []))
            names_by_keyword = _find_meka_labels(relation, attributes) | names_by_keyword
            return [_assign_role(attribute, names_by_keyword) for attribute in attributes]
        if keyword == "@attribute":
            attributes.append(_parse_attribute(tokens[1:], number, request))
            check_limit("sparse features", len(attributes), str(request.path))
        elif keyword in ("@relation", "@input", "@output"):
            names_by_keyword[keyword] = _parse_values(tokens[1:])
        else:
            raise ValueError(f"line {number} is not a declaration")
    raise ValueError("it has no @data")


def _find_meka_labels(relation: str, attributes: list[_Attribute]) -> dict[str, list[str]]:
    """Return as KEEL's @output the first n attributes for MEKA's -C n, or the last for -C -n."""
    match = _MEKA_LABELS.search(relation[:_LONGEST_RELATION])
    if match is None:
        return {}
    count = int(match[1])
    labels = attributes[count:] if count < 0 else attributes[:count]
    return {"@output": [attribute.name for attribute in labels]}


def _assign_role(attribute: _Attribute, names_by_keyword: dict[str, list[str]]) -> _Attribute:
    """Give an attribute the role that KEEL's @inputs and @outputs imply."""
    if "@output" not in names_by_keyword:
        return attribute
    if attribute.name in names_by_keyword["@output"]:
        return replace(attribute, role="label")
    if "@input" in names_by_keyword and attribute.name not in names_by_keyword["@input"]:
        return replace(attribute, role="ignored")
    return attribute


def _parse_row(line: str, width: int) -> list[str] | dict[int, str]:
    """Return a row's cells, or for a sparse row those that it gives, by position."""
    if not _SPECIAL.search(line):
        cells = line.split(",")
        if len(cells) == width:
            return cells
    tokens = _tokenize(line)
    if tokens[-4:-2] == [",", "{"] and tokens[-1] == "}":
        raise ValueError("its rows have weights, which knnlab cannot use")
    if tokens[:1] != ["{"]:
        return _parse_values(tokens)
    entries = [token for token in tokens if token not in ("{", "}", ",")]
    cell_at = dict(zip(map(int, entries[::2]), map(_parse_value, entries[1::2]), strict=True))
    if cell_at and not 0 <= min(cell_at) <= max(cell_at) < width:
        raise ValueError("a row names an attribute that is not declared")
    return cell_at


def _parse_rows(
    lines: Iterator[tuple[int, str]], width: int, request: Request
) -> dict[int, list[str] | dict[int, str]]:
    """Return the rows by the numbers of their lines."""
    rows = {}
    for number, line in lines:
        cells = _parse_row(line, width) if line.strip() else []
        if cells == []:
            continue
        if isinstance(cells, list) and len(cells) != width:
            raise request.error(
                f"line {number} has {format_count(len(cells), 'value')}, but the header declares "
                f"{format_count(width, 'attribute')}. Correct it, or put quotes around a value "
                "that holds a blank or a comma."
            )
        rows[number] = cells
        check_limit("rows", len(rows), str(request.path))
    return rows


def _make_columns(attributes: list[_Attribute], rows: list[Any], request: Request) -> list[Column]:
    if all(isinstance(row, list) for row in rows):
        check_column_limit(len(attributes), str(request.path))
        return list(map(_Attribute.make_column, attributes, zip(*rows, strict=True)))
    sparse_rows = [row if isinstance(row, dict) else dict(enumerate(row)) for row in rows]
    return _make_sparse_columns(attributes, sparse_rows)


def _make_sparse_columns(attributes: list[_Attribute], rows: list[dict[int, str]]) -> list[Column]:
    """Return the columns of sparse rows. Those of numbers stay sparse, unless some are missing."""
    from scipy.sparse import coo_array

    dense = {i for i, attribute in enumerate(attributes) if attribute.declared or attribute.role}
    dense |= {i for row in rows for i, cell in row.items() if not is_plain_number(cell)}
    entries = [
        (row_index, position, float(cell))
        for row_index, row in enumerate(rows)
        for position, cell in row.items()
        if position not in dense
    ]
    row_indices, positions, values = np.array(entries).reshape(-1, 3).T
    coordinates = (row_indices.astype(int), positions.astype(int))
    matrix = coo_array((values, coordinates), (len(rows), len(attributes)))
    pairs = zip(split_matrix(matrix), attributes, strict=True)
    columns = [column.named(attribute.name) for column, attribute in pairs]
    for position in dense:
        attribute = attributes[position]
        default = attribute.default
        columns[position] = attribute.make_column(row.get(position, default) for row in rows)
    return columns


def _check_categories(table: Table, attributes: list[_Attribute]) -> None:
    for position, (attribute, column) in enumerate(zip(attributes, table.columns, strict=False)):
        if not attribute.categories:
            continue
        allowed = {"", "?", *map(str.strip, attribute.categories)}
        is_allowed = column.cells.where(allowed.__contains__)
        if not is_allowed.all():
            problem = "is not among its declared values. Correct it."
            raise table.cell_error(position, int(is_allowed.argmin()), problem)
