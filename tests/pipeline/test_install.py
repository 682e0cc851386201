"""Each way of installing, into a new environment. These need a package index."""

import sys
import tomllib
from pathlib import Path

import pytest

from helpers import ROOT, Run, program, summary

pytestmark = pytest.mark.large


def assert_the_demo_runs(environment):
    Run([environment / "bin/knnlab", "init"])
    assert "270 test rows" in Run([environment / "bin/knnlab", "run"]).stdout
    assert summary()["test"]["accuracy"] >= 0.95


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(source, tmp_path):
    Run([sys.executable, "-m", "venv", tmp_path / "venv"])
    if source == "wheel":
        Run([sys.executable, "-m", "build", "--outdir", tmp_path, ROOT])  # By way of the sdist.
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    Run([tmp_path / "venv/bin/pip", "install", package])
    assert_the_demo_runs(tmp_path / "venv")


def test_the_oldest_versions_that_are_allowed(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needs = project["dependencies"] + project["optional-dependencies"]["formats"]
    floors = [need.split(",")[0].replace(">=", "==") for need in needs]
    Run([sys.executable, "-m", "venv", tmp_path / "venv"])
    for_tests = ["pytest", "openpyxl", "odfpy", "xlwt", "polars"]
    Run([tmp_path / "venv/bin/pip", "install", ROOT, *floors, *for_tests])
    assert_the_demo_runs(tmp_path / "venv")
    Run(
        [
            tmp_path / "venv/bin/pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            ROOT / "tests/io",
            ROOT / "tests/schema",
            ROOT / "tests/features",
            ROOT / "tests/cli",
            ROOT / "tests/backend/test_compiled.py",
            ROOT / "tests/test_estimators.py",
        ]
    )


def test_conda(tmp_path):
    Run([program("git"), "clone", ROOT, tmp_path / "clone"])
    Run(
        [program("micromamba"), "create", "-y", "-p", tmp_path / "env", "-f", "environment.yml"],
        cwd=tmp_path / "clone",
    )
    assert_the_demo_runs(Path(tmp_path / "env"))
