"""The plan of a whole run: each data set's tasks, the report over them, and its publication."""

from dataclasses import replace

from knnlab.config import yaml_text
from knnlab.config.datasets import configure_datasets, format_dataset_prefix
from knnlab.config.names import name_folders
from knnlab.config.schema import Config
from knnlab.config.variants import prefix_errors
from knnlab.limits import check_limit
from knnlab.pipeline.plan import cost, guards
from knnlab.pipeline.plan.dataset import PlannedResults, plan_dataset
from knnlab.pipeline.plan.graph import Graph, Inputs, number_inputs
from knnlab.pipeline.schedule import Plan
from knnlab.records.codec import encode_record
from knnlab.records.publishing import PublishSettings
from knnlab.records.report import DatasetEntry, OverviewSettings, StudyInputs
from knnlab.store.artifact import Artifact
from knnlab.store.task import Task


def make_plan(config: Config, cores: int = 1, digests: dict[str, str] | None = None) -> Plan:
    """Plan a run. `digests` are those of the data files, by path, if it has taken them already."""
    graph = Graph(cores, {} if digests is None else digests)
    dataset_configs = configure_datasets(config)
    if dataset_configs:
        planned = _plan_datasets(graph, config, dataset_configs)
    else:
        planned = plan_dataset(graph, config, config.name, config.name)
    guards.refuse_to_replace_other_results(config, planned.data_fingerprints)
    subfolders = [subfolder for subfolder, _ in planned.files]
    settings = PublishSettings(config.name, subfolders, planned.data_fingerprints)
    inputs = number_inputs("files", [artifact for _, artifact in planned.files])
    publish = Task("publish", planned.report.key, encode_record(settings), inputs, "publish")
    _batch_searches(graph, "neighbours", "shard")
    _batch_searches(graph, "test_neighbours", "test_shard")
    return Plan(config.name, graph.tasks | {"publish": publish}, list(graph.waiting), graph.digests)


def _plan_datasets(
    graph: Graph, config: Config, dataset_configs: dict[str, Config]
) -> PlannedResults:
    """Plan each data set, and the report over them all."""
    folders = name_folders(list(dataset_configs))
    inputs: Inputs = {}
    files: list[tuple[str, Artifact]] = []
    fingerprints: set[str] = set()
    for number, (name, dataset_config) in enumerate(dataset_configs.items()):
        dataset_folder = f"datasets/{folders[name]}/"
        graph.start_dataset(format_dataset_prefix(name))
        with prefix_errors(graph.context):
            planned = plan_dataset(graph, dataset_config, name, config.name, dataset_folder)
        assert planned.compare
        inputs[f"dataset/{number}"] = planned.report
        inputs[f"compare/{number}"] = planned.compare
        files += [(dataset_folder + subfolder, artifact) for subfolder, artifact in planned.files]
        fingerprints.update(planned.data_fingerprints)
        check_limit("experiments", len(files), "datasets")

    values = config.model_dump()
    settings = OverviewSettings(
        name=config.name,
        study=StudyInputs(values, yaml_text.dumps(values), dict(sorted(graph.digests.items()))),
        datasets=[DatasetEntry(name, folder) for name, folder in folders.items()],
    )
    graph.start_dataset("")
    report = graph.add("report", settings, inputs, action="report_overview")
    return PlannedResults(report, None, [("", report), *files], sorted(fingerprints))


def _batch_searches(graph: Graph, rule: str, shard_rule: str) -> None:
    """Where many short searches add up to a long one, share them out among jobs, as shards are."""
    searches = [
        task
        for task in graph.tasks.values()
        if task.rule == rule and task.seconds and not task.artifact.exists()
    ]
    most_seconds = cost.shard_seconds()
    if sum(task.seconds for task in searches) <= most_seconds:
        return
    batch = ""
    batch_seconds = 0.0
    for task in searches:
        if not batch or batch_seconds + task.seconds > most_seconds:
            batch = task.key
            batch_seconds = 0
        batch_seconds += task.seconds
        graph.tasks[task.key] = replace(task, rule=shard_rule, batch=batch)
