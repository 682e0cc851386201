"""A run's tasks, which of them are still to do, and the files that hand them to the jobs.

Every job loads this module, so it imports nothing that is slow.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from knnlab.pipeline.step_table import STEPS, STEPS_BEFORE_SIZES, get_main_step
from knnlab.store import published
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json, write_atomically
from knnlab.store.task import Task

# The names of the files in the scratch folder that a run shares with its jobs.
PLAN = "plan.json"
REQUEST = "request.json"


@dataclass(frozen=True)
class RunRequest:
    """What a job needs in order to plan the run again, or to read the Snakefile again.

    Attributes
    ----------
    config : dict
        The checked config.
    data_may_be_new : bool
        Whether another rule may write a data file during the run.
    cores : int
        The cores that Snakemake was given.
    digests : dict
        The SHA-256 of each data file by its path, where it is known for certain.
    outputs : dict
        The path of each rule's output, by the rule's name.
    """

    config: Json
    data_may_be_new: bool
    cores: int = 1
    digests: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        """Save the request in the run's scratch folder."""
        write_atomically(folder / REQUEST, json.dumps(vars(self)).encode())

    @classmethod
    def read(cls, folder: Path) -> "RunRequest":
        """Load the request from the run's scratch folder."""
        return cls(**json.loads((folder / REQUEST).read_bytes()))


@dataclass(frozen=True)
class Plan:
    """All the tasks of a run, whether or not the store has their artifacts already.

    Attributes
    ----------
    name : str
        The name of the published folder.
    tasks : dict
        Each task by its key, after the tasks that it reads from. The last is under "publish".
    waiting : list of str
        The keys of the tasks that must run before the rest can be planned for certain, or before
        any search may start. While there are any, the other tasks are a best guess.
    digests : dict
        The SHA-256 of each data file, by its path.
    """

    name: str
    tasks: dict[str, Task]
    waiting: list[str]
    digests: dict[str, str]

    @property
    def publish(self) -> Task:
        """The task that copies the results to the published folder."""
        return self.tasks["publish"]

    @property
    def marker(self) -> Path:
        """The file whose presence shows that the published folder holds this run."""
        return published.get_marker_path(self.name, self.publish.key)

    def is_published(self) -> bool:
        """Return whether the published folder holds this run, with no file changed or missing."""
        return self.marker.exists() and published.is_intact(self.marker.parent)

    def read_summary_text(self) -> str:
        """Return the published summary that is meant for the terminal."""
        return published.read(self.marker.parent, "summary.txt").decode()

    def find_unwanted_keys(self) -> set[str]:
        """Return the keys of the test rows' searches under distances that no split selected."""
        selected_distances: dict[str, list[int] | None] = {}

        def may_be_selected(select_key: str, distance_index: int) -> bool:
            if select_key not in selected_distances:
                manifest = Artifact("select", select_key).read_manifest()
                facts = manifest["facts"] if manifest else {}
                selected_distances[select_key] = facts.get("distances")
            indices = selected_distances[select_key]
            return indices is None or distance_index in indices

        return {
            key
            for key, task in self.tasks.items()
            if task.wanted_by and not any(may_be_selected(*pair) for pair in task.wanted_by)
        }

    def list_pending_tasks(self) -> list[Task]:
        """Return the tasks that must still run before publication, in an order that works.

        A missing artifact is left out if only finished tasks read it.
        """
        if self.is_published():
            return []
        unwanted_keys = self.find_unwanted_keys()
        needed_keys = {"publish", *self.waiting}
        pending_tasks = []
        for key, task in reversed(self.tasks.items()):
            if key not in needed_keys or task.artifact.exists():
                continue
            wanted_inputs = {
                role: artifact
                for role, artifact in task.inputs.items()
                if artifact.key not in unwanted_keys
            }
            pending_task = replace(task, inputs=wanted_inputs)
            pending_tasks.append(pending_task)
            needed_keys.update(artifact.key for artifact in pending_task.needs)
        return pending_tasks[::-1]

    def group_artifacts(self) -> dict[str, list[Artifact]]:
        """Return the artifacts that each rule's manifest lists, by the rule's name.

        Shards are left out, as they are removed once they are joined. `sizes` and `publish` make no
        artifact, so they list those that they read.
        """
        artifacts: dict[str, list[Artifact]] = {
            name: [] for name, step in STEPS.items() if not step.joined_by
        }
        unwanted_keys = self.find_unwanted_keys()
        for key, task in self.tasks.items():
            if task.step != "shard" and key not in unwanted_keys:
                artifacts[get_main_step(task.rule)].append(task.artifact)
        for rule in STEPS_BEFORE_SIZES:
            artifacts["sizes"] += artifacts[rule]
        artifacts["publish"] = self.publish.needs
        return artifacts

    def find_downstream_tasks(self, rules: Collection[str]) -> list[Task]:
        """Return the tasks of these rules, and all the tasks that depend on those."""
        downstream_tasks: dict[str, Task] = {}
        for key, task in self.tasks.items():
            depends_on_earlier = any(artifact.key in downstream_tasks for artifact in task.needs)
            if depends_on_earlier or get_main_step(task.rule) in rules:
                downstream_tasks[key] = task
        return list(downstream_tasks.values())

    def write(self, folder: Path) -> None:
        """Save the plan in the run's scratch folder, so that jobs need not plan again."""
        tasks = {key: task.to_json() for key, task in self.tasks.items()}
        write_atomically(folder / PLAN, json.dumps(vars(self) | {"tasks": tasks}).encode())

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        """Load the plan from the run's scratch folder."""
        fields = json.loads((folder / PLAN).read_bytes())
        fields["tasks"] = {key: Task.from_json(task) for key, task in fields["tasks"].items()}
        return cls(**fields)
