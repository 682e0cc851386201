"""The report in Chinese: its catalogue, its freedom from English, and its figures' fonts."""

import html
import json
import re
import sys
from pathlib import Path
from string import Formatter

import numpy as np
import pytest
from matplotlib.text import Text
from playwright.sync_api import sync_playwright

from catalogues import extract_from_python, extract_messages, read_catalogue, update_catalogue
from helpers import SMALL, Run, blobs, codes, comparable, full, performed, program, write_table
from knnlab.finding import Finding
from knnlab.pipeline import sources
from knnlab.records.codec import decode_record
from knnlab.report.figures import fonts
from knnlab.report.language import LOCALES, use_language
from knnlab.report.terminal_layout import wrap_item
from knnlab.text.phrases import compose_count, compose_list
from knnlab.text.tables import measure_width
from knnlab.text.translation import compose
from page_text import read_page, words
from report_kinds import KINDS

CATALOGUE = LOCALES / "zh.po"
CHINESE = {"report.language": "zh"}
QUICK_KINDS = ("classes", "regression", "several labels")
# Keys, files, options, codes, and the values that are assigned to keys.
CODE = re.compile(
    r"[\w./]+(?: = |=|: )[a-z_]+|\w+(?:[._/]+\w+)+/?|--\w+|\[\w+\]|«.*?»|\{\w+\}", re.ASCII
)
# The words that may stand alone: names, keys, values of keys, and the samples' own words.
KEPT_WORDS = {
    *("knnlab", "scikit", "learn", "et", "al", "exp", "ar", "accuracy", "encoders"),
    *("weights", "scaling", "metric", "transform", "dimensions", "editing", "terms", "window"),
    *("estimate", "uniform", "zscore", "euclidean", "dtw", "linear", "none", "pca", "lda", "nca"),
    *(
        "logistic",
        "softmax",
        "words",
        "mean",
        "label",
        "class",
        "id",
        "red",
        "green",
        "blue",
        "file",
    ),
    *("Wilson", "Holm", "Wilcoxon", "Friedman", "Nemenyi", "McNemar", "DeLong", "Caruana", "Dem"),
    *("Matthews", "Brier", "Ledoit", "Wolf", "LaTeX", "kNN", "Noto", "Sans"),
    *("manhattan", "triangular"),
}


def list_fields_and_tags(message):
    fields = {(name, spec) for _, name, spec, _ in Formatter().parse(message) if name is not None}
    return fields, sorted(re.findall(r"</?[a-z][^>]*>", message))


def test_no_message_is_missing_or_obsolete():
    catalogue = read_catalogue(CATALOGUE)
    entries = [entry for entry in catalogue if entry.id]
    assert {(entry.id, entry.context) for entry in entries} == set(extract_messages()), (
        "run make messages"
    )
    assert [entry.id for entry in entries if not entry.string or entry.fuzzy] == []
    assert not catalogue.obsolete


def test_each_translation_has_the_fields_and_tags_of_its_original():
    for entry in read_catalogue(CATALOGUE):
        if entry.id:
            assert list_fields_and_tags(entry.string) == list_fields_and_tags(entry.id), entry.id


def test_each_form_of_message_is_extracted():
    source = """
template = "A" if x else "B"
fill_plural("C", "D", n, name="no message")
translate("E", "menu")
format_count(n, "class")
"""
    assert set(extract_from_python(source, is_report=True)) == {
        *((message, None) for message in [*"ABCD", "{n:,} class", "{n:,} classes"]),
        ("E", "menu"),
    }


def test_an_update_keeps_translations_and_replaces_obsolete_messages(capsys):
    file = Path("zh.po")
    file.write_bytes(CATALOGUE.read_bytes().replace(b'msgid "Enlarge"', b'msgid "Grow"'))
    update_catalogue(file)
    catalogue = read_catalogue(file)
    assert "Grow" not in catalogue
    assert (catalogue["Enlarge"].string, catalogue["Close"].string) == ("", "关闭")
    assert capsys.readouterr().out == "zh.po needs a translation of 'Enlarge'\n"


def test_only_the_reports_key_has_the_catalogue():
    assert CATALOGUE in sources.list_source_files("report")
    assert CATALOGUE not in sources.list_source_files("ingest")


def read_visible_text(page):
    """Return a page's text, its attributes that are read out, and the explorer's words."""
    data = re.search(r'id="explorer-data">(.*?)</script>', page)
    explorer_words = json.loads(data[1])["words"].values() if data else []
    # The last sections list files, steps and libraries.
    page = re.sub(r'(?s)<(script|style|code)\b.*?</\1>|<section id="files">.*', " ", page)
    attributes = re.findall(r'(?:alt|aria-label|data-name)="(.*?)"', page)
    return html.unescape(" ".join([re.sub("<.*?>", " ", page), *attributes, *explorer_words]))


@pytest.mark.parametrize(
    "kind",
    [pytest.param(kind, marks=() if kind in QUICK_KINDS else pytest.mark.slow) for kind in KINDS],
)
def test_no_english_is_left(kind, monkeypatch, blank_figures):
    in_figures = []
    set_text = Text.set_text

    def record_text(artist, text):
        in_figures.append(str(text or ""))
        set_text(artist, text)

    monkeypatch.setattr(Text, "set_text", record_text)
    full(KINDS[kind]() | CHINESE | {"name": "s"})
    folder = Path("results/s")
    texts = [read_visible_text(file.read_text("utf-8")) for file in folder.rglob("report.html")]
    texts += [file.read_text("utf-8") for file in folder.rglob("summary.txt")]
    for file in folder.rglob("summary.json"):
        summary = json.loads(file.read_bytes())
        texts += summary["notes"] + [finding["message"] for finding in summary["findings"]]
    assert re.search("[一-鿿]", "".join(in_figures))
    prose = CODE.sub(" ", " ".join(texts + in_figures))
    latin_words = set(re.findall(r"\b[A-Za-z]{2,}\b", prose, re.ASCII))
    assert {word for word in latin_words if not word.isupper()} - KEPT_WORDS == set()


@pytest.mark.slow
def test_a_change_of_language_runs_only_the_report_and_changes_no_result(blank_figures):
    settings = KINDS["classes"]() | {"split.test_ratio": 0.05, "select.score": "roc_auc"}
    english = full(settings).summary
    tables = {name: table for name, table in comparable("results/t").items() if ".csv" in name}
    assert "In the data, knnlab skipped a title (line 1)." in words("findings", "t")
    assert "because a class has under 5 test rows" in words("answer", "t")

    assert set(performed(settings | CHINESE)) == {"report", "publish"}
    assert "在数据中，knnlab 跳过了标题（第 1 行）。" in words("findings", "t")
    assert "由于某个类别的测试样本不足 5 个" in words("answer", "t")
    assert tables.items() <= comparable("results/t").items()
    chinese = json.loads(Path("results/t/summary.json").read_bytes())
    assert {key for key in english if english[key] != chinese[key]} == {"run", "findings"}
    assert "obstacle" not in json.dumps(chinese)


def test_a_stored_finding_is_written_in_the_language_of_its_reader():
    statement = compose(
        "All rows have the same value in {features} ({names}).",
        features=compose_count(np.int64(3), "feature"),
        names=compose_list(["{a}", "the data", "c"], 2),
    )
    finding = Finding("code", statement, (compose("check their spelling"),))
    stored = decode_record(Finding, json.loads(json.dumps(finding.to_stored())))
    with use_language("zh"):
        # A user's name is not translated, even if it is also a message.
        assert stored.message == (
            "有 3 个特征（{a}、the data 及另外 1 项）在所有样本上取值相同；请检查其拼写。"
        )
    assert stored.message == (
        "All rows have the same value in 3 features ({a}, the data and 1 more); check their "
        "spelling."
    )


def test_an_english_run_does_not_import_babel():
    script = (
        f"import sys; sys.path.append({str(Path(__file__).parent.parent)!r}); import helpers; "
        f"helpers.full({SMALL | {'model.k': 1, 'report.rows': False}}); "
        "print('babel' in sys.modules, 'knnlab.report.page' in sys.modules)"
    )
    assert Run([sys.executable, "-c", script]).stdout.split()[-2:] == ["False", "True"]


@pytest.mark.parametrize("n_before", range(38, 46))
def test_the_terminal_wraps_by_display_width(n_before):
    option = "--set 'data.drop=[甲 乙, 丙]'"
    text = "字" * n_before + f"，（“好”）。请使用 {option}；" + "字" * 60
    lines = wrap_item("提示", text)
    assert lines[0].startswith("提示      字")
    assert 90 < max(map(measure_width, lines)) <= 100
    assert "".join(lines).replace(" ", "") == "提示" + text.replace(" ", "")
    assert any(option in line for line in lines)
    assert not [line for line in lines if line[10] in "，。）”；" or line[-1] in "（“"]


@pytest.mark.parametrize(
    ("labels", "language", "axis_title"),
    [(["好瓜", '<b id="x">'], "en", "True class"), (["a", "b"], "zh", "真实类别")],
)
@pytest.mark.slow
def test_without_a_font_the_browser_draws_the_figures_text(
    labels, language, axis_title, monkeypatch
):
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", list)
    path = write_table("t.csv", blobs(42)[0], [*labels, "c"] * 14)
    study = full({"data.path": path, "model.k": [1, 3], "report.language": language})
    assert "missing_font" in codes(study)
    assert "<img" not in read_page("t")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        page.goto(Path("results/t/report.html").resolve().as_uri())
        assert {*labels, axis_title} <= set(page.locator("#confusion svg text").all_text_contents())
        assert page.locator("figure svg").count() == len(study.figures)
        ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
        assert len(ids) == len(set(ids))
        assert set(re.findall(r'(?:href="|url\()#([\w-]+)', read_page("t"))) <= set(ids)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
