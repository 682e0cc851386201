"""An experiment's artifacts, loaded when the report first asks for them."""

from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.constants import is_uneven
from knnlab.diagnostics.suspect_labels import SuspectLabels as Suspects
from knnlab.evaluation.curves import Curve
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.features.dataset import Features, Grouping, RowMetadata
from knnlab.methods.candidates import (
    MODEL_KEYS,
    Candidate,
    DistanceSpec,
    SelectedModel,
    group_by_distance,
)
from knnlab.methods.scores import SCORES
from knnlab.model_selection.candidate_scores import CVScores as Sweep
from knnlab.model_selection.fitted_model import FittedModel, assemble_model
from knnlab.model_selection.preprocessing import FittedPreprocessing, KeptRows
from knnlab.model_selection.split_maps import SplitMaps
from knnlab.model_selection.splits import Split
from knnlab.pipeline.steps.features import load_features
from knnlab.pipeline.steps.labelled_data import load_data, load_splits
from knnlab.pipeline.steps.loading import load_preprocessing, load_selection
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.records.report import ExperimentReportSettings
from knnlab.records.tuning import SelectSettings
from knnlab.report.comparison import Comparison, read_rows
from knnlab.schema.columns import Schema
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.records import read_settings
from knnlab.store.task import Task


class Results:
    """`choice` is the kept model's, and `choices` are the splits'."""

    def __init__(self, settings: ExperimentReportSettings, task: Task) -> None:
        self.task, self.settings, self.inputs = task, settings, task.inputs
        ingest = self.inputs["ingest"]
        self.schema = Schema.from_json(ingest.json("schema.json"))
        self.classes = self.schema.classes
        self.description: Json = ingest.json("description.json")
        self.rows = arrays.load(ingest, RowMetadata)
        self.grouping: Grouping | None = ingest.facts["group"] and Grouping(**ingest.facts["group"])
        self.splits = load_splits(self.inputs["split"])
        self.parts = list(self.splits)
        select = read_settings(self.inputs["select"], SelectSettings)
        self.criteria, self.grid = select.selection, select.grid
        self.score = self.criteria.score
        self.score_words = SCORES[self.score].describe(self.positive_name)
        self.by_words = SCORES[self.criteria.by].describe(self.positive_name)
        self.candidates = self.grid.list_candidates()
        self.spaces = group_by_distance(self.candidates)
        self.selection: Json = self.inputs["select"].json("selection.json")
        self.selection["cv"] = self.selection["cv_scores"]
        selection = load_selection(self.inputs["select"])
        self.choice, self.choices = selection.final, selection.of_splits
        self.selected = self.choice.first
        self.cv: Json | None = self.selection["cv"] and self.selection["cv"][self.criteria.by]
        self.test: Json | None = (
            self.inputs["evaluate"].json("test.json") if "evaluate" in self.inputs else None
        )

    @property
    def study(self) -> Json:
        """What only the base's report is told: the config, the data's digests and the variants."""
        study: Json = self.task.settings | self.task.settings["study"]
        return study

    @cached_property
    def class_sizes(self) -> Ints:
        """Among the rows of `data.path`."""
        return np.bincount(self.rows.labels[~self.rows.from_test_file], minlength=len(self.classes))

    @property
    def is_uneven(self) -> bool:
        return is_uneven(self.class_sizes.tolist())

    @property
    def judged(self) -> Json:
        """The test score that gives the verdict. Accuracy cannot, for uneven classes."""
        assert self.test
        suits = not (self.is_uneven and self.score == "accuracy")
        return dict(self.test["score" if suits else "balanced"])

    @property
    def positive(self) -> int | None:
        return self.criteria.options.positive

    @property
    def positive_name(self) -> str | None:
        """The label of the positive class, or None unless there are two classes."""
        return None if self.positive is None else self.classes[self.positive]

    @cached_property
    def features(self) -> Features:
        return load_features(self.inputs["ingest"])

    @cached_property
    def outcomes(self) -> SplitPredictions:
        return arrays.load(self.inputs["predict"], SplitPredictions)

    @cached_property
    def identifiers(self) -> dict[str, list[str]]:
        identifiers: dict[str, list[str]] = self.inputs["ingest"].json("identifiers.json")
        return identifiers

    @cached_property
    def usable(self) -> list[int]:
        """The numbers of the candidates that editing left enough rows for."""
        return sorted(set(range(len(self.candidates))) - set(self.selection["dropped"]))

    @cached_property
    def sweep(self) -> tuple[Floats, Floats]:
        """The mean and standard error of `select.by`, each (outer parts, candidates).

        Both are NaN where a candidate is out.
        """
        sweep = arrays.load(self.inputs["select"], Sweep)
        return sweep.mean, np.where(np.isnan(sweep.mean), np.nan, sweep.se)

    @cached_property
    def out_of_fold(self) -> Curve:
        """The kept model's choice, on the out-of-fold rows of every split and repeat."""
        return arrays.load(self.inputs["select"], Curve)

    @cached_property
    def suspects(self) -> Suspects:
        return arrays.load(self.inputs["select"], Suspects)

    @cached_property
    def tried(self) -> dict[str, list[object]]:
        """The values of each `model` key that some candidate has."""
        return {key: self.grid.list_values(key) for key in MODEL_KEYS}

    @property
    def tuned(self) -> list[str]:
        """The `model` keys with several values. One that follows from another does not count."""
        keys = [key for key in MODEL_KEYS if self.tried[key][1:]]
        follows = {
            "temperature": len(self.grid.votes) == len(self.tried["weights"]),
            "dimensions": len({(s.transform, s.dimensions) for s in self.spaces})
            == len(self.tried["transform"]),
        }
        return [key for key in keys if not follows.get(key)]

    @property
    def picks(self) -> list[Candidate]:
        """Those of the kept model and of every split."""
        return [pick for choice in (self.choice, *self.choices) for pick in choice.members]

    @cached_property
    def comparison(self) -> Comparison | None:
        compare = self.inputs.get("compare")
        return Comparison.of([(self.task.settings, compare)]) if compare else None

    @cached_property
    def rivals(self) -> Comparison | None:
        """The kNN as the base, and each rival."""
        if "rivals" not in self.inputs:
            return None
        more: Json = {"dataset": "", "condition": 0, "changed": [], "values": {}}
        rows = [row | more for row in read_rows(self.inputs["rivals"])]
        return Comparison(self.score, [], rows)

    @property
    def handicaps(self) -> Json:
        """`split.train_size` and `split.label_noise`, if either is at work."""
        return dict(self.inputs["split"].settings["subsampling"] or {})

    def _role(self, name: str, space: DistanceSpec) -> str:
        return f"{name}/{list(self.spaces).index(space)}"

    def _kept(self, part: Split, space: DistanceSpec) -> Ints:
        edit = self.inputs.get(self._role("edit", space))
        return arrays.load(edit, KeptRows).get_rows(part) if edit else part.train

    @cached_property
    def removed(self) -> list[Ints] | None:
        """Each split's training rows that its first pick's editing removed; None if none edits."""
        if all(choice.first.distance.editing == "none" for choice in (self.choice, *self.choices)):
            return None
        pairs = zip(self.parts, self.choices, strict=True)
        return [
            np.setdiff1d(part.train, self._kept(part, own.first.distance)) for part, own in pairs
        ]

    @cached_property
    def removed_labels(self) -> Ints:
        """Those rows' labels as their splits had them, split after split."""
        pairs = zip(self.parts, self.removed or (), strict=True)
        return np.concatenate([part.get_labels(self.rows.labels)[rows] for part, rows in pairs])

    @cached_property
    def removed_sizes(self) -> dict[str, int]:
        """How many rows of each class were removed, summed over the splits."""
        sizes = np.bincount(self.removed_labels, minlength=len(self.classes))
        return dict(zip(self.classes, sizes.tolist(), strict=True))

    @cached_property
    def first_terms(self) -> Ints:
        """The columns of the terms that the first split's choice knows."""
        return np.flatnonzero(self.first_preprocessor(self.choices[0].first.distance).scaler.scale)

    def first_preprocessor(self, space: DistanceSpec) -> Preprocessor:
        """What the first split learnt in that space."""
        return self._preprocessing(space).get_preprocessor(self.parts[0])

    def _preprocessing(self, space: DistanceSpec) -> FittedPreprocessing:
        roles = {step: self._role(step, space) for step in ("normalize", "transform", "edit")}
        stages = {step: self.inputs[role] for step, role in roles.items() if role in self.inputs}
        return load_preprocessing(load_data(self.inputs["ingest"]), self.splits, space, stages)

    def first_classifier(self, choice: SelectedModel) -> FittedModel:
        """That choice, fitted to the first split's training rows."""
        data = load_data(self.inputs["ingest"])
        return assemble_model(data, self.parts[0], choice, self.positive, self._preprocessing)[0]

    @property
    def learnt(self) -> Candidate | None:
        """The kept model's first pick that has a transform."""
        return next(
            (pick for pick in self.choice.members if pick.distance.transform != "none"), None
        )

    @cached_property
    def importance(self) -> Floats:
        """(3, features): in the `learnt` space, the mean, least and most over the folds."""
        assert self.learnt
        maps = arrays.load(self.inputs[self._role("cv_transform", self.learnt.distance)], SplitMaps)
        shares = maps.importance[:, maps.locate(self.learnt.distance.dimensions)]
        return np.array([shares.mean(axis=0), shares.min(axis=0), shares.max(axis=0)])

    @property
    def prediction_seconds(self) -> float:
        """Of searching for the test rows' neighbours and voting."""
        searches = [
            self.inputs[f"neighbours/{i}"] for i in self.inputs["select"].facts["distances"]
        ]
        searching = sum(item.manifest["seconds"] + item.facts["shard_seconds"] for item in searches)
        return float(searching + self.inputs["predict"].manifest["seconds"])
