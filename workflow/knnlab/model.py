"""The saved model: a classifier, and all that is needed to read new rows for it."""

import json
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from knnlab.arrays.types import Floats, Ints, Matrix, is_sparse, to_dense
from knnlab.backend.threads import count_cores
from knnlab.errors import KnnlabError
from knnlab.features import convert, indices
from knnlab.limits import LARGEST_VALUE
from knnlab.preprocess.maps import Map
from knnlab.preprocess.scaling import Scaler
from knnlab.preprocess.space import Preprocessor
from knnlab.schema.align import align
from knnlab.schema.columns import Schema
from knnlab.schema.prose import EXCERPT
from knnlab.search.engine import SearchOptions
from knnlab.store.arrays import plain, restored
from knnlab.store.files import FORMAT, check_format
from knnlab.text.phrases import format_count, format_list, shorten
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.choice import Choice
from knnlab.tuning.classifier import Classifier, Member
from knnlab.voting.vote import Votes

FILE = "model.npz"
# What a model may use beyond format 1, and whether it does. A reader that met an unknown part and
# went on would predict wrongly, so each addition gets a name here.
PARTS: dict[str, Callable[["Model"], object]] = {
    "decimal_marks": lambda model: model.schema.decimal_marks,
    "one_hot_label": lambda model: model.schema.one_hot,
    "case_sensitive_names": lambda model: model.schema.has_case_sensitive_names,
    "sparse": lambda model: model.schema.is_sparse,
    "unused_indices": lambda model: model.schema.index_range is not None,
    "text": lambda model: model.schema.cuts,
    "picture": lambda model: model.schema.picture,
    "transform": lambda model: any(own.preprocessor.map for own in model.classifier.members),
    "blend": lambda model: model.classifier.members[1:],
    "cutoff": lambda model: model.classifier.choice.cutoff is not None,
}


@dataclass(frozen=True, repr=False)
class Model:
    """`row_numbers` place the classifier's rows in their file. `reading` is its reading keys.

    `captions` has each row's picture file or start of text, where it has one.
    """

    classifier: Classifier
    schema: Schema
    row_numbers: Ints
    reading: dict[str, Any]
    captions: list[str] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        """The labels, in the order of `predict_proba`'s columns."""
        return self.schema.classes

    @property
    def features(self) -> list[str]:
        """The feature names, in the order of an array's columns."""
        return self.schema.names

    @property
    def settings(self) -> dict[str, Any]:
        """The `model` keys; of a blend, its first pick's."""
        return asdict(self.classifier.choice.first)

    @property
    def cutoff(self) -> float | None:
        """The probability from which a row is positive, or None if the vote decides."""
        return self.classifier.choice.cutoff

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        return (
            f"knnlab model of {format_count(len(self.row_numbers), 'row')}\n"
            f"  predicts {shorten(self.schema.label)}: {format_list(self.classes, 6, 20)}\n"
            f"  from {format_count(len(self.features), 'feature')}: {format_list(self.features, 6, 20)}\n"
            f"  with {settings}"
        )

    def predict(self, rows: object) -> NDArray[np.object_]:
        """Return, as text, the predicted label of each row or document.

        `rows` is a data frame of any library or a list of dicts, whose columns are matched by name;
        or an array, whose columns are the `features`; or a list of documents.
        """
        return np.array(self.classes, dtype=object)[self._vote(rows).predicted]

    def predict_proba(self, rows: object) -> Floats:
        """(rows, classes): each class's share of the vote."""
        return to_dense(self._vote(rows).probabilities)

    @cached_property
    def _plain_names(self) -> list[str] | None:
        """The features, if a number in any of them is taken as it is."""
        schema = self.schema
        is_plain = all(own.kind == "number" for own in schema.features)
        return self.features if is_plain and not (schema.missing or schema.is_sparse) else None

    def _is_ready(self, rows: Any) -> bool:
        """Return whether `rows` is an array of the features with nothing to convert or warn of."""
        names = self._plain_names
        if not names or type(rows) is not np.ndarray or rows.shape[1:] != (len(names),):
            return False
        if rows.dtype.kind not in "iuf" or len(rows) == 0:
            return False
        return float(np.abs(rows).max()) <= LARGEST_VALUE

    def _encode(self, rows: Any) -> Matrix:
        """Return a caller's rows as the matrix (rows, features) that the classifier takes."""
        if self._is_ready(rows):
            return rows
        # These import pandas, which is slow to load.
        import pandas as pd

        from knnlab.io.readers.memory import to_table, unwrap_rows

        rows = unwrap_rows(rows)
        if isinstance(rows, pd.DataFrame) and list(rows.columns) == self._plain_names:
            values = rows.to_numpy()
            if self._is_ready(values):
                return values
        index_range = self.schema.index_range
        if index_range and is_sparse(rows) and rows.shape[1:] == (len(index_range),):
            table = indices.read_full_width(rows, self.schema)
        else:
            table = to_table(rows)
        if len(table) == 0:
            return self.classifier.rows[:0]
        return convert.with_warnings(align(table, self.schema, labelled=False), self.schema)

    def _vote(self, rows: object) -> Votes:
        values = self._encode(rows)
        return self.widen_for(values).classifier.vote(values, SearchOptions(count_cores()))

    def widen_for(self, rows: Matrix) -> "Model":
        """Return a model that can search for `rows`, which may have more columns than it has.

        The further columns are LIBSVM indices that no training row uses (see `data.indices`), so
        the training rows get a column of zeros for each.
        """
        n_rows, n_features = self.classifier.rows.shape
        n_added = rows.shape[1] - n_features
        if n_added == 0:
            return self
        training_rows = self.classifier.rows.copy()
        training_rows.resize(n_rows, rows.shape[1])
        members = [
            replace(member, preprocessor=_add_zero_columns(member.preprocessor, n_added))
            for member in self.classifier.members
        ]
        classifier = replace(self.classifier, rows=training_rows, members=members)
        return replace(self, classifier=classifier)

    def save(self, file: IO[bytes]) -> None:
        """Write it in the current format."""
        about = {
            "parts": [name for name, is_used in PARTS.items() if is_used(self)],
            "schema": self.schema.to_json(),
            "settings": self.settings,
            "choice": asdict(self.classifier.choice),
            "positive": self.classifier.positive,
            "reading": self.reading,
            "captions": self.captions,
        }
        np.savez(
            file,
            allow_pickle=False,
            format=FORMAT,
            about=np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
            **plain({"rows": self.classifier.rows}),
            labels=self.classifier.labels,
            row_numbers=self.row_numbers,
            **dict(_member_arrays(self.classifier)),
        )


def _add_zero_columns(preprocessor: Preprocessor, n_added: int) -> Preprocessor:
    """Append numeric columns that were zero in training, which every scaling leaves unchanged."""
    scaler = Scaler(
        fill=np.pad(preprocessor.scaler.fill, (0, n_added)),
        centre=np.pad(preprocessor.scaler.centre, (0, n_added)),
        scale=np.pad(preprocessor.scaler.scale, (0, n_added), constant_values=1),
    )
    return replace(preprocessor, scaler=scaler, levels=np.pad(preprocessor.levels, (0, n_added)))


def captions_of(schema: Schema, identifiers: dict[str, list[str]], rows: Ints) -> list[str]:
    cells = identifiers.get(EXCERPT if schema.cuts else schema.identifiers[0], [])
    return [cells[row] for row in rows] if cells else []


def _suffix(member: int) -> str:
    return f"_{member + 1}" if member else ""


def _member_arrays(classifier: Classifier) -> Iterator[tuple[str, Any]]:
    for number, own in enumerate(classifier.members):
        arrays = dict(vars(own.preprocessor.scaler))
        if own.preprocessor.map:
            arrays |= {f"map_{name}": array for name, array in vars(own.preprocessor.map).items()}
        if len(own.kept) < len(classifier.labels):
            arrays["kept"] = own.kept
        yield from ((name + _suffix(number), array) for name, array in arrays.items())


def _member(arrays: Any, number: int, candidate: Candidate, schema: Schema) -> Member:
    def read(kind: Any, prefix: str = "") -> Any:
        return kind(*(arrays[prefix + own.name + _suffix(number)] for own in fields(kind)))

    learnt = None if candidate.transform == "none" else read(Map, "map_")
    kept = arrays.get(f"kept{_suffix(number)}", np.arange(len(arrays["labels"])))
    return Member(
        candidate, Preprocessor(read(Scaler), schema.levels, candidate.metric, learnt), kept
    )


def read_model(file: IO[bytes], where: object) -> Model:
    try:
        with np.load(file, allow_pickle=False) as arrays:
            check_format(arrays["format"].item(), where)
            about = json.loads(arrays["about"].tobytes())
            if unknown := [part for part in about.get("parts", []) if part not in PARTS]:
                raise KnnlabError(
                    f"{where} uses {format_list(unknown)}, which this knnlab does not know. Upgrade "
                    "knnlab to open it."
                )
            schema = Schema.from_json(about["schema"])
            choice = Choice.from_json(
                about.get("choice", {"picks": [about["settings"]], "cutoff": None})
            )
            members = [_member(arrays, *own, schema) for own in enumerate(choice.shares)]
            rows, labels, classes = restored(arrays, "rows"), arrays["labels"], len(schema.classes)
            classifier = Classifier(rows, labels, classes, choice, members, about.get("positive"))
            return Model(
                classifier,
                schema,
                arrays["row_numbers"],
                about["reading"],
                about.get("captions", []),
            )
    except (KnnlabError, MemoryError):
        raise
    except Exception:  # NumPy and zipfile raise errors of many types on a damaged file.
        raise KnnlabError(
            f"{where} is damaged, or is not a knnlab model. Use a results/<name>/{FILE}."
        ) from None


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a `model.npz`, or the one in a results folder."""
    file = Path(path) / FILE if Path(path).is_dir() else Path(path)
    if not file.is_file() and (Path(path) / "datasets").is_dir():
        raise KnnlabError(f"{path} has a model for each data set. Name one in its datasets folder.")
    if not file.is_file():
        raise KnnlabError(f"The model {file} does not exist. A run writes results/<name>/{FILE}.")
    with file.open("rb") as content:
        return read_model(content, file)
