"""The training error beside the validation error at each k, which shows a small k overfitting."""

from matplotlib.figure import Figure

from knnlab.diagnostics.training_error import ERROR_SCORES, ErrorCurves
from knnlab.report.figures import style
from knnlab.report.formatting import format_number
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.store import arrays


def has_error_curves(results: Results) -> bool:
    """Return whether the errors were measured at more than one k."""
    return results.cv is not None and len(arrays.load(results.inputs["select"], ErrorCurves).ks) > 1


def draw_error_curves(results: Results) -> Figure:
    """Draw the two curves that `select` measured, and the final model's own CV error."""
    errors = arrays.load(results.inputs["select"], ErrorCurves)
    figure, axes = style.make_figure()
    for values, line_format, colour, label in (
        (errors.training, "s--", style.ORANGE, fill("training rows")),
        (errors.validation, "o-", style.BLUE, fill("cross-validation")),
    ):
        axes.plot(errors.ks, values, line_format, color=colour, ms=4, label=label, clip_on=False)
    score_name = ERROR_SCORES.get(results.task, "accuracy")
    cv_score = results.get_cv_score(score_name)
    assert cv_score
    model_error = 1 - cv_score.mean if score_name == "accuracy" else cv_score.mean
    label = fill("the final model in CV, {error}", error=format_number(score_name, model_error))
    axes.axhline(model_error, color=style.INK, lw=1, ls=":", label=label)

    style.format_k_axis(axes, errors.ks.tolist())
    highest_error = max(errors.validation.max(), errors.training.max(), model_error)
    if results.task == "classification":
        axes.set_ylim(0, max(0.01, 1.08 * highest_error))
        axes.set_ylabel(fill("Error rate, with equal votes"))
    else:
        axes.set_ylim(0, 1.08 * highest_error or 1)
        score = results.describe_score(score_name)
        axes.set_ylabel(fill("{score}, with equal weights", score=score))
    axes.grid(axis="y")
    figure.legend(loc=style.BELOW_AXES, ncols=2, columnspacing=1)
    return figure
