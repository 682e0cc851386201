"""Columns of bit strings such as 0010110, in which fingerprints are kept."""

from collections.abc import Container, Iterable
from dataclasses import replace

import numpy as np

from knnlab.io.readers.matrices import split_vectors
from knnlab.io.spelling import LABEL_HEADERS, is_id_header, normalize_name
from knnlab.io.table import Cells, Column, Table
from knnlab.limits import LONGEST_LINE, check_limit

_FEWEST_SURE_BITS = 16
_FEWEST_BITS = 3


def get_lengths(expects_bits: bool) -> range:
    """Return the lengths at which strings of 0 and 1 are bits. Short ones may be numbers."""
    return range(_FEWEST_BITS if expects_bits else _FEWEST_SURE_BITS, LONGEST_LINE)


def are_bit_strings(cells: Iterable[str], lengths: Container[int]) -> bool:
    """Return whether the cells hold only 0 and 1, and the longest has one of these `lengths`."""
    longest = 0
    for cell in cells:
        if cell.encode().translate(None, b"01"):
            return False
        longest = max(longest, len(cell))
    return longest in lengths


def unpack_bit_strings(table: Table, lengths: Container[int], kept: Container[str] = ()) -> Table:
    """Split each column of bit strings of these `lengths` into a column for each bit.

    The columns whose normalized names are `kept` stay whole, as do labels and identifiers.
    """
    columns = []
    bit_lengths = []
    for position, column in enumerate(table.columns):
        if not _holds_bits(column, lengths, kept):
            columns.append(column)
            continue
        cells = column.cells
        n_bits = max(map(len, cells.distinct))
        is_short = np.array([len(cell) < n_bits for cell in cells.distinct])[cells.codes]
        if is_short.any() and n_bits < _FEWEST_SURE_BITS:  # These are numbers such as 1 and 100.
            columns.append(column)
            continue
        if is_short.any():
            row = int(is_short.argmax())
            problem = (
                f"is shorter than the column's other strings of {n_bits:,} bits. If a spreadsheet "
                "dropped its leading zeros, save the column as text."
                if cells.distinct[cells.codes[row]]
                else f"is empty, but needs {n_bits:,} bits. Fill it in, or remove the row."
            )
            raise table.cell_error(position, row, problem)
        check_limit("features", n_bits, table.file)
        digits = np.frombuffer("".join(cells.distinct).encode(), dtype=np.uint8)
        bits = digits.reshape(-1, n_bits)[cells.codes] - np.uint8(ord("0"))
        columns += [replace(bit, role="bit") for bit in split_vectors(column.header, bits)]
        bit_lengths.append(n_bits)
    return replace(table, columns=columns, bit_lengths=bit_lengths) if bit_lengths else table


def _holds_bits(column: Column, lengths: Container[int], kept: Container[str]) -> bool:
    if column.is_sparse or column.role or not isinstance(column.content, Cells):
        return False
    if not are_bit_strings(column.content.distinct, lengths):
        return False
    name = normalize_name(column.header)
    return not (name in kept or name in LABEL_HEADERS or is_id_header(column.header))
