"""`report.html`: one file that needs no network."""

import base64
import re
from collections import defaultdict
from functools import partial
from pathlib import Path

import jinja2
import numpy as np
from markupsafe import Markup

from knnlab.diagnostics.finding import Finding
from knnlab.methods.scores import SCORES
from knnlab.report import headline, methods, mistakes, sections, wording
from knnlab.report.comparison import Comparison, span
from knnlab.report.excerpts import class_rows
from knnlab.report.figures.style import DPI
from knnlab.report.results import Results
from knnlab.report.terminal import text_columns
from knnlab.store.files import Json
from knnlab.text.phrases import shorten

_MOST_ROWS, _LONGEST_NAME = 30, 300
_WRITTEN_LATER = ("summary.json", "summary.txt", "config.yaml", "provenance.json")
_OPTION = re.compile(r"""(--set (?:'[^']*'(?:"'"'[^']*')*|[^\s;]*[^\s;.]))""")


def _with_options(text: str) -> Markup:
    """With each option to paste set as code."""
    pieces = enumerate(_OPTION.split(text))
    return Markup().join(
        Markup("<code>{}</code>").format(own) if i % 2 else own for i, own in pieces
    )


def _picture(content: bytes) -> Json:
    width = int.from_bytes(content[16:20])  # Its place in a PNG's header.
    return {"data": base64.b64encode(content).decode(), "inches": round(width / DPI, 2)}


def _templates() -> dict[str, jinja2.Template]:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shorten": shorten,
        "whole": partial(shorten, width=_LONGEST_NAME),
        "thousands": "{:,}".format,
        "with_options": _with_options,
    }
    return {name: environment.get_template(name) for name in environment.list_templates()}


_TEMPLATES = _templates()  # Compiled on import, which a local run does ahead of time.


def render(template: str, folder: Path, provenance: Json, more: list[str], **values: object) -> str:
    """The folder's figures become part of the page, which links to its files and to `more`."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for step in provenance["steps"]:
        seconds[step["step"]].append(step["seconds"])
    page = _TEMPLATES[template].render(
        provenance=provenance,
        sources=[(Path(path).name, digest) for path, digest in provenance["data"].items()],
        files=sorted({*(file.name for file in folder.iterdir()), *_WRITTEN_LATER, *more}),
        seconds=seconds,
        pictures={png.stem: _picture(png.read_bytes()) for png in folder.glob("*.png")},
        text_columns=text_columns,
        **values,
    )
    return sections.with_contents(page)


def _binary(test: Json) -> list[list[str]]:
    scores = (
        [SCORES[name].description, f"{own['value']:.4f}", span(own["interval"] or ()) or "none"]
        for name, own in test.get("binary", {}).items()
        if own["value"] is not None
    )
    return [["Score", "Value", "95% interval"], *scores]


def _rivals(contest: Comparison) -> list[list[str]]:
    header, *rows = contest.table()
    names = (headline.RIVALS.get(row[0], "kNN").removeprefix("the ") for row in rows)
    return [
        ["Model", *header[1:]],
        *([name, *row[1:]] for name, row in zip(names, rows, strict=True)),
    ]


def of_experiment(
    results: Results,
    findings: list[Finding],
    comparison: Comparison | None,
    provenance: Json,
    folder: Path,
) -> str:
    sizes = results.class_sizes
    largest = sorted(np.argsort(-sizes, kind="stable")[:_MOST_ROWS])
    return render(
        "report.html",
        folder,
        provenance,
        ["model.npz", *["variants/"] * bool(results.study["variants"])],
        results=results,
        choice=wording.choice(results),
        why=wording.why_chosen(results) if results.cv else "",
        notes=wording.notes(results),
        findings=findings,
        comparison=comparison,
        rivals=_rivals(results.rivals) if results.rivals else [],
        binary=_binary(results.test or {}),
        features=wording.features(results),
        most=_MOST_ROWS,
        class_sizes=[(results.classes[i], sizes[i], sizes[i] / sizes.sum()) for i in largest],
        class_rows=class_rows(results, _MOST_ROWS) if results.test else [],
        mistakes=mistakes.cards(results),
        suspects=len(results.suspects.row) if results.cv else 0,
        methods=methods.paragraph(results),
    )
