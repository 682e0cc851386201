"""The figures. Each module draws one."""

import multiprocessing
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from knnlab.diagnostics.finding import Finding
from knnlab.report.comparison import Comparison
from knnlab.report.figures import (
    ablation,
    confusion,
    curve,
    curves,
    learnt,
    lesson,
    scatter,
    style,
    two_classes,
)
from knnlab.report.results import Results
from knnlab.store.files import Json

if TYPE_CHECKING:
    from knnlab.report.ranking import Ranking


# Without these, equal runs would give other bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}


def _side_by_side(work: Callable[[list[str]], None], names: list[str], threads: int) -> None:
    """In forks, as Matplotlib holds Python's lock. What a fork fails at is done again here."""
    count = min(threads, len(names)) if sys.platform == "linux" else 1
    forks = [
        multiprocessing.get_context("fork").Process(target=work, args=(names[i::count],))
        for i in range(1, count)
    ]
    for fork in forks:
        fork.start()
    work(names[:: count or 1])
    for i, fork in enumerate(forks, 1):
        fork.join()
        if fork.exitcode:
            work(names[i::count])


def _save(
    drawings: dict[str, Callable[[], Figure]],
    texts: list[str],
    out: Path,
    study: Json,
    threads: int = 1,
) -> list[Finding]:
    """Returns a finding if some of the user's `texts` have no font. The page needs the PNG."""

    def save(names: list[str]) -> None:
        for name in names:
            figure = drawings[name]()
            for kind in dict.fromkeys(["png", *study["config"]["report"]["figures"]]):
                figure.savefig(out / f"{name}.{kind}", metadata=_METADATA[kind])

    fonts, missing = style.fonts_for(texts)
    with style.paper(fonts):
        _side_by_side(save, list(drawings), threads)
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
    has_ranking = results.test and results.test.get("roc_auc") is not None
    is_learnt = results.cv and len(results.spaces) > 1 and results.tried["transform"] != ["none"]
    wanted = {
        "accuracy_curve": results.cv and curve.draw,
        "errors": results.cv and lesson.errors,
        "regions": lesson.has_regions(results) and lesson.regions,
        "spaces": is_learnt and learnt.spaces,
        "importance": results.learnt and learnt.importance,
        "confusion": results.test and confusion.draw,
        **{
            draw.__name__: has_ranking and draw
            for draw in (
                two_classes.roc,
                two_classes.precision_recall,
                two_classes.lift,
                two_classes.calibration,
            )
        },
        "scatter": scatter.draw,
    }
    drawings: dict[str, Callable[[], Figure]] = {
        name: partial(draw, results) for name, draw in wanted.items() if callable(draw)
    }
    schema = results.schema
    texts = [schema.label, *schema.classes, *schema.names[:3]]
    names = schema.column_names if results.learnt else []
    texts += [names[i] for i in learnt.top_features(results)] if results.learnt else []
    if comparison := results.comparison:
        texts += map(comparison.name, comparison.rows)
        drawings["ablation"] = partial(ablation.draw, comparison)
        if curves.panels(comparison):
            drawings["curves"] = partial(curves.draw, comparison)
    return _save(drawings, texts, out, results.study, results.task.threads)


def draw_overview(
    comparison: Comparison, ranking: "Ranking", out: Path, study: Json
) -> list[Finding]:
    from knnlab.report.figures import ranks  # It loads SciPy's statistics, which is slow.

    drawings: dict[str, Callable[[], Figure]] = {}
    if curves.panels(comparison):
        drawings["curves"] = partial(curves.draw, comparison)
    if ranking.tested:
        drawings["ranks"] = partial(ranks.draw, ranking)
    texts = [*comparison.distinct("dataset"), *map(comparison.name, comparison.rows)]
    return _save(drawings, texts, out, study)
