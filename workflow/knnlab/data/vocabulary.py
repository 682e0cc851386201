"""Which cells name the same class or category."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

import numpy as np

from knnlab.data.spelling import is_plain_number, narrow, number
from knnlab.data.table import Cells, Table
from knnlab.knn.types import Ints
from knnlab.text import shorten

Identity = Decimal | str
MISSING, UNKNOWN = -1, -2


def identity(cell: str) -> Identity:
    """Equal for 1 and 1.0, and for TRUE and True, which programs write differently."""
    cell = narrow(cell)
    if "," in cell and number(cell, ".") is None and is_plain_number(cell.replace(",", ".")):
        cell = cell.replace(",", ".")
    if is_plain_number(cell) and not re.search(r"[eE][-+]?\d{5}", cell):
        return Decimal(cell)
    return cell.lower() if cell.lower() in ("true", "false") else unicodedata.normalize("NFC", cell)


def in_order(names: Iterable[str]) -> list[str]:
    """As numbers if all are numbers, else by code point."""
    keys = {name: identity(name) for name in names}
    numbers = {name: key for name, key in keys.items() if isinstance(key, Decimal)}
    return sorted(numbers, key=numbers.__getitem__) if len(numbers) == len(keys) else sorted(keys)


class Vocabulary:
    """Names as first written. `letter_case` is merge, keep, or None to stop and ask."""

    def __init__(self, names: Iterable[str], letter_case: str | None) -> None:
        self.names: list[str] = []
        self._letter_case = letter_case
        self._codes: dict[Identity, int] = {}
        self._caseless: dict[Identity, int] = {}
        for name in names:
            self._add(name, identity(name))

    def _add(self, name: str, key: Identity) -> int:
        self._codes[key] = self._caseless[_caseless(key)] = len(self.names)
        self.names.append(name)
        return self._codes[key]

    def codes(
        self, table: Table, column: str, cells: Cells, is_missing: Callable[[str], bool], grow: bool
    ) -> Ints:
        """Each row's code, MISSING or UNKNOWN. With `grow`, unknown names are added instead."""
        found = np.full(len(cells.distinct), MISSING, dtype=np.int32)
        for place, cell in enumerate(cells.distinct):
            if is_missing(cell):
                continue
            key = identity(cell)
            code = self._codes.get(key)
            if code is None and self._letter_case != "keep":
                code = self._caseless.get(_caseless(key))
                if code is not None and self._letter_case is None:
                    raise table.error(
                        f"{table.place(int((cells.codes == place).argmax()))}, column "
                        f"{shorten(column)}: '{shorten(cell)}' and '{shorten(self.names[code])}' "
                        "differ only in letter case. Set data.letter_case to merge or keep."
                    )
            found[place] = code if code is not None else self._add(cell, key) if grow else UNKNOWN
        return found[cells.codes]


def _caseless(key: Identity) -> Identity:
    return key.casefold() if isinstance(key, str) else key
