"""One unit of work: what a step is asked to make, and the key that names the result."""

from dataclasses import dataclass, field

from knnlab.store.artifact import Artifact
from knnlab.store.files import Json


@dataclass(frozen=True)
class Task:
    """One call of a step, which makes one artifact.

    Attributes
    ----------
    step : str
        The name of the step's module in `pipeline/steps/`.
    key : str
        A digest of the step, `settings`, the keys of `inputs`, `source` and `versions`.
    settings : dict
        The step's settings record, as JSON.
    inputs : dict
        The artifacts that it reads, by their roles.
    rule : str
        The Snakemake rule whose job runs it.
    action : str
        The function of the step's module to call.
    source : str
        The digest of the step's source files.
    versions : dict
        The version of each library that the step imports.
    shards : dict
        The artifacts that each hold a share of this task's work, which it joins.
    paths : dict
        Where the data files are. Moving a file changes no key.
    context : str
        The start of any error's message, which names the variant or the data set.
    threads, memory_mb, seconds
        Estimates of what the task needs, for scheduling.
    batch : str
        The name of the task's job, if its rule has several.
    wanted_by : list of (str, int)
        The keys of `select` artifacts, each with the position of a distance. If there are any, the
        task runs only if one of those artifacts selected that distance.
    """

    step: str
    key: str
    settings: Json
    inputs: dict[str, Artifact]
    rule: str
    action: str = "run"
    source: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    shards: dict[str, Artifact] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    context: str = ""
    threads: int = 1
    memory_mb: int = 1000
    seconds: float = 0
    batch: str = ""
    wanted_by: list[tuple[str, int]] = field(default_factory=list)

    @property
    def artifact(self) -> Artifact:
        """The artifact that the task makes."""
        return Artifact(self.step, self.key)

    @property
    def needs(self) -> list[Artifact]:
        """The artifacts that must exist before the task can run."""
        return list(dict.fromkeys([*self.inputs.values(), *self.shards.values()]))

    def list_inputs(self, role: str) -> list[Artifact]:
        """Return the inputs `role/0`, `role/1` and so on, in order."""
        return [artifact for name, artifact in self.inputs.items() if name.startswith(f"{role}/")]

    def to_json(self) -> Json:
        """Return the task's fields, with each artifact as its step and its key."""
        fields = dict(vars(self))
        for name in ("inputs", "shards"):
            fields[name] = {role: [item.step, item.key] for role, item in fields[name].items()}
        return fields

    @classmethod
    def from_json(cls, fields: Json) -> "Task":
        """Build a task from what `to_json` returned."""
        for name in ("inputs", "shards"):
            fields[name] = {role: Artifact(*pair) for role, pair in fields[name].items()}
        return cls(**fields)
