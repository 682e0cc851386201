"""`report.html`: one file that needs no network."""

import base64
from collections import defaultdict
from pathlib import Path

import jinja2
import numpy as np

from knnlab.common.finding import Finding
from knnlab.common.text import shorten
from knnlab.evaluation.scores import SCORES
from knnlab.report import methods, wording
from knnlab.report.excerpts import class_rows
from knnlab.report.results import Results
from knnlab.report.terminal import text_columns
from knnlab.store.files import Json

_MOST_ROWS, _MOST_VOTERS = 30, 7


def _mistakes(results: Results) -> list[Json]:
    own, classes, numbers = results.outcomes, results.classes, results.rows.numbers
    shown = []
    for mistake in results.inputs["predict"].json("mistakes.json"):
        place = mistake["outcome"]
        row, predicted = own.row[place], own.predicted[place]
        voters = [
            voter
            | {
                "label": classes[voter["label"]],
                "row": f"{voter['count']:,} tied rows"
                if voter["row"] is None
                else numbers[voter["row"]],
            }
            for voter in mistake["voters"]
        ]
        shown.append(
            {
                "row": numbers[row],
                "split": own.split[place] + 1,
                "identifiers": [texts[row] for texts in results.identifiers.values()],
                "actual": classes[own.actual[place]],
                "predicted": classes[predicted],
                "probability": own.probabilities[place, predicted],
                "voters": voters[:_MOST_VOTERS],
                "others": voters[_MOST_VOTERS:],
            }
        )
    return shown


def render(template: str, figures: Path, provenance: Json, **values: object) -> str:
    """The figures in that folder become part of the page."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shorten": shorten, "thousands": "{:,}".format}
    seconds: dict[str, list[float]] = defaultdict(list)
    for step in provenance["steps"]:
        seconds[step["step"]].append(step["seconds"])
    return environment.get_template(template).render(
        provenance=provenance,
        files=[(Path(path).name, digest) for path, digest in provenance["data"].items()],
        seconds=seconds,
        pictures={
            png.stem: base64.b64encode(png.read_bytes()).decode() for png in figures.glob("*.png")
        },
        text_columns=text_columns,
        **values,
    )


def of_experiment(
    results: Results, findings: list[Finding], provenance: Json, figures: Path
) -> str:
    sizes = results.class_sizes
    largest = sorted(np.argsort(-sizes, kind="stable")[:_MOST_ROWS])
    return render(
        "report.html",
        figures,
        provenance,
        results=results,
        score_name=results.score_words,
        choice=wording.choice(results),
        score_words={name: own.words for name, own in SCORES.items()},
        notes=wording.notes(results),
        findings=findings,
        most=_MOST_ROWS,
        class_sizes=[(results.classes[i], sizes[i], sizes[i] / sizes.sum()) for i in largest],
        class_rows=class_rows(results, _MOST_ROWS) if results.test else [],
        mistakes=_mistakes(results) if results.test else [],
        methods=methods.paragraph(results),
    )
