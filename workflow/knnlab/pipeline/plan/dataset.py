"""The plan for one data set: the experiment as written, its ablation, and their reports."""

from dataclasses import dataclass

from knnlab.config import yaml_text
from knnlab.config.load import list_named_files
from knnlab.config.names import name_folders
from knnlab.config.schema import Config
from knnlab.config.variants import Variant
from knnlab.constants import BASE
from knnlab.pipeline.plan import guards
from knnlab.pipeline.plan.ablation import (
    Cell,
    describe_design,
    dump_resolved_config,
    plan_cells,
    plan_comparison,
    plan_rivals,
)
from knnlab.pipeline.plan.experiment import Experiment
from knnlab.pipeline.plan.graph import Graph, number_inputs
from knnlab.records.report import (
    BaseReportSettings,
    ExperimentReportSettings,
    StudyInputs,
    VariantEntry,
)
from knnlab.store.artifact import Artifact

_MOST_THREADS_FOR_FIGURES = 4
_PRESET_COMMENT = "# The preset auto gave the values under model and select.\n"
# The defaults of other keys follow from these.
_KEYS_THAT_DECIDE_DEFAULTS = (
    *("select.", "model.transform", "model.dimensions"),
    *("model.metric", "model.p", "model.window", "data.series", "model.encoder"),
)


@dataclass(frozen=True)
class PlannedResults:
    """The last artifacts of a data set, or of a study over several.

    `files` has the artifacts to publish, each after its subfolder.
    """

    report: Artifact
    compare: Artifact | None
    files: list[tuple[str, Artifact]]
    data_fingerprints: list[str]


def plan_dataset(
    graph: Graph, config: Config, name: str, study_name: str, subfolder: str = ""
) -> PlannedResults:
    """Plan all of a data set's tasks. It has a `subfolder` if it is one of several in its study."""
    guards.refuse_data_in_folder(study_name, config)
    base = Experiment(graph, config)
    final_model = base.plan_final_model()
    inputs = base.results | {"fit": final_model} | base.plan_new_rows(final_model)

    cells = plan_cells(graph, base, study_name)
    variant_cells = [
        cell for cell in cells if cell.experiment is not base and not cell.rival_predictions
    ]
    variants = _list_variants(variant_cells)
    variant_reports = [
        plan_variant_report(cell.experiment, cell.experiment.tasks.name) for cell in variant_cells
    ]
    inputs |= number_inputs("variant", variant_reports)

    compare = plan_comparison(graph, base, cells) if variants or subfolder else None
    if compare and variants:
        inputs["compare"] = compare
        graph.users[compare.key] = []
    base_cell = Cell(0, Variant(BASE, {}, config), base, {})
    rival_cells = plan_rivals(base_cell)
    if rival_cells:
        inputs["rivals"] = plan_comparison(graph, base, [base_cell, *rival_cells])
        graph.users[inputs["rivals"].key] = []

    # The provenance lists every step, so the report reads every manifest.
    steps = [graph.tasks[key].artifact for key in graph.users if graph.tasks[key].step != "shard"]
    inputs |= number_inputs("step", steps)
    settings = BaseReportSettings(
        experiment=_make_report_settings(base, name),
        study=_describe_inputs(graph, base, cells),
        folder=f"results/{study_name}/{subfolder}",
        users={artifact.key: graph.users[artifact.key] for artifact in steps},
        design=describe_design(config, cells),
        variants=variants,
    )
    report = graph.add(
        "report",
        settings,
        inputs,
        action="report_base",
        memory_mb=base.estimate_tables_mb(),
        threads=min(graph.cores, _MOST_THREADS_FOR_FIGURES),
    )
    files = [("", report), ("", final_model)]
    for variant, variant_report in zip(variants, variant_reports, strict=True):
        files.append((f"variants/{variant.folder}/", variant_report))
    return PlannedResults(report, compare, files, guards.fingerprint_data(config, graph.digests))


def plan_variant_report(experiment: Experiment, name: str) -> Artifact:
    """Plan an experiment's summary and tables, without figures or a page."""
    return experiment.tasks.add(
        "report",
        _make_report_settings(experiment, name),
        experiment.results,
        action="report_variant",
        memory_mb=experiment.estimate_tables_mb(),
    )


def _make_report_settings(experiment: Experiment, name: str) -> ExperimentReportSettings:
    config = experiment.config
    return ExperimentReportSettings(
        name=name,
        model=experiment.resolved.model,
        select=experiment.resolved.select,
        preset=config.model.preset or "textbook",
        overruled=experiment.resolved.overruled,
        dropped_ks=experiment.allowed.dropped_ks,
        dropped_dimensions=experiment.allowed.dropped_dimensions,
        cv_folds=config.cv.folds,
        cv_repeats=config.cv.repeats,
        rivals=experiment.rivals,
        user_named_positive=config.data.positive is not None,
        language=config.report.language,
    )


def _list_variants(cells: list[Cell]) -> list[VariantEntry]:
    names = [cell.experiment.tasks.name for cell in cells]
    folders = name_folders(names)
    return [
        VariantEntry(name, folders[name], cell.variant.changes, cell.variant.name, cell.condition)
        for name, cell in zip(names, cells, strict=True)
    ]


def _describe_inputs(graph: Graph, base: Experiment, cells: list[Cell]) -> StudyInputs:
    """Return the data's digests and the config to publish.

    The config has its defaults filled in, unless they would then change some variant.
    """
    configs = [base.config, *(cell.variant.config for cell in cells)]
    paths = sorted({path for config in configs for path in list_named_files(config)})
    digests = {path: graph.digests[path] for path in paths}

    values = dump_resolved_config(base)
    # Written out, the preset's cut-off would count as the user's, and need its positive class.
    positive = base.positive_name
    if base.selection.cutoff and all(cell.experiment.positive_name == positive for cell in cells):
        values["data"]["positive"] = positive
    if _may_defaults_differ(base, cells) and not all(
        cell.experiment.resolves_alike(values, cell.changes) for cell in cells
    ):
        as_written = base.config.model_dump()
        return StudyInputs(as_written, yaml_text.dumps(as_written), digests)
    comment = _PRESET_COMMENT if base.config.model.preset == "auto" else ""
    return StudyInputs(values, comment + yaml_text.dumps(values), digests)


def _may_defaults_differ(base: Experiment, cells: list[Cell]) -> bool:
    """Return whether some cell may have other defaults than the base, without resolving any."""
    if base.resolved.model["transform"] != ["none"]:
        return True
    for cell in cells:
        if cell.variant.config.model.preset == "auto":
            return True
        if any(key.startswith(_KEYS_THAT_DECIDE_DEFAULTS) for key in cell.changes):
            return True
        scaling = cell.experiment.resolved.model["scaling"]
        if "model.scaling" not in cell.changes and scaling != base.resolved.model["scaling"]:
            return True
    return False
