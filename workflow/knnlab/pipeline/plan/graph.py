"""The tasks of one run, each named by a digest of what makes it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knnlab.config.schema import Data, Source
from knnlab.io.formats import get_format_name
from knnlab.pipeline.libraries import find_versions
from knnlab.pipeline.sources import digest_of
from knnlab.store.artifact import Artifact
from knnlab.store.digests import data_digest
from knnlab.store.files import Json, key_of
from knnlab.store.task import Task


@dataclass
class Graph:
    """`digests` holds each data file's, by its path. They are taken once in a run.

    `waiting` is as in `Plan`. For the data set that is being planned, `users` names the
    experiments that use each task, by its key, and `context` starts the messages of its faults.
    """

    cores: int
    digests: dict[str, str]
    tasks: dict[str, Task] = field(default_factory=dict)
    waiting: dict[str, Artifact] = field(default_factory=dict)
    users: dict[str, list[str]] = field(default_factory=dict)
    context: str = ""
    _sources: dict[str, str] = field(default_factory=dict)
    _versions: dict[str, dict[str, str]] = field(default_factory=dict)
    _facts: dict[str, Json | None] = field(default_factory=dict)

    def start(self, context: str) -> None:
        """Go on to another data set."""
        self.users, self.context = {}, context

    def key(self, step: str, settings: Json, inputs: dict[str, Artifact]) -> str:
        """Return the digest of all that decides a task's result."""
        if step not in self._sources:
            self._sources[step] = digest_of(step)
            self._versions[step] = find_versions(step)
        input_keys = {role: artifact.key for role, artifact in inputs.items()}
        return key_of([step, self._sources[step], self._versions[step], settings, input_keys])

    def add(
        self, step: str, settings: Json, inputs: dict[str, Artifact], **scheduling: Any
    ) -> Artifact:
        """Add a task unless the graph has it, and return its artifact.

        `scheduling` holds further fields of `Task`. Its rule is by default named as the step is.
        """
        key = self.key(step, settings, inputs)
        if key not in self.tasks:
            scheduling.setdefault("rule", step)
            scheduling["context"] = self.context + scheduling.get("context", "")
            scheduling["source"] = self._sources[step]
            scheduling["versions"] = self._versions[step]
            self.tasks[key] = Task(step, key, settings, inputs, **scheduling)
        return self.tasks[key].artifact

    def await_facts(self, artifact: Artifact) -> Json | None:
        """The artifact's facts, or None if the plan has to wait for it."""
        if artifact.key not in self._facts:
            # In this order, as a job may finish it meanwhile: only a damaged one is discarded.
            existed, manifest = artifact.exists(), artifact.read_manifest()
            if manifest is None:
                if existed:
                    artifact.discard()
                self.waiting[artifact.key] = artifact
            self._facts[artifact.key] = manifest["facts"] if manifest else None
        return self._facts[artifact.key]

    def describe(self, source: Source, data: Data, key: str, paths: dict[str, str]) -> Json:
        """A data file by its bytes and reading keys. Its path goes to `paths`, not the key."""

        def content(path: str, role: str) -> Json:
            if path not in self.digests:
                self.digests[path] = data_digest(Path(path), key)
            paths[f"{key}/{role}"] = path
            return {"sha256": self.digests[path], "format": get_format_name(Path(path))}

        return {
            "file": content(source.file, "file"),
            "labels_file": content(source.labels_file, "labels_file")
            if source.labels_file
            else None,
            "reading": data.reading_keys() | source.reading_keys(),
        }
