import ast
import re
import sys
import tomllib
from pathlib import Path

from helpers import ROOT, Run
from knnlab.pipeline import sources
from knnlab.pipeline.sources import PACKAGE
from knnlab.store.versions import PACKAGES

FILES = sorted(PACKAGE.rglob("*.py"))
# A layer may import only those before it. `steps` is `pipeline/steps/`, which is loaded by name.
LAYERS = [
    *("errors", "constants", "limits", "text", "arrays", "backend", "methods", "finding"),
    *("io", "schema", "features", "records"),
    *("search", "uncertainty", "evaluation", "targets", "preprocess", "model_selection"),
    *("diagnostics", "store", "encoders", "config"),
    *("neighbour_table", "model", "model_file", "estimators", "exact_search"),
    *("report", "pipeline", "archive", "steps", "study", "run_from_python", "cli"),
    *("__init__", "__main__"),
]


def find_module_files(module, names=()):
    """The files of a module, and of any of these names in it that are modules too."""
    base = PACKAGE.parent.joinpath(*module.split("."))
    paths = [base, *(base / name for name in names)]
    files = [file for path in paths for file in (path.with_suffix(".py"), path / "__init__.py")]
    return set(filter(Path.is_file, files))


def parse_nodes(file):
    return ast.walk(ast.parse(file.read_text(encoding="utf-8")))


def find_imports(file):
    """The package's files that this one imports anywhere, however the import is written."""
    files = set()
    for node in parse_nodes(file):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("knnlab") for alias in node.names), file
        if isinstance(node, ast.ImportFrom):
            assert not node.level, file
            names = [alias.name for alias in node.names]
            if node.module == "knnlab":
                assert names == ["__version__"], file
            elif node.module.startswith("knnlab"):
                files |= find_module_files(node.module, names)
    return files


def find_deferred_imports(file):
    """The package's files that this one names in calls of `defer`."""
    files = set()
    for node in parse_nodes(file):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "defer":
            files |= find_module_files(node.args[0].value)
    return files


def get_layer(file):
    parts = file.relative_to(PACKAGE).with_suffix("").parts
    return "steps" if parts[:2] == ("pipeline", "steps") else parts[0]


def test_the_quick_reading_of_imports_misses_none():
    for file in FILES:
        assert sources.find_imported_files(file) == find_imports(file) | find_deferred_imports(
            file
        ), file
    # No other file may import by name, since a step's key would miss what it imports.
    by_name = {file.name for file in FILES if "import_module(" in file.read_text(encoding="utf-8")}
    assert by_name == {
        "__init__.py",
        "deferred.py",
        "model.py",
        "server.py",
        "work.py",
    }


def test_a_steps_key_has_the_templates_that_it_fills():
    assert {file.suffix for file in sources.list_source_files("report")} > {".py"}


def test_imports_run_one_way():
    assert {get_layer(file) for file in FILES} == set(LAYERS)
    upward_imports = [
        (file.relative_to(PACKAGE).as_posix(), other.relative_to(PACKAGE).as_posix())
        for file in FILES
        for other in find_imports(file)
        if LAYERS.index(get_layer(other)) > LAYERS.index(get_layer(file))
    ]
    # The table of metrics names this type in an annotation, and never imports it as it runs.
    assert upward_imports == [("methods/metrics.py", "search/interface.py")]


def test_the_search_knows_nothing_of_labels():
    for file in (PACKAGE / "search").rglob("*.py"):
        names = {node.id for node in parse_nodes(file) if isinstance(node, ast.Name)}
        assert not [name for name in names if "label" in name or "class" in name.split("_")], file


def test_the_textbook_workflow_imports_no_scikit_learn():
    users = {f.name for f in FILES if re.search(r"(?m)^ *from sklearn", f.read_text("utf-8"))}
    assert users == {
        "libsvm.py",
        "base.py",
        "classifier.py",
        "regressor.py",
        "transforms.py",
        "principal_axes.py",
        "rival_models.py",
        "sample_data.py",
    }
    code = "import sys, knnlab.pipeline.steps.report; print('sklearn' in sys.modules)"
    assert Run([sys.executable, "-c", code]).stdout == "False\n"


def test_planning_imports_no_numpy():
    code = """
import sys
import knnlab.pipeline.driver
from knnlab.config.load import validate
from knnlab.pipeline.plan.study import make_plan
make_plan(validate({}))
print("numpy" in sys.modules)
"""
    assert Run([sys.executable, "-c", code]).stdout == "False\n"


def test_every_dependency_is_pinned_and_recorded_in_the_provenance():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = {re.match(r"[\w-]+", requirement)[0] for requirement in project["dependencies"]}
    pinned = re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text(), re.MULTILINE)
    assert names <= set(PACKAGES)
    assert names <= set(pinned)
