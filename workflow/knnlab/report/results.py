"""An experiment's artifacts, loaded when the report first asks for them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from knnlab.common.types import Floats, Ints
from knnlab.data.dataset import Features, Grouping, Rows
from knnlab.data.schema import Schema
from knnlab.evaluation.outcomes import Outcomes
from knnlab.evaluation.scores import SCORES
from knnlab.report.comparison import Comparison
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning.candidates import KEYS, Candidate, grid
from knnlab.tuning.held_out import Kept
from knnlab.tuning.parts import Folds, Part
from knnlab.tuning.sweep import Sweep


class Results:
    def __init__(self, task: Task, features: Callable[[], Features]) -> None:
        self._features = features
        self.task, self.settings, self.inputs = task, task.settings, task.inputs
        ingest = self.inputs["ingest"]
        self.schema = Schema.from_json(ingest.json("schema.json"))
        self.classes = self.schema.classes
        self.description: Json = ingest.json("description.json")
        self.rows = arrays.load(ingest, Rows)
        self.grouping: Grouping | None = ingest.facts["group"] and Grouping(**ingest.facts["group"])
        self.parts = list(arrays.load(self.inputs["split"], Folds))
        self.score: str = self.settings["select"]["score"]
        self.score_words = SCORES[self.score].words
        self.candidates = grid(self.settings["model"])
        self.selection: Json = self.inputs["select"].json("selection.json")
        self.selected = Candidate(**self.selection["selected"])
        self.chosen = [Candidate(**own) for own in self.selection["splits"]]
        self.cv: Json | None = self.selection["cv"] and self.selection["cv"][self.score]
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

    @cached_property
    def features(self) -> Features:
        return self._features()

    @cached_property
    def outcomes(self) -> Outcomes:
        return arrays.load(self.inputs["predict"], Outcomes)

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
        """The mean and standard error of `select.score`, each (outer parts, candidates)."""
        sweep, row = (
            arrays.load(self.inputs["sweep"], Sweep),
            self.inputs["sweep"].settings["scores"].index(self.score),
        )
        return sweep.mean[row], sweep.se[row]

    @property
    def tuned(self) -> list[str]:
        """The `model` keys with several values."""
        return [key for key in KEYS if len(self.settings["model"][key]) > 1]

    @cached_property
    def comparison(self) -> Comparison | None:
        compare = self.inputs.get("compare")
        return Comparison.of([(self.settings, compare)]) if compare else None

    @property
    def handicaps(self) -> Json:
        """`split.train_size` and `split.label_noise`, if either is at work."""
        return dict(self.inputs["split"].settings.get("handicaps", {}))

    @property
    def spaces(self) -> list[int]:
        """The number of the space that each split chose."""
        return list(self.inputs["select"].facts["spaces"])

    @cached_property
    def removed(self) -> list[Ints] | None:
        """Each split's training rows that its chosen editing removed; None if none edits."""
        if self.selected.editing == "none" and all(own.editing == "none" for own in self.chosen):
            return None
        kept = {
            role: arrays.load(item, Kept)
            for role, item in self.inputs.items()
            if role.startswith("edit/")
        }

        def of(part: Part, space: int) -> Ints:
            own = kept.get(f"edit/{space}")
            return np.setdiff1d(part.train, own.rows(part) if own else part.train)

        return list(map(of, self.parts, self.spaces))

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

    @property
    def prediction_seconds(self) -> float:
        """Of searching for the test rows' neighbours and voting."""
        searches = [self.inputs[f"neighbours/{i}"] for i in set(self.spaces)]
        searching = sum(item.manifest["seconds"] + item.facts["shard_seconds"] for item in searches)
        return float(searching + self.inputs["predict"].manifest["seconds"])
