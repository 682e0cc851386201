"""The table of published files agrees with the manual and with what Snakemake takes as a target."""

import re

import pytest

from helpers import ROOT
from knnlab.store.published_files import PUBLISHED_FILES, build_optional_files_pattern


def test_the_manual_names_every_file():
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert [file.name for file in PUBLISHED_FILES if file.name not in manual] == []


@pytest.mark.parametrize(
    ("path", "is_optional"),
    [
        ("cv.csv", True),
        ("scatter.pdf", True),
        ("variants/k=3/splits.csv", True),
        ("datasets/iris/report.html", True),
        ("datasets/iris/variants/k=3/summary.json", True),
        ("report.html", False),  # Another rule has it.
        ("scatter.png", False),
        ("variants/k=3/roc.png", False),
        ("my_notes.csv", False),
    ],
)
def test_the_pattern_matches_only_files_that_some_runs_publish(path, is_optional):
    assert bool(re.fullmatch(build_optional_files_pattern(), path)) == is_optional
