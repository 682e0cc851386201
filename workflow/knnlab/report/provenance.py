"""`provenance.json`: what made a run."""

from knnlab.report import wording
from knnlab.report.results import Results
from knnlab.store.files import FORMAT, Json
from knnlab.store.versions import installed


def record(results: Results) -> Json:
    task = results.task
    kept = ("step", "key", "inputs", "files", "versions", "seconds")
    study = task.settings["study"]
    return {
        "format": FORMAT,
        "name": task.settings["name"],
        "run": task.key,
        "answer": wording.answer(results),
        "data": study["data"],
        "variants": study["variants"],
        "versions": installed(),
        "steps": [{key: step.manifest[key] for key in kept} for step in task.all_of("step")],
    }
