"""Rows as a person reads them: by their numbers, identifiers and values."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Ints, Matrix, is_sparse
from knnlab.schema.columns import Feature, Schema

_UNKNOWN_CATEGORY = "(unknown)"


@dataclass(frozen=True)
class RowDetails:
    """Some rows' `numbers` in their file, their `identifiers` by column, and their `features`.

    The identifiers include the start of a document, and an image's file. The features are as the
    `schema` reads them, before any scaling or encoder. They are None if they were not kept.
    """

    schema: Schema
    numbers: Ints
    identifiers: dict[str, list[str]]
    features: Matrix | None

    @cached_property
    def value_names(self) -> list[str]:
        """The names of the features, or none unless they are the columns of a dense table."""
        is_table = self.schema.kind == "table" and not self.schema.picture
        is_dense = self.features is not None and not is_sparse(self.features)
        return self.schema.names if is_table and is_dense else []

    def get_identifiers(self, row: int) -> dict[str, str]:
        """Return one row's identifiers, by column."""
        return {name: cells[row] for name, cells in self.identifiers.items()}

    def decode_values(self, row: int, most: int) -> list[float | str | None]:
        """Return up to so many of one row's values: numbers, text, or None where one is missing."""
        if self.features is None or not self.value_names:
            return []
        pairs = zip(self.schema.features[:most], self.features[row].tolist(), strict=False)
        return [_decode_value(feature, value) for feature, value in pairs]

    def format_values(self, row: int, most: int) -> list[str]:
        """Return up to so many of one row's values as text. A missing one is empty."""
        values = self.decode_values(row, most)
        return [f"{value:.7g}" if isinstance(value, float) else value or "" for value in values]


def _decode_value(feature: Feature, value: float) -> float | str | None:
    if np.isnan(value):
        return None
    if feature.kind == "category":
        return [*feature.categories, _UNKNOWN_CATEGORY][int(value)] or None
    return format_date(value) if feature.kind == "date" else float(value)


def format_date(days: float) -> str:
    """Return the date that is so many days after 1970 began, with any time of day."""
    moment = datetime.fromisoformat("1970-01-01") + timedelta(seconds=round(days * 86400))
    return moment.isoformat(" ").removesuffix(" 00:00:00")
