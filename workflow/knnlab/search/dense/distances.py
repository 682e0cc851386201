"""The exact distances between dense rows. Every distance that a search reports comes from here."""

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.search.dense.inputs import DividedRows, FilterInputs
from knnlab.search.norms import Norm
from knnlab.search.parallel import CELLS_IN_CACHE

# NumPy adds fewer numbers than this from left to right, in whatever layout they are.
_FEWEST_FOR_PAIRWISE_SUM = 8


def compute_listed_distances(
    inputs: FilterInputs, block: Ints, rows: Ints, compiled: bool
) -> Floats:
    """Return the distances from the queries in `block` to their `rows` (len(block), width).

    Where `rows` is padded with -1, the distance is inf. With `compiled`, a numba kernel takes the
    differences, which is quicker and gives the same bits.
    """
    subtract = _subtract_pairs
    if compiled:
        from knnlab.search.scan.row_kernels import subtract_pairs

        subtract = subtract_pairs
    is_listed = rows >= 0
    row_of_pair = rows[is_listed]
    query_of_pair = np.repeat(block, is_listed.sum(axis=1))
    n_pairs = len(row_of_pair)

    pair_distances = np.empty(n_pairs)
    step = max(1, min(CELLS_IN_CACHE // inputs.n_features, n_pairs))
    buffer = np.empty((step, inputs.n_features))
    for start in range(0, n_pairs, step):
        pairs = slice(start, start + step)
        differences = buffer[: n_pairs - start]
        subtract(inputs.rows, row_of_pair[pairs], inputs.queries, query_of_pair[pairs], differences)
        if inputs.weights is not None:
            differences *= inputs.weights.take(query_of_pair[pairs], axis=0)
        pair_distances[pairs] = _reduce_differences(differences, inputs.norm)

    distances = np.full(rows.shape, np.inf)
    distances[is_listed] = pair_distances
    return distances


def compute_all_distances(queries: Floats, rows: Floats, norm: Norm) -> Floats:
    """Return the distances between all rescaled `queries` and `rows`, (n_queries, n_rows)."""
    n_rows, n_features = rows.shape
    distances = np.empty((len(queries), n_rows))
    row_step = max(1, min(CELLS_IN_CACHE // n_features, n_rows))
    query_step = max(1, CELLS_IN_CACHE // (row_step * n_features))
    for first_row in range(0, n_rows, row_step):
        row_chunk = slice(first_row, first_row + row_step)
        for first_query in range(0, len(queries), query_step):
            query_chunk = slice(first_query, first_query + query_step)
            differences = rows[row_chunk] - queries[query_chunk, None]
            pair_distances = _reduce_differences(differences.reshape(-1, n_features), norm)
            distances[query_chunk, row_chunk] = pair_distances.reshape(len(differences), -1)
    return distances


def _subtract_pairs(
    rows: DividedRows, row_of_pair: Ints, queries: Floats, query_of_pair: Ints, out: Floats
) -> None:
    np.subtract(rows.dense.take(row_of_pair, axis=0), queries.take(query_of_pair, axis=0), out=out)


def _reduce_differences(differences: Floats, norm: Norm) -> Floats:
    if differences.shape[1] < _FEWEST_FOR_PAIRWISE_SUM:
        differences = np.asfortranarray(differences)  # Short rows are far quicker by columns.
    return norm.reduce(differences)
