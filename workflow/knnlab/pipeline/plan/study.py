"""The plan of a whole run: each data set's study, the report over them, and its publication."""

from dataclasses import replace

from knnlab.config.datasets import about_dataset, datasets
from knnlab.config.names import folders_for
from knnlab.config.schema import Config
from knnlab.config.variants import naming
from knnlab.limits import check_limit
from knnlab.pipeline.plan import cost, guards
from knnlab.pipeline.plan.dataset import Planned, plan_dataset, published
from knnlab.pipeline.plan.graph import Graph
from knnlab.pipeline.schedule import Plan
from knnlab.store.artifact import Artifact
from knnlab.store.task import Task


def _plan_datasets(graph: Graph, config: Config, members: dict[str, Config]) -> Planned:
    folders, planned, experiments = folders_for(list(members)), dict[str, Planned](), 0
    places = {name: f"datasets/{folder}/" for name, folder in folders.items()}
    for name, own in members.items():
        graph.start_dataset(about_dataset(name))
        with naming(graph.context):
            planned[name] = plan_dataset(graph, own, name, config.name, places[name])
        check_limit(
            "experiments", experiments := experiments + len(planned[name].files), "datasets"
        )
    inputs: dict[str, Artifact] = {}
    for number, done in enumerate(planned.values()):
        assert done.compare
        inputs |= {f"dataset/{number}": done.report, f"compare/{number}": done.compare}
    study = published(config.model_dump()) | {
        "data": dict(sorted(graph.digests.items())),
        "datasets": [{"name": name, "folder": folder} for name, folder in folders.items()],
    }
    graph.start_dataset("")
    report = graph.add("report", {"name": config.name, "study": study}, inputs)
    files = [("", report)]
    files += [(places[name] + to, item) for name in planned for to, item in planned[name].files]
    return Planned(report, None, files, sorted({s for p in planned.values() for s in p.source}))


def _batch_searches(graph: Graph, rule: str, shard_rule: str) -> None:
    """Where many short searches add up to a long one, share them out among jobs, as shards are."""
    tasks = [
        t for t in graph.tasks.values() if t.rule == rule and t.seconds and not t.artifact.exists()
    ]
    if sum(task.seconds for task in tasks) <= (most := cost.shard_seconds()):
        return
    batch, seconds = "", most
    for task in tasks:
        if seconds + task.seconds > most:
            batch, seconds = task.key, 0
        seconds += task.seconds
        graph.tasks[task.key] = replace(task, rule=shard_rule, batch=batch)


def make_plan(config: Config, cores: int = 1, digests: dict[str, str] | None = None) -> Plan:
    """`digests` are those of the data files, by path, if this run has taken them already."""
    graph = Graph(cores, {} if digests is None else digests)
    if members := datasets(config):
        planned = _plan_datasets(graph, config, members)
    else:
        planned = plan_dataset(graph, config, config.name, config.name)
    guards.refuse_anothers_folder(config, planned.source)
    settings = {
        "name": config.name,
        "source": planned.source,
        "to": [to for to, _ in planned.files],
    }
    inputs = {f"files/{number}": item for number, (_, item) in enumerate(planned.files)}
    publish = Task("publish", planned.report.key, settings, inputs, "publish")
    _batch_searches(graph, "neighbours", "shard")
    _batch_searches(graph, "test_neighbours", "test_shard")
    return Plan(config.name, graph.tasks | {"publish": publish}, list(graph.waiting), graph.digests)
