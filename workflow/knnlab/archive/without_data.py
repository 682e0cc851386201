"""Taking what holds single rows out of published files."""

import re
from pathlib import PurePosixPath

from knnlab.report.csv_text import cells, parse, render, unguarded

_LEFT_OUT = ("model.npz", "scatter.png")
_SINGLE_ROWS = re.compile(rb"<!--single rows-->.*?<!--/single rows-->", re.DOTALL)
_INSTEAD = (
    b'<p class="note">The scatter and the mistakes show single rows, so this copy leaves them'
    b" out.</p>"
)
_QUOTED_CELLS = re.compile("«.*?»".encode(), re.DOTALL)
_MEAN_AND_SPREAD = re.compile(rb"^(<td>[-+.e\d]*</td>){2}", re.MULTILINE)

REMAINS = (
    "It keeps the scores, the names of the data files, columns and classes, the mean and spread "
    "of each feature that varies in five rows or more, and for each row number its split, label "
    "and prediction."
)


def is_kept(name: str) -> bool:
    return PurePosixPath(name).name not in _LEFT_OUT


def _without_identifiers(content: bytes) -> bytes:
    """They stand between `row` and the first of the answers."""
    header, *rows = parse(content)
    answers = header.index("actual" if "actual" in header else "predicted")
    kept = [*range(header.index("row") + 1), *range(answers, len(header))]
    return render({header[i]: cells(unguarded(row[i]) for row in rows) for i in kept})


def cleaned(name: str, content: bytes, format_: int) -> bytes:
    if name.endswith("predictions.csv"):
        return _without_identifiers(content)
    if name.endswith("report.html"):
        content = _SINGLE_ROWS.sub(_INSTEAD, content)
        if format_ == 1:  # Its pages give these even of a feature that has a single value.
            content = _MEAN_AND_SPREAD.sub(b"<td></td><td></td>", content)
    has_findings = name.endswith(("report.html", "summary.json", "summary.txt"))
    return _QUOTED_CELLS.sub("«…»".encode(), content) if has_findings else content
