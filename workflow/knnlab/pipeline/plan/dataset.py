"""The plan for one data set: the experiment as written, its ablation, and the report."""

from dataclasses import dataclass
from typing import Any

from knnlab.common.conventions import BASE
from knnlab.common.limits import enforce
from knnlab.config import yaml_text
from knnlab.config.load import data_files, dotted
from knnlab.config.names import folders_for
from knnlab.config.resolve import resolve
from knnlab.config.schema import Config
from knnlab.config.variants import Condition, Variant, about_variant, conditions, naming, variants
from knnlab.pipeline.plan import guards
from knnlab.pipeline.plan.experiment import Experiment
from knnlab.pipeline.plan.graph import Graph
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json


@dataclass(frozen=True)
class Planned:
    """`files` are the artifacts to publish, each with its subfolder. `source` marks the data."""

    report: Artifact
    compare: Artifact | None
    files: list[tuple[str, Artifact]]
    source: list[str]


@dataclass(frozen=True)
class _Cell:
    """A variant, or the base, under the condition of that number."""

    condition: int
    variant: Variant
    experiment: Experiment


def _with_defaults(config: Config) -> Json:
    return config.model_dump() | {"model": resolve(config.model)}


def spelt_out(config: Config) -> Json:
    """The config as it is published."""
    return {"config": (values := _with_defaults(config)), "config_yaml": yaml_text.dumps(values)}


def _cells(graph: Graph, base: Experiment, study: str) -> list[_Cell]:
    def planned(condition: Condition, variant: Variant, parent: Experiment) -> Experiment:
        name = condition.name_of(variant.name)
        with naming(about_variant(name)):
            guards.refuse_data_in_folder(study, variant.config)
            return Experiment(graph, variant.config, name, parent)

    cells: list[_Cell] = []
    for number, condition in enumerate(conditions(base.config)):
        unchanged = Variant(BASE, {}, condition.config)
        own = planned(condition, unchanged, base) if condition.changes else base
        asked = variants(condition, own.data["features"])
        enforce("variants", len(cells) + len(asked), "ablation")
        cells.append(_Cell(number, unchanged, own))
        cells += [_Cell(number, variant, planned(condition, variant, own)) for variant in asked]
    return cells


def _compare(graph: Graph, base: Experiment, cells: list[_Cell]) -> Artifact:
    inputs = {
        f"{role}/{number}": cell.experiment.results[role]
        for number, cell in enumerate(cells)
        for role in ("ingest", "split", "select", "predict")
        if role in cell.experiment.results
    }
    settings = {"names": [cell.variant.name for cell in cells], "score": base.config.select.score}
    return graph.add("compare", settings, inputs, memory_mb=base.memory_mb())


def _shown(config: Json, key: str) -> Any:
    """A key's value in a table: a number as it is, and anything else as it would be typed."""
    value: Any = config
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else value if part == "file" else None
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value if value is None or type(value) in (int, float) else yaml_text.inline(value)


def _design(config: Config, cells: list[_Cell]) -> Json:
    """What each row of the comparison stands for."""
    crossed = list(dotted((config.ablation and config.ablation.across) or {}))
    keys = list(dict.fromkeys([*crossed, *(key for c in cells for key in c.variant.changes)]))

    def described(cell: _Cell) -> Json:
        values = _with_defaults(cell.variant.config)
        return {
            "condition": cell.condition,
            "changed": list(cell.variant.changes),
            "values": {key: _shown(values, key) for key in keys},
        }

    return {"crossed": crossed, "cells": list(map(described, cells))}


def plan_dataset(graph: Graph, config: Config, name: str, study: str, place: str = "") -> Planned:
    """Its files go to `place` in the folder of the `study`. With one, it is one of several."""
    guards.refuse_data_in_folder(study, config)
    base = Experiment(graph, config)
    model = base.fit()
    inputs = base.results | {"fit": model} | base.apply(model)
    cells = _cells(graph, base, study)
    others = [cell for cell in cells if cell.experiment is not base]
    reports = [cell.experiment.report() for cell in others]
    inputs |= {f"variant/{number}": own for number, own in enumerate(reports)}
    compare = _compare(graph, base, cells) if others or place else None
    if compare and others:
        inputs["compare"], graph.users[compare.key] = compare, []
    # The provenance lists every step, so the report reads every manifest.
    steps = [graph.tasks[key].artifact for key in graph.users if graph.tasks[key].step != "shard"]
    inputs |= {f"step/{number}": artifact for number, artifact in enumerate(steps)}
    folders = folders_for([cell.experiment.name for cell in others])
    paths = {path for cell in cells for path in data_files(cell.variant.config)}
    about = spelt_out(config) | {
        "folder": f"results/{study}/{place}",
        "users": {artifact.key: graph.users[artifact.key] for artifact in steps},
        "data": {path: graph.digests[path] for path in sorted({*paths, *data_files(config)})},
        "design": _design(config, cells),
        "variants": [
            {
                "name": cell.experiment.name,
                "folder": folders[cell.experiment.name],
                "changes": cell.variant.changes,
                "variant": cell.variant.name,
                "condition": cell.condition,
            }
            for cell in others
        ],
    }
    settings = base.report_settings(name) | {"study": about}
    report = graph.add("report", settings, inputs, memory_mb=base.report_memory_mb())
    files = [("", report), ("", model)]
    files += [(f"variants/{to}/", own) for to, own in zip(folders.values(), reports, strict=True)]
    return Planned(report, compare, files, guards.source_of(config, graph.digests))
