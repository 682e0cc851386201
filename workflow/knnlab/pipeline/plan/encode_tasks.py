"""The tasks that encode an experiment's rows, with each of its pretrained encoders."""

from dataclasses import replace
from pathlib import Path

from knnlab.config.presets import DataShape
from knnlab.encoders.files import identify
from knnlab.errors import KnnlabError
from knnlab.pipeline.plan import cost
from knnlab.pipeline.plan.data_tasks import DataTasks
from knnlab.pipeline.plan.graph import Inputs, number_inputs
from knnlab.records.encoding import (
    EncodeNewRowsSettings,
    EncodeResult,
    EncoderSource,
    EncodeSettings,
)
from knnlab.records.reading import DataSource
from knnlab.store.artifact import Artifact

_MEMORY_MB = 3000  # For torch and a model of some 100 million weights.
_USUAL_DIMENSIONS = 384  # The plan assumes this until the rows have been encoded.


class EncodeTasks:
    """Adds an `encode` task for each of the `encoders`. The plan waits for their dimensions."""

    def __init__(self, tasks: DataTasks, encoders: list[str]) -> None:
        self._tasks = tasks
        self._sources = list(map(self._find_source, encoders))
        self._artifacts: dict[str | None, Artifact] = {}
        self._dimensions: dict[str | None, int] = {}
        for source in self._sources:
            artifact = self._add(EncodeSettings(source, tasks.files), {}, paths=tasks.paths)
            result = tasks.graph.await_result(artifact, EncodeResult)
            self._artifacts[source.name] = artifact
            self._dimensions[source.name] = result.n_dimensions if result else _USUAL_DIMENSIONS

    def _find_source(self, name: str) -> EncoderSource:
        """Return where the encoder is. A folder's digests enter the key, so an edit reruns it."""
        archived = self._tasks.config.data.archived
        if archived:
            if name not in archived.encoders:
                raise KnnlabError(f"The archive does not record which encoder {name} was.")
            return archived.encoders[name]
        if Path(name).is_dir():
            return EncoderSource(name, identify(Path(name), name, revision=None))
        return EncoderSource(name)

    def _add(self, settings: object, inputs: Inputs, **scheduling: object) -> Artifact:
        return self._tasks.add(
            "encode",
            settings,
            {"ingest": self._tasks.ingest} | inputs,
            threads=min(self._tasks.graph.cores, cost.MOST_THREADS),
            memory_mb=_MEMORY_MB + self._tasks.data.rows * 16 * _USUAL_DIMENSIONS // 10**6,
            **scheduling,
        )

    @property
    def all_inputs(self) -> Inputs:
        """Every encoder's vectors, as `encode/0`, `encode/1` and so on."""
        return number_inputs("encode", list(self._artifacts.values()))

    def get_inputs(self, encoder: str | None) -> Inputs:
        """Return a task's input `encode` with that encoder's vectors, or nothing if it has none."""
        return {"encode": self._artifacts[encoder]} if encoder in self._artifacts else {}

    def get_workload(self, splits: Artifact | None, encoder: str | None) -> cost.Workload:
        """Return the size of the data and its splits, with an encoder's vectors as its columns."""
        workload = self._tasks.get_workload(splits)
        return replace(workload, n_columns=self._dimensions.get(encoder, workload.n_columns))

    def reshape(self, shape: DataShape) -> DataShape:
        """Return the data's shape with the dimensions of the narrowest vectors."""
        return replace(shape, n_dimensions=min(self._dimensions.values(), default=0))

    def plan_new_rows(
        self, rows: Artifact, final_model: Artifact, file: DataSource, paths: dict[str, str]
    ) -> Inputs:
        """Plan the new rows' vectors, by whichever encoder the final model turns out to have."""
        if not self._sources:
            return {}
        settings = EncodeNewRowsSettings(self._sources, [file])
        inputs = {"rows": rows, "fit": final_model}
        artifact = self._add(settings, inputs, rule="apply", action="encode_new_rows", paths=paths)
        return {"new_vectors": artifact}
