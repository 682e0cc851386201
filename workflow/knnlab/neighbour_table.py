"""The data frame of neighbours that a model's `explain` returns."""

from collections.abc import Callable, Iterable

import pandas as pd

from knnlab.features.row_details import RowDetails
from knnlab.records.testing import VoteShare

_COLUMNS = ["row", "neighbour", "n_rows", "label", "distance", "share"]
_MOST_FEATURES = 200


def tabulate_neighbours(
    explanations: Iterable[list[VoteShare]],
    training: RowDetails,
    get_label: Callable[[float], object],
) -> pd.DataFrame:
    """Return a line for each neighbour of each row. `get_label` decodes an entry of `y`."""
    names = list(_COLUMNS)
    for name in [*training.identifiers, *training.value_names[:_MOST_FEATURES]]:
        while name in names:
            name = f"{name}_"
        names.append(name)

    lines = []
    for row, neighbours in enumerate(explanations):
        for neighbour in neighbours:
            position = None
            details: list[object] = []
            if neighbour.row is not None:
                position = int(training.numbers[neighbour.row]) - 1
                details += training.get_identifiers(neighbour.row).values()
                details += training.decode_values(neighbour.row, _MOST_FEATURES)
            label = None if pd.isna(neighbour.label) else get_label(neighbour.label)
            line = [row, position, neighbour.n_rows, label, neighbour.distance, neighbour.share]
            lines.append(dict(zip(names, line + details, strict=False)))
    return pd.DataFrame(lines, columns=names).astype({"neighbour": "Int64"})
