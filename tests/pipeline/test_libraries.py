"""A step records the libraries that it uses, and runs again when one of their versions changes."""

import ast
from importlib import metadata
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from helpers import SMALL, add_to_path, config_of, fake_version, snakemake, write_config
from knnlab import KnnlabError
from knnlab.pipeline import libraries
from knnlab.pipeline.plan.study import make_plan
from knnlab.pipeline.sources import PACKAGE
from knnlab.pipeline.work import perform
from knnlab.store import published
from rule_outputs import run_with_rule_outputs


def parse_imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_quick_reading_of_imports_finds_every_installed_library():
    distributions_of_module = metadata.packages_distributions()
    for file in PACKAGE.rglob("*.py"):
        quick_names = libraries.find_imported_libraries(file)
        for module in set(parse_imported_modules(file)) - {"knnlab"}:
            names = map(canonicalize_name, distributions_of_module.get(module, []))
            names = {name for name in names if not name.endswith("-stubs")}
            assert not names or names & quick_names, (file, module)


@pytest.mark.parametrize(
    ("library", "step", "is_used"),
    [
        ("scikit-learn", "transform", True),  # It is imported inside a function.
        ("scikit-learn", "rival", True),
        ("pillow", "ingest", True),
        ("python-calamine", "ingest", True),
        ("python-dateutil", "ingest", True),  # pandas requires it.
        ("numba", "neighbours", True),
        ("numba", "ingest", False),
        ("matplotlib", "ingest", False),  # pandas requires it only for an extra.
        ("matplotlib", "neighbours", False),
        ("snakemake", "report", False),
        ("filelock", "split", False),
    ],
)
def test_a_step_has_the_libraries_that_it_uses(library, step, is_used):
    expected = metadata.version(library) if is_used else None
    assert libraries.find_versions(step).get(library) == expected


@pytest.mark.slow
def test_an_upgrade_reruns_only_the_steps_that_use_the_library(tmp_path, blank_figures):
    run_with_rule_outputs(SMALL)
    write_config(SMALL)
    upgraded = add_to_path(fake_version(tmp_path, "matplotlib", "99.0"))
    assert set(snakemake(env=upgraded).jobs) == {"report", "publish"}
    provenance = published.read_provenance(Path("results/demo"))
    assert provenance["versions"]["matplotlib"] == "99.0"
    assert provenance["versions"]["joblib"] == metadata.version("joblib")  # scikit-learn needs it.
    (ingest,) = (step for step in provenance["steps"] if step["step"] == "ingest")
    assert ingest["versions"]["pillow"] == metadata.version("pillow")


def test_an_upgrade_after_planning_stores_nothing_under_the_old_key(tmp_path, monkeypatch):
    old_task = next(iter(make_plan(config_of(SMALL)).tasks.values()))
    monkeypatch.syspath_prepend(fake_version(tmp_path, "pillow", "99.0"))
    with pytest.raises(KnnlabError, match=r"planned with pillow .*, but a job has 99\.0"):
        perform(old_task)
    assert not old_task.artifact.exists()
    assert old_task.key not in make_plan(config_of(SMALL)).tasks
