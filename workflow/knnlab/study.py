"""`knnlab.load_study`, which opens a results folder or an archive as DataFrames."""

import base64
import html
import io
import json
import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from knnlab.archive.contents import PUBLISHED, open_archive
from knnlab.errors import KnnlabError
from knnlab.report.csv_text import unguard_cell
from knnlab.store.files import check_format
from knnlab.store.layout import STORE
from knnlab.store.published_files import FIGURE_NAMES, TABLE_NAMES
from knnlab.text.phrases import format_list, make_printable

_SHOWN_MODEL_KEYS = ("k", "weights", "scaling", "metric")
_MAX_SHOWN_VARIANTS = 3
_STEP_COLUMNS = ["step", "parts", "settings", "experiments", "folder", "key", "seconds"]
_TEXT_COLUMNS = ("class", "variant", "dataset", "flipped_to", "feature")
_NEIGHBOUR_LABEL = re.compile(r"neighbour_\d_label")
# In a table of single rows, the identifiers and the labels lie between `row` and one of these.
_COLUMNS_AFTER_LABELS = ("tied", "probability", "share", "error", "wrong_labels")


@dataclass(frozen=True, repr=False)
class Study:
    """The results of one run, as `knnlab.run` and `knnlab.load_study` return them.

    Each table is the published CSV file of its name, or None if the run has none. Labels and
    identifiers are text, except a regression's numbers. `docs/results.md` lists the columns. In a
    notebook, a study shows its verdict, findings and figures.

    Attributes
    ----------
    summary : dict
        The content of `summary.json`: the data, the selected model, the scores and the findings.
    config : dict or None
        The config with its defaults filled in. A variant has none.
    provenance : dict or None
        The data's digests, the packages' versions and each step's key. A variant has none.
    cv : DataFrame or None
        The mean CV score of each candidate in each split, and its standard error.
    cv_folds : DataFrame or None
        The score of each split's selected model in each CV fold.
    splits : DataFrame or None
        The role and the CV fold of each row in each split.
    predictions : DataFrame or None
        The true label, the predicted label and the probabilities of each test row.
    new_predictions : DataFrame or None
        The predicted label and the probabilities of each row of `predict.path`.
    removed : DataFrame or None
        The training rows that editing removed.
    ablation : DataFrame or None
        The score of each variant, and the test of its difference from the base.
    ranks : DataFrame or None
        The mean rank of each variant over several data sets.
    importance : DataFrame or None
        How much each feature counts in a learnt distance.
    cutoffs : DataFrame or None
        For two classes, the results at each cut-off on the positive class's probability.
    mistakes : DataFrame or None
        The wrong predictions, the most confident or the largest first.
    suspects : DataFrame or None
        The training rows whose labels may be wrong, the most suspect first.
    variants : dict of str to Study
        The results of each variant of an ablation.
    datasets : dict of str to Study
        The results on each of several data sets. The study over them all has only the tables
        `ablation` and `ranks`.
    steps : DataFrame or None
        The step, the settings and the folder of each artifact. A variant has none.
    figures : dict of str to bytes
        Each PNG file by its name, such as "confusion". A variant has none.

    Examples
    --------
    >>> import knnlab
    >>> study = knnlab.run(model={"k": [1, 5]})  # doctest: +ELLIPSIS
    ingest ...
    >>> study.summary["test"]["rows"]
    270
    >>> sorted(set(study.cv["k"]))
    [1, 5]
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

    def _describe_result(self) -> str:
        """Return the report's verdict, or for a variant, which has no report, its score."""
        if self.provenance:
            return str(self.provenance["answer"])
        test = self.summary["test"]
        if test and test["score"]["value"] is not None:
            return f"{test['score']['name']} {test['score']['value']:.4f} on the test rows"
        cv = self.summary["cv"]
        return f"{cv['score']} {cv['mean']:.4f} in CV" if cv else "not scored"

    def _list_details(self) -> list[str]:
        """Return a line each for the selected model, the findings and the variants."""
        if self.datasets:
            return [f"Data sets: {format_list(self.datasets)}"]
        settings = [f"{key}={self.summary['selected'][key]}" for key in _SHOWN_MODEL_KEYS]
        codes = [finding["code"] for finding in self.summary["findings"]]
        lines = [f"Chosen: {', '.join(settings)}", f"Findings: {format_list(codes) or 'none'}"]
        if self.variants:
            lines.append(f"Variants: {format_list(self.variants, _MAX_SHOWN_VARIANTS)}")
        return lines

    def __repr__(self) -> str:
        title = f"knnlab study {make_printable(self.summary['name'])}"
        return "\n  ".join([title, self._describe_result(), *self._list_details()])

    def _repr_html_(self) -> str:
        """Return the HTML that a notebook shows for the study."""
        details = "<br>".join(map(html.escape, self._list_details()))
        findings = "".join(map(_render_finding, self.summary["findings"]))
        images = "".join(_render_image(name, png) for name, png in self.figures.items())
        return (
            f"<h3>{html.escape(self.summary['name'])}</h3>"
            f"<p><b>{html.escape(self._describe_result())}</b></p>"
            f"<p>{details}</p><ul>{findings}</ul>{images}"
        )


def _render_finding(finding: dict[str, Any]) -> str:
    text = finding["message"]
    if finding.get("dataset"):
        text = f"{finding['dataset']}: {text}"
    return f"<li>{html.escape(text)}</li>"


def _render_image(name: str, png: bytes) -> str:
    return (
        f'<img src="data:image/png;base64,{base64.b64encode(png).decode()}" '
        f'alt="{html.escape(name)}" style="width:28em;max-width:100%;vertical-align:top">'
    )


def _tabulate_steps(provenance: dict[str, Any], store: Path) -> pd.DataFrame:
    """Return a row for each artifact. Results of format 1 leave some of the columns empty."""
    rows = [
        step | {"folder": str(store / step["step"] / step["key"])} for step in provenance["steps"]
    ]
    return pd.DataFrame(rows, columns=_STEP_COLUMNS)


def _find_text_columns(header: list[str], is_regression: bool) -> list[str]:
    """Return the columns that hold labels, identifiers or names, which may look like numbers."""
    ends = [header.index(name) for name in _COLUMNS_AFTER_LABELS if name in header]
    if ends and "row" in header:
        end = header.index("predicted") if is_regression else max(ends)
        names = header[header.index("row") + 1 : end] + [
            name
            for name in header[end:]
            if name == "set" or (_NEIGHBOUR_LABEL.fullmatch(name) and not is_regression)
        ]
        return [name for name in names if not (is_regression and name == "actual")]
    return [name for name in header if name in _TEXT_COLUMNS]


def _parse_table(content: bytes, is_regression: bool = False) -> pd.DataFrame:
    """Parse a published CSV file, without the quotes that guard against formulas."""
    header = list(pd.read_csv(io.BytesIO(content), nrows=0).columns)
    text_columns = _find_text_columns(header, is_regression)
    table = pd.read_csv(
        io.BytesIO(content),
        converters=dict.fromkeys(text_columns, unguard_cell),
        keep_default_na=False,
        na_values={name: [""] for name in header if name not in text_columns},
    )
    return table.rename(columns=unguard_cell)


def _read_study(
    path: Path, file_names: Collection[str], read_file: Callable[[str], bytes], subfolder: str = ""
) -> Study:
    """Read the study in a subfolder of the folder or archive at `path`, which has these files."""

    def load_file(name: str, parse: Callable[[bytes], Any]) -> Any:
        return parse(read_file(subfolder + name)) if subfolder + name in file_names else None

    summary = load_file("summary.json", json.loads)
    if summary is None:
        raise KnnlabError(
            f"{path} has no {subfolder}summary.json. Name a results/<name> folder or an archive."
        )
    check_format(summary.get("format"), path)
    provenance = load_file("provenance.json", json.loads)
    is_regression = summary.get("data", {}).get("task") == "regression"
    parse_table = partial(_parse_table, is_regression=is_regression)

    def read_substudies(kind: str) -> dict[str, Study]:
        members = provenance.get(kind, []) if provenance else []
        return {
            member["name"]: _read_study(
                path, file_names, read_file, f"{subfolder}{kind}/{member['folder']}/"
            )
            for member in members
        }

    store = path.parent / STORE.name if path.is_dir() else STORE
    figures = {name: load_file(f"{name}.png", bytes) for name in FIGURE_NAMES}
    return Study(
        summary=summary,
        config=load_file("config.yaml", yaml.safe_load),
        provenance=provenance,
        **{name: load_file(f"{name}.csv", parse_table) for name in TABLE_NAMES},
        steps=_tabulate_steps(provenance, store) if provenance else None,
        figures={name: png for name, png in figures.items() if png},
        variants=read_substudies("variants"),
        datasets=read_substudies("datasets"),
    )


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open the results of a run.

    Parameters
    ----------
    path : str or path-like
        A published folder, `results/<name>`, or the zip file that `knnlab archive` made of one.

    Returns
    -------
    study : Study
        The summary, the tables as DataFrames, and the figures.

    Raises
    ------
    KnnlabError
        If the path holds no results, or those of a later knnlab whose format this one cannot read.

    Examples
    --------
    After a run of the demo:

    >>> import knnlab
    >>> study = knnlab.load_study("results/demo")
    >>> study.summary["name"]
    'demo'
    >>> list(study.predictions.columns[:4])
    ['split', 'row', 'actual', 'predicted']
    """
    location = Path(path)
    if location.is_dir():
        file_names = {file.relative_to(location).as_posix() for file in location.rglob("*")}
        return _read_study(location, file_names, lambda name: (location / name).read_bytes())
    with open_archive(location) as archive:
        return _read_study(location, archive.published, lambda name: archive.read(PUBLISHED + name))
