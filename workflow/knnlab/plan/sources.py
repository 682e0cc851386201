"""The source files that each step's results depend on, and so that are part of its key."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent.parent


def _knn(names: str) -> list[str]:
    return [f"knn/{name}.py" for name in names.split()]


_ROWS = ["data/dataset.py", *_knn("types parts")]
_SCALING = _knn("scaling column_statistics metrics")
_SEARCH = ["knn/search", *_knn("neighbours ties twins compiled"), *_SCALING]
_VOTING = _knn("voting candidates neighbours ties")
_SCORING = _knn("outcomes scores intervals trials")
_MODEL = [
    "model.py",
    "data",
    *_knn("types parts classifier voters editing copies"),
    *_SEARCH,
    *_VOTING,
]
_SEARCHING_STEP = [*_ROWS, *_SEARCH, "knn/held_out.py", "steps/searching.py"]
_READING_STEP = [
    "data",
    "steps/reading.py",
    "formats.py",
    "finding.py",
    "text.py",
    *_knn("types twins copies"),
]

# Files and folders of the package. Each step also depends on its own module in `steps/`.
SOURCES = {
    "ingest": _READING_STEP,
    "split": [*_ROWS, *_knn("splits twins leakage scores")],
    "folds": [*_ROWS, *_knn("splits twins")],
    "normalize": [*_ROWS, *_SCALING],
    "edit": [*_SEARCHING_STEP, *_VOTING, "knn/editing.py"],
    "shard": _SEARCHING_STEP,
    "neighbours": _SEARCHING_STEP,
    "sweep": [*_ROWS, *_VOTING, *_knn("sweep every_k compiled scores")],
    "select": [*_ROWS, *_VOTING, *_knn("selection sweep every_k compiled scores")],
    "predict": [*_ROWS, *_VOTING, *_knn("outcomes scores voters")],
    "evaluate": [*_ROWS, *_SCORING, *_knn("evaluation curves")],
    "fit": _MODEL,
    "apply": [*_MODEL, *_READING_STEP],
    "compare": [
        *_ROWS,
        *_SCORING,
        "knn/significance.py",
        "data/vocabulary.py",
        "data/spelling.py",
        "data/table.py",
    ],
    "report": ["report", "knn", "data", "columns.py", "finding.py", "text.py"],
}


def files_of(step: str) -> list[Path]:
    paths = [PACKAGE / entry for entry in (f"steps/{step}.py", *SOURCES[step])]
    files = {file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])}
    return sorted(
        (file for file in files if file.suffix in (".py", ".html", ".css")), key=Path.as_posix
    )


@cache
def digest_of(step: str) -> str:
    digest = hashlib.sha256()
    for file in files_of(step):
        # Git may have changed the line ends, which changes no result.
        digest.update(hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()
