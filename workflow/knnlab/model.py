"""The saved model: a fitted model, and all that is needed to read new rows for it."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Bools, Floats, Ints, Matrix, Numbers, is_sparse, to_dense
from knnlab.backend.threads import count_cores
from knnlab.errors import KnnlabError
from knnlab.features import convert, indices
from knnlab.features.row_details import RowDetails
from knnlab.finding import Finding
from knnlab.limits import LARGEST_VALUE
from knnlab.methods.tasks import LearningTask
from knnlab.model_selection.fitted_model import FittedModel
from knnlab.model_selection.workload import choose_backend_for_queries
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.preprocess.scaling import Scaler
from knnlab.records.encoding import EncoderIdentity, EncoderSource
from knnlab.records.testing import VoteShare
from knnlab.schema.align import align
from knnlab.schema.columns import Schema
from knnlab.schema.prose import EXCERPT
from knnlab.targets.target import Votes
from knnlab.text.phrases import format_count, format_list, shorten
from knnlab.uncertainty import conformal, novelty, unfamiliar_rows
from knnlab.uncertainty.assessment import Assessment, Calibration

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED_NEIGHBOURS = 21  # An explanation sums the votes of any others.
_ROWS_EXPLAINED_AT_ONCE = 4096
_CALLER_OF_PREDICT = 4  # The level in the stack that a warning points to.


@dataclass(frozen=True, repr=False)
class SavedModel:
    """A fitted model, with all that is needed to read new rows for it. `load_model` returns one.

    Attributes
    ----------
    task : {"classification", "regression", "multilabel"}
        What the model predicts.
    classes : list of str
        The labels, in the order of the columns of `predict_proba`. A regression has none.
    features : list of str
        The feature names, in the order of an array's columns.
    settings : dict
        The value of each `model` key; of an ensemble, those of its first member.
    cutoff : float or None
        The probability from which a row is predicted positive, or None if the vote decides.
    encoder : EncoderIdentity or None
        The pretrained encoder's `name`, `revision` and digests, if the model has one.
    reject : float or None
        The value of `select.reject`.
    """

    fitted: FittedModel
    schema: Schema
    row_numbers: Ints  # Of the fitted model's rows in their file, from 1.
    reading: dict[str, Any]  # The reading keys, such as the separator.
    captions: list[str] = field(default_factory=list)  # Each row's image file or start of text.
    encoder: EncoderIdentity | None = None
    encoder_folder: str | None = None  # Where the user says that a copy of the encoder is.
    calibration: Calibration | None = None  # A model that knnlab 0.3 saved has none.
    packed_identifiers: bytes = b""  # See `pack_identifiers`.
    thumbnails: Numbers | None = None  # Each row's pixels, where an encoder's vector replaces them.

    @property
    def task(self) -> LearningTask:
        """What the model predicts: a class, a number, or several labels."""
        return self.schema.task

    @property
    def classes(self) -> list[str]:
        """The labels, in the order of the columns of `predict_proba`."""
        return self.schema.classes

    @property
    def features(self) -> list[str]:
        """The feature names, in the order of an array's columns."""
        return self.schema.names

    @property
    def settings(self) -> dict[str, Any]:
        """The value of each `model` key; of an ensemble, those of its first member."""
        return self.fitted.selected.first.to_keys()

    @property
    def cutoff(self) -> float | None:
        """The probability from which a row is predicted positive, or None if the vote decides."""
        return self.fitted.selected.cutoff

    @property
    def reject(self) -> float | None:
        """The share of ordinary rows that are too strange to get a prediction, if one is set."""
        return self.calibration.reject if self.calibration else None

    @property
    def encoder_source(self) -> EncoderSource:
        """Where to find exactly the pretrained encoder that the model has."""
        assert self.encoder
        return EncoderSource(self.encoder.name, self.encoder, self.encoder_folder)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        n_features = format_count(len(self.features), "feature")
        inputs = f"{n_features}: {format_list(self.features, 6, 20)}"
        if self.encoder:
            inputs = f"the vectors of {self.encoder.name}"
        labels = format_list(self.classes, 6, 20) or "a number"
        if self.task == "multilabel":
            labels = f"any of {labels}"
        return (
            f"knnlab model of {format_count(len(self.row_numbers), 'row')}\n"
            f"  predicts {shorten(self.schema.label)}: {labels}\n"
            f"  from {inputs}\n"
            f"  with {settings}"
        )

    def predict(self, rows: object) -> NDArray[Any]:
        """Predict the label of each row.

        Parameters
        ----------
        rows : data frame, list of dicts, array of shape (n_rows, n_features), or list of str
            A frame's or a dict's columns are matched by name, and an array's are the `features`.
            A model of text takes documents. One of series takes an array (series, channels, time),
            or a list of series of any lengths. One of images with an encoder takes a list of paths,
            Pillow images or arrays of pixels.

        Returns
        -------
        y_pred : ndarray of shape (n_rows,) or (n_rows, n_classes)
            The classes as text, or a regression's numbers. Several labels are a matrix of 0 and 1,
            whose columns are in the order of `classes`. A row that `select.reject` rejects gets
            None in place of a class, and otherwise NaN.

        Warns
        -----
        UserWarning
            If the rows are unlike the training rows.
        """
        votes, assessment = self._predict_rows(rows)
        if self.task == "classification":
            y_pred = np.array(self.classes, dtype=object)[votes.y_pred]
        else:
            holds_integers = self.task == "multilabel" and not self.reject
            y_pred = to_dense(votes.y_pred).astype(int if holds_integers else float)
        if self.reject and assessment:
            y_pred[self.find_rejected(assessment)] = None
        return np.asarray(y_pred)

    def predict_proba(self, rows: object) -> Floats:
        """Return each class's share of the vote for each row.

        Parameters
        ----------
        rows : data frame, list of dicts, array of shape (n_rows, n_features), or list of str
            As for `predict`.

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_classes)
            The columns are in the order of `classes`.
        """
        if self.task == "regression":
            raise KnnlabError("A regression has no probabilities. Use predict.")
        return to_dense(self._predict_rows(rows)[0].probabilities)

    def novelty(self, rows: object) -> Floats:
        """Return how unlike the training rows each row is.

        Parameters
        ----------
        rows : as for `predict`

        Returns
        -------
        novelty : ndarray of shape (n_rows,)
            From 0 to 1: the rank of the row's mean distance to its 3 nearest training rows, among
            the training rows' own such distances. It is measured before any learnt transform.
        """
        self._require_calibration("novelty")
        threads = count_cores()
        _, assessment = self.predict_encoded(self.encode_rows(rows, threads), threads)
        assert assessment
        return assessment.novelty

    def predict_set(self, rows: object) -> Bools:
        """Return each row's conformal set of classes. The model needs `select.coverage`.

        Parameters
        ----------
        rows : as for `predict`

        Returns
        -------
        sets : ndarray of bool, of shape (n_rows, n_classes)
            Whether each of the `classes` is in the set.
        """
        self.require_coverage("predict_set", "classification")
        _, assessment = self._predict_rows(rows)
        assert assessment
        return assessment.sets

    def predict_interval(self, rows: object) -> Floats:
        """Return each row's conformal interval. The regression needs `select.coverage`.

        Parameters
        ----------
        rows : as for `predict`

        Returns
        -------
        bounds : ndarray of shape (n_rows, 2)
            The lower and the upper end.
        """
        self.require_coverage("predict_interval", "regression")
        _, assessment = self._predict_rows(rows)
        assert assessment
        return assessment.bounds

    def kneighbors(
        self, rows: object, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Ints] | Ints:
        """Find the nearest training rows of each row. An ensemble uses its first member's distance.

        Parameters
        ----------
        rows : as for `predict`
        n_neighbors : int or None
            By default the model's k.
        return_distance : bool
            Whether to return the distances too.

        Returns
        -------
        distances : ndarray of shape (n_rows, n_neighbors)
            In scaled units, nearest first.
        indices : ndarray of shape (n_rows, n_neighbors)
            The neighbours' positions among the rows of the training file, from 0.
        """
        threads = count_cores()
        nearest = self.find_neighbours(self.encode_rows(rows, threads), n_neighbors, threads)
        return nearest if return_distance else nearest[1]

    def explain(self, rows: object) -> "pd.DataFrame":
        """List the training rows that vote on each row.

        Parameters
        ----------
        rows : as for `predict`

        Returns
        -------
        neighbours : DataFrame
            A line for each `row` and `neighbour`, which are positions from 0. It has the
            neighbour's `label`, `distance` and `share` of the vote, and then its identifiers and
            values. Beyond 21 neighbours, a line without a `neighbour` sums `n_rows` of them.
        """
        from knnlab.neighbour_table import tabulate_neighbours  # It imports pandas.

        threads = count_cores()
        explanations = self.explain_encoded(self.encode_rows(rows, threads), threads)
        get_label = float if self.task == "regression" else self.fitted.target.describe_label
        return tabulate_neighbours(explanations, self.training_rows, get_label)

    def _require_calibration(self, method: str) -> Calibration:
        if self.calibration is None:
            raise KnnlabError(
                f"An earlier knnlab saved this model, without what {method} needs. Run or fit it "
                "again."
            )
        return self.calibration

    def require_coverage(self, method: str, task: LearningTask) -> None:
        """Raise an error unless the model is of that task, and was calibrated for a coverage."""
        if self.task != task:
            raise KnnlabError(f"{method} is for a {task}, and this model's task is {self.task}.")
        if self._require_calibration(method).conformal is None:
            raise KnnlabError(
                f"{method} needs a model with a coverage. Run again with select.coverage, such as "
                "0.9, or give an estimator coverage=0.9."
            )

    @cached_property
    def training_rows(self) -> RowDetails:
        """The rows that can be neighbours, as a person reads them."""
        identifiers = json.loads(self.packed_identifiers or b"{}")
        if self.captions:
            identifiers["text" if self.schema.cuts else "file"] = self.captions
        features = self.thumbnails if self.encoder else self.fitted.rows
        return RowDetails(self.schema, self.row_numbers, identifiers, features)

    @cached_property
    def _plain_names(self) -> list[str] | None:
        """The feature names if all are numbers that are taken as they come, and otherwise None."""
        schema = self.schema
        are_numbers = all(feature.kind == "number" for feature in schema.features)
        is_plain = schema.column_types.has_own_features and not (schema.missing or schema.is_sparse)
        return self.features if are_numbers and is_plain else None

    def _is_ready(self, rows: Any) -> bool:
        """Return whether `rows` is an array of the features with nothing to convert or warn of."""
        names = self._plain_names
        if not names or type(rows) is not np.ndarray or rows.shape[1:] != (len(names),):
            return False
        if rows.dtype.kind not in "iuf" or len(rows) == 0:
            return False
        return float(np.abs(rows).max()) <= LARGEST_VALUE

    def encode_rows(self, rows: Any, threads: int) -> Matrix:
        """Return a caller's rows as the matrix (rows, features) that the classifier takes."""
        if self.encoder:
            # This is no plain import, or every step that uses a model would depend on torch.
            in_memory = import_module("knnlab.encoders.in_memory")
            vectors = in_memory.encode_new_rows(rows, self.schema, self.encoder_source, threads)
            return self.fitted.rows[:0] if vectors is None else vectors
        if self._is_ready(rows):
            return rows
        # These import pandas, which is slow to load.
        import pandas as pd

        from knnlab.features.in_memory import encode_series_collection, holds_plain_series
        from knnlab.io.bit_strings import unpack_bit_strings
        from knnlab.io.frames import match_integer_columns
        from knnlab.io.readers.memory import to_table, unwrap_rows

        if self.schema.n_channels and holds_plain_series(rows):
            return encode_series_collection(rows, self.schema)
        rows = match_integer_columns(unwrap_rows(rows), self.features)
        if isinstance(rows, pd.DataFrame) and list(rows.columns) == self._plain_names:
            values = rows.to_numpy()
            if self._is_ready(values):
                return values
        index_range = self.schema.index_range
        if index_range and is_sparse(rows) and rows.shape[1:] == (len(index_range),):
            table = indices.read_full_width(rows, self.schema)
        else:
            table = unpack_bit_strings(to_table(rows), self.schema.bit_lengths)
        if len(table) == 0:
            return self.fitted.rows[:0]
        return convert.convert_with_warnings(align(table, self.schema, labelled=False), self.schema)

    def _predict_rows(self, rows: object) -> tuple[Votes, Assessment | None]:
        threads = count_cores()
        return self.predict_and_warn(self.encode_rows(rows, threads), threads)

    def predict_and_warn(self, features: Matrix, threads: int) -> tuple[Votes, Assessment | None]:
        """Call `predict_encoded`, and warn if the rows are unfamiliar."""
        votes, assessment = self.predict_encoded(features, threads)
        for finding in self.report_unfamiliar(features, assessment) if assessment else []:
            warnings.warn(f"[{finding.code}] {finding.message}", stacklevel=_CALLER_OF_PREDICT)
        return votes, assessment

    def predict_encoded(self, features: Matrix, threads: int) -> tuple[Votes, Assessment | None]:
        """Predict and assess rows that have been converted to a matrix (rows, features) already."""
        model = self.widen_for(features)
        fitted = model.fitted
        backend = choose_backend_for_queries(fitted, features, threads)
        if self.calibration is None:
            return fitted.predict(features, backend), None
        depth = conformal.DEPTH if self.calibration.conformal else novelty.N_NEAREST
        votes, neighbours = fitted.predict_with_neighbours(features, depth, backend)
        evidence = conformal.Evidence(votes.y_pred, votes.probabilities, neighbours, fitted.y)
        if model._plain_model is not fitted:
            neighbours = model._plain_model.find_neighbours(features, novelty.N_NEAREST, backend)
        is_blank = novelty.find_blank_rows(features, fitted.members[0].preprocessor.types)
        distances = novelty.measure_distances(neighbours)
        return votes, self.calibration.assess(distances, is_blank, evidence)

    @cached_property
    def _plain_model(self) -> FittedModel:
        """The model that searches without any learnt transform."""
        assert self.calibration
        return self.fitted.without_transform(self.calibration.distance)

    def find_rejected(self, assessment: Assessment) -> Bools:
        """Return a mask of the rows that get no prediction."""
        if self.reject is None:
            return np.zeros(len(assessment.novelty), dtype=bool)
        return novelty.find_rejected(assessment.novelty, self.reject)

    def report_unfamiliar(self, features: Matrix, assessment: Assessment) -> list[Finding]:
        """Return the finding `unfamiliar_rows`, if those rows call for it."""
        assert self.calibration
        clauses = unfamiliar_rows.describe_unfamiliarity(
            assessment.distance, self.calibration.reference
        )
        if not clauses:
            return []
        names = self.training_rows.value_names
        moved = []
        if names:
            types = self.schema.column_types
            moved = unfamiliar_rows.find_moved_columns(features, self.fitted.rows, types).tolist()
        n_rows = features.shape[0]
        return [unfamiliar_rows.make_finding(clauses, n_rows, [names[each] for each in moved])]

    def find_neighbours(
        self, features: Matrix, n_neighbors: int | None, threads: int, n_extra: int = 0
    ) -> tuple[Floats, Ints]:
        """Return what `kneighbors` does for converted rows, with `n_extra` further neighbours.

        A caller that drops each row from its own neighbours asks for one extra.
        """
        fitted = self.widen_for(features).fitted
        if n_neighbors is None:
            n_neighbors = fitted.selected.first.k
        n_available = len(fitted.members[0].kept) - n_extra
        if not isinstance(n_neighbors, Integral) or not 1 <= n_neighbors <= n_available:
            raise KnnlabError(
                f"n_neighbors is {n_neighbors!r}, but must be from 1 to {n_available}."
            )
        backend = choose_backend_for_queries(fitted, features, threads)
        neighbours = fitted.find_neighbours(features, int(n_neighbors) + n_extra, backend)
        return neighbours.distances, self.row_numbers[neighbours.indices] - 1

    def explain_encoded(self, features: Matrix, threads: int) -> Iterator[list[VoteShare]]:
        """Yield each converted row's first few neighbours, and then sums of any others' votes."""
        fitted = self.widen_for(features).fitted
        backend = choose_backend_for_queries(fitted, features, threads)
        for start in range(0, features.shape[0], _ROWS_EXPLAINED_AT_ONCE):
            queries = features[start : start + _ROWS_EXPLAINED_AT_ONCE]
            shares = fitted.explain(queries, MOST_LISTED_NEIGHBOURS, backend)
            yield from shares.iter_queries(queries.shape[0])

    def widen_for(self, rows: Matrix) -> "SavedModel":
        """Return a model that can search for `rows`, which may have more columns than it has.

        The further columns are LIBSVM indices that no training row uses (see `features.indices`),
        so the training rows get a column of zeros for each.
        """
        n_rows, n_features = self.fitted.rows.shape
        n_added = rows.shape[1] - n_features
        if n_added == 0 or not self.schema.column_types.has_own_features:
            return self
        training_rows = self.fitted.rows.copy()
        training_rows.resize(n_rows, rows.shape[1])
        members = [
            replace(member, preprocessor=_add_zero_columns(member.preprocessor, n_added))
            for member in self.fitted.members
        ]
        return replace(self, fitted=replace(self.fitted, rows=training_rows, members=members))


def _add_zero_columns(preprocessor: Preprocessor, n_added: int) -> Preprocessor:
    """Append numeric columns that were zero in training, which every scaling leaves unchanged."""
    scaler = Scaler(
        fill=np.pad(preprocessor.scaler.fill, (0, n_added)),
        centre=np.pad(preprocessor.scaler.centre, (0, n_added)),
        scale=np.pad(preprocessor.scaler.scale, (0, n_added), constant_values=1),
    )
    types = ColumnTypes(np.pad(preprocessor.types.n_categories, (0, n_added)))
    return replace(preprocessor, scaler=scaler, types=types)


def _get_caption_column(schema: Schema) -> str | None:
    if schema.kind == "pictures":
        return schema.identifiers[0]
    return EXCERPT if schema.kind == "text" else None


def get_captions(schema: Schema, identifiers: dict[str, list[str]], rows: Ints) -> list[str]:
    """Return the start of each of those documents, or the file of each of those images."""
    cells = identifiers.get(_get_caption_column(schema) or "", [])
    return [cells[row] for row in rows] if cells else []


def pack_identifiers(schema: Schema, identifiers: dict[str, list[str]], rows: Ints) -> bytes:
    """Return those rows' other identifiers as JSON, which is parsed only to explain a row."""
    names = [name for name in identifiers if name != _get_caption_column(schema)]
    cells = {name: [identifiers[name][row] for row in rows.tolist()] for name in names}
    return json.dumps(cells).encode() if cells else b""
