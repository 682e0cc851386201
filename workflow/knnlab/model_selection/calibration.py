"""Learning from the training rows how far ordinary rows are, and how wide sets must be.

The *plain* distance is a model's distance without any learnt transform. Novelty is measured in it.
"""

from dataclasses import dataclass, replace

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.evaluation.predictions import Predictions
from knnlab.methods.candidates import DistanceSpec
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import FittedModel
from knnlab.model_selection.split_search import SplitNeighbours
from knnlab.model_selection.splits import Repeat
from knnlab.model_selection.workload import choose_backend_for_queries
from knnlab.records.uncertainty import ConformalRule, CoverageSettings
from knnlab.search.neighbours import NEIGHBOURS_IN_MEMORY
from knnlab.uncertainty import conformal
from knnlab.uncertainty.assessment import Calibration
from knnlab.uncertainty.novelty import (
    N_NEAREST,
    NoveltyReference,
    average_nearest,
    measure_distances,
)

# Without cross-validation, the reference is a sample of the training rows, of a size within bounds.
_SAMPLED_SHARE = 0.02
_FEWEST_SAMPLED = 256
_MOST_SAMPLED = 2000


@dataclass(frozen=True)
class OutOfFold:
    """What cross-validation gave for one model, beside its scores.

    There is no `reference` unless the folds were searched under the model's plain distance.
    """

    reference: NoveltyReference | None = None
    conformal: ConformalRule | None = None


def complete_calibration(
    out_of_fold: OutOfFold,
    plain_model: FittedModel,
    model_rows: Ints,
    data: LabelledData,
    train: Ints,
    threads: int,
) -> Calibration:
    """Return a model's calibration, with leave-one-out distances if the folds gave none.

    `plain_model` searches under the plain distance. `model_rows` has its rows' numbers in `data`,
    and `train` those of all the training rows.
    """
    reference = out_of_fold.reference
    if reference is None:
        reference = _measure_leave_one_out(plain_model, model_rows, data, train, threads)
    return Calibration(plain_model.selected.first.distance, reference, out_of_fold.conformal)


def choose_plain_distance(distance: DistanceSpec, tried: list[DistanceSpec]) -> DistanceSpec:
    """Return the distance without any learnt transform, if possible as one that was `tried`.

    A transform discards the directions that say nothing about the label, and those may be the very
    ones in which a strange row differs.
    """
    if not distance.learns_map:
        return distance
    plain = replace(distance, transform="none", dimensions=None)
    if plain in tried:
        return plain
    for other in tried:
        if other == replace(plain, metric=other.metric, p=other.p, window=other.window):
            return other
    return replace(plain, metric="cosine", p=None) if distance.terms else plain


def measure_out_of_fold(
    neighbours: SplitNeighbours, repeat: Repeat, groups: Ints | None
) -> NoveltyReference:
    """Return the distances of one CV repeat's validation rows. `groups` covers all rows."""
    nearest, _ = neighbours.take_repeat(repeat)
    validation_groups = None if groups is None else groups[repeat.test_rows]
    return NoveltyReference.from_rows(measure_distances(nearest), validation_groups)


def _measure_leave_one_out(
    model: FittedModel, model_rows: Ints, data: LabelledData, train: Ints, threads: int
) -> NoveltyReference:
    """Return the distances of a sample of the training rows, each from rows outside its group."""
    n_sampled = int(np.clip(_SAMPLED_SHARE * len(train), _FEWEST_SAMPLED, _MOST_SAMPLED))
    sample = np.sort(np.random.default_rng(0).permutation(train)[:n_sampled])
    groups = np.arange(len(data)) if data.groups is None else data.groups
    group_of_model_row = groups[model_rows]
    _, group_sizes = np.unique(group_of_model_row, return_counts=True)
    depth = N_NEAREST + int(group_sizes.max())
    queries = data.features[sample]
    backend = choose_backend_for_queries(model, queries, threads)

    distances: list[Floats] = []
    step = max(1, NEIGHBOURS_IN_MEMORY // depth)
    for start in range(0, len(sample), step):
        chunk = slice(start, start + step)
        nearest = model.find_neighbours(queries[chunk], depth, backend)
        is_same_group = group_of_model_row[nearest.indices] == groups[sample[chunk], None]
        distances.append(
            average_nearest(np.sort(np.where(is_same_group, np.inf, nearest.distances)))
        )
    reference = NoveltyReference.from_rows(np.concatenate(distances), None)
    return replace(reference, rows_per_group=len(train) / len(np.unique(groups[train])))


def calibrate_coverage(
    predictions: Predictions,
    neighbours: SplitNeighbours,
    repeat: Repeat,
    groups: Ints | None,
    settings: CoverageSettings,
) -> ConformalRule:
    """Return a model's conformal rule, from its predictions in one CV repeat.

    The `neighbours` are its first member's, and `groups` covers all the rows of the data.
    """
    nearest, training = neighbours.take_repeat(repeat)
    evidence = conformal.Evidence(
        predictions.y_pred, predictions.probabilities, nearest, training.y
    )
    # Without groups, each row is a group of its own.
    row_groups = repeat.test_rows if groups is None else groups[repeat.test_rows]
    if neighbours.target.task == "regression":
        return conformal.calibrate_intervals(evidence, predictions.y_true, row_groups, settings)
    return conformal.calibrate_sets(evidence, predictions.y_true, row_groups, settings)
