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
from knnlab.records.splitting import SplitSizes
from knnlab.records.tuning import EditSettings, NormalizeSettings, SearchSettings, TransformSettings
from knnlab.store.artifact import Artifact

_LEAST_DEPTH = 32
_CALLS_PER_TRANSFORM = 3  # A fit's time is spread over about so many calls that can be shared.


class SearchTasks:
    """Adds the tasks from `normalize` to `neighbours` to the graph.

    In each method, `splits` is the artifact of the step `split` or of the step `folds`.
    """

    def __init__(self, tasks: DataTasks, encoding: EncodeTasks, grid: CandidateGrid) -> None:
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
                    TransformSettings(distance.transform, dimensions),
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
        """Plan one search. A long one is divided into shards, which a last task then joins."""
        is_of_test_rows = splits == self._tasks.split
        # The test rows are searched under the selected windows alone, so those share nothing.
        windows = [] if is_of_test_rows else list_shared_windows(distance, self._grid.distances)
        if windows:
            distance = replace(distance, window=max(windows))
        inputs = self.plan_preprocessing(splits, distance)
        depth = self._choose_depth(splits)
        settings = SearchSettings(distance.without_unused(), depth, windows=windows)
        workload = self._encoding.get_workload(splits, distance.encoder)
        workload = workload.under(distance, self._tasks.data.n_channels, settings.n_windows)
        if distance.learns_map or self._tasks.data.is_sparse:  # No leave-one-out shortcut.
            workload = replace(
                workload, splits=replace(workload.splits, n_searches=workload.splits.n_splits)
            )
        seconds = workload.estimate_search_seconds()
        n_shards = workload.count_shards()
        threads = cost.choose_threads(seconds, self._cores, n_shards, workload.splits.n_searches)

        shards = []
        whole = self._tasks.graph.locate("neighbours", settings, inputs)
        if n_shards > 1 and not whole.exists():
            shards = [
                self._tasks.add(
                    "shard",
                    replace(settings, shard=number, n_shards=n_shards),
                    inputs,
                    rule="test_shard" if is_of_test_rows else "shard",
                    batch=f"{whole.key}-{number}",
                    threads=threads,
                    memory_mb=workload.estimate_memory_mb(depth // n_shards + 1),
                )
                for number in range(n_shards)
            ]
        return self._tasks.add(
            "neighbours",
            settings,
            inputs,
            rule="test_neighbours" if is_of_test_rows else "neighbours",
            shards=number_inputs("shard", shards),
            threads=1 if shards else threads,
            memory_mb=workload.estimate_memory_mb(depth),
            seconds=0 if shards else seconds,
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
