"""The race: trying every distance on one fold, so that only the promising ones are cross-validated.

Its fold lies within the training rows, and each transform is scored on rows that it did not see.
"""

from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Ints
from knnlab.backend.choice import Backend
from knnlab.errors import KnnlabError
from knnlab.methods.candidates import CandidateGrid, group_by_distance
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.splits import FoldRepeat, Splits
from knnlab.model_selection.tuning import tune
from knnlab.preprocess.sampling import sample_by_class

_MOST_VALIDATION_ROWS = 4000
_FEWEST_VALIDATION_ROWS = 300
_N_BEST_KEPT = 2
_K_FACTOR = 3  # Values of k are kept up to so many times the largest that some survivor prefers,
_LEAST_K_LIMIT = 21  # and at least up to this one.


def run_race(
    data: LabelledData,
    cv_splits: Splits,
    grid: CandidateGrid,
    selection: SelectionSettings,
    backend: Backend,
) -> CandidateGrid:
    """Return the grid of the two best distances, and of any others that an ensemble takes.

    The grid is unchanged unless the first repeat is k-fold, with enough rows in its first fold.
    """
    repeat = cv_splits.repeats[0]
    split = next(iter(repeat))
    if not isinstance(repeat, FoldRepeat) or len(split.test) < _FEWEST_VALIDATION_ROWS:
        return grid
    labels = split.get_labels(data.y)
    validation = split.test[_sample_rows(labels[split.test], selection)]
    one_fold = Splits.build([[(split.train, validation)]], [labels])
    # The cut-off is ignored if the score does not depend on it.
    cutoff = selection.cutoff if selection.scores_at_cutoff else None
    try:
        result = tune(data, one_fold, grid, replace(selection, cutoff=cutoff, rule="best"), backend)
    except KnnlabError:  # What one fold does not allow, all the folds together may.
        return grid

    signed_scores = np.nan_to_num(SCORES[selection.by].sign * result.scores.mean, nan=-np.inf)
    best_positions = [
        max(positions, key=signed_scores.__getitem__)
        for positions in group_by_distance(result.candidates).values()
    ]
    best_positions.sort(key=lambda position: -signed_scores[position])
    survivors = [result.candidates[position] for position in best_positions[:_N_BEST_KEPT]]
    survivors += result.model.members
    distances = {candidate.distance for candidate in survivors}
    k_limit = max(_LEAST_K_LIMIT, _K_FACTOR * max(candidate.k for candidate in survivors))
    return replace(
        grid,
        ks=[k for k in grid.ks if k <= k_limit or selection.rule != "best"],
        distances=[distance for distance in grid.distances if distance in distances],
    )


def _sample_rows(labels: Ints, selection: SelectionSettings) -> Ints:
    """Return the positions of enough rows to tell a clear loser."""
    if SCORES[selection.by].ignores_class_sizes:  # The sample can then keep all the rare rows.
        return np.concatenate(sample_by_class(labels, _MOST_VALIDATION_ROWS))
    if selection.options.positive is not None and np.bincount(labels).min() < 0.05 * len(labels):
        return np.arange(len(labels))
    return np.random.RandomState(0).permutation(len(labels))[:_MOST_VALIDATION_ROWS]
