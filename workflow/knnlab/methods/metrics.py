"""The table of metrics.

Planning a run imports this module, so it must not import NumPy. To add a metric, write a function
that returns its pairwise distances, and give it an entry in `METRICS`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal

from knnlab.methods.deferred import defer

if TYPE_CHECKING:
    from knnlab.arrays.types import Floats
    from knnlab.search.interface import FastSearch

DistanceFunction = Callable[[Any, Any], float]  # A caller's own distance between two rows.

LOWEST_P = 0.1
HIGHEST_P = 1000


@dataclass(frozen=True)
class MetricSpec:
    """A key of `METRICS` or a caller's function, with the parameters that some metrics take.

    `p` is Minkowski's exponent, and `windows` are those of DTW. Given several windows, a search
    returns the neighbours of each query under each window in turn. `n_channels` is 0 unless the
    rows are series.
    """

    name: str | DistanceFunction
    p: float = 2.0
    windows: tuple[float, ...] = (1.0,)
    n_channels: int = 0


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
        The value in a category's column that puts two different categories 1 apart, or None if the
        metric compares the categories' codes.
    fast_search
        A function that returns a faster way to the same neighbours. Without one, the search calls
        `pairwise` on every pair, a block at a time.
    ignores_offsets
        Whether adding a constant to a column leaves every distance as it was.
    is_norm
        Whether the search for p-norms serves this metric. If so, it accepts feature weights, and
        wide one-hot columns may be passed as sparse rows.
    is_zero_to_itself
        Whether no row is nearer to a row than that row is. Leave-one-out then takes one search.
    compares
        What the metric takes. It can scale "coordinates", follow a learnt transform with them and
        fit a plane to them. It takes "values" and "distances" as they are. It can scale "series".
    takes_any_length
        Whether it compares series of different lengths.
    whitens
        Whether the rows are first whitened by the training rows' covariance.
    steps_per_feature
        The search's time for one feature of one pair of rows, relative to the Euclidean scan's.
    configure
        For a metric with parameters, a function that returns it with those of a `MetricSpec`.
    """

    description: str
    pairwise: Callable[[Floats, Floats], Floats]
    one_hot: float | None = 1.0
    fast_search: Callable[[], FastSearch] | None = None
    ignores_offsets: bool = False
    is_norm: bool = False
    is_zero_to_itself: bool = False
    compares: Literal["coordinates", "values", "series", "distances"] = "coordinates"
    takes_any_length: bool = False
    whitens: bool = False
    steps_per_feature: float = 1.0
    configure: Callable[[MetricSpec], Metric] | None = None

    @property
    def is_scaled(self) -> bool:
        """Whether `model.scaling` applies before this metric."""
        return self.compares in ("coordinates", "series")


def _define_norm(name: str, description: str, one_hot: float, ignores_offsets: bool) -> Metric:
    """Return the metric of the entry `name` in `knnlab.search.norms.NORMS`."""
    return Metric(
        description,
        pairwise=partial(defer("knnlab.search.norm_search", "compute_pairwise"), name),
        one_hot=one_hot,
        fast_search=cache(partial(defer("knnlab.search.norm_search", "NormSearch"), name)),
        ignores_offsets=ignores_offsets,
        is_norm=True,
        is_zero_to_itself=True,
    )


def _define_blockwise(description: str, prepare: Callable[..., Any], **traits: Any) -> Metric:
    """Return the metric whose `search.blockwise.BlockDistances` `prepare` makes of some rows."""
    return Metric(
        description,
        pairwise=partial(defer("knnlab.search.blockwise", "compute_pairwise"), prepare),
        fast_search=partial(defer("knnlab.search.blockwise", "BlockwiseSearch"), prepare),
        is_zero_to_itself=True,
        **traits,
    )


def _define_correlation(description: str, of_ranks: bool) -> Metric:
    return Metric(
        description,
        pairwise=partial(defer("knnlab.search.correlation", "compute_pairwise"), of_ranks),
        fast_search=partial(defer("knnlab.search.correlation", "CorrelationSearch"), of_ranks),
        is_zero_to_itself=True,
    )


def _configure_minkowski(spec: MetricSpec) -> Metric:
    description = f"Minkowski (p = {spec.p:g})"
    norm = {1: "manhattan", 2: "euclidean", math.inf: "chebyshev"}.get(spec.p)
    if norm:
        return replace(METRICS[norm], description=description)
    return _define_blockwise(
        description,
        partial(defer("knnlab.search.minkowski", "MinkowskiDistances"), p=spec.p),
        one_hot=0.5 ** (1 / spec.p),
        ignores_offsets=True,
        steps_per_feature=60,
    )


def _configure_dtw(spec: MetricSpec) -> Metric:
    distances = defer("knnlab.search.dtw.distances", "WarpingDistances")
    prepare = partial(distances, windows=spec.windows, n_channels=max(1, spec.n_channels))
    return _define_blockwise(
        "dynamic time warping", prepare, compares="series", takes_any_length=True
    )


_EUCLIDEAN = _define_norm("euclidean", "Euclidean", one_hot=0.5**0.5, ignores_offsets=True)

METRICS: dict[str, Metric] = {
    "euclidean": _EUCLIDEAN,
    "manhattan": _define_norm("manhattan", "Manhattan", one_hot=0.5, ignores_offsets=True),
    "chebyshev": _define_norm("chebyshev", "Chebyshev", one_hot=1.0, ignores_offsets=True),
    "cosine": _define_norm("cosine", "cosine", one_hot=1.0, ignores_offsets=False),
    "minkowski": replace(_EUCLIDEAN, description="Minkowski", configure=_configure_minkowski),
    "mahalanobis": replace(_EUCLIDEAN, description="Mahalanobis", whitens=True),
    "correlation": _define_correlation("Pearson correlation", of_ranks=False),
    "spearman": _define_correlation("Spearman correlation", of_ranks=True),
    "hamming": _define_blockwise(
        "Hamming",
        defer("knnlab.search.mismatches", "HammingDistances"),
        one_hot=None,
        compares="values",
        steps_per_feature=4,
    ),
    "jaccard": _define_blockwise(
        "Jaccard",
        defer("knnlab.search.mismatches", "JaccardDistances"),
        compares="values",
        steps_per_feature=0.3,
    ),
    "dtw": replace(_configure_dtw(MetricSpec("dtw")), configure=_configure_dtw),
    "precomputed": _define_blockwise(
        "precomputed",
        defer("knnlab.search.precomputed", "GivenDistances"),
        compares="distances",
        steps_per_feature=0,
    ),
}


def get_metric(spec: str | DistanceFunction | MetricSpec) -> Metric:
    """Return a metric with its parameters. A name or a function alone has their defaults."""
    if not isinstance(spec, MetricSpec):
        spec = MetricSpec(spec)
    if callable(spec.name):
        apply = defer("knnlab.search.user_function", "apply_to_pairs")
        pairwise = partial(apply, spec.name, spec.n_channels)
        return Metric("given function's", pairwise, takes_any_length=True, steps_per_feature=1000)
    metric = METRICS[spec.name]
    return metric.configure(spec) if metric.configure else metric
