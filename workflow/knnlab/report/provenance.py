"""`provenance.json`: what made a run."""

from knnlab.report import headline
from knnlab.report.results import Results
from knnlab.store.files import FORMAT, Json
from knnlab.store.task import Task
from knnlab.store.versions import PACKAGES, installed


def _step(own: Json, manifests: dict[str, Json], users: list[str]) -> Json:
    """What made an artifact, and what it is for."""
    inputs = {role: manifests.get(key, {}) for role, key in own["inputs"].items()}
    dealt = inputs.get("splits", own)["step"]
    # A search's space is spread over the steps before it.
    shaping = [
        *(inputs[role] for role in ("normalize", "transform", "edit") if role in inputs),
        own,
    ]
    settings = {key: value for one in shaping for key, value in one["settings"].items()}
    return {key: own[key] for key in ("step", "key", "inputs", "files", "versions", "seconds")} | {
        "parts": {"split": "outer", "folds": "inner"}.get(dealt),
        "settings": {} if own["step"] == "report" else settings,
        "experiments": users,
    }


def _record(task: Task, answer: str, steps: list[Json]) -> Json:
    study = task.settings | task.settings["study"]
    return {
        "format": FORMAT,
        "name": study.get("experiment", study)["name"],
        "run": task.key,
        "answer": answer,
        "data": study["data"],
        "datasets": study.get("datasets", []),
        "variants": study.get("variants", []),
        "versions": installed([*PACKAGES, *task.versions]),
        "steps": steps,
    }


def record(results: Results) -> Json:
    manifests = {step.key: step.manifest for step in results.task.all_of("step")}
    steps = [_step(own, manifests, results.study["users"][key]) for key, own in manifests.items()]
    return _record(results.task, headline.answer(results), steps)


def of_datasets(task: Task, answer: str) -> Json:
    """Every data set's steps, with its name before those of the experiments."""
    steps: dict[str, Json] = {}
    for report, compare in zip(task.all_of("dataset"), task.all_of("compare"), strict=True):
        last = [_step(own.manifest, {}, []) for own in (compare, report)]
        for step in report.json("provenance.json")["steps"] + last:
            users = steps.setdefault(step["key"], step | {"experiments": []})["experiments"]
            users += [
                f"{report.settings['experiment']['name']}: {name}" for name in step["experiments"]
            ]
    return _record(task, answer, list(steps.values()))
