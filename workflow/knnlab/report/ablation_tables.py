"""The files that hold an ablation's results: `ablation.csv`, `ablation.tex` and `ranks.csv`."""

from pathlib import Path
from typing import TYPE_CHECKING

from knnlab.report import latex
from knnlab.report.comparison import Comparison
from knnlab.report.csv_text import Columns, format_cells, render
from knnlab.report.paper_table import make_paper_table
from knnlab.store.files import Json

if TYPE_CHECKING:  # It imports SciPy's statistics, which are slow.
    from knnlab.report.ranking import Ranking

_FIRST_COLUMNS = ("variant", "score", "difference", "low", "high", "p", "p_holm", "test", "dataset")


def write_ablation(ablation: Comparison, out: Path, ranking: "Ranking | None" = None) -> None:
    """Write the ablation as a CSV file, and as tables for a paper."""
    (out / "ablation.csv").write_bytes(render(_tabulate_ablation(ablation)))
    (out / "ablation.tex").write_bytes(latex.render(make_paper_table(ablation, ranking)))


def write_ranks(rows: list[Json], out: Path) -> None:
    """Write the variants' ranks over the data sets, if there are any."""
    if rows:
        columns = {name: format_cells(row[name] for row in rows) for name in rows[0]}
        (out / "ranks.csv").write_bytes(render(columns))


def _tabulate_ablation(ablation: Comparison) -> Columns:
    """Return the columns. The last few are there only if the ablation has a use for them."""
    names = [*_FIRST_COLUMNS, *ablation.keys, "score_low", "score_high"]
    if len(ablation.score_names) > 1:
        names.append("score_name")
    if any(row.positive is not None for row in ablation.rows):
        names.append("positive")
    if any(row.kept is not None for row in ablation.rows):
        names.append("kept")
    if "split.train_size" in ablation.keys:
        names.append("training_rows")
    if any(row.score_sd is not None for row in ablation.rows):
        names.append("score_sd")
    # An experiment that does not edit keeps all its rows.
    rows = [vars(row) | row.values | {"kept": row.kept or 1.0} for row in ablation.rows]
    return {name: format_cells(row.get(name) for row in rows) for name in names}
