"""Reading and writing `model.npz`. `docs/results.md` describes its format."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.label_sets import LabelSets
from knnlab.errors import KnnlabError
from knnlab.methods.candidates import Candidate, DistanceSpec, SelectedModel
from knnlab.methods.metrics import get_metric
from knnlab.model import SavedModel
from knnlab.model_selection.fitted_model import FittedMember, FittedModel
from knnlab.preprocess.linear_map import LinearMap
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.preprocess.scaling import Scaler
from knnlab.records.encoding import EncoderIdentity
from knnlab.records.uncertainty import ConformalRule, CoverageSettings
from knnlab.schema.columns import Schema
from knnlab.store.arrays import flatten_sparse, read_array
from knnlab.store.files import FORMAT, check_format
from knnlab.targets.make import make_target
from knnlab.text.phrases import format_list
from knnlab.uncertainty.assessment import Calibration
from knnlab.uncertainty.novelty import NoveltyReference

MODEL_FILE = "model.npz"
_LATER_METRICS = (
    *("minkowski", "mahalanobis", "correlation", "spearman"),
    *("hamming", "jaccard", "dtw", "precomputed"),
)

# What a model may use beyond format 1, and how to tell whether it does. A reader that met an
# unknown part and went on would predict wrongly, so each addition gets a name here.
PARTS: dict[str, Callable[[SavedModel], object]] = {
    "decimal_marks": lambda model: model.schema.decimal_marks,
    "one_hot_label": lambda model: model.schema.one_hot,
    "case_sensitive_names": lambda model: model.schema.has_case_sensitive_names,
    "sparse": lambda model: model.schema.is_sparse and not model.encoder,
    "unused_indices": lambda model: model.schema.index_range is not None,
    "text": lambda model: model.schema.cuts,
    "tokenizer_2": lambda model: model.schema.tokenizer == 2,
    "picture": lambda model: model.schema.picture,
    "pixel_type": lambda model: model.schema.picture and model.schema.picture.is_float is not None,
    "transform": lambda model: any(
        member.preprocessor.linear_map for member in model.fitted.members
    ),
    "blend": lambda model: len(model.fitted.members) > 1,
    "cutoff": lambda model: model.cutoff is not None,
    "regression": lambda model: model.task == "regression",
    "multilabel": lambda model: model.task == "multilabel",
    "more_metrics": lambda model: any(
        member.distance.metric in _LATER_METRICS for member in model.fitted.selected.members
    ),
    "reject": lambda model: model.reject,
    "encoder": lambda model: model.encoder,
    "series": lambda model: model.schema.n_channels,
    "bit_strings": lambda model: model.schema.bit_lengths,
}


def load_model(
    path: str | os.PathLike[str], encoder: str | os.PathLike[str] | None = None
) -> SavedModel:
    """Open a saved model.

    Parameters
    ----------
    path : str or path
        A `model.npz`, as a run or an estimator's `save` writes it, or a results folder with one.
    encoder : str or path, optional
        A folder with a copy of the model's pretrained encoder, which must match its digests.
        Without one, the first prediction may download the encoder. Opening a model never does.

    Returns
    -------
    model : SavedModel
        It predicts new rows, and says how far to trust each prediction.

    Examples
    --------
    >>> import knnlab
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> knnlab.KNNClassifier(k=5).fit(X, y).save("iris.npz")
    >>> knnlab.load_model("iris.npz").predict(X[:2]).tolist()
    ['0', '0']
    """
    path = Path(path)
    file = path / MODEL_FILE if path.is_dir() else path
    if not file.is_file():
        if (path / "datasets").is_dir():
            raise KnnlabError(
                f"{path} has a model for each data set. Name one in its datasets folder."
            )
        raise KnnlabError(
            f"The model {file} does not exist. A run writes results/<name>/{MODEL_FILE}."
        )
    with file.open("rb") as content:
        model = read_model(content, file)
    if encoder is None:
        return model
    if not model.encoder:
        raise KnnlabError(f"The model {file} has no pretrained encoder, so do not name one.")
    return replace(model, encoder_folder=os.fspath(encoder))


def write_model(model: SavedModel, file: IO[bytes]) -> None:
    """Write a model in the current format."""
    fitted = model.fitted
    if any(callable(member.distance.metric) for member in fitted.selected.members):
        raise KnnlabError(
            "A model whose metric is a Python function cannot be saved, since a model file never "
            "holds code. Pickle the estimator instead."
        )
    # Of precomputed distances, a search needs only each row's position.
    rows = fitted.rows[:, -1:] if model.schema.holds_distances else fitted.rows
    about = {
        "parts": [name for name, is_used in PARTS.items() if is_used(model)],
        "schema": model.schema.to_json(),
        "settings": model.settings,
        "choice": {
            "picks": [member.to_keys() for member in fitted.selected.members],
            "cutoff": fitted.selected.cutoff,
        },
        "positive": fitted.positive,
        "reading": model.reading,
        "captions": model.captions,
    }
    if model.calibration:
        about["calibration"] = _describe_calibration(model.calibration)
    if model.encoder:
        about["encoder"] = vars(model.encoder)
    arrays = {
        "format": FORMAT,
        "about": np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
        **flatten_sparse({"rows": rows}),
        "labels": fitted.y,
        "row_numbers": model.row_numbers,
    }
    if model.calibration:
        arrays["novelty_distances"] = model.calibration.reference.distances
    if model.packed_identifiers:
        arrays["identifiers"] = np.frombuffer(model.packed_identifiers, dtype=np.uint8)
    if model.thumbnails is not None:
        arrays["thumbnails"] = model.thumbnails
    if fitted.target.sets:
        arrays |= {f"set_{name}": array for name, array in vars(fitted.target.sets).items()}
    for number, member in enumerate(fitted.members):
        for name, array in _get_member_arrays(member, len(fitted.y)).items():
            arrays[name + _get_suffix(number)] = array
    np.savez(file, allow_pickle=False, **arrays)


def read_model(file: IO[bytes], source: object) -> SavedModel:
    """Read a model of any released format. `source` names the file in an error's message."""
    try:
        with np.load(file, allow_pickle=False) as arrays:
            return _build_model(arrays, source)
    except (KnnlabError, MemoryError):
        raise
    except Exception:  # NumPy and zipfile raise errors of many types on a damaged file.
        raise KnnlabError(
            f"{source} is damaged, or is not a knnlab model. Use a results/<name>/{MODEL_FILE}."
        ) from None


def _build_model(arrays: Mapping[str, Any], source: object) -> SavedModel:
    check_format(arrays["format"].item(), source)
    about = json.loads(arrays["about"].tobytes())
    unknown_parts = [part for part in about.get("parts", []) if part not in PARTS]
    if unknown_parts:
        raise KnnlabError(
            f"{source} uses {format_list(unknown_parts)}, which this knnlab does not know. Upgrade "
            "knnlab to open it."
        )
    schema = Schema.from_json(about["schema"])
    # Format 1 has no `choice`, since its model is always one candidate without a cut-off.
    choice = about.get("choice", {"picks": [about["settings"]], "cutoff": None})
    selected = SelectedModel(list(map(Candidate.from_keys, choice["picks"])), choice["cutoff"])
    rows = read_array(arrays, "rows")
    encoder = EncoderIdentity(**about["encoder"]) if "encoder" in about else None
    types = ColumnTypes.for_numbers(rows.shape[1]) if encoder else schema.column_types
    members = [
        _read_member(arrays, _get_suffix(number), candidate, types)
        for number, candidate in enumerate(selected.weights)
    ]
    sets = None
    if schema.task == "multilabel":
        sets = LabelSets(arrays["set_starts"], arrays["set_labels"])
    fitted = FittedModel(
        rows,
        arrays["labels"],
        make_target(schema.task, schema.classes, sets),
        selected,
        members,
        about.get("positive"),
    )
    return SavedModel(
        fitted,
        schema,
        arrays["row_numbers"],
        about["reading"],
        about.get("captions", []),
        encoder,
        calibration=_read_calibration(about, arrays) if "calibration" in about else None,
        packed_identifiers=arrays["identifiers"].tobytes() if "identifiers" in arrays else b"",
        thumbnails=arrays.get("thumbnails"),
    )


def _describe_calibration(calibration: Calibration) -> dict[str, Any]:
    """Return the calibration as JSON values, without the reference's distances."""
    rule = calibration.conformal
    return {
        "distance": vars(calibration.distance),
        "rows_per_group": calibration.reference.rows_per_group,
        "reject": calibration.reject,
        "conformal": rule
        and {
            "settings": vars(rule.settings),
            "thresholds": rule.thresholds,
            "added_spread": rule.added_spread,
        },
    }


def _read_calibration(about: dict[str, Any], arrays: Mapping[str, Any]) -> Calibration:
    values = about["calibration"]
    stored_rule = values["conformal"]
    rule = None
    if stored_rule:
        settings = CoverageSettings(**stored_rule["settings"])
        rule = ConformalRule(settings, stored_rule["thresholds"], stored_rule["added_spread"])
    reference = NoveltyReference(arrays["novelty_distances"], values["rows_per_group"])
    return Calibration(DistanceSpec(**values["distance"]), reference, rule, values["reject"])


def _get_suffix(member_number: int) -> str:
    """Return what ends the names of a member's arrays: nothing for the first, then _2, _3."""
    return f"_{member_number + 1}" if member_number else ""


def _get_member_arrays(member: FittedMember, n_rows: int) -> dict[str, Any]:
    arrays = dict(vars(member.preprocessor.scaler))
    maps = {"map": member.preprocessor.linear_map, "whitening": member.preprocessor.whitening}
    for prefix, linear_map in maps.items():
        if linear_map:
            arrays |= {f"{prefix}_{name}": array for name, array in vars(linear_map).items()}
    if len(member.kept) < n_rows:
        arrays["kept"] = member.kept
    return arrays


def _read_member(
    arrays: Mapping[str, Any], suffix: str, candidate: Candidate, types: ColumnTypes
) -> FittedMember:
    def read_map(prefix: str) -> LinearMap:
        return LinearMap(*(arrays[f"{prefix}_{field.name}{suffix}"] for field in fields(LinearMap)))

    distance = candidate.distance
    scaler = Scaler(*(arrays[field.name + suffix] for field in fields(Scaler)))
    linear_map = read_map("map") if distance.learns_map else None
    whitening = read_map("whitening") if get_metric(distance.metric).whitens else None
    kept = arrays.get(f"kept{suffix}", np.arange(len(arrays["labels"])))
    preprocessor = Preprocessor(types, scaler, distance, linear_map, whitening)
    return FittedMember(candidate, preprocessor, kept)
