"""Every command and code block of the README, the tutorial, the MATLAB page and the guides runs."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import knnlab
from helpers import quick, write_table
from knnlab.config.load import override, parse_assignments, validate
from manual_pages import (
    ENCODERS_GUIDE,
    PAGES,
    ROOT,
    Block,
    Picture,
    follow_page,
    is_quoted_from,
    parse_page,
)
from tiny_encoders import needs_extra

pytestmark = pytest.mark.docs
GUIDES = [page for page in PAGES if page.parent.name == "guides"]


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=needs_extra) if page == ENCODERS_GUIDE else page for page in PAGES],
    ids=lambda page: page.stem,
)
def test_a_reader_can_follow_the_page(page, tmp_path):
    assert any(follow_page(page, tmp_path).folder.iterdir())


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide_opens_with_a_command_and_a_picture(page):
    lines = page.read_text(encoding="utf-8").splitlines()
    first_section = next(number for number, line in enumerate(lines, 1) if line.startswith("## "))
    opening = [item for item in parse_page(page) if item.line < first_section]
    assert opening[0].language in ("sh", "python")
    assert opening[0].directive is None
    assert any(isinstance(item, Picture) for item in opening)


def test_the_options_that_are_named_in_sentences_and_tables_are_valid():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    spans = " ".join(re.findall(r"(?<!`)`([^`\n]+)`", text))
    assignments = re.findall(r"--set (\S+=\S+)", spans)
    assert assignments
    for assignment in assignments:
        validate(override({"data": {"path": "table.csv"}}, parse_assignments([assignment])))


def test_the_images_are_those_that_the_pages_make():
    items = [item for page in PAGES for item in parse_page(page)]
    targets = {item.target.resolve() for item in items if isinstance(item, Picture)}
    assert targets == set((ROOT / "docs/images").iterdir())


def test_the_site_and_the_contents_list_every_page():
    pages = {page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")}
    site = (ROOT / "mkdocs.yml").read_text(encoding="utf-8")
    contents = (ROOT / "docs/index.md").read_text(encoding="utf-8")
    assert pages == set(re.findall(r": docs/(\S+\.md)", site))
    assert pages - {"index.md"} <= set(re.findall(r"\]\((\S+?\.md)", contents))


def test_the_api_page_has_every_export():
    text = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert set(knnlab.__all__) <= set(re.findall(r"^::: .*\.(\w+)$", text, re.MULTILINE))


def test_the_citation_has_the_current_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == knnlab.__version__


@pytest.mark.parametrize("scaling", ["none", "zscore"])
def test_the_matlab_config_follows_the_rules_of_fitcknn_on_a_table_full_of_ties(scaling):
    """MATLAB is not run: its rules are those that the page states, written out here."""
    blocks = [item for item in parse_page(ROOT / "docs/matlab.md") if isinstance(item, Block)]
    config = yaml.safe_load(next(b.code for b in blocks if b.code.startswith("# fitcknn.yaml")))
    random = np.random.RandomState(0)
    rows = random.randint(0, 6, (300, 3)) * [1, 2, 3]
    labels = random.choice(["a", "b", "c"], len(rows))
    config["data"] = {"path": write_table("ties.csv", rows, labels), "label": "label"}
    config["model"]["scaling"] = scaling

    study = quick(config)

    train = study.splits.query("role == 'train'")["row"].sort_values().to_numpy() - 1
    test = study.predictions["row"].to_numpy() - 1
    deviations = rows[train].std(axis=0, ddof=1) if scaling == "zscore" else 1
    expected = []
    for query in rows[test]:
        distances = (((rows[train] - query) / deviations) ** 2).sum(axis=1)
        nearest = np.argsort(distances, kind="stable")[: config["model"]["k"]]
        classes, votes = np.unique(labels[train][nearest], return_counts=True)
        expected.append(classes[votes.argmax()])
    assert study.predictions["predicted"].tolist() == expected
    assert study.summary["test"]["tied"] > 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("```sh\nfalse\necho later\n```", "line 1 failed"),
        ("```python\nx = 1\n```\n```python\nx / 0\n```", "ZeroDivisionError"),
        ("```sh\necho k = 5\n```\n```text\nk = 7\n```", "does not quote"),
        ("```yaml\nmodel: {wieghts: uniform}\n```", "wieghts"),
        ("```matlab\ndisp(1)\n```", "cannot be run"),
        ("- item\n  ```sh\n  false\n  ```", "indented"),
        ("<!-- picture: gone.png -->\n![Gone](gone.png)", "nothing has written"),
        ("![Pasted](pasted.png)", "without a picture comment"),
    ],
)
def test_a_stale_page_fails(text, message, tmp_path):
    Path("page.md").write_text(text, encoding="utf-8")
    with pytest.raises((AssertionError, knnlab.KnnlabError), match=message):
        follow_page(Path("page.md"), tmp_path)


def test_a_quotation_may_skip_text_but_not_cut_a_number():
    output = "CV    0.9524\nTime  0.290 s\nTest  0.9778\n"
    assert is_quoted_from("CV 0.9524\n...\nTest 0.9778", output)
    assert not is_quoted_from("CV 0.9524\nTest 0.9778", output)
    assert not is_quoted_from("CV 0.95", output)
    assert not is_quoted_from("...", output)
