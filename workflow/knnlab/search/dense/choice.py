"""Choosing the filters for a dense search, from a rough model of NumPy's time."""

from dataclasses import dataclass
from typing import Literal, get_args

from knnlab.search.dense.inputs import FilterInputs
from knnlab.search.norms import Norm

ScanPrecision = Literal["int16", "float32", "float64"]
FilterName = Literal["plain", "product", "tree", "mostly_zero"] | ScanPrecision
SCANS: tuple[ScanPrecision, ...] = get_args(ScanPrecision)

# NumPy must take this long to repay building a tree or a scan, over all the queries of an index.
_NANOSECONDS_TO_BUILD = 2e6
# It must take this long, in one search, to repay calling a tree or a scan that is already built.
_NANOSECONDS_TO_CALL = 1.5e5
_NANOSECONDS_TO_START_THREADS = 1e7
_MOST_TREE_FEATURES = 12
_FEWEST_TREE_QUERIES = 101


@dataclass(frozen=True)
class FilterOverrides:
    """Choices that tests force. None leaves a choice to the search, and none changes a result.

    Attributes
    ----------
    filters
        The filters to try in turn, before the plain one.
    groups_per_tile
        The size of the scan's tiles, in groups of rows.
    use_sketch
        Whether the scan compares the rows' principal components first.
    """

    filters: tuple[FilterName, ...] | None = None
    groups_per_tile: int | None = None
    use_sketch: bool | None = None


def choose_filters(
    inputs: FilterInputs, n_queries: int, n_earlier_queries: int, compiled: bool
) -> tuple[FilterName, ...]:
    """Return the filters to try in turn, before the plain one.

    Earlier queries of the same rows suggest that as many more will come, so they count towards
    repaying a filter that is slow to build. A scan is only chosen if `compiled` allows numba.
    """
    has_product = inputs.norm.p == 2 and inputs.weights is None
    numpy_filters: tuple[FilterName, ...] = ("product",) if has_product else ()
    per_query = _estimate_query_nanoseconds(
        inputs.n_rows, n_queries, inputs.n_features, has_product
    )
    n_all_queries = n_queries + n_earlier_queries
    repays_building = n_all_queries > 1 and per_query * n_all_queries >= _NANOSECONDS_TO_BUILD
    if not repays_building or per_query * n_queries < _NANOSECONDS_TO_CALL:
        return numpy_filters
    if _suits_tree(inputs.n_rows, n_all_queries, inputs.n_features):
        return ("tree",)
    if not compiled:
        return numpy_filters

    from knnlab.search.scan.processor import are_integers_faster  # It loads numba.

    if inputs.norm.p == 2 and are_integers_faster(inputs.n_features):
        return ("int16", "float32", "float64")
    return ("float32", "float64")


def estimate_replaceable_seconds(n_rows: int, n_queries: int, n_features: int, norm: Norm) -> float:
    """Return NumPy's time for a search, or 0 if a scan would never replace it.

    A search that is too short to repay building a scan still counts, since an index that gets
    many such searches does build one.
    """
    per_query = _estimate_query_nanoseconds(n_rows, n_queries, n_features, norm.p == 2)
    nanoseconds = per_query * n_queries
    if nanoseconds < _NANOSECONDS_TO_CALL or _suits_tree(n_rows, n_queries, n_features):
        return 0.0
    return nanoseconds * 1e-9


def repays_threads(n_rows: int, n_queries: int, n_features: int) -> bool:
    """Return whether a search is long enough to start a pool of threads."""
    # Ranking a query's neighbours costs about as much as comparing it with 100 more rows.
    per_query = _estimate_query_nanoseconds(n_rows + 100, n_queries, n_features, has_product=False)
    return per_query * n_queries >= _NANOSECONDS_TO_START_THREADS


def _estimate_query_nanoseconds(
    n_rows: int, n_queries: int, n_features: int, has_product: bool
) -> float:
    """Return NumPy's time for one of the queries: a cost for each pair, and one for each cell."""
    if not has_product:
        return n_rows * (8 + n_features)
    per_row = 4 + n_features / 16
    if n_queries == 1:  # A lone query waits for the rows to come from memory.
        per_row = max(per_row, n_features / 6)
    return n_rows * per_row


def _suits_tree(n_rows: int, n_queries: int, n_features: int) -> bool:
    """Return whether a k-d tree beats a scan. Each feature nearly triples the rows it needs."""
    if n_features > _MOST_TREE_FEATURES or n_queries < _FEWEST_TREE_QUERIES:
        return False
    return n_rows > 150 * 2.7**n_features
