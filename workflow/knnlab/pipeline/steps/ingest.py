"""The step that makes the features, labels, groups and findings of files or generated data."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from knnlab.diagnostics import describe
from knnlab.features.assemble import Dataset, infer_dataset, replay_dataset
from knnlab.features.contents import CONTENTS_FILE
from knnlab.features.dataset import RowMetadata
from knnlab.features.groups import BaseGroups, GroupingOptions
from knnlab.io.generator import generate
from knnlab.io.readers.request import Hints
from knnlab.io.table import Table
from knnlab.model_selection.folds import count_test_rows
from knnlab.pipeline.steps.features import save_features
from knnlab.pipeline.steps.reading import open_table
from knnlab.preprocess.scaling import needs_filling
from knnlab.records.reading import DataSource, FixedTestRows, IngestResult, IngestSettings
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import read_result, save_record
from knnlab.store.task import Task


def run(settings: IngestSettings, task: Task, out: Path) -> IngestResult:
    """Save the data set in `out`, and return what the plan needs to know of it."""
    data = _read_dataset(settings, task)
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(
            save_features, out, data.features, data.schema.names, task.inputs.get("base")
        )
        summaries = describe.summarize_features(data)
    arrays.save(out, data.rows)
    if data.time_columns:
        arrays.save(out, data.times)
    if data.label_sets:
        arrays.save(out, data.label_sets)
    if data.contents:
        save_record(out / CONTENTS_FILE, data.contents)
    findings = describe.list_findings(data, summaries, settings.columns.drop)
    documents = {
        "schema.json": data.schema.to_json(),
        "resolved_data.json": data.resolved.to_json(),
        "identifiers.json": data.identifiers,
        "description.json": {
            "features": [vars(summary) for summary in summaries],
            "findings": [finding.to_stored() for finding in findings],
        },
    }
    for name, content in documents.items():
        (out / name).write_text(json.dumps(content), encoding="ascii")
    return IngestResult(
        rows=len(data.rows.labels),
        width=data.effective_width,
        kind=data.schema.kind,
        task=data.schema.task,
        is_sparse=data.schema.is_sparse,
        has_missing=needs_filling(data.features.values, data.schema.n_channels),
        n_channels=data.schema.n_channels,
        features=data.schema.names,
        classes=data.schema.classes,
        class_sizes=data.class_sizes,
        group=data.groups.grouping,
        most_folds=data.groups.most_folds,
        may_group=data.groups.may_be_detected,
        time_columns=data.time_columns,
        columns_of_base=saving.result(),
    )


def _read_dataset(settings: IngestSettings, task: Task) -> Dataset:
    """Read the rows, and infer what their columns mean unless the settings have that resolved."""
    sources = settings.sources
    base = _load_groups(task.inputs["base"]) if "base" in task.inputs else None
    with ExitStack() as open_files:

        def read(source: DataSource | None, hints: Hints, label: str | None) -> Table:
            if source is None:
                assert sources.generate
                return generate(**sources.generate, task=settings.columns.task)
            return open_files.enter_context(open_table(source, task, hints, label))

        read_training = partial(read, sources.training)
        read_test = partial(read, sources.test) if sources.test else None
        if settings.resolved:
            return replay_dataset(
                read_training, read_test, settings.columns, settings.resolved, base, task.threads
            )
        find_training = partial(_find_training_rows, settings.fixed_test_rows)
        grouping = GroupingOptions(settings.n_folds, base, find_training)
        return infer_dataset(read_training, read_test, settings.columns, grouping, task.threads)


def _load_groups(ingest: Artifact) -> BaseGroups:
    return BaseGroups(arrays.load(ingest, RowMetadata), read_result(ingest, IngestResult).group)


def _find_training_rows(test_rows: FixedTestRows | None, n_rows: int) -> slice:
    """Return the rows of `data.path` that are not in a test set fixed by `first` or `last`."""
    if test_rows is None:
        return slice(n_rows)
    n_test = count_test_rows(n_rows, test_rows.test_ratio)
    return slice(n_test, n_rows) if test_rows.method == "first" else slice(n_rows - n_test)
