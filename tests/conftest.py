import contextlib
import shutil
from pathlib import Path

import matplotlib.figure
import matplotlib.image
import pytest

from helpers import comparable, full


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def blank_figures(monkeypatch):
    """Drawing is most of a small run's time, which tests of the machinery need not spend."""
    save = matplotlib.figure.Figure.savefig

    def blank(figure, path, **options):
        if Path(path).suffix == ".png":
            matplotlib.image.imsave(path, [[0]])
        else:
            save(matplotlib.figure.Figure(), path, **options)

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", blank)


@pytest.fixture
def clean_run(tmp_path_factory, blank_figures):
    """The comparable files of a run from nothing, on copies of the present data files."""

    def run(settings):
        folder = tmp_path_factory.mktemp("clean")
        for file in Path().glob("*.csv"):
            shutil.copy(file, folder)
        with contextlib.chdir(folder):
            return comparable(Path("results") / full(settings).summary["name"])

    return run
