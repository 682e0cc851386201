import ast
import re
import sys
import tomllib

import pytest

from helpers import ROOT, Run
from knnlab.cli.progress import DOINGS
from knnlab.pipeline.plan.sources import PACKAGE, SOURCES, files_of
from knnlab.store.versions import PACKAGES


def imported_by(file):
    """The package's files that this one imports anywhere, inside functions too."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("knnlab"):
            base = PACKAGE.parent.joinpath(*node.module.split("."))
            paths = [base.with_suffix(".py"), *(base / f"{alias.name}.py" for alias in node.names)]
            paths += [base / alias.name / "__init__.py" for alias in node.names]
            yield from (path for path in paths if path.is_file())


def reachable_from(file):
    found, todo = set(), [file]
    while todo:
        if (file := todo.pop()) not in found:
            found.add(file)
            todo += imported_by(file)
    return found


def top(file):
    return file.relative_to(PACKAGE).parts[0]


@pytest.mark.parametrize("step", SOURCES)
def test_a_step_loads_no_module_outside_its_key(step):
    loaded = {
        f
        for f in reachable_from(PACKAGE / "steps" / f"{step}.py")
        if top(f) in ("data", "knn", "report", "steps", "model.py")
    }
    assert loaded - set(files_of(step)) == set()
    assert all(file.is_file() for file in files_of(step))


def test_imports_run_one_way():
    barred = {
        "knn": {"data", "store", "report", "steps", "config", "plan", "cli"},
        "data": {"store", "report", "steps", "config", "plan", "cli"},
        "store": {"data", "knn", "report", "steps", "config", "plan", "cli"},
        "steps": {"plan", "cli"},
        "plan": {"data", "knn", "report", "steps", "cli"},
    }
    for layer, others in barred.items():
        assert {
            top(f) for file in (PACKAGE / layer).rglob("*.py") for f in imported_by(file)
        } & others == set()


def test_planning_imports_no_numpy():
    code = "import sys, knnlab.driver; print('numpy' in sys.modules)"
    assert Run([sys.executable, "-c", code]).stdout == "False\n"


def test_the_lists_of_steps_and_packages_are_complete():
    assert list(DOINGS) == [*SOURCES, "publish"]
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {re.match(r"[\w-]+", need)[0] for need in needs}
    assert names <= set(PACKAGES)
    assert names <= set(
        re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    )
