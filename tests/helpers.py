"""Running knnlab in tests: through Snakemake, through the command, or step by step in-process."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

from knnlab import load_study
from knnlab.config.load import override, validate
from knnlab.config.sources import complete_sources
from knnlab.pipeline.plan.dataset import plan_variant_report
from knnlab.pipeline.plan.experiment import Experiment
from knnlab.pipeline.plan.graph import Graph
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.schedule import Plan
from knnlab.pipeline.work import perform
from knnlab.store.task import Task

ROOT = Path(__file__).parent.parent
SMALL = {"generate.per_class": 40, "generate.noise": 2.5}
_IDLE_RULES = ("all", "sizes", "published", "published_file")


def require(present, what):
    """Skips without it, except in CI, where nothing may go untested."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(name):
    path = ROOT.parent / "shared" / "data" / name
    require(path.exists(), f"../shared/data/{name}")
    return str(path.resolve())


def program(name):
    require(shutil.which(name), f"the program {name}")
    return shutil.which(name)


def config_of(settings):
    return complete_sources(validate(override({}, settings)))[0]


def write_config(settings, path="config.yaml"):
    Path(path).write_text(yaml.safe_dump(override({}, settings), sort_keys=False), encoding="utf-8")


def write_table(path, rows, labels, **more):
    table = pd.DataFrame(np.asarray(rows).reshape(len(labels), -1)).add_prefix("f")
    table.assign(**more, label=list(labels)).to_csv(path, index=False)
    return str(path)


def blobs(rows=90, features=3, classes=3, seed=0, spread=1.0):
    random = np.random.RandomState(seed)
    labels = random.permutation(rows) % classes
    points = 1.5 * random.randn(classes, features)[labels] + spread * random.randn(rows, features)
    return points, np.array([f"c{label}" for label in labels])


def _perform(tasks, done):
    for task in tasks:
        if not task.artifact.exists():
            perform(task)
            done[task.rule] += 1


def _to_run(plan):
    """The choices first, since they leave some searches of the test rows unwanted."""
    later = (
        "test_shard",
        "test_neighbours",
        "predict",
        "evaluate",
        "rival",
        "compare",
        "report",
        "publish",
    )
    yield from (task for task in plan.list_pending_tasks() if task.rule not in later)
    yield from plan.list_pending_tasks()


def quick(settings):
    """One experiment's summary and tables, without Snakemake or figures."""
    config = config_of(settings)
    while True:
        graph = Graph(1, {})
        experiment = Experiment(graph, config)
        if not graph.waiting:
            break
        _perform((graph.tasks[key] for key in graph.waiting), Counter())
    report = plan_variant_report(experiment, config.name)
    publish = Task("publish", report.key, {}, {"report": report}, "publish")
    plan = Plan(config.name, graph.tasks | {"publish": publish}, [], {})
    _perform((task for task in _to_run(plan) if task.step != "publish"), Counter())
    return load_study(report.folder)


def performed(settings):
    """How many tasks of each rule a whole run takes, done without Snakemake."""
    config, done = config_of(settings), Counter()
    while (plan := make_plan(config)).waiting:
        _perform((plan.tasks[key] for key in plan.waiting), done)
    _perform(_to_run(plan), done)
    return done


def full(settings):
    """A whole run, published, without Snakemake."""
    performed(settings)
    return load_study(Path("results") / config_of(settings).name)


def copy_of_knnlab(home):
    """Returns a function that edits a file under its workflow/."""
    for folder in ("workflow", "profiles"):
        shutil.copytree(ROOT / folder, home / folder)
    shutil.copy(ROOT / "Snakefile", home)

    def edit(file, old, new):
        text = (home / "workflow" / file).read_text(encoding="utf-8")
        assert old in text
        (home / "workflow" / file).write_text(text.replace(old, new, 1), encoding="utf-8")

    return edit


def fake_version(parent, library, version):
    """Return a folder that, at the front of Python's path, gives the library another version."""
    folder = parent / f"{library}-{version}"
    record = folder / f"{library.replace('-', '_')}-{version}.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {library}\nVersion: {version}\n")
    return folder


def add_to_path(folder):
    """Return the environment in which Python looks for modules in the folder first."""
    return {"PYTHONPATH": os.pathsep.join([str(folder), *filter(None, [os.getenv("PYTHONPATH")])])}


def codes(study):
    return [finding["code"] for finding in study.summary["findings"]]


class Run:
    def __init__(self, command, ok=True, **options):
        environment = os.environ | options.pop("env", {})
        done = subprocess.run(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            env=environment,
            check=False,
            **options,
        )
        self.stdout, self.output = done.stdout, done.stdout + done.stderr
        assert (done.returncode == 0) == ok, self.output
        assert "Traceback" not in self.output, self.output

    @property
    def jobs(self):
        """How many jobs of each rule ran, of those that do any work."""
        names = re.findall(r"^Finished jobid: \d+ \(Rule: (\w+)\)", self.output, re.MULTILINE)
        return Counter(name for name in names if name not in _IDLE_RULES)

    @property
    def error(self):
        """The one message."""
        (message,) = re.findall(r"^Error: (.*)", self.output, re.MULTILINE)
        return message


def snakemake_command(*options, home=ROOT, cores=2):
    return [
        sys.executable,
        "-m",
        "snakemake",
        *map(str, options),
        "-s",
        str(home / "Snakefile"),
        "-c",
        str(cores),
    ]


def snakemake(*options, home=ROOT, cores=2, **more):
    return Run(snakemake_command(*options, home=home, cores=cores), **more)


def knnlab(*arguments, **more):
    return Run([sys.executable, "-m", "knnlab", *arguments], **more)


def ends(process):
    """Whether it does soon. One that nobody has waited for stays as a zombie."""
    with suppress(psutil.NoSuchProcess):
        for _ in range(2000):
            if process.status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.01)
        else:
            return False
    return True


def comparable(folder):
    """The published files that equal runs must give byte for byte."""
    files = [
        p
        for p in Path(folder).rglob("*")
        if p.suffix == ".csv" or p.name in ("summary.json", "config.yaml")
    ]
    assert files
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def snapshot(folder):
    files = (p for p in Path(folder).rglob("*") if p.is_file() and p.suffix != ".lock")
    return {p.relative_to(folder): p.read_bytes() for p in files}


def summary(name="demo"):
    return json.loads(Path("results", name, "summary.json").read_bytes())
