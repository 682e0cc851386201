"""The table of metrics.

Planning a run imports this module, so it must not import NumPy. To add a metric, write a function
that returns its pairwise distances, and give it an entry in `METRICS`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

from knnlab.methods.deferred import defer

if TYPE_CHECKING:
    from knnlab.arrays.types import Floats
    from knnlab.search.interface import FastSearch


@dataclass(frozen=True)
class Metric:
    """A way to measure the distance between two rows.

    Attributes
    ----------
    description
        The metric's name in a sentence, as in "by Euclidean distance".
    pairwise
        A function of dense float64 `queries` (n_queries, n_features) and `rows`
        (n_rows, n_features) that returns their exact distances, (n_queries, n_rows). The distances
        must be finite and not negative, and the function must not change its arguments.
    one_hot
        The value in a category's column that puts two different categories 1 apart.
    fast_search
        A function that returns a faster way to the same neighbours. Without one, the search calls
        `pairwise` on every pair, a block at a time.
    ignores_offsets
        Whether adding a constant to a column leaves every distance as it was.
    is_norm
        Whether the search for p-norms serves this metric. If so, it accepts feature weights, and
        wide one-hot columns may be passed as sparse rows.
    """

    description: str
    pairwise: Callable[[Floats, Floats], Floats]
    one_hot: float = 1.0
    fast_search: Callable[[], FastSearch] | None = None
    ignores_offsets: bool = False
    is_norm: bool = False


def _define_norm(name: str, description: str, one_hot: float, ignores_offsets: bool) -> Metric:
    """Return the metric of the entry `name` in `knnlab.search.norms.NORMS`."""
    return Metric(
        description,
        pairwise=partial(defer("knnlab.search.norm_search", "compute_pairwise"), name),
        one_hot=one_hot,
        fast_search=cache(partial(defer("knnlab.search.norm_search", "NormSearch"), name)),
        ignores_offsets=ignores_offsets,
        is_norm=True,
    )


METRICS: dict[str, Metric] = {
    "euclidean": _define_norm("euclidean", "Euclidean", one_hot=0.5**0.5, ignores_offsets=True),
    "manhattan": _define_norm("manhattan", "Manhattan", one_hot=0.5, ignores_offsets=True),
    "chebyshev": _define_norm("chebyshev", "Chebyshev", one_hot=1.0, ignores_offsets=True),
    "cosine": _define_norm("cosine", "cosine", one_hot=1.0, ignores_offsets=False),
}
