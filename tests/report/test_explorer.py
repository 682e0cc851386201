"""The explorer, driven in a browser."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from helpers import blobs, full, program, write_table
from knnlab.archive.write import write_archive
from knnlab.report import explorer
from tiny_encoders import make_messages, write_photos

pytestmark = pytest.mark.usefixtures("blank_figures")
LINES = "#explorer-cases tbody tr"
READ_TABLE = "lines => lines.map(line => [...line.cells].map(cell => cell.textContent))"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a study's page on a phone without a network. No script may fail or be refused."""
    errors = []

    def open_page(study, **options):
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True, **options)
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message.text))
        page.goto(Path("results", study.summary["name"], "report.html").resolve().as_uri())
        return page

    yield open_page
    assert errors == []


def read(page, selector):
    return page.eval_on_selector_all(selector, READ_TABLE)


def open_first(page):
    """Opens the first listed row by keyboard, and returns the lines of its table."""
    page.locator(f"{LINES} button").first.press("Enter")
    return read(page, "dialog tbody tr")


def sum_shares(lines, label_column=1):
    totals = {}
    for line in lines[1:]:
        share = float(line[label_column + 2].rstrip("%")) / 100
        totals[line[label_column]] = totals.get(line[label_column], 0) + share
    return totals


def write_named_table(n_rows=300, **options):
    rows, labels = blobs(n_rows, spread=2, **options)
    names = [f"<i>{number}</script>" for number in range(n_rows)]
    return {"data.path": write_table("t.csv", rows.round(2), labels, name=names), "data.id": "name"}


@pytest.mark.parametrize(
    "more",
    [
        {"model.k": 41, "model.priors": "uniform"},
        {"model.preset": "auto", "split.method": "kfold", "split.folds": 3},
    ],
)
def test_a_row_is_found_and_its_shown_votes_are_its_probabilities(visit, more):
    study = full(write_named_table() | more)
    page = visit(study)
    assert f"of {len(study.predictions)}." in page.inner_text("[role=status]")
    data = pd.read_csv("t.csv")
    for _, prediction in study.predictions[::40].iterrows():
        page.fill("input[type=search]", prediction["name"].upper())
        assert len(read(page, LINES)) == 1
        lines = open_first(page)
        assert f"was predicted {prediction.predicted}" in page.inner_text("dialog h3")
        totals = sum_shares(lines)
        for name in ("c0", "c1", "c2"):
            assert totals.get(name, 0) == pytest.approx(prediction[f"p_{name}"], abs=0.008)
        neighbour = data.iloc[int(lines[1][0]) - 1]
        assert (lines[1][1], lines[1][4]) == (neighbour.label, neighbour["name"])
        assert list(map(float, lines[1][5:])) == list(neighbour[:3])
        page.keyboard.press("Escape")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_rows_are_filtered_sorted_and_paged(visit):
    study = full(write_named_table())
    table = study.predictions
    page = visit(study)
    page.select_option("[name=show]", label="Mistakes")
    assert f"of {len(study.mistakes)}." in page.inner_text("[role=status]")
    page.select_option("[name=show]", label="All")
    in_cell = table[(table.actual == "c0") & (table.predicted == "c0")]
    page.select_option("[name=cell]", label=f"c0, predicted c0 ({len(in_cell)})")
    page.locator("#explorer-cases th button").first.press("Enter")
    assert [int(line[0]) for line in read(page, LINES)] == sorted(in_cell.row)[:15]
    page.select_option("[name=cell]", label="All")
    page.locator("#explorer-cases th button").first.click()
    page.get_by_role("button", name="Next").click()
    assert [int(line[0]) for line in read(page, LINES)] == sorted(table.row)[::-1][15:30]

    mistake = study.mistakes.iloc[0]
    page.fill("input[type=search]", mistake["name"])
    nearest = open_first(page)[1]
    assert nearest[:2] == [str(mistake.neighbour_1), mistake.neighbour_1_label]


@pytest.mark.slow
def test_suspect_labels_and_new_rows_open_alike(visit):
    rows, labels = blobs(200, spread=0.2)
    labels[:20] = np.roll(labels[:20], 1)
    labels[30] = ""  # The later rows' numbers are then not their positions.
    pd.DataFrame(rows[[150]]).add_prefix("f").to_csv("new.csv", index=False)
    study = full({"data.path": write_table("t.csv", rows, labels), "predict.path": "new.csv"})
    page = visit(study)
    page.select_option("[name=list]", label="Labels to check")
    suspect = study.suspects.iloc[0]
    assert sum_shares(open_first(page))[suspect.suggested] == pytest.approx(suspect.share, abs=0.01)
    assert f"Row {suspect.row} is labelled {suspect.label}" in page.inner_text("dialog h3")
    page.keyboard.press("Escape")
    page.select_option("[name=list]", label="New rows")
    own, nearest, *_ = open_first(page)
    assert (nearest[0], nearest[2], nearest[4:]) == ("151", "0", own[4:])


@pytest.mark.slow
def test_documents_are_whole_and_images_and_series_are_drawn(visit):
    table = make_messages(90)
    table["message"] = (table.message + " ") * 20 + "end"
    table.to_csv("m.csv", index=False)
    page = visit(full({"data.path": "m.csv"}))
    own, text, *_ = open_first(page)
    assert text[0] in set(table.message)
    assert own[0] == "This row"

    page = visit(full({"data.path": write_photos(), "data.colour": True}))
    label = open_first(page)[0][2]
    pixel = page.eval_on_selector(
        "dialog canvas", "c => [...c.getContext('2d').getImageData(3, 3, 1, 1).data]"
    )
    assert ["red", "green", "blue"][np.argmax(pixel[:3])] == label

    rows, labels = blobs(60, features=400)
    settings = {"data.path": write_table("s.csv", rows, labels), "data.series": True}
    page = visit(full(settings | {"model.metric": "euclidean"}))
    open_first(page)
    assert page.locator("dialog path.neighbour").count() >= 1


@pytest.mark.parametrize("task", ["regression", "multilabel"])
@pytest.mark.slow
def test_numbers_and_several_labels_open_too(visit, task):
    rows, _ = blobs(150, spread=3)
    labels = {"y": rows[:, 0].round(1)}
    if task == "multilabel":
        labels = {"a": (rows[:, 0] > 2) * 1, "b": (rows[:, 1] > 2) * 1}
    pd.DataFrame(rows).add_prefix("f").assign(**labels).to_csv("t.csv", index=False)
    study = full({"data.path": "t.csv", "data.label": list(labels), "model.k": 25})
    page = visit(study)
    assert int(read(page, LINES)[0][0]) == study.mistakes.row[0]
    assert sum(sum_shares(open_first(page)).values()) == pytest.approx(1, abs=0.01)


def test_the_slider_redraws_the_regions(visit):
    page = visit(full(write_named_table(features=2)))
    slider = page.locator("input[type=range]")
    images = []
    for key in ("Home", "End"):
        slider.press(key)
        images.append(page.eval_on_selector("#explorer-regions canvas", "c => c.toDataURL()"))
    assert images[0] != images[1]
    assert slider.get_attribute("aria-valuetext").startswith("k = 51")


@pytest.mark.slow
def test_a_full_page_keeps_mistakes_of_every_kind_and_says_what_it_left_out(visit, monkeypatch):
    monkeypatch.setattr(explorer, "_MOST_BYTES", 30_000)
    study = full(write_named_table(3000, classes=4))
    page = visit(study)
    assert "of the 900 test predictions" in page.inner_text("#explorer p >> nth=-2")
    assert len(page.text_content("#explorer-data")) < 36_000
    n_kinds = len(study.mistakes.groupby(["actual", "predicted"]))
    assert page.locator("[name=cell] option").count() == 1 + n_kinds


@pytest.mark.slow
def test_without_scripts_there_is_a_card_for_each_kind_of_mistake(visit):
    study = full(write_named_table())
    page = visit(study, java_script_enabled=False)
    cards = page.locator(".card > p").all_inner_texts()
    for actual, predicted in study.mistakes.groupby(["actual", "predicted"]).groups:
        assert any(f"is {actual}, but was predicted {predicted}" in card for card in cards)


def test_rows_can_be_left_out_of_the_page_and_of_an_archive():
    settings = write_named_table()
    full(settings)
    assert "&lt;i&gt;" in Path("results/t/report.html").read_text()
    with zipfile.ZipFile(write_archive("t", with_data=False).path) as archive:
        contents = b"".join(map(archive.read, archive.namelist()))
    assert not any(text in contents for text in (b"<i>", b"&lt;i&gt;", b"explorer-data"))
    full(settings | {"report.rows": False})
    page = Path("results/t/report.html").read_text()
    assert not any(text in page for text in ("&lt;i&gt;", "<script", 'id="scatter"'))
