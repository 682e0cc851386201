"""The saved model: a classifier, and all that is needed to read new rows for it."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from knnlab.common.cores import available_cores
from knnlab.common.errors import KnnlabError
from knnlab.common.text import count, listing, shorten
from knnlab.common.types import Floats, Ints
from knnlab.data import convert
from knnlab.data.align import align
from knnlab.data.schema import Schema
from knnlab.preprocess.scaling import Scaler
from knnlab.preprocess.space import Preprocessor
from knnlab.search.engine import SearchOptions
from knnlab.store.files import FORMAT, check_format
from knnlab.tuning.candidates import Candidate
from knnlab.tuning.classifier import Classifier
from knnlab.voting.vote import Votes

FILE = "model.npz"
# What a model may use beyond format 1, and whether it does. A reader that met an unknown part and
# went on would predict wrongly, so each addition gets a name here.
PARTS: dict[str, Callable[["Model"], object]] = {
    "decimal_marks": lambda model: model.schema.decimal_marks,
    "one_hot_label": lambda model: model.schema.one_hot,
}


@dataclass(frozen=True, repr=False)
class Model:
    """`row_numbers` place the classifier's rows in their file. `reading` is its reading keys."""

    classifier: Classifier
    schema: Schema
    row_numbers: Ints
    reading: dict[str, Any]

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
        return asdict(self.classifier.candidate)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        return (
            f"knnlab model of {count(len(self.row_numbers), 'row')}\n"
            f"  predicts {shorten(self.schema.label)}: {listing(self.classes, 6, 20)}\n"
            f"  from {count(len(self.features), 'feature')}: {listing(self.features, 6, 20)}\n"
            f"  with {settings}"
        )

    def predict(self, rows: object) -> NDArray[np.object_]:
        """(rows,): the label of each row of a DataFrame or a 2-D array, as text."""
        return np.array(self.classes, dtype=object)[self._vote(rows).predicted]

    def predict_proba(self, rows: object) -> Floats:
        """(rows, classes): each class's share of the vote."""
        return self._vote(rows).probabilities

    def _vote(self, rows: object) -> Votes:
        from knnlab.data.readers.memory import to_table

        table = to_table(rows)
        if not len(table):
            values = np.empty((0, len(self.features)))
        else:
            values = convert.with_warnings(align(table, self.schema, labelled=False), self.schema)
        return self.classifier.vote(values, SearchOptions(available_cores()))

    def save(self, file: IO[bytes]) -> None:
        """Write it in the current format."""
        about = {
            "parts": [name for name, is_used in PARTS.items() if is_used(self)],
            "schema": asdict(self.schema),
            "settings": self.settings,
            "reading": self.reading,
        }
        np.savez(
            file,
            allow_pickle=False,
            format=FORMAT,
            about=np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
            rows=self.classifier.rows,
            labels=self.classifier.labels,
            row_numbers=self.row_numbers,
            **asdict(self.classifier.preprocessor.scaler),
        )


def read_model(file: IO[bytes], where: object) -> Model:
    try:
        with np.load(file, allow_pickle=False) as arrays:
            check_format(arrays["format"].item(), where)
            about = json.loads(arrays["about"].tobytes())
            if unknown := [part for part in about.get("parts", []) if part not in PARTS]:
                raise KnnlabError(
                    f"{where} uses {listing(unknown)}, which this knnlab does not know. Upgrade "
                    "knnlab to open it."
                )
            schema = Schema.from_json(about["schema"])
            candidate = Candidate(**about["settings"])
            scaler = Scaler(arrays["fill"], arrays["centre"], arrays["scale"])
            preprocessor = Preprocessor(scaler, schema.levels, candidate.metric)
            classifier = Classifier(
                arrays["rows"], arrays["labels"], len(schema.classes), preprocessor, candidate
            )
            return Model(classifier, schema, arrays["row_numbers"], about["reading"])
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
