"""One unit of work: what a step is asked to make, and the key that names the result."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from knnlab.store.artifact import Artifact
from knnlab.store.files import Json, write_atomically
from knnlab.store.layout import SCRATCH


@dataclass(frozen=True)
class Task:
    """`settings` and `inputs` are in the key. The rest cannot change the result.

    `inputs` and `pieces` map a role to an artifact. `pieces` are shards of this same work,
    `paths` says where the data files are, and `blame` starts any fault's message.
    """

    step: str
    key: str
    settings: Json
    inputs: dict[str, Artifact]
    pieces: dict[str, Artifact] = field(default_factory=dict)
    paths: dict[str, str] = field(default_factory=dict)
    blame: str = ""
    threads: int = 1
    memory_mb: int = 1000

    @property
    def artifact(self) -> Artifact:
        return Artifact(self.step, self.key)

    @property
    def needs(self) -> list[Artifact]:
        return list(dict.fromkeys([*self.inputs.values(), *self.pieces.values()]))

    def all_of(self, role: str) -> list[Artifact]:
        """The inputs `role/0`, `role/1`, ... in order."""
        return [item for name, item in self.inputs.items() if name.startswith(f"{role}/")]

    @property
    def file(self) -> Path:
        return SCRATCH / "tasks" / f"{self.step}-{self.key}.json"

    def write(self) -> Path:
        """Leave the task where its job can read it, so that the job need not plan again."""
        inputs, pieces = (
            {role: [artifact.step, artifact.key] for role, artifact in artifacts.items()}
            for artifacts in (self.inputs, self.pieces)
        )
        content = json.dumps(vars(self) | {"inputs": inputs, "pieces": pieces}).encode()
        if not self.file.is_file() or self.file.read_bytes() != content:
            write_atomically(self.file, content)
        return self.file

    @classmethod
    def read(cls, path: Path, threads: int) -> "Task":
        values = json.loads(path.read_bytes())
        for name in ("inputs", "pieces"):
            values[name] = {role: Artifact(*item) for role, item in values[name].items()}
        return cls(**values | {"threads": threads})
