"""Which figures a report has. Each module of this package draws one, or a few that are alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from knnlab.finding import Finding
from knnlab.records.evaluation import ClassificationScores
from knnlab.report.comparison import Comparison
from knnlab.report.figures import learnt, regions, regression, two_classes
from knnlab.report.figures.ablation import draw_ablation
from knnlab.report.figures.ablation_curves import collect_curves, draw_curves
from knnlab.report.figures.confusion import draw_confusion, has_classes_to_show
from knnlab.report.figures.cv_curve import draw_cv_curve
from knnlab.report.figures.error_curves import draw_error_curves, has_error_curves
from knnlab.report.figures.rejection import draw_rejection
from knnlab.report.figures.saving import Drawings, save_figures
from knnlab.report.figures.scatter import draw_scatter
from knnlab.report.figures.series import draw_series
from knnlab.report.figures.shaded_scatter import draw_shaded_scatter
from knnlab.report.results import Results

if TYPE_CHECKING:
    from knnlab.report.ranking import Ranking

_MOST_AXES = 3


@dataclass(frozen=True)
class _FigureSpec:
    """A figure of the page's `section`, which is drawn for the results that it `applies` to."""

    section: str
    applies: Callable[[Results], bool]
    draw: Callable[[Results], Figure]


def _has_cv(results: Results) -> bool:
    return results.cv is not None


def _has_tuned_k(results: Results) -> bool:
    return _has_cv(results) and results.has_several_ks


def _has_test_rows(results: Results) -> bool:
    return results.test is not None


def _has_roc_curve(results: Results) -> bool:
    return isinstance(results.test, ClassificationScores) and results.test.roc_auc is not None


def _compares_transforms(results: Results) -> bool:
    has_transform = results.tried["transform"] != ["none"]
    return _has_cv(results) and has_transform and len(results.grid.distances) > 1


def _has_learnt_distance(results: Results) -> bool:
    return results.learnt_distance is not None


def _has_regions(results: Results) -> bool:
    return results.task == "classification" and regions.has_two_numeric_features(results)


def _has_series(results: Results) -> bool:
    return results.schema.n_channels > 0


def _draw_rows(results: Results) -> Figure:
    has_classes = results.task == "classification"
    return draw_scatter(results) if has_classes else draw_shaded_scatter(results)


# By the name of the file.
_FIGURES = {
    "accuracy_curve": _FigureSpec("curve", _has_tuned_k, draw_cv_curve),
    "errors": _FigureSpec("curve", has_error_curves, draw_error_curves),
    "regions": _FigureSpec("scatter", _has_regions, regions.draw_regions),
    "fitted_curves": _FigureSpec(
        "scatter", regression.has_one_feature, regression.draw_fitted_curves
    ),
    "predicted": _FigureSpec("fit", _has_test_rows, regression.draw_predicted),
    "residuals": _FigureSpec("fit", _has_test_rows, regression.draw_residuals),
    "spaces": _FigureSpec("learnt", _compares_transforms, learnt.draw_distances),
    "importance": _FigureSpec("learnt", _has_learnt_distance, learnt.draw_importance),
    "confusion": _FigureSpec("confusion", has_classes_to_show, draw_confusion),
    "roc": _FigureSpec("positives", _has_roc_curve, two_classes.draw_roc),
    "precision_recall": _FigureSpec("positives", _has_roc_curve, two_classes.draw_precision_recall),
    "lift": _FigureSpec("positives", _has_roc_curve, two_classes.draw_lift),
    "calibration": _FigureSpec("positives", _has_roc_curve, two_classes.draw_calibration),
    "series": _FigureSpec("scatter", _has_series, draw_series),
    "scatter": _FigureSpec("scatter", lambda results: True, _draw_rows),
}


def draw_experiment_figures(
    results: Results,
    ablation: Comparison | None,
    out: Path,
    formats: list[str],
    shows_rows: bool,
    threads: int,
) -> list[Finding]:
    """Save one data set's figures, and return a finding if some of their text has no font."""
    sections = set(results.target.report_sections)
    if not shows_rows:
        sections.discard("scatter")
    drawings: Drawings = {
        name: partial(spec.draw, results)
        for name, spec in _FIGURES.items()
        if spec.section in sections and spec.applies(results)
    }
    if results.reject and results.test:
        drawings["rejection"] = partial(draw_rejection, results)
    schema = results.schema
    user_texts = [schema.label, *schema.classes, *schema.names[:_MOST_AXES]]
    if "importance" in drawings:
        names = schema.column_names
        user_texts += [names[feature] for feature in learnt.select_top_features(results)]
    if ablation:
        user_texts += map(ablation.name_experiment, ablation.rows)
        drawings["ablation"] = partial(draw_ablation, ablation)
        if collect_curves(ablation):
            drawings["curves"] = partial(draw_curves, ablation)
    return save_figures(drawings, user_texts, out, formats, threads)


def draw_overview_figures(
    comparison: Comparison, ranking: "Ranking", out: Path, formats: list[str]
) -> list[Finding]:
    """Save the figures over several data sets, and return a finding if some text has no font."""
    from knnlab.report.figures.ranks import draw_ranks  # SciPy's statistics are slow to import.

    drawings: Drawings = {}
    if collect_curves(comparison):
        drawings["curves"] = partial(draw_curves, comparison)
    if ranking.tested:
        drawings["ranks"] = partial(draw_ranks, ranking)
    user_texts = [*comparison.datasets, *map(comparison.name_experiment, comparison.rows)]
    return save_figures(drawings, user_texts, out, formats)
