"""`provenance.json`, which says what made a run."""

from knnlab.records.report import BaseReportSettings, OverviewSettings
from knnlab.store.files import FORMAT, Json
from knnlab.store.task import Task
from knnlab.store.versions import PACKAGES, installed

_COPIED_FROM_MANIFEST = ("step", "key", "inputs", "files", "versions", "seconds")
# The published field `parts`, by the step that made the splits that an artifact is for.
_KIND_OF_SPLITS = {"split": "outer", "folds": "inner"}
_PREPROCESSING_ROLES = ("normalize", "transform", "edit")


def build_dataset_provenance(settings: BaseReportSettings, task: Task, answer: str) -> Json:
    """Return the provenance of one data set's experiments."""
    manifests = {artifact.key: artifact.manifest for artifact in task.list_inputs("step")}
    return {
        **_describe_run(settings.experiment.name, task, answer, settings.study.data),
        "datasets": [],
        "variants": [vars(entry) for entry in settings.variants],
        "versions": installed([*PACKAGES, *task.versions]),
        "steps": [
            _describe_step(manifest, manifests, settings.users[key])
            for key, manifest in manifests.items()
        ],
    }


def build_overview_provenance(settings: OverviewSettings, task: Task, answer: str) -> Json:
    """Return every data set's steps, with the data set's name before those of the experiments."""
    steps: dict[str, Json] = {}
    reports = task.list_inputs("dataset")
    comparisons = task.list_inputs("compare")
    for dataset, report, compare in zip(settings.datasets, reports, comparisons, strict=True):
        last_steps = [_describe_step(artifact.manifest, {}, []) for artifact in (compare, report)]
        for step in report.json("provenance.json")["steps"] + last_steps:
            merged = steps.setdefault(step["key"], step | {"experiments": []})
            merged["experiments"] += [f"{dataset.name}: {name}" for name in step["experiments"]]
    return {
        **_describe_run(settings.name, task, answer, settings.study.data),
        "datasets": [vars(entry) for entry in settings.datasets],
        "variants": [],
        "versions": installed([*PACKAGES, *task.versions]),
        "steps": list(steps.values()),
    }


def _describe_run(name: str, task: Task, answer: str, data_digests: dict[str, str]) -> Json:
    return {"format": FORMAT, "name": name, "run": task.key, "answer": answer, "data": data_digests}


def _describe_step(manifest: Json, manifests: dict[str, Json], experiments: list[str]) -> Json:
    """Return what made an artifact, and what it is for. `manifests` has its inputs', by key."""
    inputs = {role: manifests[key] for role, key in manifest["inputs"].items() if key in manifests}
    settings: Json = {}
    if manifest["step"] != "report":
        # What a task's result means also depends on the preprocessing before it.
        stages = [inputs[role] for role in _PREPROCESSING_ROLES if role in inputs]
        for stage in [*stages, manifest]:
            settings |= stage["settings"]
        settings |= settings.pop("distance", {})
    return {
        **{name: manifest[name] for name in _COPIED_FROM_MANIFEST},
        "parts": _KIND_OF_SPLITS.get(inputs.get("splits", manifest)["step"]),
        "settings": settings,
        "experiments": experiments,
    }
