"""From the first table, and a test table if there is one, to a data set."""

from dataclasses import dataclass, replace

import numpy as np

from knnlab.data import convert
from knnlab.data.align import Aligned, align
from knnlab.data.dataset import Features, Rows
from knnlab.data.infer import infer
from knnlab.data.label import is_unlabelled
from knnlab.data.schema import Choices, Schema
from knnlab.data.table import Table
from knnlab.data.vocabulary import Vocabulary, in_order
from knnlab.knn.twins import distinct_rows
from knnlab.knn.types import Bools, Ints
from knnlab.limits import enforce
from knnlab.text import shorten


@dataclass(frozen=True)
class Dataset:
    """`identifiers` has a cell for each row. `unlabelled` counts the rows left out."""

    schema: Schema
    features: Features
    rows: Rows
    identifiers: dict[str, list[str]]
    unlabelled: int


def first_file(table: Table, choices: Choices) -> tuple[Aligned, Schema]:
    table = table.without_blank_columns()
    return Aligned(table, {name: i for i, name in enumerate(table.names)}), infer(table, choices)


def _labels(file: Aligned, schema: Schema, classes: Vocabulary) -> Ints:
    column = file.table.labels or file.table.columns[file.positions[schema.label]]
    codes = classes.codes(file.table, schema.label, column.cells, is_unlabelled, grow=True)
    enforce("classes", len(classes.names), f"{file.table.file}, column {shorten(schema.label)}")
    if (codes < 0).all():
        raise file.table.error(
            f"no row has a label in column {shorten(schema.label)}. Check data.label; "
            "unlabelled rows belong in predict.path."
        )
    return codes


def _groups(files: list[Aligned], schema: Schema, labelled: list[Bools]) -> Ints:
    """A row without a group is a group of its own."""
    known = Vocabulary([], "keep")
    found: list[Ints] = []
    for file, keep in zip(files, labelled, strict=True):
        codes = np.full(len(keep), -1)
        if column := file.column(schema.group):
            codes[:] = known.codes(file.table, column.header, column.cells, is_unlabelled, True)
        if found and (shared := keep & (codes >= 0) & np.isin(codes, found[0])).any():
            raise file.table.cell_error(
                file.positions[str(schema.group)],
                int(shared.argmax()),
                "is a group of the training file too, and would be on both sides. Move the "
                "group to one file, or rename it if it is another group.",
            )
        found.append(codes[keep])
    groups = np.concatenate(found)
    return np.where(groups < 0, len(known.names) + np.arange(len(groups)), groups)


def assemble(first: Aligned, schema: Schema, test: Table | None, by_twins: bool) -> Dataset:
    """With `by_twins`, equal feature rows are groups."""
    classes = Vocabulary([], schema.letter_case)
    files, codes = [first], [_labels(first, schema, classes)]
    if len(classes.names) < 2:
        raise first.table.error(
            f"the label column {shorten(schema.label)} has only one class, "
            f"'{shorten(classes.names[0])}'. At least two are needed; check data.label."
        )
    if test is not None:
        files.append(align(test, schema, labelled=True))
        codes.append(_labels(files[1], schema, classes))
    schema = replace(schema, classes=in_order(classes.names))
    place = {name: number for number, name in enumerate(schema.classes)}
    recode = np.array([place[name] for name in classes.names], dtype=np.int32)

    labelled = [some >= 0 for some in codes]
    matrices = [convert.features(file, schema) for file in files]
    keep = np.concatenate(labelled)
    values = np.concatenate(matrices) if test is not None else matrices[0]
    values = values if keep.all() else values[keep]
    twins = distinct_rows(values)[1].astype(np.int32)
    groups = _groups(files, schema, labelled) if schema.group else twins[: None if by_twins else 0]
    rows = Rows(
        labels=recode[np.concatenate(codes)[keep]],
        numbers=np.concatenate([np.flatnonzero(some) + 1 for some in labelled]).astype(np.int32),
        from_test_file=np.arange(len(values)) >= labelled[0].sum(),
        twins=twins,
        groups=groups,
    )
    # Only test rows are ever shown with their identifiers, and a test file supplies all of those.
    before = [""] * (len(values) - int(labelled[-1].sum()))
    identifiers = {
        name: before
        + [cell for cell, kept in zip(cells, labelled[-1].tolist(), strict=True) if kept]
        for name, cells in convert.identifiers(files[-1], schema).items()
    }
    return Dataset(schema, Features(values, schema.levels), rows, identifiers, int((~keep).sum()))
