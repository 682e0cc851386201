"""What may stay in an archive without data. Whatever is not listed here is left out."""

import json
import re
from pathlib import PurePosixPath

from knnlab.report import sections
from knnlab.report.csv_text import cells, parse, render, unguarded
from knnlab.store.files import to_json

_FILES = {
    *(
        "report.html",
        "summary.json",
        "summary.txt",
        "config.yaml",
        "provenance.json",
        "ablation.tex",
    ),
    *("cv.csv", "cv_folds.csv", "ablation.csv", "ranks.csv", "cutoffs.csv", "importance.csv"),
    *("splits.csv", "removed.csv", "predictions.csv", "new_predictions.csv"),
}
_FIGURES = {
    *(
        "accuracy_curve",
        "errors",
        "spaces",
        "importance",
        "confusion",
        "ablation",
        "curves",
        "ranks",
    ),
    *("roc", "precision_recall", "lift", "calibration"),
}
_SECTIONS = {
    *("answer", "findings", "rivals", "ablation", "ranks", "datasets", "confusion", "positives"),
    *("curve", "learnt", "data", "methods", "provenance"),
}
_SUMMARY = {
    *("format", "name", "run", "data", "tried", "selected", "blend", "cutoff", "cv", "test"),
    *("rivals", "splits", "editing", "datasets", "ranks", "friedman", "notes", "findings"),
    "variant_findings",
}
_COLUMNS = re.compile(r"split|row|role|fold(_\d+)?|flipped_to|class|actual|predicted|tied")
_NOTE = "This copy leaves out all that shows single rows, such as the mistakes and the scatter."
_QUOTED_CELLS = re.compile("«.*?»".encode(), re.DOTALL)
_MEAN_AND_SPREAD = re.compile(rb"^(<td>[-+.e\d]*</td>){2}", re.MULTILINE)
REMAINS = (
    "It keeps the scores, the names of the data files, columns and classes, the mean and spread "
    "of each feature that varies in five rows or more, and for each row number its split, label "
    "and prediction."
)


def is_kept(name: str, is_of_text: bool) -> bool:
    """For text, what matters most are the documents' own terms."""
    file = PurePosixPath(name)
    if is_of_text and file.stem == "importance":
        return False
    return file.name in _FILES or (
        file.stem in _FIGURES and file.suffix in (".png", ".svg", ".pdf")
    )


def _of_rows(content: bytes) -> bytes:
    """A table with a line for each row. Identifiers stand between `row` and the answers."""
    header, *rows = parse(content)
    start = header.index("row") + 1
    stop = next((header.index(name) for name in ("actual", "predicted") if name in header), start)
    kept = [
        i
        for i, name in enumerate(header)
        if not start <= i < stop and (_COLUMNS.fullmatch(name) or name.startswith("p_"))
    ]
    return render({header[i]: cells(unguarded(row[i]) for row in rows) for i in kept})


def cleaned(name: str, content: bytes, format_: int) -> bytes:
    file = PurePosixPath(name).name
    if file in ("splits.csv", "removed.csv", "predictions.csv", "new_predictions.csv"):
        return _of_rows(content)
    if file == "summary.json":
        content = to_json({key: own for key, own in json.loads(content).items() if key in _SUMMARY})
    if file == "report.html":
        content = sections.only(content.decode(), _SECTIONS, _NOTE).encode()
        if format_ == 1:  # Its pages give these even of a feature that has a single value.
            content = _MEAN_AND_SPREAD.sub(b"<td></td><td></td>", content)
    has_findings = file in ("report.html", "summary.json", "summary.txt")
    return _QUOTED_CELLS.sub("«…»".encode(), content) if has_findings else content
