"""What helps a student to read the page: definitions, titles, one format, links and zooming."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from helpers import ROOT, SMALL, codes, full, program
from knnlab.methods.scores import SCORES
from knnlab.report.figures.saving import MISSING_FONT
from knnlab.report.finding_titles import list_titles
from knnlab.report.glossary import list_definitions
from knnlab.uncertainty import unfamiliar_rows
from page_text import read_page, words

PACKAGE = ROOT / "workflow/knnlab"


def test_every_score_and_every_term_of_a_template_has_a_definition():
    templates = "".join(file.read_text("utf-8") for file in PACKAGE.glob("report/templates/*.html"))
    terms = re.findall(r'"(\w+)"', "".join(re.findall(r"\{\{ define\((.*)", templates)))
    assert "holm" in terms
    assert {*SCORES, *terms} <= set(list_definitions())


def test_every_finding_has_a_title():
    source = "".join(file.read_text("utf-8") for file in PACKAGE.rglob("*.py"))
    codes = set(re.findall(r'Finding\(\s*"(\w+)"', source))
    assert codes | {MISSING_FONT, unfamiliar_rows.CODE} == set(list_titles())


@pytest.mark.usefixtures("blank_figures")
class TestPage:
    def test_terms_are_defined_in_the_sections_that_use_them(self):
        full(SMALL | {"generate.classes": 2, "ablation.vary": {"model.k": [1]}})
        for section, term in (
            ("answer", "interval"),
            ("ablation", "holm"),
            ("confusion", "macro_f1"),
            ("positives", "mcc"),
            ("curve", "standard_error"),
        ):
            assert list_definitions()[term] in words(section)

    def test_a_score_reads_the_same_everywhere(self):
        accuracy = full(SMALL | {"ablation.vary": {"model.k": [1]}}).summary["test"]["accuracy"]
        texts = [words(section) for section in ("answer", "ablation", "confusion", "methods")]
        texts += [
            Path("results/demo", file).read_text() for file in ("summary.txt", "ablation.tex")
        ]
        for text in texts:
            assert f"{accuracy:.4f}" in text
            assert not re.search(rf"{accuracy:.1%}|{accuracy:.3f}\b", text)

    def test_findings_have_titles_on_the_page_and_codes_in_the_terminal(self):
        assert "small_test_set" in codes(full(SMALL))
        assert "Small test set. With only 120 rows" in words("findings")
        assert "small_test_set" not in words("findings")
        assert "[small_test_set]" in Path("results/demo/summary.txt").read_text()

    def test_the_advice_to_use_auto_is_no_command_that_would_run_the_demo(self):
        full(SMALL)
        assert "Add --auto to the command that made this report" in words("answer")
        assert "knnlab run --auto" not in words("answer")

    def test_a_data_sets_page_links_back_to_its_study(self):
        datasets = {name: {"generate": {"seed": seed}} for seed, name in enumerate("ab")}
        full(SMALL | {"datasets": datasets, "name": "study"})
        assert '<a href="../../report.html">study</a>' in read_page("study/datasets/a")
        assert "Small test set" in words("datasets", "study")
        full(SMALL)
        assert "../" not in read_page()

    def test_every_file_that_the_page_names_is_a_link_to_it(self):
        model = {"model.editing": "wilson", "model.transform": "pca", "model.k": 3}
        full(SMALL | model | {"generate.classes": 2, "ablation.vary": {"model.k": [1]}})
        page = read_page()
        links = set(re.findall(r'<a href="([^#"]+)"', page.partition('<section id="files">')[0]))
        assert {"removed.csv", "importance.csv", "cutoffs.csv", "ablation.tex"} <= links
        assert all(Path("results/demo", link).exists() for link in links)
        unlinked = re.sub("<a .*?</a>", "", page.partition("<main>")[2])
        assert not re.findall(r"\w+\.(?:csv|json|yaml|tex|npz)\b", unlinked)


def test_a_wide_figure_can_be_enlarged_by_keyboard_on_a_phone():
    full(SMALL)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        page.goto(Path("results/demo/report.html").resolve().as_uri())
        figure = page.locator("figure:has(.enlarge)").last
        assert figure.locator("img").bounding_box()["width"] < 360
        figure.get_by_label("Enlarge").press("Space")
        assert figure.locator("img").bounding_box()["width"] > 800
        assert page.locator("html").bounding_box()["width"] <= 360
        assert figure.bounding_box()["width"] <= 360
