"""The training error beside the validation error at each k, which shows a small k overfitting."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from knnlab.diagnostics.training_error import ERROR_SCORES, ErrorCurves
from knnlab.report.figures import style
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.store import arrays


def draw_error_curves(results: Results) -> Figure:
    """Draw the two curves that `select` measured."""
    errors = arrays.load(results.inputs["select"], ErrorCurves)
    figure, axes = style.make_figure()
    for values, line_format, colour, label in (
        (errors.training, "s--", style.ORANGE, fill("training rows")),
        (errors.validation, "o-", style.BLUE, fill("cross-validation")),
    ):
        axes.plot(errors.ks, values, line_format, color=colour, ms=4, label=label, clip_on=False)
    style.format_k_axis(axes, errors.ks.tolist())
    highest_error = max(errors.validation.max(), errors.training.max())
    if results.task == "classification":
        axes.set_ylim(0, max(0.01, 1.08 * highest_error))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylabel(fill("Error, with equal votes"))
    else:
        axes.set_ylim(0, 1.08 * highest_error or 1)
        score = results.describe_score(ERROR_SCORES[results.task])
        axes.set_ylabel(fill("{score}, with equal weights", score=score))
    axes.grid(axis="y")
    figure.legend(loc=style.BELOW_AXES, ncols=2)
    return figure
