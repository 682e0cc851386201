"""A run's tasks, and which of them are still to do. Every job loads this, so it is light."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from knnlab.store import published
from knnlab.store.artifact import Artifact
from knnlab.store.files import write_atomically
from knnlab.store.task import Task

PLAN, REQUEST = "plan.json", "request.json"  # In the folder through which a run talks to its jobs.


@dataclass(frozen=True)
class Plan:
    """`tasks` are by key, inputs before their users, and end with `publish`.

    `waiting` are the keys that must be made before the rest can be planned for certain, or before
    any search may start. While there are any, the rest is a best guess. `digests` are the data's.
    """

    name: str
    tasks: dict[str, Task]
    waiting: list[str]
    digests: dict[str, str]

    @property
    def publish(self) -> Task:
        return self.tasks["publish"]

    @property
    def marker(self) -> Path:
        return published.marker(self.name, self.publish.key)

    def is_published(self) -> bool:
        return self.marker.exists() and not published.changed_files(self.marker.parent)

    def summary_text(self) -> str:
        return published.read(self.marker.parent, "summary.txt").decode()

    def unwanted(self) -> set[str]:
        """The keys of the test rows' searches in spaces that no split chose."""
        chosen: dict[str, list[int] | None] = {}

        def wants(select: str, space: int) -> bool:
            if select not in chosen:
                manifest = Artifact("select", select).read_manifest()
                chosen[select] = manifest["facts"]["spaces"] if manifest else None
            return (spaces := chosen[select]) is None or space in spaces

        return {
            key
            for key, task in self.tasks.items()
            if task.wanted_by and not any(wants(*choice) for choice in task.wanted_by)
        }

    def to_run(self) -> list[Task]:
        """The tasks that publication still needs. What only a finished task needs is not."""
        if self.is_published():
            return []
        unwanted, needed, found = self.unwanted(), {"publish", *self.waiting}, []
        for key, task in reversed(self.tasks.items()):
            if key in needed and not task.artifact.exists():
                inputs = {role: own for role, own in task.inputs.items() if own.key not in unwanted}
                found.append(replace(task, inputs=inputs))
                needed |= {artifact.key for artifact in found[-1].needs}
        return found[::-1]

    def write(self, folder: Path) -> None:
        """Leave it where jobs can read it, so that they need not plan again."""
        tasks = {key: task.to_json() for key, task in self.tasks.items()}
        write_atomically(folder / PLAN, json.dumps(vars(self) | {"tasks": tasks}).encode())

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        values = json.loads((folder / PLAN).read_bytes())
        values["tasks"] = {key: Task.from_json(task) for key, task in values["tasks"].items()}
        return cls(**values)
