"""The plan for one data set: the experiment as written, its ablation, and the report."""

from dataclasses import dataclass, replace
from typing import Any

from knnlab.config import yaml_text
from knnlab.config.load import data_files, dotted
from knnlab.config.names import folders_for
from knnlab.config.schema import Config
from knnlab.config.variants import Condition, Variant, about_variant, conditions, naming, variants
from knnlab.constants import BASE
from knnlab.limits import check_limit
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
    """The base, a variant or a `rival`, under the condition of that number.

    `changes` are the variant's and the condition's together.
    """

    condition: int
    variant: Variant
    experiment: Experiment
    changes: Json
    rival: Artifact | None = None


def _rivals(base: _Cell) -> list[_Cell]:
    own = base.experiment
    return [
        replace(base, variant=replace(base.variant, name=name), rival=own.rival(name))
        for name in (own.config.rivals if "predict" in own.results else ())
    ]


def _with_defaults(own: Experiment) -> Json:
    return own.config.model_dump() | {"model": own.resolved.model, "select": own.resolved.select}


def published(values: Json, comment: str = "") -> Json:
    return {"config": values, "config_yaml": comment + yaml_text.dumps(values)}


def _spelt_out(base: Experiment, cells: list[_Cell]) -> Json:
    """The config with its defaults filled in, unless they would then change some variant."""
    values = _with_defaults(base)
    # Written out, the preset's cut-off would count as the user's, and need its positive class.
    if base.select["cutoff"] and all(
        c.experiment.positive_name == base.positive_name for c in cells
    ):
        values["data"]["positive"] = base.positive_name
    plain = all(own.variant.config.model.preset != "auto" for own in cells) and not any(
        key.startswith(("select.", "model.transform", "model.dimensions"))
        for own in cells
        for key in own.changes
    )
    plain = plain and base.resolved.model["transform"] == ["none"]
    plain = plain and all(
        cell.experiment.resolved.model["scaling"] == base.resolved.model["scaling"]
        for cell in cells
        if "model.scaling" not in cell.changes
    )
    if not plain and not all(cell.experiment.is_same_with(values, cell.changes) for cell in cells):
        return published(base.config.model_dump())
    is_auto = base.config.model.preset == "auto"
    return published(
        values, "# The preset auto gave the values under model and select.\n" * is_auto
    )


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
        check_limit("variants", len(cells) + len(asked), "ablation")
        cells.append(first := _Cell(number, unchanged, own, condition.changes))
        for variant in asked:
            member = planned(condition, variant, own)
            cells.append(_Cell(number, variant, member, condition.changes | variant.changes))
        cells += _rivals(first)
    return cells


def _compare(graph: Graph, base: Experiment, cells: list[_Cell]) -> Artifact:
    inputs = {
        f"{role}/{number}": cell.experiment.results[role]
        for number, cell in enumerate(cells)
        for role in ("ingest", "split", "select", "predict")
        if role in cell.experiment.results
    }
    inputs |= {f"predict/{number}": cell.rival for number, cell in enumerate(cells) if cell.rival}
    names, rivals = [cell.variant.name for cell in cells], base.config.rivals
    settings = {"names": names, "rivals": rivals, "score": base.select["score"]}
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
        values = _with_defaults(cell.experiment)
        values["model"] = values["model"] | {
            "preset": cell.variant.config.model.preset or "textbook"
        }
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
    others = [cell for cell in cells if cell.experiment is not base and not cell.rival]
    reports = [cell.experiment.report() for cell in others]
    inputs |= {f"variant/{number}": own for number, own in enumerate(reports)}
    compare = _compare(graph, base, cells) if others or place else None
    if compare and others:
        inputs["compare"], graph.users[compare.key] = compare, []
    if rivals := _rivals(alone := _Cell(0, Variant(BASE, {}, config), base, {})):
        inputs["rivals"] = _compare(graph, base, [alone, *rivals])
        graph.users[inputs["rivals"].key] = []
    # The provenance lists every step, so the report reads every manifest.
    steps = [graph.tasks[key].artifact for key in graph.users if graph.tasks[key].step != "shard"]
    inputs |= {f"step/{number}": artifact for number, artifact in enumerate(steps)}
    folders = folders_for([cell.experiment.name for cell in others])
    paths = {path for cell in cells for path in data_files(cell.variant.config)}
    about = _spelt_out(base, cells) | {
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
    threads = min(graph.cores, 4)  # For the figures.
    report = graph.add(
        "report", settings, inputs, memory_mb=base.report_memory_mb(), threads=threads
    )
    files = [("", report), ("", model)]
    files += [(f"variants/{to}/", own) for to, own in zip(folders.values(), reports, strict=True)]
    return Planned(report, compare, files, guards.source_of(config, graph.digests))
