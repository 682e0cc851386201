"""`knnlab.load_study`: a results folder or an archive, as DataFrames."""

import base64
import html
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
from knnlab.store.layout import STORE
from knnlab.text.phrases import format_list, make_printable

_TABLES = (
    *("cv", "cv_folds", "splits", "predictions", "new_predictions", "removed", "ablation", "ranks"),
    *("importance", "cutoffs", "mistakes", "suspects"),
)
_FIGURES = (
    *("accuracy_curve", "spaces", "importance", "confusion", "roc", "precision_recall", "lift"),
    *("calibration", "errors", "scatter", "regions", "ranks", "curves", "ablation"),
)


@dataclass(frozen=True, repr=False)
class Study:
    """Each table is the CSV file of its name, or None if the run has none. Labels are text.

    `steps` lists the artifacts, and `figures` holds each PNG file's bytes by its name. A variant's
    `Study` has neither, and no `config`, `provenance` or `variants` of its own. A study over
    several `datasets` has a `Study` for each, and of the tables only `ablation` and `ranks`.
    """

    summary: dict[str, Any]
    config: dict[str, Any] | None
    provenance: dict[str, Any] | None
    cv: pd.DataFrame | None
    cv_folds: pd.DataFrame | None
    splits: pd.DataFrame | None
    predictions: pd.DataFrame | None
    new_predictions: pd.DataFrame | None
    removed: pd.DataFrame | None
    ablation: pd.DataFrame | None
    ranks: pd.DataFrame | None
    importance: pd.DataFrame | None
    cutoffs: pd.DataFrame | None
    mistakes: pd.DataFrame | None
    suspects: pd.DataFrame | None
    variants: dict[str, "Study"]
    datasets: dict[str, "Study"]
    steps: pd.DataFrame | None
    figures: dict[str, bytes]

    def _lines(self) -> list[str]:
        """The headline, the choice, and what else there is to know."""
        if self.datasets and self.provenance:
            return [self.provenance["answer"], f"Data sets: {format_list(self.datasets)}"]
        summary, test, cv = self.summary, self.summary["test"], self.summary["cv"]
        score = (
            f"{test['score']['name']} {test['score']['value']:.4f} on the test rows"
            if test and test["score"]["value"] is not None
            else None
        )
        score = score or (f"{cv['score']} {cv['mean']:.4f} in CV" if cv else "not scored")
        chosen = (
            f"{key}={summary['selected'][key]}" for key in ("k", "weights", "scaling", "metric")
        )
        return [
            self.provenance["answer"] if self.provenance else score,
            f"Chosen: {', '.join(chosen)}",
            f"Findings: {format_list(own['code'] for own in summary['findings']) or 'none'}",
            *([f"Variants: {format_list(self.variants, 3)}"] if self.variants else []),
        ]

    def __repr__(self) -> str:
        return "\n  ".join([f"knnlab study {make_printable(self.summary['name'])}", *self._lines()])

    def _repr_html_(self) -> str:
        """For notebooks."""
        headline, *rest = map(html.escape, self._lines())
        said = (
            filter(None, (own.get("dataset"), own["message"])) for own in self.summary["findings"]
        )
        findings = (f"<li>{html.escape(': '.join(own))}</li>" for own in said)
        pictures = (
            f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" '
            f'alt="{html.escape(name)}" style="width:28em;max-width:100%;vertical-align:top">'
            for name, png in self.figures.items()
        )
        return (
            f"<h3>{html.escape(self.summary['name'])}</h3><p><b>{headline}</b></p>"
            f"<p>{'<br>'.join(rest)}</p><ul>{''.join(findings)}</ul>{''.join(pictures)}"
        )


def _steps(provenance: dict[str, Any], store: Path) -> pd.DataFrame:
    """Format 1 does not say what each is for."""
    columns = ["step", "parts", "settings", "experiments", "folder", "key", "seconds"]
    rows = [own | {"folder": str(store / own["step"] / own["key"])} for own in provenance["steps"]]
    return pd.DataFrame(rows, columns=columns)


def _table(content: bytes) -> pd.DataFrame:
    header = list(pd.read_csv(io.BytesIO(content), nrows=0).columns)
    texts = [
        name for name in header if name in ("class", "variant", "dataset", "flipped_to", "feature")
    ]
    if last := [
        name for name in ("tied", "probability", "share") if name in header and "row" in header
    ]:
        # The identifiers and the labels.
        texts = header[header.index("row") + 1 : max(map(header.index, last))]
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
    store = where.parent / STORE.name if where.is_dir() else STORE

    def members(kind: str) -> dict[str, Study]:
        return {
            own["name"]: _study(names, read, where, f"{prefix}{kind}/{own['folder']}/")
            for own in (provenance or {}).get(kind, [])
        }

    return Study(
        summary=summary,
        config=parsed("config.yaml", yaml.safe_load),
        provenance=provenance,
        **{name: parsed(f"{name}.csv", _table) for name in _TABLES},
        steps=provenance and _steps(provenance, store),
        figures={name: png for name in _FIGURES if (png := parsed(f"{name}.png", bytes))},
        variants=members("variants"),
        datasets=members("datasets"),
    )


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open `results/<name>`, or an archive's zip file."""
    where = Path(path)
    if where.is_dir():
        names = {file.relative_to(where).as_posix() for file in where.rglob("*")}
        return _study(names, lambda name: (where / name).read_bytes(), where)
    with opened(where) as archive:
        return _study(archive.published, lambda name: archive.read(PUBLISHED + name), where)
