"""`summary.txt`, with which a run ends in the terminal."""

import textwrap

from knnlab.common.finding import Finding
from knnlab.common.terminal_table import aligned
from knnlab.common.text import count, listing, shorten
from knnlab.evaluation.scores import SCORES
from knnlab.report import wording
from knnlab.report.excerpts import class_rows
from knnlab.report.results import Results
from knnlab.store.files import Json

_MATRIX_CLASSES, _LISTED_CLASSES, _WIDTH = 10, 30, 100


def _item(heading: str, text: str) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=f"{heading:<10}",
        subsequent_indent=" " * 10,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _data(results: Results) -> list[str]:
    schema = results.schema
    features = [f.name + ("" if f.kind == "number" else f" ({f.kind})") for f in schema.features]
    apart = int(results.rows.from_test_file.sum())
    rows = count(results.class_sizes.sum(), "row") + (
        f", and {apart:,} in the test file" if apart else ""
    )
    return [
        _item("Data", rows),
        _item(
            "Label",
            f"{shorten(schema.label)}, {count(len(schema.classes), 'class')}:"
            f" {listing(schema.classes, 10)}",
        ),
        _item("Features", f"{len(features):,}: {listing(features, 14)}"),
    ]


def _test(results: Results, test: Json) -> list[str]:
    score, names = test["score"], [shorten(name, 14) for name in results.classes]
    others = [
        f"{own.words} {test[key]:.4f}"
        for key, own in SCORES.items()
        if key != results.score and key in test
    ]
    others += [
        f"{text} {test[key]:.4f}"
        for key, text in (("roc_auc", "ROC AUC"), ("average_precision", "average precision"))
        if test.get(key) is not None
    ]
    span = f"95% interval {wording.span(score['interval'])}" if score["interval"] else "no interval"
    lines = [
        _item(
            "Test",
            f"{results.score_words} {score['value']:.4f} "
            f"({span}; baseline {score['baseline']:.4f})",
        ),
        _item(
            "", f"{test['correct']:,} right of {wording.tested_rows(results)}; {', '.join(others)}"
        ),
    ]
    if len(names) <= _MATRIX_CLASSES:
        matrix = [
            [name, *map(str, row)] for name, row in zip(names, test["confusion"], strict=True)
        ]
        lines += [
            "",
            "Confusion matrix (rows: actual, columns: predicted)",
            aligned([["", *names], *matrix]),
        ]
    rows = class_rows(results, _LISTED_CLASSES)
    heading = (
        "Each class" if len(rows) == len(names) else f"The {len(rows)} classes with the lowest F1"
    )
    return [*lines, "", heading, aligned([["class", "precision", "recall", "F1", "rows"], *rows])]


def text(results: Results, findings: list[Finding]) -> str:
    name, lines = results.score_words, _data(results)
    if remarks := [_item("Finding", f"[{f.code}] {f.message}") for f in findings] + [
        _item("Note", note) for note in wording.notes(results)
    ]:
        lines += ["", *remarks]
    lines += ["", _item("Choice", wording.choice(results))]
    if results.cv:
        lines.append(
            _item("CV", f"{name} {results.cv['mean']:.4f} (standard error {results.cv['se']:.4f})")
        )
    if results.test:
        lines += _test(results, results.test)
    if results.comparison:
        header = ["variant", "score", "difference", "95% interval", "p (Holm)", "verdict"]
        lines += [
            "",
            f"Ablation ({name})",
            aligned([header, *wording.ablation_rows(results)], left=(0, 5)),
        ]
    lines.append("")
    if results.test:
        lines.append(
            _item("Time", f"prediction of the test rows took {results.prediction_seconds:.3f} s")
        )
    folder = f"results/{results.settings['name']}/"
    return "\n".join([*lines, f"{'Files':<10}{folder} (start with report.html)", ""])
