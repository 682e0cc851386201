"""The plan of a whole run: the base experiment, its variants, the report and its publication."""

from dataclasses import replace

from knnlab.config import yaml_text
from knnlab.config.names import variant_folders
from knnlab.config.resolve import resolve
from knnlab.config.schema import Config
from knnlab.config.variants import BASE, Variant, naming_variant, variants
from knnlab.pipeline.plan import cost, guards
from knnlab.pipeline.plan.experiment import Experiment
from knnlab.pipeline.plan.graph import Graph
from knnlab.pipeline.schedule import Plan
from knnlab.store.artifact import Artifact
from knnlab.store.task import Task


def _ablation(graph: Graph, base: Experiment, asked: list[Variant]) -> dict[str, Artifact]:
    """The comparison, and each variant's report."""
    reports, members = {}, [base]
    for number, variant in enumerate(asked):
        with naming_variant(variant.name):
            guards.refuse_data_in_folder(base.config.name, variant.config)
            member = Experiment(graph, variant.config, variant.name, base)
        members.append(member)
        settings = member.report_settings(variant.name)
        reports[f"variant/{number}"] = graph.add(
            "report", settings, member.results, memory_mb=member.report_memory_mb()
        )
        graph.users[reports[f"variant/{number}"].key] = [variant.name]
    compared = {
        f"{role}/{number}": member.results[role]
        for number, member in enumerate(members)
        for role in ("ingest", "select", "predict")
        if role in member.results
    }
    settings = {
        "names": [BASE, *(variant.name for variant in asked)],
        "score": base.config.select.score,
    }
    return {
        "compare": graph.add("compare", settings, compared, memory_mb=base.memory_mb()),
        **reports,
    }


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
    guards.refuse_data_in_folder(config.name, config)
    base = Experiment(graph, config)
    source = guards.source_of(config, graph.digests)
    guards.refuse_anothers_folder(config, source)
    model = base.fit()
    inputs = base.results | {"fit": model} | base.apply(model)
    if asked := variants(config, base.data["features"]):
        inputs |= _ablation(graph, base, asked)

    # The provenance lists every step, so the report reads every manifest.
    steps = [task.artifact for task in graph.tasks.values() if task.step != "shard"]
    inputs |= {f"step/{number}": artifact for number, artifact in enumerate(steps)}
    folders = variant_folders([variant.name for variant in asked])
    study = {
        "config": (spelt_out := config.model_dump() | {"model": resolve(config.model)}),
        "config_yaml": yaml_text.dumps(spelt_out),
        "users": {artifact.key: graph.users.get(artifact.key, []) for artifact in steps},
        "data": dict(sorted(graph.digests.items())),
        "variants": [
            {"name": v.name, "folder": folders[v.name], "changes": v.changes} for v in asked
        ],
    }
    settings = base.report_settings(config.name) | {"study": study}
    report = graph.add("report", settings, inputs, memory_mb=base.report_memory_mb())

    copied = {
        role: item for role, item in inputs.items() if role == "fit" or role.startswith("variant/")
    }
    place = {"name": config.name, "source": source}
    publish = Task("publish", report.key, place, {"report": report, **copied}, "publish")
    _batch_searches(graph, "neighbours", "shard")
    _batch_searches(graph, "test_neighbours", "test_shard")
    return Plan(config.name, graph.tasks | {"publish": publish}, list(graph.waiting), graph.digests)
