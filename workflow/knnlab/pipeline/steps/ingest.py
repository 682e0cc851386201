"""Features, labels, groups, column kinds and findings, from files or the generator."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from knnlab.diagnostics import describe
from knnlab.features.assemble import Dataset, assemble, first_file
from knnlab.features.dataset import Grouping, RowMetadata
from knnlab.io.generator import generate
from knnlab.io.read import first_hints, later_hints
from knnlab.pipeline.steps.features import save_features
from knnlab.pipeline.steps.reading import source_table
from knnlab.schema.columns import Choices
from knnlab.schema.groups import Base, GroupingOptions
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning.splits import held_out_count


def _base(task: Task) -> Base | None:
    if (base := task.inputs.get("base")) is None:
        return None
    return Base(
        arrays.load(base, RowMetadata), base.facts["group"] and Grouping(**base.facts["group"])
    )


def _find_training(task: Task, n_rows: int) -> slice:
    """Return the rows of `data.path` that are not in a test set fixed by `first` or `last`."""
    test_rows = task.settings["test_rows"]
    if test_rows is None:
        return slice(n_rows)
    n_test = held_out_count(n_rows, test_rows["test_ratio"])
    return slice(n_test, n_rows) if test_rows["method"] == "first" else slice(n_rows - n_test)


def _dataset(task: Task) -> Dataset:
    settings, choices = task.settings, Choices.from_json(task.settings["choices"])
    with ExitStack() as files:
        if "generate" in settings:
            table = generate(**settings["generate"])
        else:
            hints, label = first_hints(choices), next(iter(choices.label), None)
            table = files.enter_context(source_table(task, "data.path", hints, label))
        first, schema = first_file(table, choices)
        test = None
        if "data.test_path" in settings:
            hints = later_hints(schema, labelled=True, asks=not choices.archived)
            test = files.enter_context(source_table(task, "data.test_path", hints, schema.label))
        grouping = GroupingOptions(settings["folds"], _base(task), partial(_find_training, task))
        return assemble(first, schema, test, choices, grouping, task.threads)


def run(task: Task, out: Path) -> Json:
    data = _dataset(task)
    with ThreadPoolExecutor(1) as pool:
        saved = pool.submit(
            save_features, out, data.features, data.schema.names, task.inputs.get("base")
        )
        summaries = describe.summarize(data)
    arrays.save(out, data.rows)
    description = {
        "features": [vars(summary) for summary in summaries],
        "findings": [
            vars(finding)
            for finding in describe.findings(data, summaries, task.settings["choices"]["drop"])
        ],
    }
    files = {
        "schema": data.schema.to_json(),
        "identifiers": data.identifiers,
        "description": description,
    }
    for name, content in files.items():
        (out / f"{name}.json").write_text(json.dumps(content), encoding="ascii")
    values, levels = data.features.values, data.features.levels
    labels = data.rows.labels[~data.rows.from_test_file]
    return saved.result() | {
        "rows": len(data.rows.labels),
        "kind": data.schema.kind,
        "is_sparse": data.schema.is_sparse,
        # For costs. A stored value of a sparse row takes about as long as two of a dense one.
        "width": 2 * values.size // len(values) + 5
        if data.schema.is_sparse
        else int(levels.clip(1).sum()),
        "class_sizes": np.bincount(labels, minlength=len(data.schema.classes)).tolist(),
        "features": data.schema.names,
        "classes": data.schema.classes,
        "group": data.groups.grouping and vars(data.groups.grouping),
        "most_folds": data.groups.most_folds,
        "may_group": data.groups.may_be_detected,
        "asks": not task.settings["choices"].get("archived"),
    }
