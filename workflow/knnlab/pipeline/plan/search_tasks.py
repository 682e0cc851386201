"""The tasks that preprocess and search an experiment's splits, under each of its distances."""

from dataclasses import replace

from knnlab.methods.candidates import (
    CandidateGrid,
    DistanceSpec,
    list_dimensions,
    list_shared_windows,
)
from knnlab.pipeline.plan import cost
from knnlab.pipeline.plan.data_tasks import DataTasks
from knnlab.pipeline.plan.encode_tasks import EncodeTasks
from knnlab.pipeline.plan.graph import Inputs, number_inputs
from knnlab.records.splitting import SplitSizes, choose_shared_depth
from knnlab.records.tuning import EditSettings, NormalizeSettings, SearchSettings, TransformSettings
from knnlab.store.artifact import Artifact

_LEAST_DEPTH = 32
_CALLS_PER_TRANSFORM = 3  # A fit's time is spread over about so many calls that can be shared.


class SearchTasks:
    """Adds the tasks from `normalize` to `neighbours` to the graph.

    In each method, `splits` is the artifact of the step `split` or of the step `folds`.
    `is_quick` selects NCA's stochastic fit, and `base` has the tasks of a variant's base.
    """

    def __init__(
        self,
        tasks: DataTasks,
        encoding: EncodeTasks,
        grid: CandidateGrid,
        is_quick: bool,
        base: "SearchTasks | None",
    ) -> None:
        self._is_quick = is_quick
        self._base = base
        self._tasks = tasks
        self._encoding = encoding
        self._grid = grid
        self._cores = tasks.graph.cores

    def plan_scaling(self, splits: Artifact, scaling: str, encoder: str | None) -> Inputs:
        """Plan the scalers, and return them with the data, any vectors, and the splits."""
        workload = self._encoding.get_workload(splits, encoder)
        inputs = {"ingest": self._tasks.ingest, "splits": splits} | self._encoding.get_inputs(
            encoder
        )
        seconds = workload.estimate_scaling_seconds()
        normalize = self._tasks.add(
            "normalize",
            NormalizeSettings(scaling),
            inputs,
            threads=cost.choose_threads(seconds, self._cores, n_calls=workload.splits.n_searches),
            memory_mb=workload.estimate_memory_mb(),
        )
        return inputs | {"normalize": normalize}

    def plan_preprocessing(self, splits: Artifact, distance: DistanceSpec) -> Inputs:
        """Plan the scalers, and any transform and editing. Return all that a search reads."""
        inputs = self.plan_scaling(splits, distance.normalization, distance.encoder)
        workload = self._encoding.get_workload(splits, distance.encoder)
        if distance.learns_map:
            dimensions = list_dimensions(self._grid.distances, distance.transform)
            threads = self.choose_transform_threads(workload.splits)
            inputs = inputs | {
                "transform": self._tasks.add(
                    "transform",
                    TransformSettings(distance.transform, dimensions, self._is_quick),
                    inputs,
                    threads=threads,
                    memory_mb=workload.estimate_memory_mb() * threads,
                )
            }
        if distance.editing != "none":
            threads = self.choose_all_pairs_threads(workload.splits.n_splits)
            settings = EditSettings(distance.without_unused())
            inputs = inputs | {"edit": self._tasks.add("edit", settings, inputs, threads=threads)}
        return inputs

    def plan_coordinates(self, splits: Artifact, distances: list[DistanceSpec]) -> Inputs:
        """Return `normalize/n` and `transform/n` for each distance, if some estimate reads them."""
        if set(self._grid.list_values("estimate")) <= {None, "mean"}:
            return {}
        return self._encoding.all_inputs | {
            f"{stage}/{number}": artifact
            for number, distance in enumerate(distances)
            for stage, artifact in self.plan_preprocessing(splits, distance).items()
            if stage in ("normalize", "transform")
        }

    def plan_searches(self, splits: Artifact) -> list[Artifact]:
        """Plan the search under each of the grid's distances."""
        return [self._plan_search(splits, distance) for distance in self._grid.distances]

    def _plan_search(self, splits: Artifact, distance: DistanceSpec) -> Artifact:
        """Plan the search of those splits, which may mostly be derived from a shared one."""
        is_of_test_rows = splits == self._tasks.split
        windows = list_shared_windows(distance, self._grid.distances)
        widest = replace(distance, window=max(windows)) if windows else distance
        shared = self._plan_shared_search(widest, windows)
        if is_of_test_rows:  # They are searched under the selected windows alone.
            windows = []
        else:
            distance = widest
        inputs = self.plan_preprocessing(splits, distance)
        depth = self._choose_depth(splits)
        settings = SearchSettings(distance.without_unused(), depth, windows=windows)
        workload = self._encoding.get_workload(splits, distance.encoder)
        if distance.learns_map or self._tasks.data.is_sparse:  # No leave-one-out shortcut.
            workload = replace(
                workload, splits=replace(workload.splits, n_searches=workload.splits.n_splits)
            )
        prefix = "test_" if is_of_test_rows else ""
        return self._add_search(settings, inputs | shared, workload, prefix)

    def _choose_shared_depth(self) -> int | None:
        """Return the depth of a search of all the rows for each other, if that saves work."""
        folds = self._tasks.folds
        if folds is None:
            return None
        sizes = self._tasks.get_workload(folds).splits
        return choose_shared_depth(sizes, self._tasks.data.rows, self._choose_depth(folds))

    def _plan_shared_search(self, distance: DistanceSpec, windows: list[float]) -> Inputs:
        """Plan one search for all the splits, if they learn nothing and it saves work.

        A variant that has its base's data and distance takes any such search of the base's.
        """
        needs_filling = self._tasks.data.has_missing and not distance.is_encoded
        if needs_filling or not distance.learns_nothing or self._tasks.folds is None:
            return {}
        base = self._base
        depth = None
        if base and base._tasks.ingest == self._tasks.ingest and distance in base._grid.distances:
            depth = base._choose_shared_depth()
        depth = depth or self._choose_shared_depth()
        if depth is None:
            return {}
        n_rows = self._tasks.data.rows
        sizes = SplitSizes(n_test_rows=n_rows, largest_training_set=n_rows)
        workload = replace(self._encoding.get_workload(None, distance.encoder), splits=sizes)
        inputs = {"ingest": self._tasks.ingest} | self._encoding.get_inputs(distance.encoder)
        settings = SearchSettings(distance.without_unused(), depth, windows=windows)
        return {"shared": self._add_search(settings, inputs, workload, "")}

    def _add_search(
        self, settings: SearchSettings, inputs: Inputs, workload: cost.Workload, rule_prefix: str
    ) -> Artifact:
        """Add one search. A long one is divided into shards, which a last task then joins."""
        workload = workload.under(
            settings.distance, self._tasks.data.n_channels, settings.n_windows
        )
        seconds = workload.estimate_search_seconds()
        n_shards = 1 if "shared" in inputs else workload.count_shards()
        threads = cost.choose_threads(seconds, self._cores, n_shards, workload.splits.n_searches)
        shards = []
        whole = self._tasks.graph.locate("neighbours", settings, inputs)
        if n_shards > 1 and not whole.exists():
            shards = [
                self._tasks.add(
                    "shard",
                    replace(settings, shard=number, n_shards=n_shards),
                    inputs,
                    rule=f"{rule_prefix}shard",
                    batch=f"{whole.key}-{number}",
                    threads=threads,
                    memory_mb=workload.estimate_memory_mb(settings.depth // n_shards + 1),
                )
                for number in range(n_shards)
            ]
        return self._tasks.add(
            "neighbours",
            settings,
            inputs,
            rule=f"{rule_prefix}neighbours",
            shards=number_inputs("shard", shards),
            threads=1 if shards else threads,
            memory_mb=workload.estimate_memory_mb(settings.depth),
            seconds=0 if shards or "shared" in inputs else seconds,
        )

    def _choose_depth(self, splits: Artifact) -> int:
        """Round the grid's depth up to a power of 2, so that most changes of k reuse a search."""
        needed = self._grid.count_neighbours_needed()
        depth = max(_LEAST_DEPTH, 1 << (needed - 1).bit_length())
        return min(depth, self._tasks.get_workload(splits).splits.largest_training_set or depth)

    def estimate_voting_mb(self, splits: Artifact) -> int:
        """Estimate the memory of a task that votes among the neighbours in those splits."""
        return self._tasks.get_workload(splits).estimate_memory_mb(self._choose_depth(splits))

    def choose_transform_threads(self, sizes: SplitSizes) -> int:
        """Return the threads for fitting a transform to splits of those sizes."""
        seconds = replace(self._tasks.get_workload(), splits=sizes).estimate_transform_seconds()
        return cost.choose_threads(
            seconds, self._cores, n_calls=_CALLS_PER_TRANSFORM * sizes.n_splits
        )

    def choose_all_pairs_threads(self, n_searches: int = 1) -> int:
        """Return the threads for so many searches of all the rows for each other."""
        n_rows = self._tasks.data.rows
        sizes = SplitSizes(n_test_rows=n_rows, largest_training_set=n_rows)
        workload = replace(self._tasks.get_workload(), splits=sizes)
        seconds = max(
            workload.under(distance, self._tasks.data.n_channels).estimate_search_seconds()
            for distance in self._grid.distances
        )
        return cost.choose_threads(n_searches * seconds, self._cores, n_calls=n_searches)
