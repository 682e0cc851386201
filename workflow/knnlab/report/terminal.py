"""`summary.txt`, with which a run ends in the terminal."""

import textwrap

from knnlab.common.finding import Finding
from knnlab.common.terminal_table import aligned
from knnlab.common.text import count, listing, shorten
from knnlab.evaluation.scores import SCORES
from knnlab.report import headline, wording
from knnlab.report.comparison import span
from knnlab.report.excerpts import class_rows
from knnlab.report.results import Results
from knnlab.store.files import Json

_MATRIX_CLASSES, _LISTED_CLASSES, _WIDTH = 10, 30, 100


def item(heading: str, text: str) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=f"{heading:<10}",
        subsequent_indent=" " * 10,
        break_on_hyphens=False,
        break_long_words=False,
    )


def text_columns(header: list[str]) -> list[int]:
    """Those that hold names or words, which are set flush left."""
    words = ("Data set", "Variant", "Verdict", "Findings")
    return [i for i, name in enumerate(header) if name in words or "." in name]


def table(title: str, rows: list[list[str]]) -> list[str]:
    """The first of the `rows` is the header."""
    header = [name if "." in name else name[0].lower() + name[1:] for name in rows[0]]
    return ["", title, aligned([header, *rows[1:]], left=text_columns(rows[0]))]


def files(folder: str) -> str:
    return f"{'Files':<10}{folder} (start with report.html)"


def _data(results: Results) -> list[str]:
    schema = results.schema
    features = [f.name + ("" if f.kind == "number" else f" ({f.kind})") for f in schema.features]
    apart = int(results.rows.from_test_file.sum())
    rows = count(results.class_sizes.sum(), "row") + (
        f", and {apart:,} in the test file" if apart else ""
    )
    return [
        item("Data", rows),
        item(
            "Label",
            f"{shorten(schema.label)}, {count(len(schema.classes), 'class')}:"
            f" {listing(schema.classes, 10)}",
        ),
        item("Features", f"{len(features):,}: {listing(features, 14)}"),
    ]


def _test(results: Results, test: Json) -> list[str]:
    score, names = test["score"], [shorten(name, 14) for name in results.classes]
    others = [
        f"{own.words} {test[key]:.4f}"
        for key, own in SCORES.items()
        if key != results.score and test.get(key) is not None
    ]
    others += [f"top-5 accuracy {test['top_5_accuracy']:.4f}"] if "top_5_accuracy" in test else []
    spread = f"95% interval {span(score['interval'])}" if score["interval"] else "no interval"
    value = "undefined"
    if score["value"] is not None:
        value = f"{score['value']:.4f} ({spread}; baseline {score['baseline']:.4f})"
    lines = [
        item("Test", f"{results.score_words} {value}"),
        item(
            "", f"{test['correct']:,} right of {headline.tested_rows(results)}; {', '.join(others)}"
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
    if remarks := [item("Finding", f"[{f.code}] {f.message}") for f in findings] + [
        item("Note", note) for note in wording.notes(results)
    ]:
        lines += ["", *remarks]
    lines += [
        "",
        *(item("Choice" * (i == 0), line) for i, line in enumerate(wording.choice(results))),
    ]
    if results.cv:
        lines.append(
            item(
                "CV",
                (
                    f"{results.by_words} {results.cv['mean']:.4f} (standard error "
                    f"{results.cv['se']:.4f})"
                ),
            )
        )
    if results.test:
        lines += _test(results, results.test)
    if results.comparison:
        lines += table(f"Ablation ({name})", results.comparison.table())
    lines.append("")
    if results.test:
        lines.append(
            item("Time", f"prediction of the test rows took {results.prediction_seconds:.3f} s")
        )
    lines.append(item("Answer", headline.answer(results)))
    return "\n".join([*lines, files(results.study["folder"]), ""])
