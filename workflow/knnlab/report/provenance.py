"""`provenance.json`: what made a run."""

from knnlab.store.files import FORMAT, Json
from knnlab.store.task import Task
from knnlab.store.versions import installed


def record(task: Task) -> Json:
    kept = ("step", "key", "inputs", "files", "versions", "seconds")
    study = task.settings["study"]
    return {
        "format": FORMAT,
        "name": task.settings["name"],
        "run": task.key,
        "data": study["data"],
        "variants": study["variants"],
        "versions": installed(),
        "steps": [{key: step.manifest[key] for key in kept} for step in task.all_of("step")],
    }
