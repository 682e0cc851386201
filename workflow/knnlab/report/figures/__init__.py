"""The figures. Each module draws one."""

from pathlib import Path

from knnlab.common.finding import Finding
from knnlab.report.figures import ablation, confusion, curve, precision_recall, scatter, style
from knnlab.report.results import Results


def draw_all(results: Results, out: Path) -> list[Finding]:
    """Returns a finding if some of the user's characters have no font."""
    wanted = {
        "accuracy_curve": results.cv and curve,
        "confusion": results.test and confusion,
        "precision_recall": (
            results.test and results.test.get("roc_auc") is not None and precision_recall
        ),
        "scatter": scatter,
        "ablation": results.comparison and ablation,
    }
    schema = results.schema
    texts = [schema.label, *schema.classes, *(row["variant"] for row in results.comparison)]
    fonts, missing = style.fonts_for(texts + scatter.axis_names(schema))
    with style.paper(fonts):
        for name, module in wanted.items():
            if module:
                module.draw(results).savefig(out / f"{name}.png", metadata={"Software": None})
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
