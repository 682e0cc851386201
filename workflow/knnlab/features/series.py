"""Series as a model's features: of its number of channels, without gaps, and padded."""

from dataclasses import replace

import numpy as np

from knnlab.arrays.series import count_points, fill_gaps, pad_to_width
from knnlab.arrays.types import Numbers
from knnlab.errors import KnnlabError
from knnlab.limits import LARGEST_VALUE
from knnlab.schema.columns import Feature, Schema
from knnlab.text.phrases import format_count


def encode_series(
    rows: Numbers, n_channels: int, schema: Schema, source: str
) -> tuple[Numbers, int]:
    """Return rows that are at least as wide as the schema's, and the number of gaps filled.

    `source` names the rows in an error.
    """
    if n_channels != schema.n_channels:
        raise KnnlabError(
            f"{source}: its series have {format_count(n_channels, 'channel')}, but those in "
            f"training have {schema.n_channels:,}. Give them as (series, channels, time)."
        )
    rows, n_gaps = complete_series(rows, n_channels, source)
    return pad_to_width(rows, max(rows.shape[1], len(schema.features))), n_gaps


def complete_series(rows: Numbers, n_channels: int, source: str) -> tuple[Numbers, int]:
    """Return the series without gaps or needless padding, and the number of gaps filled."""
    if rows.shape[1] == 0:
        raise KnnlabError(f"{source}: its series have no values.")
    if rows.dtype == np.float64 and (np.abs(rows) > LARGEST_VALUE).any():
        raise KnnlabError(
            f"{source}: a value is infinite or over {LARGEST_VALUE:g} in size, so no distance can "
            "be measured. Correct it."
        )
    rows, n_gaps = fill_gaps(rows, n_channels, source)
    return rows[:, : count_points(rows, n_channels).max(initial=1) * n_channels], n_gaps


def lengthen_schema(schema: Schema, width: int) -> Schema:
    """Return the schema with a feature for each value of rows that wide, as a test file needs."""
    added = [Feature(f"value {i + 1}", "number") for i in range(len(schema.features), width)]
    return replace(schema, features=schema.features + added)
