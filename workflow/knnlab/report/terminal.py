"""`summary.txt`, with which a run ends in the terminal: one screen, with the answer last."""

import textwrap

from knnlab.diagnostics.finding import Finding
from knnlab.methods.scores import SCORES
from knnlab.report import headline, wording
from knnlab.report.comparison import Comparison, span
from knnlab.report.excerpts import class_rows
from knnlab.report.results import Results
from knnlab.store.files import Json
from knnlab.text.phrases import format_count, format_list, shorten, shorten_distinctly
from knnlab.text.tables import format_table

SCREEN = 30  # Lines.
_MATRIX_CLASSES, _WIDTH, _LEAST_TABLE = 6, 100, 12
_TIE = "\0"  # Keeps an option on one line, so that it can be pasted.


def item(heading: str, text: str) -> list[str]:
    lines = textwrap.wrap(
        text.replace("--set ", f"--set{_TIE}"),
        _WIDTH,
        initial_indent=f"{heading:<10}",
        subsequent_indent=" " * 10,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return [line.replace(_TIE, " ") for line in lines]


def text_columns(header: list[str]) -> list[int]:
    """Those that hold names or words, which are set flush left."""
    words = ("Data set", "Variant", "Model", "Verdict", "Findings", "Class")
    return [i for i, name in enumerate(header) if name in words or "." in name]


def table(title: str, rows: list[list[str]], room: int) -> list[str]:
    """In that many lines. The first row is the header, and those with a verdict are kept first."""
    header, body = (
        [name if "." in name else name[0].lower() + name[1:] for name in rows[0]],
        rows[1:],
    )
    if len(body) > (most := max(2, room - 3)):
        telling = sorted(
            range(len(body)), key=lambda i: not body[i][-1].startswith(("better", "worse"))
        )
        title, body = (
            f"{title}: {most} of {len(body):,} rows",
            [body[i] for i in sorted(telling[:most])],
        )
    columns = (
        column if column[0] == "verdict" else shorten_distinctly(column, 44)
        for column in zip(header, *body, strict=True)
    )
    return [
        "",
        title,
        *format_table(list(zip(*columns, strict=True)), text_columns(rows[0])).split("\n"),
    ]


def ending(folder: str, answer: str) -> list[str]:
    return ["", f"{'Files':<10}{folder} (start with report.html)", *item("Answer", answer)]


def _data(results: Results) -> list[str]:
    schema, apart = results.schema, int(results.rows.from_test_file.sum())
    rows = format_count(
        results.class_sizes.sum(), "row"
    ) + f", and {apart:,} in the test file" * bool(apart)
    features = [f.name + f" ({f.kind})" * (f.kind != "number") for f in schema.features[:8]]
    listed = format_list(features, 8, 30) + f" and {len(schema.features) - 8:,} more" * bool(
        schema.features[8:]
    )
    classes = format_list(shorten_distinctly(schema.classes, 24), 8)
    return [
        *item("Data", rows),
        *item(
            "Label",
            f"{shorten(schema.label)}, {format_count(len(schema.classes), 'class')}: {classes}",
        ),
        *item("Features", wording.features(results) or f"{len(schema.features):,}: {listed}"),
    ]


def _scores(results: Results) -> list[str]:
    lines = [
        line
        for i, own in enumerate(wording.choice(results))
        for line in item("Choice" * (i == 0), own)
    ]
    if cv := results.cv:
        lines += item("CV", f"{results.by_words} {cv['mean']:.4f} (standard error {cv['se']:.4f})")
    if not (test := results.test):
        return lines
    score, value = test["score"], "undefined"
    if score["value"] is not None:
        spread = f"95% interval {span(score['interval'])}" if score["interval"] else "no interval"
        value = f"{score['value']:.4f} ({spread}; baseline {score['baseline']:.4f})"
    names = {key: spec.describe(results.positive_name) for key, spec in SCORES.items()}
    names["top_5_accuracy"] = "top-5 accuracy"
    others = (
        f"{names[key]} {test[key]:.4f}"
        for key in names
        if key != results.score and test.get(key) is not None
    )
    return [
        *lines,
        *item("Test", f"{results.score_words} {value}"),
        *item(
            "", f"{test['correct']:,} right of {headline.tested_rows(results)}; {', '.join(others)}"
        ),
        *item("Time", f"prediction of the test rows took {results.prediction_seconds:.3f} s"),
    ]


def _classes(results: Results, test: Json) -> list[str]:
    """The confusion matrix with each class's scores, or of many classes the weakest."""
    if len(results.classes) > _MATRIX_CLASSES:
        rows = class_rows(results, 4)
        names = shorten_distinctly([row[0] for row in rows], 20)
        return item(
            "Lowest F1", ", ".join(f"{n} {row[3]}" for n, row in zip(names, rows, strict=True))
        )
    names = shorten_distinctly(results.classes, max(10, 54 // len(results.classes)))
    scores = class_rows(results, _MATRIX_CLASSES)
    rows = [
        [name, *map(str, counts), *own[1:4]]
        for name, counts, own in zip(names, test["confusion"], scores, strict=True)
    ]
    return [
        "",
        "Confusion matrix, and each class's scores",
        *format_table([["actual \\ predicted", *names, "precision", "recall", "F1"], *rows]).split(
            "\n"
        ),
    ]


def _remarks(findings: list[Finding], notes: list[str], room: int) -> list[str]:
    """In full while there is room, and then by their codes."""
    each = [item("Finding", f"[{own.code}] {own.message}") for own in findings]
    each += [item("Note", note) for note in notes]
    shown = len(each)
    while shown and sum(map(len, each[:shown])) > room - 1 - 2 * (shown < len(each)):
        shown -= 1
    rest = [f"[{own.code}]" for own in findings[shown:]]
    rest += [format_count(left, "note")] if (left := len(each) - max(shown, len(findings))) else []
    lines = [line for own in each[:shown] for line in own]
    lines += item("Also", f"{', '.join(rest)}: see the report") if rest else []
    return ["", *lines] if lines else []


def text(results: Results, findings: list[Finding], comparison: Comparison | None) -> str:
    data, scores = _data(results), _scores(results)
    last = ending(results.study["folder"], headline.answer(results))
    room = SCREEN - len(data) - len(scores) - len(last) - 1
    reserved = min(_LEAST_TABLE, len(comparison.rows) + 3) if comparison else 0
    remarks = _remarks(findings, wording.notes(results), room - reserved)
    room -= len(remarks)
    tables = table(f"Ablation ({comparison.words})", comparison.table(), room) if comparison else []
    classes = _classes(results, results.test) if results.test else []
    tables = classes * (len(classes) + len(tables) <= room) + tables
    return "\n".join([*data, *remarks, "", *scores, *tables, *last, ""])
