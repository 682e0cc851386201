"""Planning the experiments of an ablation, and the task that compares them with their bases.

The *base* is the config as it is written. A *variant* changes some of its keys, and a *rival* is
another model on the same splits. A *condition* is one combination of the values in
`ablation.across`, and all of these run once under each condition.
"""

from dataclasses import dataclass, replace
from typing import Any

from knnlab.config import yaml_text
from knnlab.config.load import flatten_sections
from knnlab.config.schema import Config
from knnlab.config.variants import (
    Condition,
    Variant,
    format_variant_prefix,
    list_conditions,
    list_variants,
    prefix_errors,
)
from knnlab.constants import BASE
from knnlab.limits import check_limit
from knnlab.pipeline.plan import guards
from knnlab.pipeline.plan.experiment import Experiment
from knnlab.pipeline.plan.graph import Graph, Inputs
from knnlab.records.report import AblationDesign, DesignCell
from knnlab.records.testing import CompareSettings
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json


@dataclass(frozen=True)
class Cell:
    """One row of the comparison: the base, a variant or a rival, under one numbered `condition`.

    `changes` are the variant's and the condition's together. A rival has its base's `experiment`,
    and `rival_predictions` of its own.
    """

    condition: int
    variant: Variant
    experiment: Experiment
    changes: Json
    rival_predictions: Artifact | None = None


def plan_cells(graph: Graph, base: Experiment, study_name: str) -> list[Cell]:
    """Plan every experiment. Each condition has its base, then its variants, then its rivals."""

    def plan_experiment(condition: Condition, variant: Variant, parent: Experiment) -> Experiment:
        name = condition.name_experiment(variant.name)
        with prefix_errors(format_variant_prefix(name)):
            guards.refuse_data_in_folder(study_name, variant.config)
            return Experiment(graph, variant.config, name, parent)

    cells: list[Cell] = []
    for number, condition in enumerate(list_conditions(base.config)):
        unchanged = Variant(BASE, {}, condition.config)
        parent = plan_experiment(condition, unchanged, base) if condition.changes else base
        condition_variants = list_variants(condition, parent.tasks.data.features)
        check_limit("variants", len(cells) + len(condition_variants), "ablation")
        base_cell = Cell(number, unchanged, parent, condition.changes)
        cells.append(base_cell)
        for variant in condition_variants:
            experiment = plan_experiment(condition, variant, parent)
            cells.append(Cell(number, variant, experiment, condition.changes | variant.changes))
        cells += plan_rivals(base_cell)
    return cells


def plan_rivals(base: Cell) -> list[Cell]:
    """Plan the rivals of a base. Without test rows there are none."""
    experiment = base.experiment
    if "predict" not in experiment.results:
        return []
    return [
        replace(
            base,
            variant=replace(base.variant, name=name),
            rival_predictions=experiment.plan_rival(name),
        )
        for name in experiment.rivals
    ]


def plan_comparison(graph: Graph, base: Experiment, cells: list[Cell]) -> Artifact:
    """Plan the test of each cell against the base of its condition."""
    inputs: Inputs = {}
    for number, cell in enumerate(cells):
        for role in ("ingest", "split", "select", "predict"):
            if role in cell.experiment.results:
                inputs[f"{role}/{number}"] = cell.experiment.results[role]
        if cell.rival_predictions:
            inputs[f"predict/{number}"] = cell.rival_predictions
    names = [cell.variant.name for cell in cells]
    rivals = list(dict.fromkeys(cell.variant.name for cell in cells if cell.rival_predictions))
    settings = CompareSettings(names, rivals, base.selection.score)
    memory_mb = base.tasks.get_workload().estimate_memory_mb()
    return graph.add("compare", settings, inputs, memory_mb=memory_mb)


def dump_resolved_config(experiment: Experiment) -> Json:
    """Return an experiment's config as JSON values, with every `model` and `select` key set."""
    resolved = experiment.resolved
    values = {"model": resolved.model, "select": resolved.select, "rivals": experiment.rivals}
    return experiment.config.model_dump() | values


def describe_design(config: Config, cells: list[Cell]) -> AblationDesign:
    """Return what each row of the comparison stands for."""
    across = config.ablation.across if config.ablation else None
    condition_keys = list(flatten_sections(across or {}))
    variant_keys = [key for cell in cells for key in cell.variant.changes]
    keys = list(dict.fromkeys(condition_keys + variant_keys))
    # Resolving a config, or replaying an archived one, replaces its preset by the preset's values.
    archived = config.data.archived
    base_preset = archived.preset if archived else config.model.preset
    design_cells = []
    for cell in cells:
        resolved = dump_resolved_config(cell.experiment)
        preset = cell.changes.get("model.preset", base_preset)
        resolved["model"] = resolved["model"] | {"preset": preset or "textbook"}
        values = {key: _get_table_value(resolved, key) for key in keys}
        design_cells.append(DesignCell(cell.condition, list(cell.variant.changes), values))
    return AblationDesign(condition_keys, design_cells)


def _get_table_value(config: Json, dotted_key: str) -> Any:
    """Return a key's value for a table: a number as it is, and anything else as it is typed."""
    value: Any = config
    for name in dotted_key.split("."):
        if isinstance(value, dict):
            value = value.get(name)
        elif name != "file":  # `data.path` may be a plain string, which is then `data.path.file`.
            value = None
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if value is None or type(value) in (int, float):
        return value
    return yaml_text.format_inline(value)
