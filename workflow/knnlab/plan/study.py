"""The plan of a whole run: the base experiment, its variants, the report and its publication."""

from dataclasses import dataclass
from pathlib import Path

from knnlab.config import yaml_text
from knnlab.config.names import variant_folders
from knnlab.config.schema import Config
from knnlab.config.variants import BASE, Variant, blamed_on, variants
from knnlab.plan import guards
from knnlab.plan.experiment import Experiment
from knnlab.plan.graph import Graph
from knnlab.store import published
from knnlab.store.artifact import Artifact
from knnlab.store.task import Task


@dataclass(frozen=True)
class Plan:
    """`tasks` are by key, inputs before their users. See `Graph` for `waiting`."""

    name: str
    tasks: dict[str, Task]
    waiting: list[Artifact]
    report: Artifact
    publish: Task

    @property
    def marker(self) -> Path:
        return published.marker(self.name, self.report.key)

    def is_published(self) -> bool:
        return self.marker.exists() and not published.changed_files(self.marker.parent)

    def summary_text(self) -> str:
        return published.read(self.marker.parent, "summary.txt").decode()

    def to_run(self) -> list[Task]:
        """The tasks that publication still needs. What only a finished task needs is not."""
        if self.is_published():
            return []
        needed = {artifact.key for artifact in (*self.publish.inputs.values(), *self.waiting)}
        found = [self.publish]
        for task in reversed(self.tasks.values()):
            if task.key in needed and not task.artifact.exists():
                needed |= {artifact.key for artifact in task.needs}
                found.append(task)
        return found[::-1]


def _ablation(graph: Graph, base: Experiment, asked: list[Variant]) -> dict[str, Artifact]:
    """The comparison, and each variant's report."""
    reports, members = {}, [base]
    for number, variant in enumerate(asked):
        with blamed_on(variant.name):
            guards.refuse_data_in_folder(base.config.name, variant.config)
            member = Experiment(graph, variant.config, variant.name, base)
        members.append(member)
        settings = member.report_settings(variant.name)
        reports[f"variant/{number}"] = graph.add(
            "report", settings, member.results, memory_mb=member.report_memory_mb()
        )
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


def make_plan(config: Config, cores: int = 1, digests: dict[str, str] | None = None) -> Plan:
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
        "config": config.model_dump(),
        "config_yaml": yaml_text.dumps(config.model_dump()),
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
    publish = Task("publish", report.key, place, {"report": report, **copied})
    return Plan(config.name, graph.tasks, list(graph.waiting.values()), report, publish)
