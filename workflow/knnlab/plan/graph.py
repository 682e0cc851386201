"""The tasks of one run, each named by a digest of what makes it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knnlab.config.schema import Data, Source
from knnlab.formats import format_of
from knnlab.plan.sources import digest_of
from knnlab.store.artifact import Artifact
from knnlab.store.digests import data_digest
from knnlab.store.files import Json, key_of
from knnlab.store.task import Task


@dataclass
class Graph:
    """`digests` holds each data file's, by its path. They are taken once in a run.

    `waiting` are the tasks that must finish before the rest can be planned for certain, or before
    any search may start. While there are any, the rest of `tasks` is a best guess.
    """

    cores: int
    digests: dict[str, str]
    tasks: dict[str, Task] = field(default_factory=dict)
    waiting: dict[str, Artifact] = field(default_factory=dict)
    _facts: dict[str, Json | None] = field(default_factory=dict)

    def key(self, step: str, settings: Json, inputs: dict[str, Artifact]) -> str:
        return key_of(
            [step, digest_of(step), settings, {role: a.key for role, a in inputs.items()}]
        )

    def add(
        self, step: str, settings: Json, inputs: dict[str, Artifact], **scheduling: Any
    ) -> Artifact:
        key = self.key(step, settings, inputs)
        return self.tasks.setdefault(key, Task(step, key, settings, inputs, **scheduling)).artifact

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
            return {"sha256": self.digests[path], "format": format_of(Path(path))}

        return {
            "file": content(source.file, "file"),
            "labels_file": content(source.labels_file, "labels_file")
            if source.labels_file
            else None,
            "reading": data.reading_keys() | source.reading_keys(),
        }
