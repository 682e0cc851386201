"""The tasks of one experiment, which is the base or one variant, from the data to its scores."""

from dataclasses import replace
from pathlib import Path

from knnlab.config.grid import make_grid, refuse_slow_leave_one_out
from knnlab.config.load import override, validate
from knnlab.config.presets import DataShape
from knnlab.config.resolve import name_encoders, resolve, shape_with_encoders
from knnlab.config.schema import Config
from knnlab.config.selection import make_coverage_settings, make_selection_settings
from knnlab.config.task_keys import list_rivals
from knnlab.errors import KnnlabError
from knnlab.io.folders import measure_size
from knnlab.limits import MOST_TRANSFORMED_SPLITS
from knnlab.methods.candidates import CandidateGrid, DistanceSpec
from knnlab.methods.encoders import list_pretrained
from knnlab.methods.scores import COUNTED_SCORES
from knnlab.methods.selection import ScoringOptions, SelectionSettings
from knnlab.methods.transforms import list_learnt
from knnlab.pipeline.plan import cost
from knnlab.pipeline.plan.data_tasks import DataTasks
from knnlab.pipeline.plan.encode_tasks import EncodeTasks
from knnlab.pipeline.plan.graph import Graph, Inputs, number_inputs
from knnlab.pipeline.plan.search_tasks import SearchTasks
from knnlab.records.reading import ApplySettings, NewRowsResult, NewRowsSettings
from knnlab.records.splitting import FoldSettings, SplitSizes
from knnlab.records.testing import (
    BlockedSettings,
    EvaluateSettings,
    FitSettings,
    PredictSettings,
    RivalDecisionSettings,
    RivalSettings,
)
from knnlab.records.tuning import RaceResult, RaceSettings, SelectSettings, SweepSettings
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json

_FEWEST_ROWS_FOR_FOREST_THREADS = 5000
_FOLDS_IN_PLACE_OF_LOO = 5
_FEWEST_WEIGHTINGS_FOR_THREADS = 4


class Experiment:
    """Adds an experiment's tasks to the graph.

    `results` holds the artifacts that its report reads, by role. For the distance with the number
    n, these are the train/test splits' `normalize/n`, `transform/n`, `edit/n` and `neighbours/n`,
    and `cv_transform/n`, where it has them. Each pretrained encoder has an `encode/n`.
    """

    def __init__(
        self,
        graph: Graph,
        config: Config,
        variant: str | None = None,
        base: "Experiment | None" = None,
    ) -> None:
        self.config = config
        self.tasks: DataTasks = DataTasks(graph, config, variant, base.tasks if base else None)
        encoders = name_encoders(config, self.tasks.data.kind)
        self._encoding = EncodeTasks(self.tasks, list_pretrained(encoders))
        shape = self._shape = self.tasks.shape and self._encoding.reshape(self.tasks.shape)
        self.resolved = resolve(config, shape or DataShape())
        self.rivals = list_rivals(config, self.tasks.data.task)
        self.allowed = make_grid(
            self.resolved.model, shape and shape_with_encoders(shape, encoders)
        )
        self.grid = self.allowed.grid
        classes = self.tasks.data.classes if shape else []
        self.selection = make_selection_settings(
            config, self.resolved, classes, shape or DataShape()
        )
        if config.cv.folds == "loo":
            refuse_slow_leave_one_out(self.grid, self._count_cv_splits())

        self.results = {"ingest": self.tasks.ingest, "split": self.tasks.split}
        self.results |= self._encoding.all_inputs
        self.grid = self._plan_race()
        self._searches: SearchTasks = SearchTasks(
            self.tasks,
            self._encoding,
            self.grid,
            self.selection.race,
            base._searches if base else None,
        )
        self._plan_selection()
        if config.data.test_path or config.split.method != "none":
            self._plan_testing()
        if base is None:
            self.results |= self._plan_blocked_score()

    @property
    def positive_name(self) -> str | None:
        """The label of the positive class, or None unless there are two classes."""
        positive = self.selection.options.positive
        return None if positive is None else self.tasks.data.classes[positive]

    def resolves_alike(self, base_config: Json, changes: Json) -> bool:
        """Return whether that config, with these changes, gives this experiment's settings."""
        try:
            config = validate(override(base_config, changes))
            other = resolve(config, self._shape or DataShape())
        except KnnlabError:
            return False
        return other.model == self.resolved.model and other.select == self.resolved.select

    def estimate_tables_mb(self) -> int:
        """Estimate the memory of a task that holds all the test predictions."""
        workload = self.tasks.get_workload(self.tasks.split)
        return workload.estimate_tables_mb(len(self.tasks.data.classes))

    def _count_cv_splits(self) -> int:
        return self.tasks.get_workload(self.tasks.folds).splits.n_splits

    def _plan_race(self) -> CandidateGrid:
        """Plan any race, and return the grid that it leaves. The plan waits for it.

        Several train/test splits have none, since one's training rows are another's test rows.
        """
        folds = self.tasks.folds
        graph = self.tasks.graph
        sizes = self.tasks.get_workload(self.tasks.split).splits
        sizes_are_unknown = any(artifact.step != "race" for artifact in graph.waiting.values())
        races = self.selection.races(self.grid, sizes.largest_training_set) and sizes.n_splits == 1
        if not (folds and (races or (sizes_are_unknown and self.selection.race))):
            return self.grid
        self.results["race"] = self.tasks.add(
            "race",
            RaceSettings(self.grid, self.selection),
            {"ingest": self.tasks.ingest, "splits": folds} | self._encoding.all_inputs,
            threads=min(graph.cores, cost.MOST_THREADS),
            memory_mb=2 * self.tasks.get_workload(folds).estimate_memory_mb(),
        )
        result = None if sizes_are_unknown else graph.await_result(self.results["race"], RaceResult)
        return result.grid if result else self.grid

    def _plan_selection(self) -> None:
        split = self.tasks.split
        folds = self.tasks.folds
        inputs = {"ingest": self.tasks.ingest, "split": split}
        if folds:
            searches = self._searches.plan_searches(folds)
            pairs = zip(self.grid.distances, searches, strict=True)
            sweeps = [self._plan_sweep(folds, distance, search) for distance, search in pairs]
            inputs |= {"splits": folds} | number_inputs("neighbours", searches)
            inputs |= number_inputs("sweep", sweeps)
            inputs |= self._searches.plan_coordinates(folds, self.grid.distances)
            self.results["folds"] = folds
        for number, distance in enumerate(self.grid.distances):
            fitted = self._searches.plan_preprocessing(split, distance)
            for step in ("normalize", "transform", "edit"):
                if step in fitted:
                    self.results[f"{step}/{number}"] = fitted[step]
            if "edit" in fitted:  # A k may exceed the rows that editing leaves a train/test split.
                inputs[f"edit/{number}"] = fitted["edit"]
            if "transform" in fitted:
                in_folds = self._searches.plan_preprocessing(folds or split, distance)
                self.results[f"cv_transform/{number}"] = in_folds["transform"]
        self.results["select"] = self.tasks.add(
            "select",
            SelectSettings(
                self.grid, self.selection, make_coverage_settings(self.config, len(self.grid))
            ),
            inputs,
            memory_mb=self._searches.estimate_voting_mb(folds or split),
        )

    def _plan_sweep(self, folds: Artifact, distance: DistanceSpec, search: Artifact) -> Artifact:
        """Plan the scores of one distance's candidates, with only the settings that they need."""
        selection = self.selection
        has_classes = self.tasks.data.task == "classification"
        if has_classes and selection.by in COUNTED_SCORES and not selection.cutoff:
            scores = COUNTED_SCORES
            selection = SelectionSettings()
        else:
            scores = [selection.by]
            selection = SelectionSettings(
                selection.by, cutoff=selection.cutoff, options=selection.options
            )
        grid = replace(self.grid, distances=[distance])
        inputs = {"ingest": self.tasks.ingest, "splits": folds, "neighbours/0": search}
        has_many_passes = has_classes and len(grid.votes) >= _FEWEST_WEIGHTINGS_FOR_THREADS
        uses_threads = has_many_passes or "linear" in grid.list_values("estimate")
        return self.tasks.add(
            "sweep",
            SweepSettings(grid, self.config.cv.repeats, scores, selection),
            inputs | self._searches.plan_coordinates(folds, [distance]),
            threads=self._searches.choose_all_pairs_threads() if uses_threads else 1,
            memory_mb=self._searches.estimate_voting_mb(folds),
        )

    def _plan_testing(self) -> None:
        """Plan the test rows' searches under every distance. Only the selected ones will run."""
        split = self.tasks.split
        select = self.results["select"]
        searches = self._searches.plan_searches(split)
        for number, search in enumerate(searches):
            self.tasks.graph.tasks[search.key].wanted_by.append((select.key, number))
        self.results |= number_inputs("neighbours", searches)

        inputs = {"ingest": self.tasks.ingest, "splits": split, "select": select}
        inputs |= {
            role: artifact
            for role, artifact in self.results.items()
            if role.startswith(("neighbours/", "normalize/", "transform/", "edit/", "encode/"))
        }
        memory_mb = self._searches.estimate_voting_mb(split) + self.estimate_tables_mb()
        searches_again = bool(list_learnt(self.resolved.model["transform"]))  # For the novelty.
        predict = self.tasks.add(
            "predict",
            PredictSettings(self.grid.distances),
            inputs,
            memory_mb=memory_mb,
            threads=self._searches.choose_all_pairs_threads() if searches_again else 1,
        )
        evaluate = self.tasks.add(
            "evaluate",
            self._evaluating,
            {"ingest": self.tasks.ingest, "split": split, "predict": predict},
            memory_mb=self.estimate_tables_mb(),
        )
        self.results |= {"predict": predict, "evaluate": evaluate}

    def _plan_blocked_score(self) -> Inputs:
        """Plan the score under contiguous splits, if the rows are serial and have a test set."""
        if not (self.tasks.order.serial and "evaluate" in self.results):
            return {}
        n_folds = self.config.cv.folds
        folds = (
            None
            if n_folds == "none"
            else FoldSettings(_FOLDS_IN_PLACE_OF_LOO if n_folds == "loo" else n_folds)
        )
        settings = BlockedSettings(
            replace(self.tasks.split_settings, shuffle=False, repeats=1),
            folds,
            SelectSettings(self.allowed.grid, self.selection),  # A race saw these test rows.
            self._evaluating,
        )
        blocked = self.tasks.add(
            "blocked",
            settings,
            {"ingest": self.tasks.ingest, "split": self.tasks.split} | self._encoding.all_inputs,
            rule="evaluate",
            threads=self._searches.choose_all_pairs_threads(),
            memory_mb=self._searches.estimate_voting_mb(self.tasks.folds or self.tasks.split),
        )
        return {"blocked": blocked}

    @property
    def _evaluating(self) -> EvaluateSettings:
        has_costs = bool(self.resolved.select["costs"])
        return EvaluateSettings(self.selection.score, self._test_options, has_costs)

    @property
    def _test_options(self) -> ScoringOptions:
        return self.selection.options.for_testing()

    def plan_rival(self, name: str) -> Artifact:
        """Plan a rival's test predictions. It is cross-validated only to tune a cut-off."""
        folds = self.tasks.folds
        cutoff = self.selection.cutoff
        inputs = {role: self.results[role] for role in ("ingest", "split", "select")}
        inputs["test_probabilities"] = self._plan_rival_fits(name, self.tasks.split)
        if folds and cutoff and cutoff.is_tuned:
            if self.config.cv.folds == "loo" and self._count_cv_splits() > MOST_TRANSFORMED_SPLITS:
                raise KnnlabError(
                    "With cv.folds: loo, a rival's cut-off would take a fit for each of over "
                    f"{MOST_TRANSFORMED_SPLITS:,} splits. Set cv.folds to 10."
                )
            inputs |= {"folds": folds, "cv_probabilities": self._plan_rival_fits(name, folds)}
        settings = RivalDecisionSettings(cutoff, self._test_options)
        return self.tasks.add("rival", settings, inputs, action="decide")

    def _plan_rival_fits(self, name: str, splits: Artifact) -> Artifact:
        """Plan a rival's fits, on the first pretrained encoder's vectors if there is one."""
        distances = self.grid.distances
        distance = next((each for each in distances if each.is_encoded), distances[0])
        workload = self._encoding.get_workload(splits, distance.encoder)
        is_large = workload.splits.largest_training_set > _FEWEST_ROWS_FOR_FOREST_THREADS
        return self.tasks.add(
            "rival",
            RivalSettings(name),
            self._searches.plan_scaling(splits, distance.terms or "zscore", distance.encoder),
            action="fit",
            threads=self.tasks.graph.cores if name in ("forest", "boosting") and is_large else 1,
            memory_mb=2 * workload.estimate_memory_mb(),
        )

    def plan_final_model(self) -> Artifact:
        """Plan the model to save, which is fitted to all the rows."""
        threads = 1
        if self.resolved.model["editing"] != ["none"]:
            threads = self._searches.choose_all_pairs_threads()
        if list_learnt(self.resolved.model["transform"]):
            all_rows = SplitSizes(largest_training_set=self.tasks.data.rows)
            threads = max(threads, self._searches.choose_transform_threads(all_rows))
        inputs = {role: self.results[role] for role in ("ingest", "select")}
        inputs |= self._encoding.all_inputs
        reading = self.config.data.reading_keys()
        reading.pop("class_level", None)  # New rows have no classes.
        settings = FitSettings(reading, self.config.select.reject)
        return self.tasks.add("fit", settings, inputs, threads=threads)

    def plan_new_rows(self, final_model: Artifact) -> Inputs:
        """Plan the reading of `predict.path` and its predictions, if that key is set.

        The plan waits for the rows to be read, so that an error in them wastes no search.
        """
        source = self.config.predict.path
        if source is None:
            return {}
        graph = self.tasks.graph
        paths: dict[str, str] = {}
        settings = NewRowsSettings(
            graph.describe_source(source, self.config.data, "predict.path", paths),
            refuses_likely_mistakes=not self.tasks.is_replay,
        )
        memory_mb = cost.estimate_reading_mb(measure_size(Path(source.file)))
        memory_mb += self.tasks.get_workload().estimate_memory_mb()
        rows = self.tasks.add(
            "apply",
            settings,
            {"ingest": self.tasks.ingest},
            rule="new_rows",
            action="read",
            paths=paths,
            memory_mb=memory_mb,
        )
        graph.await_result(rows, NewRowsResult)
        vectors = self._encoding.plan_new_rows(rows, final_model, settings.source, paths)
        predictions = self.tasks.add(
            "apply",
            ApplySettings(),
            {"rows": rows, "fit": final_model} | vectors,
            action="predict",
            threads=self._searches.choose_all_pairs_threads(),
            memory_mb=memory_mb,
        )
        return {"new_rows": rows, "apply": predictions} | vectors
