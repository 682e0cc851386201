"""Which cells name the same class or category."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.io.spelling import is_plain_number, narrow, number
from knnlab.io.table import Cells, Table
from knnlab.text.phrases import shorten

Identity = Decimal | str
MISSING, UNKNOWN = -1, -2
_TRUTHS: dict[Identity, Identity] = {"true": Decimal(1), "false": Decimal(0)}
_TRUTHS |= {digit: word for word, digit in _TRUTHS.items()}


def identity(cell: str) -> Identity:
    """Equal for what programs write differently: 1 and 1.0, TRUE and True, high and high."""
    cell = narrow(cell)
    if "," in cell and number(cell, ".") is None and is_plain_number(cell.replace(",", ".")):
        cell = cell.replace(",", ".")
    if is_plain_number(cell) and not re.search(r"[eE][-+]?\d{5}", cell):
        return Decimal(cell)
    if cell.endswith(".") and cell[-2:-1].isalnum():  # As C4.5's files end each row.
        return identity(cell[:-1])
    return cell.lower() if cell.lower() in ("true", "false") else unicodedata.normalize("NFC", cell)


def _decimals(cell: str, key: Identity) -> object:
    """What tells section 3.10 from 3.1. Whole numbers, and those with an exponent, have none."""
    if isinstance(key, str) or key == key.to_integral_value() or "e" in cell.lower():
        return None
    return key.as_tuple().exponent


def in_order(names: Iterable[str]) -> list[str]:
    """As numbers if all are numbers, else by code point."""
    keys = {name: identity(name) for name in sorted(names)}
    numbers = {name: key for name, key in keys.items() if isinstance(key, Decimal)}
    return sorted(numbers, key=numbers.__getitem__) if len(numbers) == len(keys) else list(keys)


class Vocabulary:
    """Names as first written. `letter_case` is merge, keep, or None to stop and ask.

    `merged` maps each other spelling that was met to its name.
    """

    def __init__(self, names: Iterable[str], letter_case: str | None) -> None:
        self.names: list[str] = []
        self.merged: dict[str, str] = {}
        self._letter_case = letter_case
        self._spelt: dict[str, int] = {}
        self._codes: dict[tuple[Identity, object], int] = {}
        self._caseless: dict[Identity, int] = {}
        for name in names:
            self._add(name, identity(name))

    def _add(self, name: str, key: Identity) -> int:
        code = self._spelt[name] = self._caseless[_caseless(key)] = len(self.names)
        self._codes.setdefault((key, _decimals(name, key)), code)
        self.names.append(name)
        return code

    def _aliases(self, cells: Cells, grow: bool) -> dict[Identity, int]:
        """The earlier names as another program may write them: 0.50 for 0.5, and 1 for True."""
        # A file that has both 3.1 and 3.10 means two things by them.
        taken = set(cells.distinct) if grow and self.names else set()
        found = {
            key: code for (key, _), code in self._codes.items() if self.names[code] not in taken
        }
        for truths in ({"true", "false"}, {Decimal(0), Decimal(1)}):
            if {key for key, _ in self._codes} - {""} <= truths:
                found |= {_TRUTHS[key]: code for key, code in found.items() if key != ""}
        return found

    def codes(
        self, table: Table, column: str, cells: Cells, is_missing: Callable[[str], bool], grow: bool
    ) -> Ints:
        """Each row's code, MISSING or UNKNOWN. With `grow`, unknown names are added instead."""
        found = np.full(len(cells.distinct), MISSING, dtype=np.int32)
        aliases = self._aliases(cells, grow)
        for place, cell in enumerate(cells.distinct):
            if is_missing(cell):
                continue
            key = identity(cell)
            code = self._spelt.get(cell, self._codes.get((key, _decimals(cell, key))))
            code = aliases.get(key) if code is None else code
            if code is None and self._letter_case != "keep" and isinstance(key, str):
                code = self._caseless.get(_caseless(key))
                if code is not None and self._letter_case is None:
                    raise table.error(
                        f"{table.place(int((cells.codes == place).argmax()))}, column "
                        f"{shorten(column)}: '{shorten(cell)}' and '{shorten(self.names[code])}' "
                        "differ only in letter case. Set data.letter_case to merge or keep."
                    )
            if code is not None and cell != self.names[code]:
                self.merged[cell] = self.names[code]
            found[place] = code if code is not None else self._add(cell, key) if grow else UNKNOWN
        return found[cells.codes]


def _caseless(key: Identity) -> Identity:
    return key.casefold() if isinstance(key, str) else key
