"""`provenance.json`: what made a run."""

from knnlab.report import wording
from knnlab.report.results import Results
from knnlab.store.files import FORMAT, Json
from knnlab.store.versions import installed


def _step(own: Json, manifests: dict[str, Json], users: list[str]) -> Json:
    """What made an artifact, and what it is for."""
    inputs = {role: manifests.get(key, {}) for role, key in own["inputs"].items()}
    dealt = inputs.get("parts", own)["step"]
    # A search's space is spread over the steps before it.
    shaping = [*(inputs[role] for role in ("normalize", "edit") if role in inputs), own]
    settings = {key: value for one in shaping for key, value in one["settings"].items()}
    return {key: own[key] for key in ("step", "key", "inputs", "files", "versions", "seconds")} | {
        "parts": {"split": "outer", "folds": "inner"}.get(dealt),
        "settings": {} if own["step"] == "report" else settings,
        "experiments": users,
    }


def record(results: Results) -> Json:
    task, study = results.task, results.study
    manifests = {step.key: step.manifest for step in task.all_of("step")}
    return {
        "format": FORMAT,
        "name": task.settings["name"],
        "run": task.key,
        "answer": wording.answer(results),
        "data": study["data"],
        "variants": study["variants"],
        "versions": installed(),
        "steps": [_step(own, manifests, study["users"][key]) for key, own in manifests.items()],
    }
