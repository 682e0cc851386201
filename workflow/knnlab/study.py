"""`knnlab.load_study`: a results folder or an archive, as DataFrames."""

import io
import json
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from knnlab.archive.contents import PUBLISHED, opened
from knnlab.errors import KnnlabError
from knnlab.report.csv_text import unguarded
from knnlab.store.files import check_format

_TABLES = ("cv", "splits", "predictions", "new_predictions", "removed", "ablation")


@dataclass(frozen=True)
class Study:
    """Each table is the CSV file of its name, or None if the run has none. Labels are text.

    A variant's `Study` has no `config`, `provenance` or `variants` of its own.
    """

    summary: dict[str, Any]
    config: dict[str, Any] | None
    provenance: dict[str, Any] | None
    cv: pd.DataFrame | None
    splits: pd.DataFrame | None
    predictions: pd.DataFrame | None
    new_predictions: pd.DataFrame | None
    removed: pd.DataFrame | None
    ablation: pd.DataFrame | None
    variants: dict[str, "Study"]


def _table(content: bytes) -> pd.DataFrame:
    header = list(pd.read_csv(io.BytesIO(content), nrows=0).columns)
    texts = [name for name in header if name in ("class", "variant")]
    if "tied" in header:  # The identifiers and the labels.
        texts = header[header.index("row") + 1 : header.index("tied")]
    table = pd.read_csv(
        io.BytesIO(content),
        converters=dict.fromkeys(texts, unguarded),
        keep_default_na=False,
        na_values={name: [""] for name in header if name not in texts},
    )
    return table.rename(columns=unguarded)


def _study(
    names: Collection[str], read: Callable[[str], bytes], where: Path, prefix: str = ""
) -> Study:
    def parsed(name: str, parse: Callable[[bytes], Any]) -> Any:
        return parse(read(prefix + name)) if prefix + name in names else None

    if (summary := parsed("summary.json", json.loads)) is None:
        raise KnnlabError(
            f"{where} has no {prefix}summary.json. Name a results/<name> folder or an archive."
        )
    check_format(summary.get("format"), where)
    provenance = parsed("provenance.json", json.loads)
    return Study(
        summary=summary,
        config=parsed("config.yaml", yaml.safe_load),
        provenance=provenance,
        **{name: parsed(f"{name}.csv", _table) for name in _TABLES},
        variants={
            variant["name"]: _study(names, read, where, f"{prefix}variants/{variant['folder']}/")
            for variant in (provenance["variants"] if provenance else [])
        },
    )


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open `results/<name>`, or an archive's zip file."""
    where = Path(path)
    if where.is_dir():
        names = {file.relative_to(where).as_posix() for file in where.rglob("*")}
        return _study(names, lambda name: (where / name).read_bytes(), where)
    with opened(where) as archive:
        return _study(archive.published, lambda name: archive.read(PUBLISHED + name), where)
