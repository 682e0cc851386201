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
MOST_DENSE_CELLS = 100_000_000  # This applies to sparse rows that a setting needs to make dense.
FEWEST_SPARSE_CELLS = 250_000  # A smaller table is quicker dense.
MOST_PIXELS = 50_000_000  # This applies to one image.
MOST_PACKED_FILES = 1_000_000  # These two apply to a zip or tar archive of data.
MOST_UNPACKED_BYTES = 4_000_000_000
LONGEST_LINE = 10_000_000  # This counts the characters in one line of a text file.
LONGEST_JSON_LINE = 500_000_000  # A whole array of records may be on one line.
LARGEST_VALUE = 1e300  # The sum of a whole column of these still fits a float64.
# A table with more columns than this is narrowed before a distance is learnt from it.
WIDE_TABLE_COLUMNS = 100
MOST_AXES_OF_PLANE = 5_000  # This applies to `model.estimate: linear`.
LARGEST_TARGET = 1e100  # The sum of the squares of such numbers still fits a float64.
# A table with more columns than this is narrowed before its gradients are estimated.
MOST_GRADIENT_COLUMNS = 48
MOST_WHITENED_COLUMNS = 5_000  # This applies to the Mahalanobis distance.
MOST_RAMPS = 260  # This counts the piecewise-linear terms of `nca_piecewise`.

# Leave-one-out needs a separate fit for each split when it edits the rows, when it learns a
# transform, and when it scales missing numbers or sparse rows. These limit the splits in each case.
MOST_EDITED_SPLITS = 2_000
MOST_TRANSFORMED_SPLITS = 1_000
MOST_SEPARATE_SPLITS = 10_000

_SPARE_COLUMNS = 100  # These are for a label, a group and identifiers, beside the features.


def check_limit(what: str, number: int, where: str) -> None:
    """Raise an error that starts with `where` if the number is over `LIMITS[what]`."""
    if number > LIMITS[what]:
        raise KnnlabError(
            f"{where}: {number:,} {what} are over the limit of {LIMITS[what]:,}. Use fewer {what}."
        )


def check_column_limit(columns: int, where: str) -> None:
    """Raise an error for a table with too many columns, before its features are known."""
    if columns > LIMITS["features"] + _SPARE_COLUMNS:
        check_limit("features", columns - 1, where)


# So many rows get their neighbours into a report, with so many neighbours listed for each.
MOST_EXPLAINED_TEST_ROWS = 20_000
MOST_EXPLAINED_OTHER_ROWS = 2000  # Suspect labels, and new rows.
MOST_NEIGHBOURS_IN_REPORT = 15

FEWEST_ROWS_TO_RACE = 3000  # With fewer, one fold says too little, and all the folds are quick.
