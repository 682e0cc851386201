"""The saved model: a fitted model, and all that is needed to read new rows for it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse, to_dense
from knnlab.backend.threads import count_cores
from knnlab.errors import KnnlabError
from knnlab.features import convert, indices
from knnlab.limits import LARGEST_VALUE
from knnlab.methods.tasks import LearningTask
from knnlab.model_selection.fitted_model import FittedModel
from knnlab.model_selection.workload import choose_backend_for_queries
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.preprocess.scaling import Scaler
from knnlab.records.encoding import EncoderIdentity, EncoderSource
from knnlab.schema.align import align
from knnlab.schema.columns import Schema
from knnlab.schema.prose import EXCERPT
from knnlab.targets.target import Votes
from knnlab.text.phrases import format_count, format_list, shorten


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
    """

    fitted: FittedModel
    schema: Schema
    row_numbers: Ints  # Of the fitted model's rows in their file, from 1.
    reading: dict[str, Any]  # The reading keys, such as the separator.
    captions: list[str] = field(default_factory=list)  # Each row's image file or start of text.
    encoder: EncoderIdentity | None = None
    encoder_folder: str | None = None  # Where the user says that a copy of the encoder is.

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
    def encoder_source(self) -> EncoderSource:
        """Where to find exactly the pretrained encoder that the model has."""
        assert self.encoder
        return EncoderSource(self.encoder.name, self.encoder, self.encoder_folder)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        n_features = format_count(len(self.features), "feature")
        labels = format_list(self.classes, 6, 20) or "a number"
        if self.task == "multilabel":
            labels = f"any of {labels}"
        return (
            f"knnlab model of {format_count(len(self.row_numbers), 'row')}\n"
            f"  predicts {shorten(self.schema.label)}: {labels}\n"
            f"  from {n_features}: {format_list(self.features, 6, 20)}\n"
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
            whose columns are in the order of `classes`.
        """
        y_pred = self._predict_votes(rows).y_pred
        if self.task == "classification":
            return np.asarray(np.array(self.classes, dtype=object)[y_pred])
        return to_dense(y_pred).astype(int if self.task == "multilabel" else float)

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
        return to_dense(self._predict_votes(rows).probabilities)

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

    def _predict_votes(self, rows: object) -> Votes:
        threads = count_cores()
        return self.predict_encoded(self.encode_rows(rows, threads), threads)

    def predict_encoded(self, features: Matrix, threads: int) -> Votes:
        """Predict for rows that have been converted to a matrix (rows, features) already."""
        fitted = self.widen_for(features).fitted
        return fitted.predict(features, choose_backend_for_queries(fitted, features, threads))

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


def get_captions(schema: Schema, identifiers: dict[str, list[str]], rows: Ints) -> list[str]:
    """Return the start of each of those documents, or the file of each of those images."""
    cells = identifiers.get(EXCERPT if schema.cuts else schema.identifiers[0], [])
    return [cells[row] for row in rows] if cells else []
