"""The tasks that read and split one experiment's data. Their results decide the later tasks."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from knnlab.config.gap import make_gap
from knnlab.config.presets import DataShape
from knnlab.config.schema import Config
from knnlab.config.variants import format_variant_prefix
from knnlab.constants import BASE
from knnlab.io.folders import measure_size
from knnlab.io.spelling import normalize_name
from knnlab.pipeline.plan import cost
from knnlab.pipeline.plan.graph import Graph, Inputs
from knnlab.records.reading import (
    DataSource,
    FixedTestRows,
    IngestResult,
    IngestSettings,
    RowSources,
)
from knnlab.records.splitting import (
    FoldSettings,
    RowOrder,
    SplitResult,
    SplitSettings,
    SplitSizes,
    Subsampling,
)
from knnlab.schema.settings import ColumnSettings
from knnlab.store.artifact import Artifact

_USUAL_FOLDS = 5
_BYTES_PER_GENERATED_CELL = 4


class DataTasks:
    """Adds an experiment's `ingest`, `split` and `folds` to the graph. `folds` is None without CV.

    `data` is the result of `ingest`. `shape` is None until all three have run.
    """

    def __init__(
        self, graph: Graph, config: Config, variant: str | None, base: "DataTasks | None"
    ) -> None:
        self.graph = graph
        self.config = config
        self.name = variant or BASE
        self._context = format_variant_prefix(variant)
        self.paths: dict[str, str] = {}
        archived = config.data.archived
        self._ingest_settings = IngestSettings(
            sources=self._describe_sources(),
            columns=ColumnSettings.from_section(
                config.data, config.model.terms, config.given_metrics, config.model.encoder
            ),
            resolved=archived.resolved_data if archived else None,
            n_folds=_USUAL_FOLDS,
        )
        self._sizes: dict[Artifact, SplitSizes] = {}

        self.ingest = self._plan_ingest(base)
        data = graph.await_result(self.ingest, IngestResult)
        self.data = data or IngestResult()
        self.split_settings = self._add_order_keys(self._make_split_settings())
        self.split = self._plan_split(base)
        self.folds = self._plan_folds()

        split = graph.await_result(self.split, SplitResult)
        self.order = split.order if split else RowOrder()
        if split:
            self._sizes[self.split] = split.sizes
        fold_sizes = graph.await_result(self.folds, SplitSizes) if self.folds else None
        if self.folds and fold_sizes:
            self._sizes[self.folds] = fold_sizes
        is_known = data and (fold_sizes or not self.folds)
        self.shape: DataShape | None = self._make_shape(split, base) if split and is_known else None

    @property
    def is_replay(self) -> bool:
        """Whether this repeats an earlier run, which got past any likely mistake in its data."""
        return self._ingest_settings.resolved is not None

    @property
    def files(self) -> list[DataSource]:
        """The training file and any test file, whose locations are in `paths`."""
        sources = self._ingest_settings.sources
        return [source for source in (sources.training, sources.test) if source]

    def add(self, step: str, settings: object, inputs: Inputs, **scheduling: Any) -> Artifact:
        """Add a task to the graph as one of this experiment's, and return its artifact."""
        if "memory_mb" not in scheduling:
            scheduling["memory_mb"] = self.get_workload().estimate_memory_mb()
        artifact = self.graph.add(step, settings, inputs, context=self._context, **scheduling)
        return self._record_use(artifact)

    def get_workload(self, splits: Artifact | None = None) -> cost.Workload:
        """Return the size of the data, with that of `split` or `folds` if it is given and known."""
        sizes = self._sizes.get(splits) if splits else None
        return cost.Workload(self.data.rows, self.data.width, sizes or SplitSizes())

    def _record_use(self, artifact: Artifact) -> Artifact:
        users = self.graph.users.setdefault(artifact.key, [])
        if not users or users[-1] != self.name:
            users.append(self.name)
        return artifact

    def _describe_sources(self) -> RowSources:
        """Describe where the rows come from: the data files, or the generator."""
        data = self.config.data
        if not data.path:
            return RowSources(generate=self.config.generate.model_dump())
        training = self.graph.describe_source(data.path, data, "data.path", self.paths)
        if not data.test_path:
            return RowSources(training)
        test = self.graph.describe_source(data.test_path, data, "data.test_path", self.paths)
        return RowSources(training, test)

    def _plan_ingest(self, base: "DataTasks | None") -> Artifact:
        """Plan the reading of the data. A variant takes over the groups that its base detected."""
        data = self.config.data
        settings = self._ingest_settings
        if base and data.group == base.config.data.group:
            if settings == base._ingest_settings:
                return self._record_use(base.ingest)
            has_same_rows = settings.sources == base._ingest_settings.sources
            names_no_column = (data.group or "duplicates").casefold() == "duplicates"
            if names_no_column and (has_same_rows or base.data.group):
                return self._add_ingest(settings, {"base": base.ingest})

        # Detecting groups depends on the number of folds, and must not look at a fixed test set.
        # Both enter the key only where they matter, so that changing them seldom reads the data
        # again. A first reading with the usual settings shows whether they do.
        split = self.config.split
        usual = self._add_ingest(settings, {})
        result = self.graph.await_result(usual, IngestResult) or IngestResult()
        n_cv_folds = self.config.cv.folds if isinstance(self.config.cv.folds, int) else 2
        n_folds = max(n_cv_folds, split.folds) if split.method == "kfold" else n_cv_folds
        settings = replace(settings, n_folds=n_folds)
        if split.method in ("first", "last") and not data.test_path and result.may_group:
            test_rows = FixedTestRows(split.method, split.test_ratio)
            return self._add_ingest(replace(settings, fixed_test_rows=test_rows), {})
        if any((most >= n_folds) != (most >= _USUAL_FOLDS) for most in result.most_folds):
            return self._add_ingest(settings, {})
        return usual

    def _add_ingest(self, settings: IngestSettings, inputs: Inputs) -> Artifact:
        generate = self.config.generate
        n_bytes = sum(measure_size(Path(path)) for path in self.paths.values())
        n_generated_cells = generate.per_class * generate.classes * generate.features
        n_bytes = n_bytes or _BYTES_PER_GENERATED_CELL * n_generated_cells
        seconds = n_bytes / cost.BYTES_READ_PER_SECOND
        return self.add(
            "ingest",
            settings,
            inputs,
            paths=self.paths,
            threads=cost.choose_threads(seconds, self.graph.cores) if self.paths else 1,
            memory_mb=cost.estimate_reading_mb(n_bytes),
            seconds=seconds,
        )

    def _make_split_settings(self) -> SplitSettings:
        """Return only the keys that the method uses, so that changing the others reruns nothing."""
        split = self.config.split
        if self.config.data.test_path:
            settings = SplitSettings("test_path")
        elif split.method == "stratified":
            settings = SplitSettings(
                split.method, split.test_ratio, repeats=split.repeats, seed=split.seed
            )
        elif split.method == "kfold":
            settings = SplitSettings(
                split.method, folds=split.folds, repeats=split.repeats, seed=split.seed
            )
        elif split.method == "none":
            settings = SplitSettings(split.method)
        else:
            settings = SplitSettings(split.method, split.test_ratio)
        if split.label_noise or split.train_size not in (None, 1):
            subsampling = Subsampling(split.seed, split.train_size, split.label_noise)
            settings = replace(settings, subsampling=subsampling)
        return replace(settings, requires_known_class=not self.is_replay)

    def _add_order_keys(self, settings: SplitSettings) -> SplitSettings:
        """Add what decides how the rows' order is treated."""
        config = self.config
        time = config.data.time
        order = None
        if time:
            order = RowOrder() if normalize_name(time) == "none" else RowOrder(time)
        elif config.data.archived:
            order = config.data.archived.order
        # Without dates the `cv` keys cannot matter here, and so must not rerun the split.
        allows_time = not (self.data.time_columns and config.key_against_time_order)
        return replace(
            settings,
            shuffle=config.split.shuffle,
            gap=make_gap(config.split.gap),
            order=order,
            allows_time=allows_time,
        )

    def _plan_split(self, base: "DataTasks | None") -> Artifact:
        """Plan the splits. A variant with other features takes the base's order of the rows."""
        inputs = {"ingest": self.ingest}
        if base and base.ingest != self.ingest and self.split_settings.order is None:
            has_same_rows = self._ingest_settings.sources == base._ingest_settings.sources
            keys = ("time", "group", "label")
            is_alike = all(
                getattr(self.config.data, key) == getattr(base.config.data, key) for key in keys
            )
            if (
                has_same_rows
                and is_alike
                and self.split_settings.shuffle == base.split_settings.shuffle
            ):
                inputs["base"] = base.split
        return self.add("split", self.split_settings, inputs)

    def _plan_folds(self) -> Artifact | None:
        cv = self.config.cv
        if cv.folds == "none":
            return None
        settings = (
            FoldSettings("loo")
            if cv.folds == "loo"
            else FoldSettings(cv.folds, cv.repeats, cv.seed)
        )
        return self.add("folds", settings, {"ingest": self.ingest, "split": self.split})

    def _make_shape(self, split: SplitResult, base: "DataTasks | None") -> DataShape:
        """Return what the defaults depend on.

        A variant with the base's labels takes the base's class sizes, so that a study has one
        positive class and one preset, however its variants split the rows.
        """
        class_sizes = tuple(split.class_sizes)
        if base and base.shape:
            has_same_classes = self.data.classes == base.data.classes
            if has_same_classes and self.data.class_sizes == base.data.class_sizes:
                class_sizes = base.shape.class_sizes
        return DataShape(
            columns=split.column_use,
            class_sizes=class_sizes,
            min_fold_rows=min(sizes.smallest_training_set for sizes in self._sizes.values()),
            min_train_rows=split.sizes.smallest_training_set,
            kind=self.data.kind,
            task=self.data.task,
        )
