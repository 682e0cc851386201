"""An experiment's artifacts, loaded when the report first asks for them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.constants import is_uneven
from knnlab.diagnostics.out_of_fold import Suspects
from knnlab.evaluation.curves import Curve
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.features.dataset import Features, Grouping, RowMetadata
from knnlab.methods.candidates import MODEL_KEYS, Candidate, DistanceSpec, grid, group_by_distance
from knnlab.methods.scores import SCORES
from knnlab.methods.selection import SelectionSettings
from knnlab.model_selection.candidate_scores import Sweep
from knnlab.model_selection.fitted_model import FittedModel, Member
from knnlab.model_selection.selection import SelectedModel
from knnlab.model_selection.split_maps import SplitMaps
from knnlab.model_selection.split_search import Kept
from knnlab.model_selection.splits import Folds, Split
from knnlab.preprocess import scaling
from knnlab.preprocess.preprocessor import Preprocessor
from knnlab.report.comparison import Comparison
from knnlab.schema.columns import Schema
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task


class Results:
    """`choice` is the kept model's, and `choices` are the splits'."""

    def __init__(self, task: Task, features: Callable[[], Features]) -> None:
        self._features = features
        self.task, self.settings, self.inputs = task, task.settings, task.inputs
        ingest = self.inputs["ingest"]
        self.schema = Schema.from_json(ingest.json("schema.json"))
        self.classes = self.schema.classes
        self.description: Json = ingest.json("description.json")
        self.rows = arrays.load(ingest, RowMetadata)
        self.grouping: Grouping | None = ingest.facts["group"] and Grouping(**ingest.facts["group"])
        self.parts = list(arrays.load(self.inputs["split"], Folds))
        self.criteria = SelectionSettings.of(self.settings["select"])
        self.score: str = self.settings["select"]["score"]
        self.score_words = SCORES[self.score].describe(self.positive_name)
        self.by_words = SCORES[self.criteria.by].describe(self.positive_name)
        self.candidates = grid(self.settings["axes"])
        self.spaces = group_by_distance(self.candidates)
        self.selection: Json = self.inputs["select"].json("selection.json")
        self.choice = SelectedModel.from_json(self.selection["overall"])
        self.choices = list(map(SelectedModel.from_json, self.selection["splits"]))
        self.selected = self.choice.first
        self.cv: Json | None = self.selection["cv"] and self.selection["cv"][self.criteria.by]
        self.test: Json | None = (
            self.inputs["evaluate"].json("test.json") if "evaluate" in self.inputs else None
        )

    @property
    def study(self) -> Json:
        """What only the base's report is told: the config, the data's digests and the variants."""
        study: Json = self.settings["study"]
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
        return self._features()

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
        entries = [entry for axis in self.settings["axes"] for entry in axis]
        return {key: list(dict.fromkeys(e[key] for e in entries if key in e)) for key in MODEL_KEYS}

    @property
    def tuned(self) -> list[str]:
        """The `model` keys with several values. One that follows from another does not count."""
        grid_, keys = self.settings["grid"], [key for key in MODEL_KEYS if self.tried[key][1:]]
        follows = {
            "temperature": len(grid_["weights"]) == len(self.tried["weights"]),
            "dimensions": len({(s.transform, s.dimensions) for s in self.spaces})
            == len(self.tried["transform"]),
        }
        return [key for key in keys if not follows.get(key)]

    @property
    def picks(self) -> list[Candidate]:
        """Those of the kept model and of every split."""
        return [pick for choice in (self.choice, *self.choices) for pick in choice.picks]

    @cached_property
    def comparison(self) -> Comparison | None:
        compare = self.inputs.get("compare")
        return Comparison.of([(self.settings, compare)]) if compare else None

    @cached_property
    def rivals(self) -> Comparison | None:
        """The kNN as the base, and each rival."""
        if "rivals" not in self.inputs:
            return None
        more: Json = {"dataset": "", "condition": 0, "changed": [], "values": {}}
        rows = [row | more for row in self.inputs["rivals"].json("comparison.json")]
        return Comparison(self.score, [], rows)

    @property
    def handicaps(self) -> Json:
        """`split.train_size` and `split.label_noise`, if either is at work."""
        return dict(self.inputs["split"].settings.get("handicaps", {}))

    def _role(self, name: str, space: DistanceSpec) -> str:
        return f"{name}/{list(self.spaces).index(space)}"

    def _kept(self, part: Split, space: DistanceSpec) -> Ints:
        edit = self.inputs.get(self._role("edit", space))
        return arrays.load(edit, Kept).rows(part) if edit else part.train

    @cached_property
    def removed(self) -> list[Ints] | None:
        """Each split's training rows that its first pick's editing removed; None if none edits."""
        if all(choice.first.editing == "none" for choice in (self.choice, *self.choices)):
            return None
        pairs = zip(self.parts, self.choices, strict=True)
        return [np.setdiff1d(part.train, self._kept(part, own.first.space)) for part, own in pairs]

    @cached_property
    def removed_labels(self) -> Ints:
        """Those rows' labels as their splits had them, split after split."""
        pairs = zip(self.parts, self.removed or (), strict=True)
        return np.concatenate([part.labels(self.rows.labels)[rows] for part, rows in pairs])

    @cached_property
    def removed_sizes(self) -> dict[str, int]:
        """How many rows of each class were removed, summed over the splits."""
        sizes = np.bincount(self.removed_labels, minlength=len(self.classes))
        return dict(zip(self.classes, sizes.tolist(), strict=True))

    @cached_property
    def first_terms(self) -> Ints:
        """The columns of the terms that the first split's choice knows."""
        return np.flatnonzero(self.first_preprocessor(self.choices[0].first.space).scaler.scale)

    def first_preprocessor(self, space: DistanceSpec) -> Preprocessor:
        """What the first split learnt in that space."""
        values, levels = self.features.values[self.parts[0].train], self.features.levels
        scaler = scaling.fit(
            values, levels, space.method, scaling.has_missing(self.features.values)
        )
        maps = self.inputs.get(self._role("maps", space))
        learnt = arrays.load(maps, SplitMaps).of(0, space.dimensions) if maps else None
        return Preprocessor(scaler, levels, space.metric, learnt)

    def first_classifier(self, choice: SelectedModel) -> FittedModel:
        """That choice, fitted to the first split's training rows."""
        part = self.parts[0]
        members = [
            Member(
                pick,
                self.first_preprocessor(pick.space),
                np.searchsorted(part.train, self._kept(part, pick.space)),
            )
            for pick in choice.shares
        ]
        rows, labels = self.features.values[part.train], part.labels(self.rows.labels)[part.train]
        return FittedModel(rows, labels, len(self.classes), choice, members, self.positive)

    @property
    def learnt(self) -> Candidate | None:
        """The kept model's first pick that has a transform."""
        return next((pick for pick in self.choice.picks if pick.transform != "none"), None)

    @cached_property
    def importance(self) -> Floats:
        """(3, features): in the `learnt` space, the mean, least and most over the folds."""
        assert self.learnt
        maps = arrays.load(self.inputs[self._role("cv_maps", self.learnt.space)], SplitMaps)
        shares = maps.importance[:, maps.place(self.learnt.dimensions)]
        return np.array([shares.mean(axis=0), shares.min(axis=0), shares.max(axis=0)])

    @property
    def prediction_seconds(self) -> float:
        """Of searching for the test rows' neighbours and voting."""
        searches = [self.inputs[f"neighbours/{i}"] for i in self.inputs["select"].facts["spaces"]]
        searching = sum(item.manifest["seconds"] + item.facts["shard_seconds"] for item in searches)
        return float(searching + self.inputs["predict"].manifest["seconds"])
