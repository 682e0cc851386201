"""What may stay in an archive without data. Whatever is not listed here is left out."""

import json
import re
from pathlib import PurePosixPath

from knnlab.report import sections
from knnlab.report.csv_text import format_cells, parse, render, unguard_cell
from knnlab.store.files import to_json

WHAT_IS_KEPT = (
    "It keeps the scores, the names of the data files, columns and classes, the mean and spread "
    "of each feature that varies in five rows or more, and for each row number its split, label "
    "and prediction."
)

_TABLES_OF_ROWS = {"splits.csv", "removed.csv", "predictions.csv", "new_predictions.csv"}
_FILES_WITH_FINDINGS = {"report.html", "summary.json", "summary.txt"}
_KEPT_FILES = {
    *_TABLES_OF_ROWS,
    *_FILES_WITH_FINDINGS,
    "config.yaml",
    "provenance.json",
    "ablation.tex",
    "cv.csv",
    "cv_folds.csv",
    "ablation.csv",
    "ranks.csv",
    "cutoffs.csv",
    "importance.csv",
}
_KEPT_FIGURES = {
    "accuracy_curve",
    "errors",
    "spaces",
    "importance",
    "confusion",
    "ablation",
    "curves",
    "ranks",
    "roc",
    "precision_recall",
    "lift",
    "calibration",
    "predicted",
    "residuals",
    "rejection",
}
_KEPT_SECTIONS = {
    "answer",
    "findings",
    "rejection",
    "coverage",
    "rivals",
    "ablation",
    "ranks",
    "datasets",
    "confusion",
    "positives",
    "scores",
    "fit",
    "labels",
    "curve",
    "learnt",
    "data",
    "methods",
    "provenance",
}
_KEPT_SUMMARY_KEYS = {
    "format",
    "name",
    "run",
    "data",
    "tried",
    "selected",
    "blend",
    "cutoff",
    "cv",
    "test",
    "rejection",
    "coverage",
    "rivals",
    "splits",
    "editing",
    "datasets",
    "ranks",
    "friedman",
    "notes",
    "findings",
    "variant_findings",
}
_KEPT_COLUMNS = re.compile(
    r"split|row|role|fold(_\d+)?|flipped_to|class|actual|predicted|tied|p_.*"
    r"|novelty|rejected|set|low|high",
    re.DOTALL,
)
_PAGE_NOTE = (
    "This copy leaves out everything that shows individual rows, such as the mistakes and the "
    "scatter plot."
)
_MEAN_AND_SPREAD = re.compile(rb"^(<td>[-+.e\d]*</td>){2}", re.MULTILINE)


def is_kept(file: str) -> bool:
    """Return whether a published file of that name may stay, once it has been redacted."""
    path = PurePosixPath(file)
    is_figure = path.suffix in (".png", ".svg", ".pdf")
    return path.name in _KEPT_FILES or (is_figure and path.stem in _KEPT_FIGURES)


def redact(file: str, content: bytes, format_number: int) -> bytes:
    """Return a published file's content without the identifiers and cells of single rows."""
    name = PurePosixPath(file).name
    if name in _TABLES_OF_ROWS:
        return _redact_table(content)
    if name == "summary.json":
        summary = json.loads(content)
        content = to_json({key: summary[key] for key in summary if key in _KEPT_SUMMARY_KEYS})
    if name == "report.html":
        content = sections.keep_sections(content.decode(), _KEPT_SECTIONS, _PAGE_NOTE).encode()
        if format_number == 1:  # Its pages give these even of a feature that has a single value.
            content = _MEAN_AND_SPREAD.sub(b"<td></td><td></td>", content)
    if name in _FILES_WITH_FINDINGS:
        content = sections.hide_quoted_cells(content.decode()).encode()
    return content


def _redact_table(content: bytes) -> bytes:
    """Return a table that has a line for each row of the data, with only the listed columns."""
    header, *rows = parse(content)
    # A user's identifiers stand between `row` and the labels, and may have any name.
    start = header.index("row") + 1
    stop = next((header.index(name) for name in ("actual", "predicted") if name in header), start)
    kept_columns = {
        name: format_cells(unguard_cell(row[column]) for row in rows)
        for column, name in enumerate(header)
        if not start <= column < stop and _KEPT_COLUMNS.fullmatch(name)
    }
    return render(kept_columns)
