"""`summary.json`. It holds no times or paths, so that equal runs give equal bytes."""

from knnlab.diagnostics.finding import Finding
from knnlab.methods.candidates import SelectedModel
from knnlab.report import wording
from knnlab.report.results import Results
from knnlab.store.files import FORMAT, Json

_OF_RIVALS = ("score", "difference", "low", "high", "p_holm")


def _choice(own: SelectedModel) -> Json:
    return {
        "selected": own.first.to_keys(),
        "blend": [m.to_keys() for m in own.members],
        "cutoff": own.cutoff,
    }


def summary(results: Results, findings: list[Finding]) -> Json:
    schema, splits = results.schema, len(results.parts)
    accuracies = results.outcomes.scores("accuracy").tolist() if results.test else [None] * splits
    editing = None
    if results.removed is not None:
        editing = {
            "training_rows": sum(len(part.train) for part in results.parts),
            "removed": results.removed_sizes,
        }
    return {
        "format": FORMAT,
        "name": results.settings.name,
        "run": results.task.key,
        "data": {
            "rows": int(results.class_sizes.sum()),
            "label": schema.label,
            "features": schema.names,
            "kind": schema.kind,
            "terms": len(results.first_terms) if schema.cuts else None,
            "left_out": schema.left_out,
            "classes": schema.classes,
            "training_classes": results.criteria.options.training_classes,
            "positive": results.positive_name,
            "group": results.grouping and vars(results.grouping),
            "resolved": results.inputs["ingest"].json("resolved_data.json"),
        },
        "tried": {key: getattr(results.settings, key) for key in ("model", "select")},
        **_choice(results.choice),
        "cv": results.cv
        and {"score": results.criteria.by, **results.cv, "scores": results.selection["cv"]},
        "test": results.test,
        "rivals": results.rivals
        and {
            row["variant"]: {key: row.get(key) for key in _OF_RIVALS}
            for row in results.rivals.rows[1:]
        },
        "splits": [
            _choice(own) | {"accuracy": accuracy}
            for own, accuracy in zip(results.choices, accuracies, strict=True)
        ],
        "editing": editing,
        "notes": wording.notes(results),
        "findings": [vars(finding) for finding in findings],
    }
