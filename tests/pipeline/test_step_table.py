"""The table of steps agrees with the rules, the steps' modules and the manual."""

import re

import pytest

from helpers import ROOT, config_of
from knnlab.pipeline.sources import PACKAGE
from knnlab.pipeline.step_table import STEPS

OPTIONAL_STEPS = {"new_rows", "apply", "transform", "edit", "rival", "compare"}


def test_each_step_comes_after_those_that_it_follows():
    names = list(STEPS)
    for position, step in enumerate(STEPS.values()):
        assert set(step.follows) <= set(names[:position])


def test_each_step_has_a_rule_that_names_no_other_step():
    text = "".join(file.read_text() for file in (ROOT / "workflow/rules").glob("*.smk"))
    rules = dict(re.findall(r"^(?:rule|checkpoint) (\w+):\n((?: .*\n)+)", text, re.MULTILINE))
    assert set(rules) == {*STEPS, "published", "published_file", "archive"}
    for name, body in rules.items():
        assert set(re.findall(r'knn\.\w+\("(\w+)', body)) <= {name, "published"}


def test_each_module_that_runs_a_step_is_in_the_table():
    files = (PACKAGE / "pipeline/steps").glob("*.py")
    modules = {file.stem for file in files if "\ndef run(" in file.read_text("utf-8")}
    # The rule `evaluate` also makes the score in blocks.
    assert modules - set(STEPS) == {"archive", "blocked"}


def test_the_manual_names_every_step():
    manual = (ROOT / "docs/snakemake.md").read_text(encoding="utf-8")
    assert [name for name in STEPS if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, set()),
        ({"predict.path": "new.csv"}, {"new_rows", "apply"}),
        ({"model.editing": ["none", "wilson"]}, {"edit"}),
        ({"model.preset": "auto"}, {"transform"}),
        ({"rivals": "forest"}, {"rival", "compare"}),
    ],
)
def test_a_config_uses_only_the_optional_steps_that_it_asks_for(settings, expected):
    config = config_of(settings)
    assert {name for name in OPTIONAL_STEPS if STEPS[name].is_used(config)} == expected
