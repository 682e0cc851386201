"""The sizes past which input is refused. `docs/data.md` states them."""

from knnlab.errors import KnnlabError

LIMITS = {
    "rows": 10_000_000,
    "features": 100_000,
    "sparse features": 2_000_000,
    "classes": 10_000,
    "variants": 1_000,
    "data sets": 1_000,
    "experiments": 20_000,
    "candidates": 100_000,
}
MOST_DENSE_CELLS = 100_000_000  # Of sparse rows that a setting needs dense.
FEWEST_SPARSE_CELLS = 250_000  # A smaller table is quicker dense.
MOST_PIXELS = 50_000_000
LONGEST_LINE = 10_000_000  # Characters, in a text file.
LARGEST_VALUE = 1e300  # The sum of a whole column of these still fits a float64.
MOST_EDITED_PARTS = 2_000  # Of leave-one-out.
MOST_TRANSFORMED_PARTS = 1_000  # Likewise.
WIDE_TABLE_COLUMNS = (
    100  # Columns. A table with more is narrowed before a distance is learnt from it.
)
MOST_RAMPS = 260  # The terms of `nca_piecewise`.
MOST_SEPARATE_PARTS = 10_000  # Of leave-one-out with missing numbers or sparse rows.
_SPARE_COLUMNS = 100  # For a label, a group and identifiers, beside the most features.


def check_limit(what: str, number: int, where: str) -> None:
    if number > LIMITS[what]:
        raise KnnlabError(
            f"{where}: {number:,} {what} are over the limit of {LIMITS[what]:,}. Use fewer {what}."
        )


def check_column_limit(columns: int, where: str) -> None:
    """For a table of which it is not yet known which columns are features."""
    if columns > LIMITS["features"] + _SPARE_COLUMNS:
        check_limit("features", columns - 1, where)
