"""An experiment's artifacts, each loaded when the report first asks for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.constants import is_uneven
from knnlab.diagnostics.describe import FeatureSummary
from knnlab.diagnostics.suspect_labels import SuspectLabels
from knnlab.evaluation.split_predictions import SplitPredictions
from knnlab.features.dataset import RowMetadata
from knnlab.finding import Finding
from knnlab.methods.candidates import MODEL_KEYS, CandidateGrid, DistanceSpec, SelectedModel
from knnlab.methods.scores import SCORES
from knnlab.model_selection.candidate_scores import CVScores
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.fitted_model import FittedModel, assemble_model
from knnlab.model_selection.preprocessing import FittedPreprocessing, KeptRows
from knnlab.model_selection.split_maps import SplitMaps, map_columns_to_features
from knnlab.model_selection.splits import Splits
from knnlab.model_selection.stored_splits import StoredSplits
from knnlab.preprocess.scaling import Scaler
from knnlab.records.codec import decode_record
from knnlab.records.encoding import EncodeResult
from knnlab.records.evaluation import ClassificationScores, ScoreEstimate, SmoothScores
from knnlab.records.reading import IngestResult, IngestSettings
from knnlab.records.report import ExperimentReportSettings
from knnlab.records.splitting import SplitResult, SplitSettings
from knnlab.records.testing import PredictResult
from knnlab.records.tuning import (
    SELECTION_FILE,
    MeanScore,
    RaceSettings,
    SearchResult,
    Selection,
    SelectResult,
    SelectSettings,
)
from knnlab.report.comparison import Comparison, load_rival_comparison
from knnlab.schema.columns import Schema
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import load_record, read_result, read_settings
from knnlab.targets.target import Target
from knnlab.targets.vote_shares import VoteShares
from knnlab.uncertainty.assessment import Assessment

if TYPE_CHECKING:
    from knnlab.model import SavedModel

LoadPreprocessing = Callable[
    [LabelledData, Splits, DistanceSpec, dict[str, Artifact]], FittedPreprocessing
]


@dataclass(frozen=True)
class DataDescription:
    """The content of the `description.json` that `ingest` saves."""

    features: list[FeatureSummary]
    findings: list[Finding]


@dataclass(frozen=True)
class RemovedRows:
    """The training rows that editing removed.

    `rows` has an array for each split. `labels` has their labels as their splits had them, end to
    end, and `class_sizes` counts those by the class's name.
    """

    rows: list[Ints]
    labels: Ints
    class_sizes: dict[str, int]


@dataclass(frozen=True)
class FeatureImportance:
    """Each feature's share of the variance after a transform: its mean and range over the folds.

    `n_selected` counts, of all the `n_folds`, those in which the transform kept each feature.
    """

    mean: Floats
    low: Floats
    high: Floats
    n_selected: Ints
    n_folds: int


class Results:
    """All that one experiment's steps stored.

    Parameters
    ----------
    settings
        What the artifacts do not hold, such as the experiment's name.
    inputs
        The artifacts, by the roles that `pipeline.plan.experiment.Experiment` gives them.
    target
        The kind of label, which says which sections the report has.
    load_data, load_preprocessing
        The steps' functions that load the features, and the fitted stages of one distance. Most
        reports never call them.
    """

    def __init__(
        self,
        settings: ExperimentReportSettings,
        inputs: dict[str, Artifact],
        target: Target,
        load_data: Callable[[dict[str, Artifact]], LabelledData],
        load_preprocessing: LoadPreprocessing,
    ) -> None:
        self.settings = settings
        self.inputs = inputs
        self.target = target
        self.task = target.task
        self._load_data = load_data
        self._load_preprocessing = load_preprocessing

        ingest = inputs["ingest"]
        self.schema = Schema.from_json(ingest.json("schema.json"))
        self.classes = self.schema.classes
        self.description = load_record(ingest, "description.json", DataDescription)
        self.rows = arrays.load(ingest, RowMetadata)
        self.grouping = read_result(ingest, IngestResult).group

        self.split_settings = read_settings(inputs["split"], SplitSettings)
        self.order = read_result(inputs["split"], SplitResult).order
        self._all_splits = arrays.load(inputs["split"], StoredSplits).to_splits()
        self.splits = list(self._all_splits)

        select_settings = read_settings(inputs["select"], SelectSettings)
        self.grid = select_settings.grid
        self.candidates = self.grid.list_candidates()
        self.selection_settings = select_settings.selection
        self.selection = load_record(inputs["select"], SELECTION_FILE, Selection)
        self.final_model = self.selection.final
        self.split_models = self.selection.of_splits

        # The summary publishes the test scores as they were saved.
        self.test_json = inputs["evaluate"].json("test.json") if "evaluate" in inputs else None
        self.test = self._decode_test_scores()

    def _decode_test_scores(self) -> ClassificationScores | SmoothScores | None:
        if self.test_json is None:
            return None
        if self.task == "classification":
            return decode_record(ClassificationScores, self.test_json)
        # Each score's value is there twice, and once by its name alone.
        values = {key: value for key, value in self.test_json.items() if key not in SCORES}
        return decode_record(SmoothScores, values)

    # The data and its splits

    @cached_property
    def ingest_settings(self) -> IngestSettings:
        """The settings with which the data was read or generated."""
        return read_settings(self.inputs["ingest"], IngestSettings)

    @cached_property
    def data(self) -> LabelledData:
        """The features and labels, with any encoders' vectors."""
        return self._load_data(self.inputs)

    @cached_property
    def identifiers(self) -> dict[str, list[str]]:
        """The cells of each column that identifies the rows, by the column's name."""
        identifiers: dict[str, list[str]] = self.inputs["ingest"].json("identifiers.json")
        return identifiers

    @property
    def is_text(self) -> bool:
        """Whether the rows are documents."""
        return self.schema.kind == "text"

    @cached_property
    def class_sizes(self) -> Ints:
        """The number of rows of each class or label in `data.path`."""
        return self.target.count_classes(self.rows.labels[~self.rows.from_test_file])

    @property
    def n_rows(self) -> int:
        """The number of labelled rows in `data.path`."""
        return int((~self.rows.from_test_file).sum())

    @property
    def is_imbalanced(self) -> bool:
        """Whether the classes' sizes differ so much that accuracy misleads."""
        return self.task == "classification" and is_uneven(self.class_sizes.tolist())

    @property
    def positive(self) -> int | None:
        """The position of the positive class, or None unless there are two classes."""
        return self.selection_settings.options.positive

    @property
    def positive_name(self) -> str | None:
        """The label of the positive class, or None unless there are two classes."""
        return None if self.positive is None else self.classes[self.positive]

    @property
    def has_several_splits(self) -> bool:
        """Whether there is more than one train/test split."""
        return len(self.splits) > 1

    @property
    def n_training_rows(self) -> int:
        """The number of training rows, summed over the splits."""
        return int(self._all_splits.train_sizes.sum())

    @property
    def label_noise(self) -> float:
        """The share of each split's training rows that were given a wrong label."""
        subsampling = self.split_settings.subsampling
        return subsampling.label_noise if subsampling else 0

    # Model selection

    @property
    def score_name(self) -> str:
        """The value of `select.score`, which is the score that is reported."""
        return self.selection_settings.score

    def describe_score(self, name: str) -> str:
        """Return a score's name in words, with the positive class if the score depends on it."""
        return SCORES[name].describe(self.positive_name)

    def get_cv_score(self, name: str) -> MeanScore | None:
        """Return one of the final model's CV scores, or None without cross-validation."""
        return self.selection.cv_scores[name] if self.selection.cv_scores else None

    @property
    def cv(self) -> MeanScore | None:
        """The final model's CV score in `select.by`, or None without cross-validation."""
        return self.get_cv_score(self.selection_settings.by)

    @cached_property
    def cv_splits(self) -> Splits:
        """The CV folds of all the train/test splits."""
        return arrays.load(self.inputs["folds"], StoredSplits).to_splits()

    @cached_property
    def candidate_scores(self) -> CVScores:
        """The CV scores in `select.by`, as (splits, candidates)."""
        return arrays.load(self.inputs["select"], CVScores)

    @cached_property
    def grid_before_race(self) -> CandidateGrid:
        """The candidates that any race started with. `grid` has those that it left."""
        if "race" not in self.inputs:
            return self.grid
        return read_settings(self.inputs["race"], RaceSettings).grid

    @cached_property
    def usable_candidates(self) -> list[int]:
        """The positions of the candidates that editing left enough rows for."""
        return sorted(set(range(len(self.candidates))) - set(self.selection.dropped))

    @property
    def has_several_ks(self) -> bool:
        """Whether the usable candidates differ in k."""
        return len({self.candidates[position].k for position in self.usable_candidates}) > 1

    @cached_property
    def model_keys(self) -> list[str]:
        """The `model` keys that the task and the metrics have."""
        return self.grid.list_keys()

    @cached_property
    def tried(self) -> dict[str, list[Any]]:
        """The values of each `model` key that some candidate has."""
        return {key: self.grid.list_values(key) for key in MODEL_KEYS}

    @cached_property
    def tuned_keys(self) -> list[str]:
        """The `model` keys with several values, except any whose value follows from another's."""
        keys = [key for key in MODEL_KEYS if len(self.tried[key]) > 1]
        implied = set()
        if len(self.grid.votes) == len(self.tried["weights"]):
            implied.add("temperature")
        transforms = {(distance.transform, distance.dimensions) for distance in self.grid.distances}
        if len(transforms) == len(self.tried["transform"]):
            implied.add("dimensions")
        return [key for key in keys if key not in implied]

    @property
    def n_splits_like_final_model(self) -> int:
        """The number of splits that selected the final model's ensemble members."""
        return sum(model.weights == self.final_model.weights for model in self.split_models)

    @property
    def is_one_model(self) -> bool:
        """Whether every split selected the final model's ensemble members."""
        return self.n_splits_like_final_model == len(self.split_models)

    @cached_property
    def suspects(self) -> SuspectLabels:
        """The training rows whose out-of-fold neighbours disagree with their labels."""
        return arrays.load(self.inputs["select"], SuspectLabels)

    # The fitted preprocessing

    def _get_stage(self, role: str, distance: DistanceSpec) -> Artifact | None:
        return self.inputs.get(f"{role}/{self.grid.distances.index(distance)}")

    def load_preprocessing(self, distance: DistanceSpec) -> FittedPreprocessing:
        """Load what the train/test splits fitted under one distance."""
        stages = {}
        for role in ("normalize", "transform", "edit"):
            artifact = self._get_stage(role, distance)
            if artifact:
                stages[role] = artifact
        return self._load_preprocessing(self.data, self._all_splits, distance, stages)

    def assemble_first_split_model(self, selected: SelectedModel) -> FittedModel:
        """Put that model together from the first split's training rows and stored preprocessing."""
        model, _ = assemble_model(
            self.data, self.splits[0], selected, self.positive, self.load_preprocessing
        )
        return model

    def load_term_weights(self, distance: DistanceSpec) -> Floats:
        """Load the first split's inverse document frequencies, which are 0 for unknown terms."""
        normalize = self._get_stage("normalize", distance)
        assert normalize
        return arrays.load(normalize, Scaler).take(0).scale

    @cached_property
    def n_terms(self) -> int | None:
        """The number of terms that the first split's model knows, or None if it uses none."""
        distance = self.split_models[0].first.distance
        return int(np.count_nonzero(self.load_term_weights(distance))) if distance.terms else None

    @cached_property
    def encodings(self) -> dict[str | None, EncodeResult]:
        """What each pretrained encoder made of the rows, by its name."""
        artifacts = [each for role, each in self.inputs.items() if role.startswith("encode/")]
        encodings = (read_result(artifact, EncodeResult) for artifact in artifacts)
        return {encoding.identity.name: encoding for encoding in encodings}

    @cached_property
    def removed(self) -> RemovedRows | None:
        """The rows that each split's first ensemble member edited out, or None if none edits."""
        models = [self.final_model, *self.split_models]
        if all(model.first.distance.editing == "none" for model in models):
            return None
        rows = []
        labels = []
        for split, model in zip(self.splits, self.split_models, strict=True):
            edit = self._get_stage("edit", model.first.distance)
            kept = arrays.load(edit, KeptRows).get_rows(split) if edit else split.train
            removed = np.setdiff1d(split.train, kept)
            rows.append(removed)
            labels.append(split.get_labels(self.rows.labels)[removed])
        all_labels = np.concatenate(labels)
        sizes = np.bincount(all_labels, minlength=len(self.classes)).tolist()
        return RemovedRows(rows, all_labels, dict(zip(self.classes, sizes, strict=True)))

    @property
    def learnt_distance(self) -> DistanceSpec | None:
        """The distance of the first of the final model's members that learnt a map of features.

        An encoder's dimensions are no features, since none of them means anything alone.
        """
        if self.final_model.first.distance.is_encoded:
            return None
        distances = (member.distance for member in self.final_model.members)
        return next((distance for distance in distances if distance.learns_map), None)

    @cached_property
    def importance(self) -> FeatureImportance:
        """How much the `learnt_distance` relies on each feature."""
        distance = self.learnt_distance
        assert distance
        transform = self._get_stage("cv_transform", distance)
        assert transform
        maps = arrays.load(transform, SplitMaps)
        shares = maps.importance[:, maps.locate(distance.dimensions)]
        feature_of_column = map_columns_to_features(self.schema.column_types)
        n_selected = np.zeros(shares.shape[1], dtype=np.int64)
        for fold in range(len(shares)):
            columns = maps.get_map(fold, distance.dimensions).columns
            n_selected[np.unique(feature_of_column[columns])] += 1
        return FeatureImportance(
            shares.mean(axis=0), shares.min(axis=0), shares.max(axis=0), n_selected, len(shares)
        )

    @cached_property
    def saved_model(self) -> "SavedModel":
        """The final model as `model.npz` has it. A variant has none."""
        # It is slow to import, and few reports need it.
        from knnlab.model_file import MODEL_FILE, read_model

        with self.inputs["fit"].open(MODEL_FILE) as file:
            return read_model(file, MODEL_FILE)

    # Testing

    @cached_property
    def predictions(self) -> SplitPredictions:
        """The predictions for the test rows of all splits."""
        return arrays.load(self.inputs["predict"], SplitPredictions)

    @cached_property
    def assessment(self) -> Assessment:
        """The novelty, and any set or interval, of each of the `predictions`."""
        return arrays.load(self.inputs["predict"], Assessment)

    @cached_property
    def vote_shares(self) -> VoteShares:
        """The neighbours behind the first predictions in `SplitPredictions.order_for_review`."""
        return arrays.load(self.inputs["predict"], VoteShares)

    @property
    def reject(self) -> float | None:
        """The value of `select.reject`."""
        reject: float | None = self.settings.select["reject"]
        return reject

    @cached_property
    def predict_result(self) -> PredictResult:
        """The number of test documents without a known term."""
        return read_result(self.inputs["predict"], PredictResult)

    @property
    def verdict_score(self) -> ScoreEstimate:
        """The test score that gives the verdict, which accuracy cannot for imbalanced classes."""
        assert self.test
        if self.is_imbalanced and self.score_name == "accuracy":
            assert isinstance(self.test, ClassificationScores)
            return self.test.balanced
        return self.test.score

    @property
    def top_5_accuracy(self) -> float | None:
        """The top-5 accuracy, or None if some split has too few neighbours to rank five classes."""
        if not isinstance(self.test, ClassificationScores):
            return None
        n_neighbours = min(sum(member.k for member in model.weights) for model in self.split_models)
        return self.test.top_5_accuracy if n_neighbours >= 5 else None

    @cached_property
    def blocked_score(self) -> ScoreEstimate | None:
        """The score under contiguous splits, which only serial rows have."""
        if "blocked" not in self.inputs:
            return None
        return decode_record(ScoreEstimate, self.inputs["blocked"].json("test.json")["score"])

    @property
    def has_blocks(self) -> bool:
        """Whether the intervals take blocks of consecutive rows as their units."""
        return bool(self.order.time or not (self.split_settings.shuffle or self.grouping))

    @property
    def is_about_positives(self) -> bool:
        """Whether there are two classes, and finding one of them is what the user is after."""
        return self.positive is not None and (
            self.settings.user_named_positive
            or self.selection_settings.cutoff is not None
            or SCORES[self.score_name].of != "classes"
            or self.is_imbalanced
        )

    @cached_property
    def rivals(self) -> Comparison | None:
        """The comparison of each rival with the kNN, which is its first row."""
        return load_rival_comparison(self.inputs["rivals"]) if "rivals" in self.inputs else None

    @property
    def prediction_seconds(self) -> float:
        """The time that finding the test rows' neighbours and voting took."""
        seconds = float(self.inputs["predict"].manifest["seconds"])
        for number in read_result(self.inputs["select"], SelectResult).distances:
            search = self.inputs[f"neighbours/{number}"]
            seconds += search.manifest["seconds"] + read_result(search, SearchResult).shard_seconds
        return seconds
