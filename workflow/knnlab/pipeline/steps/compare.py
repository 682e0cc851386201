"""The step that compares each variant and rival with the base under the same condition."""

from dataclasses import replace
from pathlib import Path

from knnlab.evaluation.comparison import TestResults, compare_experiments
from knnlab.evaluation.training_variance import describe_tuning
from knnlab.features.dataset import RowMetadata
from knnlab.methods.scores import SCORES
from knnlab.pipeline.steps.labelled_data import load_target
from knnlab.pipeline.steps.loading import load_selection
from knnlab.pipeline.steps.row_order import load_with_units
from knnlab.records.reading import IngestResult
from knnlab.records.splitting import SplitResult
from knnlab.records.testing import COMPARISON_FILE, CompareSettings, ComparisonRow
from knnlab.records.tuning import SelectResult, SelectSettings
from knnlab.schema.vocabulary import canonicalize
from knnlab.store import arrays
from knnlab.store.records import read_result, read_settings, save_record
from knnlab.store.task import Task
from knnlab.text.translation import compose


def run(settings: CompareSettings, task: Task, out: Path) -> None:
    """Save a `ComparisonRow` for each experiment. They are loaded one at a time."""
    experiments = (
        (_make_untested_row(settings, task, number), _load_test_results(settings, task, number))
        for number in range(len(settings.names))
    )
    save_record(out / COMPARISON_FILE, compare_experiments(experiments, settings.score))


def _make_untested_row(settings: CompareSettings, task: Task, number: int) -> ComparisonRow:
    """Return an experiment's row with no test score, and its CV score if it has no test rows."""
    name = settings.names[number]
    select = task.inputs[f"select/{number}"]
    sizes = read_result(task.inputs[f"split/{number}"], SplitResult).sizes
    positive = read_settings(select, SelectSettings).selection.options.positive
    positive_name = None
    if positive is not None and SCORES[settings.score].depends_on_positive:
        positive_name = read_result(task.inputs[f"ingest/{number}"], IngestResult).classes[positive]
    is_rival = name in settings.rivals
    row = ComparisonRow(
        variant=name,
        rival=is_rival,
        training_rows=sizes.n_training_rows / sizes.n_splits,
        kept=None if is_rival else read_result(select, SelectResult).kept_share,
        positive=positive_name,
    )
    if f"predict/{number}" in task.inputs:
        return row
    cv_score = (load_selection(select).cv_scores or {}).get(settings.score)
    score = cv_score.mean if cv_score else None
    return replace(row, score=score, measured_on="cv", why=compose("it has no test set"))


def _load_test_results(settings: CompareSettings, task: Task, number: int) -> TestResults | None:
    """Return what a paired test needs of one experiment, or None if it has no test rows."""
    if f"predict/{number}" not in task.inputs:
        return None
    ingest = task.inputs[f"ingest/{number}"]
    select = task.inputs[f"select/{number}"]
    rows = arrays.load(ingest, RowMetadata)
    classes = read_result(ingest, IngestResult).classes
    predictions, groups = load_with_units(
        task.inputs[f"predict/{number}"], ingest, task.inputs[f"split/{number}"]
    )
    select_settings = read_settings(select, SelectSettings)
    is_rival = settings.names[number] in settings.rivals
    n_candidates = 1 if is_rival else len(select_settings.grid)
    models = load_selection(select).of_splits
    return TestResults(
        replace(predictions, row=rows.numbers[predictions.row]),
        class_keys=[canonicalize(name) for name in classes],
        class_sizes=load_target(ingest).count_classes(rows.labels[~rows.from_test_file]),
        groups=groups,
        options=select_settings.selection.options.for_testing(),
        tuning=describe_tuning(
            predictions, groups, models, n_candidates, select_settings.selection
        ),
    )
