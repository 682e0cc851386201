"""One unit of work: what a step is asked to make, and the key that names the result."""

from dataclasses import dataclass, field

from knnlab.store.artifact import Artifact
from knnlab.store.files import Json


@dataclass(frozen=True)
class Task:
    """One call of a step.

    Its key covers `settings`, `inputs`, the `source` files' digest and the libraries' `versions`.
    The other fields are for scheduling.

    `inputs` and `shards` map a role to an artifact; the shards are of this same work. `paths` says
    where the data files are, and `context` starts any fault's message. `rule` is the one whose job
    runs it, and `batch` names that job if the rule has several. With `wanted_by`, it is needed only
    if one of those `select` artifacts, given by key, chose that space.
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
        return Artifact(self.step, self.key)

    @property
    def needs(self) -> list[Artifact]:
        return list(dict.fromkeys([*self.inputs.values(), *self.shards.values()]))

    def all_of(self, role: str) -> list[Artifact]:
        """The inputs `role/0`, `role/1`, ... in order."""
        return [item for name, item in self.inputs.items() if name.startswith(f"{role}/")]

    def to_json(self) -> Json:
        inputs, shards = (
            {role: [artifact.step, artifact.key] for role, artifact in artifacts.items()}
            for artifacts in (self.inputs, self.shards)
        )
        return vars(self) | {"inputs": inputs, "shards": shards}

    @classmethod
    def from_json(cls, values: Json) -> "Task":
        for name in ("inputs", "shards"):
            values[name] = {role: Artifact(*item) for role, item in values[name].items()}
        return cls(**values)
