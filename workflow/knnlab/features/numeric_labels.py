"""Reading the labels of a regression, which are numbers."""

import numpy as np

from knnlab.arrays.types import Floats
from knnlab.features.encoded_labels import EncodedLabels
from knnlab.io.numbers import NumberReader
from knnlab.limits import LARGEST_TARGET
from knnlab.schema.align import AlignedTable
from knnlab.schema.columns import Schema
from knnlab.schema.task import tabulate_separate_labels
from knnlab.text.phrases import shorten

_NOT_A_NUMBER = (
    "is not a number, as the label of a regression must be. Correct the cell, or list it under "
    "data.missing. If the label holds classes, set data.task to classification."
)
_ONLY_A_BOUND = (
    "is only a bound, and a regression needs the number. Correct the cell, or list it under "
    "data.missing to leave its row out."
)
_TOO_LARGE = (
    f"is infinite, or over {LARGEST_TARGET:g}. Correct the cell, or list it under data.missing."
)


def encode_numbers(files: list[AlignedTable], schema: Schema) -> EncodedLabels:
    """Read the files' numbers. A row whose number is missing is unlabelled."""
    y = []
    training_mark = None
    for file in files:
        if file.table.labels:
            table, position = tabulate_separate_labels(file.table), 0
        else:
            table, position = file.table, file.positions[schema.label]
        reader = NumberReader(table, schema.missing, schema.decimal_marks)
        y.append(_read_numbers(reader, position, training_mark))
        training_mark = training_mark or reader.find_written_mark(position)
    spread = np.nanmax(y[0]) - np.nanmin(y[0])
    if spread == 0:
        raise files[0].table.error(
            f"the label {shorten(schema.label)} has the same number in every row, so there is "
            "nothing to predict. Check data.label."
        )
    if spread < 1 / LARGEST_TARGET:  # The squared errors would round to 0.
        raise files[0].table.error(
            f"the numbers in {shorten(schema.label)} differ by under {1 / LARGEST_TARGET:g}. Use a "
            "smaller unit, or their logarithms."
        )
    return EncodedLabels(y, [~np.isnan(numbers) for numbers in y])


def _read_numbers(reader: NumberReader, position: int, usual_mark: str | None) -> Floats:
    table = reader.table
    name = shorten(table.names[position])
    if table.columns[position].declared == "date":
        raise table.error(f"the label {name} holds dates, and a regression predicts numbers.")
    parsed = reader.read(position, usual_mark)
    values = parsed.values.astype(np.float64)
    problems = [
        (parsed.is_text, _NOT_A_NUMBER),
        (parsed.is_bound, _ONLY_A_BOUND),
        (np.abs(values) > LARGEST_TARGET, _TOO_LARGE),
    ]
    for is_wrong, problem in problems:
        if is_wrong.any():
            raise table.cell_error(position, int(is_wrong.argmax()), problem)
    if not parsed.n_numbers:
        raise table.error(
            f"no row has a number in column {name}. Check data.label; unlabelled rows belong in "
            "predict.path."
        )
    return values
