"""Which column holds the classes, and what they are."""

from knnlab.data import kinds
from knnlab.data.numbers import NumberReader
from knnlab.data.schema import Choices
from knnlab.data.spelling import LABEL_HEADERS
from knnlab.data.table import Column, Table, fold
from knnlab.errors import KnnlabError
from knnlab.text import count, listing, shorten

_ENOUGH_ROWS = 20


def is_unlabelled(cell: str) -> bool:
    return cell in ("", "?")


def choose(table: Table, choices: Choices, spoken_for: set[int]) -> int | None:
    """The label's position, or None if the labels are kept apart.

    `spoken_for` are the columns to which the config gives another role.
    """
    if table.labels is not None:
        if choices.label and fold(choices.label) not in (fold(table.labels.header), "last"):
            raise table.error(
                f"its labels are kept apart, but data.label names {shorten(choices.label)}. "
                "Remove data.label, or have data.arrays name the features alone."
            )
        return None
    if choices.label:
        return table.find(choices.label, "data.label")
    free = [i for i in range(len(table.columns)) if i not in spoken_for]
    headed = [i for i in free if fold(table.names[i]) in LABEL_HEADERS]
    if len(headed) > 1:
        names = " and ".join(table.names[i] for i in headed)
        raise table.error(f"the columns {names} could each be the label. Set data.label to one.")
    if not free:
        raise table.error("the config leaves no column for the label. Set data.label.")
    position = headed[0] if headed else free[-1]
    if doubt := _doubt(NumberReader(table, []), position, free, bool(headed)):
        which = "last column" if position == len(table.columns) - 1 else "default label"
        raise _refusal(table, position, f"the {which} ({shorten(table.names[position])}) {doubt}")
    return position


def _classes(column: Column) -> int:
    return sum(not is_unlabelled(cell) for cell in column.cells.distinct)


def _has_fractions(reader: NumberReader, position: int) -> bool:
    reading = reader.read(position)
    return kinds.content_kind(reader, position, reading) == "number" and reading.has_fractions


def _doubt(reader: NumberReader, position: int, free: list[int], headed: bool) -> str | None:
    table = reader.table
    different, rows = _classes(table.columns[position]), len(table)
    if not different:
        return "is empty, so it is not a class"
    if rows >= _ENOUGH_ROWS and different > rows / 2:
        return f"has {different:,} different values in {rows:,} rows, so it is not a class"
    # A few values such as 0.5 under the heading "class" are names.
    named_classes = headed and different <= min(_ENOUGH_ROWS, rows / 2)
    if not named_classes and _has_fractions(reader, position):
        return "holds fractions, so it is a measurement and not a class"
    if headed:
        return None

    first = table.find("first", "")
    if (
        first in free
        and first != position
        and kinds.kind_of(reader, first) in ("category", "text")
        and kinds.content_kind(reader, position, reader.read(position)) == "number"
        and all(
            kinds.kind_of(reader, i) not in ("category", "text")
            for i in range(first + 1, len(table.columns))
        )
    ):
        return f"is numeric, while {shorten(table.names[first])} is the only text column"
    return None


def _refusal(table: Table, position: int, reason: str) -> KnnlabError:
    reader, count_ = NumberReader(table, []), len(table.columns)
    likely = []
    for i in sorted({*range(min(count_, 100)), *range(max(0, count_ - 100), count_)} - {position}):
        different = _classes(table.columns[i])
        if 2 <= different <= max(2, len(table) / 2) and not _has_fractions(reader, i):
            numeric = kinds.content_kind(reader, i, reader.read(i)) == "number"
            likely.append((numeric, different, f"{table.names[i]} ({count(different, 'value')})"))
    options = listing((text for *_, text in sorted(likely, key=lambda item: item[:2])), 6)
    advice = f"; these could be the label: {options}" if likely else " to the column of classes"
    return table.error(f"{reason}. Set data.label{advice}.")
