"""Deciding which cells name the same class or category."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.io.spelling import is_plain_number, parse_number, to_half_width
from knnlab.io.table import Cells, Table
from knnlab.text.phrases import shorten

Identity = Decimal | str
MISSING = -1  # The code of a missing cell.
UNKNOWN = -2  # The code of a cell that is not in the vocabulary.

_HUGE_EXPONENT = re.compile(r"[eE][-+]?\d{5}")
_OTHER_TRUTH_SPELLING: dict[Identity, Identity] = {
    "true": Decimal(1),
    "false": Decimal(0),
    Decimal(1): "true",
    Decimal(0): "false",
}


def canonicalize(cell: str) -> Identity:
    """Return a key that is equal for 1 and 1.0, for TRUE and True, and for "high" and "high."."""
    cell = to_half_width(cell)
    if "," in cell and parse_number(cell, ".") is None and is_plain_number(cell.replace(",", ".")):
        cell = cell.replace(",", ".")
    if is_plain_number(cell) and not _HUGE_EXPONENT.search(cell):
        return Decimal(cell)
    if cell.endswith(".") and cell[-2:-1].isalnum():  # C4.5's files end each row so.
        return canonicalize(cell[:-1])
    if cell.lower() in ("true", "false"):
        return cell.lower()
    return unicodedata.normalize("NFC", cell)


def _count_decimals(cell: str, key: Identity) -> object:
    """Return what tells section 3.10 from 3.1, or None for text, whole numbers and exponents."""
    if isinstance(key, str) or key == key.to_integral_value() or "e" in cell.lower():
        return None
    return key.as_tuple().exponent


def _remove_case(key: Identity) -> Identity:
    return key.casefold() if isinstance(key, str) else key


def sort_names(names: Iterable[str]) -> list[str]:
    """Sort names as numbers if all are numbers, and otherwise by code point."""
    keys = {name: canonicalize(name) for name in sorted(names)}
    numbers = {name: key for name, key in keys.items() if isinstance(key, Decimal)}
    return sorted(numbers, key=numbers.__getitem__) if len(numbers) == len(keys) else list(keys)


class Vocabulary:
    """The `names` of a column's classes or categories, as first written. A code is a position.

    `letter_case` is "merge", "keep", or None to refuse names that differ only in case. `merged`
    maps each other spelling that was met to its name.
    """

    def __init__(self, names: Iterable[str], letter_case: str | None) -> None:
        self.names: list[str] = []
        self.merged: dict[str, str] = {}
        self._letter_case = letter_case
        self._by_spelling: dict[str, int] = {}
        self._by_identity: dict[tuple[Identity, object], int] = {}
        self._by_caseless_identity: dict[Identity, int] = {}
        for name in names:
            self._add(name, canonicalize(name))

    def _add(self, name: str, key: Identity) -> int:
        code = len(self.names)
        self._by_spelling[name] = code
        self._by_identity.setdefault((key, _count_decimals(name, key)), code)
        self._by_caseless_identity[_remove_case(key)] = code
        self.names.append(name)
        return code

    def _list_aliases(self, cells: list[str], grow: bool) -> dict[Identity, int]:
        """Return the codes by how another program may write them: 0.50 for 0.5, or 1 for True."""
        # A file that has both 3.1 and 3.10 means two things by them.
        in_file = set(cells) if grow and self.names else set()
        aliases = {
            key: code
            for (key, _), code in self._by_identity.items()
            if self.names[code] not in in_file
        }
        keys = {key for key, _ in self._by_identity} - {""}
        if keys <= {"true", "false"} or keys <= {Decimal(0), Decimal(1)}:
            aliases |= {
                _OTHER_TRUTH_SPELLING[key]: code for key, code in aliases.items() if key != ""
            }
        return aliases

    def encode(
        self, table: Table, column: str, cells: Cells, is_missing: Callable[[str], bool], grow: bool
    ) -> Ints:
        """Return each row's code, MISSING or UNKNOWN. With `grow`, unknown names are added.

        `table` and `column` say where the cells are, for an error.
        """

        def find_row(index: int) -> int:
            return int((cells.codes == index).argmax())

        return self.encode_names(table, column, cells.distinct, find_row, grow, is_missing)[
            cells.codes
        ]

    def encode_names(
        self,
        table: Table,
        column: str,
        cells: list[str],
        find_row: Callable[[int], int],
        grow: bool,
        is_missing: Callable[[str], bool] = lambda cell: False,
    ) -> Ints:
        """Return the codes of distinct cells. Given one's index, `find_row` says where it is."""
        codes = np.full(len(cells), MISSING, dtype=np.int32)
        aliases = self._list_aliases(cells, grow)
        for index, cell in enumerate(cells):
            if is_missing(cell):
                continue
            key = canonicalize(cell)
            code = self._by_spelling.get(cell)
            if code is None:
                code = self._by_identity.get((key, _count_decimals(cell, key)), aliases.get(key))
            if code is None and self._letter_case != "keep" and isinstance(key, str):
                code = self._by_caseless_identity.get(_remove_case(key))
                if code is not None and self._letter_case is None:
                    row = find_row(index)
                    raise table.error(
                        f"{table.describe_row(row)}, column {shorten(column)}: '{shorten(cell)}' "
                        f"and '{shorten(self.names[code])}' differ only in letter case. Set "
                        "data.letter_case to merge or keep."
                    )
            if code is None:
                code = self._add(cell, key) if grow else UNKNOWN
            elif cell != self.names[code]:
                self.merged[cell] = self.names[code]
            codes[index] = code
        return codes
