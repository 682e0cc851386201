import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from helpers import SMALL, blobs, codes, full, performed, program, require, write_table
from knnlab.report.figures import fonts
from knnlab.targets.classes import ClassTarget

SECTIONS = [
    *("answer", "findings", "ablation", "confusion", "curve", "mistakes", "explorer"),
    *("scatter", "data", "methods", "files", "provenance"),
]
TEXTS = ["=1+1", "<script>window.ran = 1</script>", "$x^$", "../up", "好瓜", '_a, "b"', "\x1b[31m"]


def awkward_study():
    rows, labels = blobs(210, 2, len(TEXTS))
    table = pd.DataFrame(rows, columns=["$x^$", "<img src=//a.invalid>"])
    table.insert(0, "=id", [f"@row{i}" for i in range(210)])
    table["../好瓜"] = [TEXTS[int(label[1])] for label in labels]
    table.to_csv("t.csv", index=False)
    ablation = {"variants": {text: {"model.k": k} for k, text in enumerate(TEXTS, 1)}}
    return full(
        {
            "data.path": "t.csv",
            "predict.path": "t.csv",
            "name": "a $(b) 'c'; 好",
            "ablation": ablation,
        }
    )


def test_users_text_stays_text_in_tables_terminal_and_paths():
    study = awkward_study()
    folder = Path("results/a $(b) 'c'; 好")
    assert study.summary["data"]["classes"] == sorted(TEXTS)
    assert set(study.predictions.actual) == set(study.variants) == set(TEXTS)
    assert study.new_predictions["=id"][0] == "@row0"
    for file in folder.rglob("*.csv"):
        content = file.read_bytes()
        assert content.isascii() or content.startswith(b"\xef\xbb\xbf")
        cells = {
            cell for row in csv.reader(content.decode("utf-8-sig").splitlines()) for cell in row
        }
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert "\x1b" not in (folder / "summary.txt").read_text(encoding="utf-8")
    assert len(list(folder.glob("variants/*/summary.json"))) == len(TEXTS)
    assert {path.name for path in Path().iterdir()} <= {"t.csv", "results", ".snakemake"}
    assert {path.name for path in Path("results").iterdir()} == {folder.name, "store", ".history"}


def test_the_page_is_whole_and_inert_in_a_browser():
    study = awkward_study()
    address = Path("results", study.summary["name"], "report.html").resolve().as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page, requests = (
            browser.new_page(viewport={"width": 360, "height": 700}, offline=True, bypass_csp=True),
            [],
        )
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.eval_on_selector_all("section", "all => all.map(s => s.id)") == SECTIONS
        assert (
            page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)")
            == [True] * 7
        )
        assert [url for url in requests if not url.startswith("data:")] == [address]
        # The only scripts are the explorer's data and its code, which has shown users' text.
        assert page.evaluate("[window.ran, document.scripts.length]") == [None, 2]
        assert "@row" in page.inner_text("#explorer-cases")
        assert all(text in page.inner_text("#confusion") for text in TEXTS[:5])
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert f"accuracy {study.summary['test']['accuracy']:.4f}" in page.inner_text("#answer")


def test_characters_without_a_font_give_one_finding(monkeypatch, recwarn):
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", list)
    study = full({"data.path": write_table("t.csv", blobs(40)[0], "好坏" * 20)})
    assert codes(study).count("missing_font") == 1
    assert not recwarn.list


def test_an_installed_font_is_found():
    families, missing = fonts.find_fonts(["é", "好瓜"])
    require(not missing, "a font for Chinese")
    assert len(families) == 2


@pytest.mark.parametrize(
    ("settings", "figures"),
    [
        (
            {"generate.features": 1, "generate.classes": 2},
            "accuracy_curve calibration confusion errors lift precision_recall roc scatter",
        ),
        (
            {"generate.features": 3, "split.method": "none", "model.editing": "wilson"},
            "accuracy_curve errors scatter",
        ),
        (
            {
                "split.method": "none",
                "cv.folds": "none",
                "model.k": 1,
                "model.weights": "uniform",
                "ablation.vary": {"model.k": [3]},
            },
            "ablation regions scatter",
        ),
        (
            {
                "generate": {"classes": 1000, "per_class": 3, "features": 784},
                "model.k": [1, 2, 4, 8, 99],
            },
            "accuracy_curve confusion errors scatter",
        ),
        (
            {
                "generate.noise": 0,
                "generate.scales": [0, 0],
                "model.scaling": ["none", "minmax", "robust"],
                "model.priors": ["data", "uniform"],
            },
            "accuracy_curve confusion errors regions scatter",
        ),
    ],
)
def test_every_shape_of_study_gets_its_figures_and_a_short_page(settings, figures):
    full(SMALL | settings)
    assert sorted(path.stem for path in Path("results/demo").glob("*.png")) == figures.split()
    page = Path("results/demo/report.html").read_text(encoding="utf-8")
    assert page.count("<img") == len(figures.split())
    assert page.count("<tr") < 200
    assert len(Path("results/demo/summary.txt").read_text().splitlines()) <= 30


def test_the_most_confident_mistake_shows_its_neighbours():
    x = np.r_[np.arange(10), 100 + np.arange(10), 4.2, 50.0, 105]
    full(
        {
            "data.path": write_table("t.csv", x, "a" * 10 + "b" * 10 + "bab"),
            "split": {"method": "last", "test_ratio": 0.13},
            "model": {"k": 2, "weights": "inverse", "scaling": "none"},
        }
    )
    mistakes = Path("results/t/report.html").read_text().partition('id="mistakes"')[2]
    assert "Row 21 is <b>b</b>, but was predicted <b>a</b>, which got 100%" in mistakes
    assert '<td>5</td><td class="words">a</td><td>0.2</td><td>80.0%</td>' in mistakes


def test_the_target_decides_the_sections_and_their_files(monkeypatch, blank_figures):
    monkeypatch.setattr(ClassTarget, "report_sections", ("data", "curve"))
    full(SMALL | {"generate.classes": 2})
    folder = Path("results/demo")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert re.findall('<section id="(.*?)"', page) == [
        *("answer", "findings", "data", "curve", "methods", "files", "provenance")
    ]
    assert {path.stem for path in folder.glob("*.png")} == {"accuracy_curve", "errors"}
    assert {path.stem for path in folder.glob("*.csv")} == {
        "splits",
        "cv",
        "cv_folds",
        "predictions",
    }


@pytest.mark.parametrize(
    "settings",
    [
        {"model.editing": "wilson"},
        {"generate.features": 5},
        {"generate.features": 5, "model.transform": "pca"},
    ],
)
def test_the_report_fits_no_preprocessing(settings, monkeypatch, blank_figures):
    performed(SMALL | settings)
    monkeypatch.delattr("knnlab.preprocess.scaling._fit_centre_and_scale")
    monkeypatch.delattr("knnlab.model_selection.split_maps._fit_one_split")
    monkeypatch.delattr("knnlab.model_selection.preprocessing.FittedPreprocessing.fit_editing")
    assert set(performed(SMALL | settings | {"name": "again"})) == {"report", "publish"}
