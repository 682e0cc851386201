import ast
import re
import sys
import tomllib
from pathlib import Path

from helpers import ROOT, Run
from knnlab.pipeline import marks, sources
from knnlab.pipeline.progress import DOINGS
from knnlab.pipeline.sources import PACKAGE
from knnlab.store.versions import PACKAGES

FILES = sorted(PACKAGE.rglob("*.py"))
METHOD = {"search", "voting", "preprocess", "evaluation", "tuning"}
# What each part of the package may import, beside itself and `common`.
MAY_IMPORT = {
    **{light: set() for light in ("common", "config", "store", "data", "search", "evaluation")},
    "voting": {"search"},
    "preprocess": {"search", "voting"},
    "tuning": METHOD,
    "model": METHOD | {"data", "store"},
    "estimator": METHOD | {"data", "store", "config", "model"},
    "report": METHOD | {"data", "store"},
    "pipeline": {"config", "store"},
    "steps": METHOD | {"data", "store", "model", "report", "archive"},
    "archive": {"config", "store", "model", "report", "pipeline"},
    "study": {"store", "report", "archive"},
    "running": {"config", "data", "store", "pipeline", "study"},
    "cli": METHOD | {"config", "data", "store", "model", "report", "pipeline", "archive"},
    "__init__": {"search", "model", "estimator", "study", "running"},
    "__main__": {"cli"},
}


def imported_by(file):
    """The package's files that this one imports anywhere, however the import is written."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("knnlab") for alias in node.names), file
        if isinstance(node, ast.ImportFrom):
            assert not node.level, file
            if node.module == "knnlab":
                assert [alias.name for alias in node.names] == ["__version__"], file
            elif node.module.startswith("knnlab"):
                base = PACKAGE.parent.joinpath(*node.module.split("."))
                for place in (base, *(base / alias.name for alias in node.names)):
                    yield from filter(
                        Path.is_file, (place.with_suffix(".py"), place / "__init__.py")
                    )


def part_of(file):
    parts = file.relative_to(PACKAGE).with_suffix("").parts
    return "steps" if parts[:2] == ("pipeline", "steps") else parts[0]


def test_the_quick_reading_of_imports_misses_none():
    assert {f: sources.imported_by(f) for f in FILES} == {f: set(imported_by(f)) for f in FILES}
    by_name = [f.name for f in FILES if "import_module(" in f.read_text(encoding="utf-8")]
    assert by_name == ["__init__.py", "server.py", "work.py"]  # None is in any step's key.


def test_a_steps_key_has_the_templates_that_it_fills():
    assert {file.suffix for file in sources.files_of("report")} > {".py"}


def test_imports_run_one_way():
    assert {part_of(file) for file in FILES} == set(MAY_IMPORT)
    for file in FILES:
        allowed = MAY_IMPORT[part_of(file)] | {part_of(file), "common"}
        assert {part_of(other) for other in imported_by(file)} <= allowed, file


def test_the_textbook_workflow_imports_no_scikit_learn():
    users = [f.name for f in FILES if re.search(r"(from|import) sklearn", f.read_text("utf-8"))]
    assert users == ["libsvm.py", "estimator.py", "transforms.py", "rivals.py"]
    code = "import sys, knnlab.pipeline.steps.report; print('sklearn' in sys.modules)"
    assert Run([sys.executable, "-c", code]).stdout == "False\n"


def test_planning_imports_no_numpy():
    code = """
import sys
from knnlab.config.load import validate
from knnlab.pipeline.driver import make_plan
make_plan(validate({}))
print("numpy" in sys.modules)
"""
    assert Run([sys.executable, "-c", code]).stdout == "False\n"


def test_the_lists_of_steps_and_packages_are_complete():
    steps = {
        f.stem for f in FILES if part_of(f) == "steps" and "\ndef run(" in f.read_text("utf-8")
    }
    assert steps == {*DOINGS, "archive"} - {"test_neighbours"}
    text = "".join(file.read_text() for file in (ROOT / "workflow/rules").glob("*.smk"))
    rules = re.findall(r"knn\.mark\(\"(\w+)", text)
    assert set(rules) == {*marks.RULES, *marks.SHARD_RULES, marks.STALE}
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {re.match(r"[\w-]+", need)[0] for need in needs}
    assert names <= set(PACKAGES)
    assert names <= set(
        re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    )
