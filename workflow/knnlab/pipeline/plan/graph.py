"""The tasks of one run, each named by a digest of all that decides its result."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from knnlab.config.schema import Data, Source
from knnlab.io.formats import get_format_name
from knnlab.pipeline.libraries import find_versions
from knnlab.pipeline.sources import digest_sources
from knnlab.records.codec import decode_record, dump_record
from knnlab.records.reading import DataSource, FileIdentity
from knnlab.store.artifact import Artifact
from knnlab.store.digests import data_digest
from knnlab.store.files import make_key
from knnlab.store.task import Task

T = TypeVar("T")
Inputs = dict[str, Artifact]  # The artifacts that a task reads, by their roles.


def number_inputs(role: str, artifacts: list[Artifact]) -> Inputs:
    """Give several artifacts of one kind the roles `role/0`, `role/1` and so on."""
    return {f"{role}/{number}": artifact for number, artifact in enumerate(artifacts)}


@dataclass
class Graph:
    """A plan's `tasks` by their keys, as they are being added.

    `digests` holds each data file's digest by its path, so that it is taken once in a run.
    `waiting` has the artifacts whose results the plan needs and does not have yet. For the data set
    that is being planned, `users` names the experiments that use each task, and `context` starts
    the message of any error.
    """

    cores: int
    digests: dict[str, str]
    tasks: dict[str, Task] = field(default_factory=dict)
    waiting: dict[str, Artifact] = field(default_factory=dict)
    users: dict[str, list[str]] = field(default_factory=dict)
    context: str = ""
    _source_digests: dict[str, str] = field(default_factory=dict)
    _versions: dict[str, dict[str, str]] = field(default_factory=dict)
    _results: dict[str, Any] = field(default_factory=dict)

    def start_dataset(self, context: str) -> None:
        """Go on to another data set, whose errors start with that text."""
        self.users = {}
        self.context = context

    def locate(self, step: str, settings: object, inputs: Inputs) -> Artifact:
        """Return the artifact that such a task makes, without adding the task."""
        return Artifact(step, self._make_key(step, dump_record(settings), inputs))

    def add(self, step: str, settings: object, inputs: Inputs, **scheduling: Any) -> Artifact:
        """Add a task unless the graph has it, and return its artifact.

        `settings` is the step's record. `scheduling` holds further fields of `Task`, whose rule is
        by default named as the step is.
        """
        settings_text = dump_record(settings)
        key = self._make_key(step, settings_text, inputs)
        if key not in self.tasks:
            scheduling.setdefault("rule", step)
            scheduling["context"] = self.context + scheduling.get("context", "")
            scheduling["source"] = self._source_digests[step]
            scheduling["versions"] = self._versions[step]
            self.tasks[key] = Task(step, key, json.loads(settings_text), inputs, **scheduling)
        return self.tasks[key].artifact

    def _make_key(self, step: str, settings_text: str, inputs: Inputs) -> str:
        if step not in self._source_digests:
            self._source_digests[step] = digest_sources(step)
            self._versions[step] = find_versions(step)
        input_keys = {role: artifact.key for role, artifact in inputs.items()}
        return make_key(
            [step, self._source_digests[step], self._versions[step], settings_text, input_keys]
        )

    def await_result(self, artifact: Artifact, result_type: type[T]) -> T | None:
        """Return the result of an artifact's step, or None and have the plan wait for it."""
        if artifact.key not in self._results:
            # A job may finish it between these two calls. In this order, only a damaged artifact
            # can exist and yet have no manifest.
            existed = artifact.exists()
            manifest = artifact.read_manifest()
            if manifest is None:
                if existed:
                    artifact.discard()
                self.waiting[artifact.key] = artifact
            self._results[artifact.key] = manifest and decode_record(result_type, manifest["facts"])
        result: T | None = self._results[artifact.key]
        return result

    def describe_source(
        self, source: Source, data: Data, key: str, paths: dict[str, str]
    ) -> DataSource:
        """Describe a data file by its bytes and reading keys, and add its path to `paths`.

        The path is kept apart so that moving a file changes no task's key.
        """

        def describe_file(path: str, role: str) -> FileIdentity:
            if path not in self.digests:
                self.digests[path] = data_digest(Path(path), key)
            paths[f"{key}/{role}"] = path
            return FileIdentity(self.digests[path], get_format_name(Path(path)))

        labels_file = source.labels_file
        return DataSource(
            key=key,
            file=describe_file(source.file, "file"),
            labels_file=describe_file(labels_file, "labels_file") if labels_file else None,
            reading=source.merge_reading_keys(data),
        )
