"""Other classifiers on the same parts, with the kNN's priors and cut-off rule."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from knnlab.arrays import sparse
from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse, to_dense
from knnlab.backend.blas import ONE_BLAS_THREAD
from knnlab.evaluation.answers import Answers, pooled, ratio
from knnlab.evaluation.cutoff import flagged
from knnlab.preprocess.scaling import Scaler, is_text
from knnlab.preprocess.zeros import count_nonzero, find_used_columns, take_columns
from knnlab.tuning.criteria import Criteria
from knnlab.tuning.part_scalers import LabelledRows, PartScalers
from knnlab.tuning.parts import Draw, Parts
from knnlab.voting.vote import Votes, rounded

_LARGEST = 1e30
_MOST_DENSE_CELLS = 10**7
_ONE_HOT = "chebyshev"  # The metric under which a category is encoded as 0 or 1.


@dataclass(frozen=True)
class Guesses:
    """A rival's `probabilities` (held, classes), and its parts' class `sizes` (parts, classes)."""

    probabilities: Floats
    sizes: Ints

    def shares(self, rows: slice, parts: Ints | int, priors: str) -> Floats:
        """Under uniform priors, each class is divided by its training rows, as its votes are."""
        own = self.probabilities[rows]
        own = ratio(own, self.sizes[parts] + 0 * own) if priors == "uniform" else own
        return rounded(own / own.sum(axis=1, keepdims=True))


def _model(name: str, threads: int) -> Any:
    forest = RandomForestClassifier(random_state=0, n_jobs=threads)
    return {"logistic": LogisticRegression(), "forest": forest}[name]


def _stays_sparse(train: Matrix, levels: Ints) -> bool:
    """Return whether the rivals get sparse rows: for text, and for a large table of mostly zeros.

    It goes by the values and not by how they are stored, so that both forms give one model.
    """
    n_cells = train.shape[0] * train.shape[1]
    return is_text(levels) or n_cells > max(_MOST_DENSE_CELLS, 10 * count_nonzero(train).sum())


def _standardize(
    train: Matrix, test: Matrix, scaler: Scaler, levels: Ints
) -> tuple[Matrix, Matrix]:
    """Scale the numbers, and give each category of the training rows a 0/1 column.

    Logistic regression's solver stops early, at a point that depends on the centring. So every
    column is centred, except that sparse rows keep their zeros in columns that are mostly zero.
    """
    if not _stays_sparse(train, levels):
        encoded = [scaler.for_search(to_dense(rows), levels, _ONE_HOT, 1) for rows in (train, test)]
    else:
        numeric = levels == 0
        is_centred = 2 * count_nonzero(train)[numeric] > train.shape[0]
        offsets = np.where(is_centred, scaler.centre[numeric] / scaler.scale[numeric], 0)
        encoded = [_encode_sparse(rows, scaler, levels, offsets) for rows in (train, test)]
    used = find_used_columns(encoded[0])
    return _fit_float32(take_columns(encoded[0], used)), _fit_float32(
        take_columns(encoded[1], used)
    )


def _encode_sparse(rows: Matrix, scaler: Scaler, levels: Ints, offsets: Floats) -> Matrix:
    """Return scaled sparse rows, with `offsets` subtracted from their numeric columns."""
    if not is_sparse(rows):
        rows = sparse.to_sparse_rows(rows)
        filled = np.where(np.isnan(rows.data), scaler.fill[rows.indices], rows.data)
        rows = sparse.replace_values(rows, filled)
    encoded = scaler.encode(rows, levels, _ONE_HOT)
    if not offsets.any():
        return encoded
    offset_row = sparse.to_sparse_rows(np.pad(offsets, (0, encoded.shape[1] - len(offsets)))[None])
    return sparse.to_sparse_rows(encoded - offset_row[np.zeros(len(encoded), dtype=np.intp)])


def _fit_float32(rows: Matrix) -> Matrix:
    """Clip the values to float32's range and narrow the indices to 32 bits, as a forest needs."""
    values = rows.data if is_sparse(rows) else rows
    values.clip(-_LARGEST, _LARGEST, out=values)
    if is_sparse(rows):
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows


def guesses(
    name: str, data: LabelledRows, parts: Parts, scalers: PartScalers, threads: int
) -> Guesses:
    """scikit-learn's model at its defaults, on scaled numbers and 0/1 columns for categories."""
    pieces, sizes = [], []
    with ONE_BLAS_THREAD, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        for part in parts:
            scaler, labels = scalers.of(part), part.labels(data.labels)[part.train]
            train, held = _standardize(
                data.features[part.train], data.features[part.held], scaler, data.levels
            )
            sizes.append(np.bincount(labels, minlength=data.classes))
            pieces.append(np.tile(sizes[-1] / len(labels), (len(held), 1)))
            if np.count_nonzero(sizes[-1]) > 1:
                model = _model(name, threads).fit(train, labels)
                model.n_jobs = None  # Threads would add up the trees in any order.
                pieces[-1][:, model.classes_] = model.predict_proba(held)
    return Guesses(np.concatenate(pieces), np.array(sizes))


def cutoff_of(
    inner: Guesses, draws: list[Draw], labels: Ints, priors: str, criteria: Criteria
) -> float:
    """From its own out-of-fold answers. A demand that they cannot meet flags every row, or none."""
    assert criteria.cutoff
    answers = []
    for draw in draws:
        shares = inner.shares(
            slice(draw.start, draw.stop), draw.first_part + draw.held_folds, priors
        )
        answers.append(Answers(draw.known_labels(labels)[draw.held], shares.argmax(axis=1), shares))
    if (found := criteria.cutoff.learn(pooled(answers), criteria.aim)) is not None:
        return found
    return 0 if criteria.cutoff.demanded == "sensitivity" else np.inf


def votes_of(shares: Floats, cutoff: float | None, positive: int | None) -> Votes:
    has_cutoff = cutoff is not None and positive is not None
    predicted = flagged(shares, cutoff or 0, positive or 0) if has_cutoff else shares.argmax(axis=1)
    return Votes(shares, predicted, np.zeros(len(shares), dtype=bool))
