"""The step that makes the features, labels, groups and findings of files or generated data."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from knnlab.diagnostics import describe
from knnlab.features.assemble import Dataset, infer_dataset, replay_dataset
from knnlab.features.dataset import Grouping, ResolvedData, RowMetadata
from knnlab.features.groups import BaseGroups, GroupingOptions
from knnlab.io.generator import generate
from knnlab.io.readers.request import Hints
from knnlab.io.table import Table
from knnlab.model_selection.folds import count_test_rows
from knnlab.pipeline.steps.features import save_features
from knnlab.pipeline.steps.reading import open_table
from knnlab.schema.settings import ColumnSettings
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> Json:
    """Save the data set in `out`, and return the facts that the planner needs."""
    settings = ColumnSettings.from_json(task.settings["choices"])
    data = _load_dataset(task, settings)
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(
            save_features, out, data.features, data.schema.names, task.inputs.get("base")
        )
        summaries = describe.summarize_features(data)
    arrays.save(out, data.rows)
    findings = describe.list_findings(data, summaries, settings.drop)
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
    return saving.result() | {
        "rows": len(data.rows.labels),
        "kind": data.schema.kind,
        "is_sparse": data.schema.is_sparse,
        "width": data.effective_width,
        "class_sizes": data.class_sizes,
        "features": data.schema.names,
        "classes": data.schema.classes,
        "group": vars(data.groups.grouping) if data.groups.grouping else None,
        "most_folds": data.groups.most_folds,
        "may_group": data.groups.may_be_detected,
        "asks": not task.settings["choices"].get("archived"),
    }


def _load_dataset(task: Task, settings: ColumnSettings) -> Dataset:
    with ExitStack() as open_files:

        def read(key: str, hints: Hints, label: str | None) -> Table:
            if "generate" in task.settings:
                return generate(**task.settings["generate"])
            return open_files.enter_context(open_table(task, key, hints, label))

        read_training = partial(read, "data.path")
        read_test = partial(read, "data.test_path") if "data.test_path" in task.settings else None
        base = _load_base(task)
        archived = task.settings["choices"].get("archived")
        if archived:
            resolved = ResolvedData.from_json(archived)
            return replay_dataset(read_training, read_test, settings, resolved, base, task.threads)
        grouping = GroupingOptions(task.settings["folds"], base, partial(_find_training, task))
        return infer_dataset(read_training, read_test, settings, grouping, task.threads)


def _load_base(task: Task) -> BaseGroups | None:
    base = task.inputs.get("base")
    if base is None:
        return None
    group = base.facts["group"]
    return BaseGroups(arrays.load(base, RowMetadata), Grouping(**group) if group else None)


def _find_training(task: Task, n_rows: int) -> slice:
    """Return the rows of `data.path` that are not in a test set fixed by `first` or `last`."""
    test_rows = task.settings["test_rows"]
    if test_rows is None:
        return slice(n_rows)
    n_test = count_test_rows(n_rows, test_rows["test_ratio"])
    return slice(n_test, n_rows) if test_rows["method"] == "first" else slice(n_rows - n_test)
