"""The figures. Each module draws one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from knnlab.common.finding import Finding
from knnlab.report.comparison import Comparison
from knnlab.report.figures import (
    ablation,
    confusion,
    curve,
    curves,
    precision_recall,
    scatter,
    style,
)
from knnlab.report.results import Results

if TYPE_CHECKING:
    from knnlab.report.ranking import Ranking


def _save(drawings: dict[str, Callable[[], Figure]], texts: list[str], out: Path) -> list[Finding]:
    """Returns a finding if some of the user's `texts` have no font."""
    fonts, missing = style.fonts_for(texts)
    with style.paper(fonts):
        for name, draw in drawings.items():
            draw().savefig(out / f"{name}.png", metadata={"Software": None})
    if not missing:
        return []
    return [
        Finding(
            "missing_font",
            f"No installed font has the characters {' '.join(missing[:8])}, so the figures show"
            " boxes for them; install one, such as Noto Sans CJK, delete results/store/report and"
            " the figures, and run again.",
        )
    ]


def draw_all(results: Results, out: Path) -> list[Finding]:
    wanted = {
        "accuracy_curve": results.cv and curve,
        "confusion": results.test and confusion,
        "precision_recall": (
            results.test and results.test.get("roc_auc") is not None and precision_recall
        ),
        "scatter": scatter,
    }
    drawings: dict[str, Callable[[], Figure]] = {
        name: partial(module.draw, results) for name, module in wanted.items() if module
    }
    schema = results.schema
    texts = [schema.label, *schema.classes, *scatter.axis_names(schema)]
    if comparison := results.comparison:
        texts += map(comparison.name, comparison.rows)
        drawings["ablation"] = partial(ablation.draw, comparison)
        if curves.panels(comparison):
            drawings["curves"] = partial(curves.draw, comparison)
    return _save(drawings, texts, out)


def draw_overview(comparison: Comparison, ranking: "Ranking", out: Path) -> list[Finding]:
    from knnlab.report.figures import ranks  # It loads SciPy's statistics, which is slow.

    drawings: dict[str, Callable[[], Figure]] = {}
    if curves.panels(comparison):
        drawings["curves"] = partial(curves.draw, comparison)
    if ranking.tested:
        drawings["ranks"] = partial(ranks.draw, ranking)
    texts = [*comparison.distinct("dataset"), *map(comparison.name, comparison.rows)]
    return _save(drawings, texts, out)
