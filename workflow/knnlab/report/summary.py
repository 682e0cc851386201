"""`summary.json`. It holds no times or paths, so that equal runs give equal bytes."""

from knnlab.evaluation import scoring
from knnlab.finding import Finding
from knnlab.methods.candidates import SelectedModel
from knnlab.methods.tasks import DEFAULT_SCORES
from knnlab.records.codec import encode_record
from knnlab.report.comparison import Comparison
from knnlab.report.records import DatasetSummary
from knnlab.report.results import Results
from knnlab.report.uncertainty import score_coverage, score_rejection
from knnlab.store.files import FORMAT, Json


def build_summary(
    results: Results, run_key: str, notes: list[str], findings: list[Finding]
) -> Json:
    """Return the content of an experiment's summary. `run_key` is the key of its report's task."""
    return {
        "format": FORMAT,
        "name": results.settings.name,
        "run": run_key,
        "data": _summarize_data(results),
        "tried": {"model": results.settings.model, "select": results.settings.select},
        **_summarize_model(results.final_model),
        "cv": _summarize_cv(results),
        "test": _summarize_test(results),
        "rejection": encode_record(score_rejection(results)),
        "coverage": encode_record(score_coverage(results)),
        "rivals": _summarize_rivals(results.rivals) if results.rivals else None,
        "splits": _summarize_splits(results),
        "editing": _summarize_editing(results),
        "notes": notes,
        "findings": [finding.to_published() for finding in findings],
    }


def summarize_for_overview(results: Results) -> DatasetSummary:
    """Return what the report over several data sets shows of this one."""
    cv_score = results.get_cv_score(results.score_name)
    score = cv_score.mean if cv_score else None
    interval = None
    if results.test:
        score = results.test.score.value
        interval = results.test.score.interval
    return DatasetSummary(
        rows=results.n_rows,
        features=len(results.schema.features),
        classes=len(results.classes),
        selected=results.final_model.first.to_keys(),
        score_name=results.score_name,
        score=score,
        interval=interval,
        measured_on="test" if results.test else "cv",
    )


def _summarize_data(results: Results) -> Json:
    schema = results.schema
    order = results.order
    return {
        "rows": results.n_rows,
        "task": results.task,
        "label": schema.label,
        "features": schema.names,
        "kind": schema.kind,
        "terms": results.n_terms,
        "encoders": [vars(encoding.identity) for encoding in results.encodings.values()],
        "left_out": schema.left_out,
        "classes": schema.classes,
        "training_classes": results.selection_settings.options.training_classes,
        "positive": results.positive_name,
        "group": encode_record(results.grouping),
        "time": {"column": order.time, "automatic": order.automatic} if order.time else None,
        "serial": order.serial,
        "resolved": results.inputs["ingest"].json("resolved_data.json"),
    }


def _summarize_model(model: SelectedModel) -> Json:
    return {
        "selected": model.first.to_keys(),
        "blend": [member.to_keys() for member in model.members],
        "cutoff": model.cutoff,
    }


def _summarize_cv(results: Results) -> Json | None:
    if results.cv is None:
        return None
    return {
        "score": results.selection_settings.by,
        "mean": results.cv.mean,
        "se": results.cv.se,
        "scores": encode_record(results.selection.cv_scores),
    }


def _summarize_test(results: Results) -> Json | None:
    """Return the test scores as they were saved, with each reason for no interval only as text."""
    if results.test_json is None:
        return None
    test: Json = encode_record(results.test_json | {"blocked": results.blocked_score})
    estimates = [test.get(key) for key in ("score", "balanced", "blocked")]
    for estimate in filter(None, [*estimates, *test.get("scores", {}).values()]):
        estimate.pop("obstacle", None)
    return test


def _summarize_rivals(rivals: Comparison) -> Json:
    return {
        row.variant: {
            "score": row.score,
            "difference": row.difference,
            "low": row.low,
            "high": row.high,
            "p_holm": row.p_holm,
        }
        for row in rivals.rows[1:]
    }


def _summarize_splits(results: Results) -> list[Json]:
    name = DEFAULT_SCORES[results.task]
    values: list[float | None] = [None] * len(results.splits)
    if results.test:
        pooled = results.predictions.predictions
        values = [scoring.score(name, pooled[span]) for span in results.predictions.spans]
    return [
        _summarize_model(model) | {name: value}
        for model, value in zip(results.split_models, values, strict=True)
    ]


def _summarize_editing(results: Results) -> Json | None:
    if results.removed is None:
        return None
    return {"training_rows": results.n_training_rows, "removed": results.removed.class_sizes}
