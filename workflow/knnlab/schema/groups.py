"""Which rows stay together: those that the config says, or else one person's rows, or copies."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Bools, Ints, Numbers
from knnlab.diagnostics.finding import Finding
from knnlab.features.dataset import Grouping, RowMetadata
from knnlab.io.table import fold
from knnlab.schema import kinds
from knnlab.schema.align import Aligned
from knnlab.schema.classes import is_unlabelled
from knnlab.schema.columns import Choices, Schema
from knnlab.schema.duplicate_rows import has_copies, may_have_copies
from knnlab.schema.vocabulary import Vocabulary
from knnlab.text.phrases import format_count, format_list, format_option, shorten

_LEAST_SHARED = 0.2  # Of the rows, for an identifier to be the group.
_TRAINING_SHARE = 0.7  # Of the groups: the folds are dealt from those that are not tested.


@dataclass(frozen=True)
class Groups:
    """`codes` is (rows,), or empty without a `grouping`.

    `most_folds` has, for each identifier that many rows share, the folds that its groups allow.
    `may_be_detected` is false if no choice of training rows could lead to detecting groups.
    """

    grouping: Grouping | None
    codes: Ints
    findings: list[Finding] = field(default_factory=list)
    most_folds: list[int] = field(default_factory=list)
    may_be_detected: bool = False


@dataclass(frozen=True)
class Base:
    """An ablation's base. A variant of the same rows takes its groups, and so stays paired."""

    rows: RowMetadata
    grouping: Grouping | None


@dataclass(frozen=True)
class GroupingOptions:
    """What the detection of groups depends on, beside the data.

    An identifier becomes the group only if it has enough groups for `n_folds`. Given the number
    of rows in the first file, `find_training` returns those in which groups may be detected.
    """

    n_folds: int = 5
    base: Base | None = None
    find_training: Callable[[int], slice] = slice


def _shared_rows(codes: Ints) -> int:
    sizes = np.bincount(codes)
    return int(sizes[sizes > 1].sum())


class Finder:
    """`labelled` says for each file which of its rows are in `rows` and `values`."""

    def __init__(
        self,
        files: list[Aligned],
        labelled: list[Bools],
        schema: Schema,
        rows: RowMetadata,
        values: Numbers,
    ) -> None:
        self._files, self._labelled, self._schema = files, labelled, schema
        self._rows, self._values, self._own = rows, values, slice(int(labelled[0].sum()))

    def _by_column(self, name: str, automatic: bool) -> Ints:
        """A row without a group is a group of its own."""
        known, found = Vocabulary([], "keep"), list[Ints]()
        is_missing = is_unlabelled if automatic else ("", "?").__contains__
        for file, keep in zip(self._files, self._labelled, strict=True):
            codes = np.full(len(keep), -1)
            if column := file.column(name):
                codes[:] = known.codes(file.table, name, column.spelt, is_missing, True)
            shared = keep & (codes >= 0) & np.isin(codes, found[0] if found else [])
            if shared.any() and not automatic:
                raise file.table.cell_error(
                    file.positions[name],
                    int(shared.argmax()),
                    "is a group of the training file too, and would be on both sides. Move the "
                    "group to one file, or rename it if it is another group.",
                )
            found.append(codes[keep])
        groups = np.concatenate(found)
        return np.where(groups < 0, len(known.names) + np.arange(len(groups)), groups)

    def of(self, grouping: Grouping | None) -> Groups:
        if grouping is None:
            return Groups(None, self._rows.duplicate_ids[:0])
        if grouping.column is None:
            return Groups(grouping, self._rows.duplicate_ids)
        return Groups(grouping, self._by_column(grouping.column, grouping.automatic))

    def _repeating_identifiers(self, choices: Choices) -> dict[str, Ints]:
        """Also those in `data.drop`, which stops a column being a feature but not the leak."""
        table, schema = self._files[0].table, self._schema
        dropped = table.find_all(choices.drop, "data.drop")
        named = [table.names[i] for i in dropped if kinds.has_identifier_header(table, i)]
        repeating = [
            name
            for name in (*schema.identifiers, *named)
            if 1 < len(table.columns[table.positions[name]].cells.distinct) < len(table)
        ]
        codes = {name: self._by_column(name, automatic=True) for name in repeating}
        return {name: own for name, own in codes.items() if _shared_rows(own[self._own])}

    def _most_folds(self, codes: Ints, rows: slice) -> int:
        labels = self._rows.labels[rows]
        codes = codes[rows].astype(np.int64)
        classes = int(labels.max()) + 1
        each = np.bincount(np.unique(codes * classes + labels) % classes)
        return min(int(each[each > 0].min()), round(_TRAINING_SHARE * len(np.unique(codes))))

    def _has_copies(self, rows: slice) -> bool:
        duplicate_ids = self._rows.duplicate_ids[rows]
        if rows.start:
            _, duplicate_ids = factorize(duplicate_ids)
        return has_copies(self._values[rows], self._rows.labels[rows], duplicate_ids)

    def decide(self, choices: Choices, options: GroupingOptions) -> Groups:
        """Return the groups that are named, archived or inherited, and otherwise detect some."""
        archived, word = choices.archived, fold(choices.group or "")
        base = options.base
        if self._schema.group:
            return self._explained(self.of(Grouping(self._schema.group)), {})
        may_inherit = not archived or (archived.group or {}).get("inherited")
        if base and may_inherit and np.array_equal(base.rows.numbers, self._rows.numbers):
            inherited = base.grouping and replace(base.grouping, inherited=True)
            return self._explained(Groups(inherited, base.rows.groups), {})
        if word == "duplicates":
            return self.of(Grouping())
        if word == "none" or archived:
            grouping = Grouping(**archived.group) if archived and archived.group else None
            return self._explained(self.of(grouping), self._repeating_identifiers(choices))
        return self._detect(choices, options)

    def _detect(self, choices: Choices, options: GroupingOptions) -> Groups:
        """Group by an identifier that many training rows share, or else by duplicate rows."""
        training = options.find_training(self._own.stop)
        repeating = self._repeating_identifiers(choices)
        may_be_detected = bool(repeating) or may_have_copies(self._rows.duplicate_ids[self._own])
        most_folds = {
            name: self._most_folds(codes, training)
            for name, codes in repeating.items()
            if _shared_rows(codes[training]) >= _LEAST_SHARED * len(codes[training])
        }
        names = [name for name, most in most_folds.items() if most >= options.n_folds]
        if len(names) > 1:
            raise self._files[0].table.error(
                f"rows share their {' and their '.join(map(shorten, names))}, so one of them must "
                "keep its rows together. Set data.group to it, or to none."
            )
        if names:
            groups = Groups(Grouping(names[0], automatic=True), repeating.pop(names[0]))
        else:
            groups = self.of(Grouping(automatic=True) if self._has_copies(training) else None)
        return replace(
            self._explained(groups, repeating),
            most_folds=list(most_folds.values()),
            may_be_detected=may_be_detected,
        )

    def _explained(self, groups: Groups, repeating: dict[str, Ints]) -> Groups:
        """With findings on what was grouped unasked, and on the repeats that were not."""
        grouping, own, findings = groups.grouping, self._own, []
        if grouping and grouping.automatic:
            codes = groups.codes[own]
            what = f"share their {shorten(grouping.column)}" if grouping.column else "are copies"
            findings.append(
                Finding(
                    "grouped_rows",
                    f"{_shared_rows(codes):,} of {format_count(len(codes), 'row')} {what}, so they were "
                    f"kept together, as {format_count(len(np.unique(codes)), 'group')}, in every random "
                    f"split and in cross-validation; {format_option('data.group', 'none')} turns "
                    "that off.",
                )
            )
        if repeating:
            shares = (f"{name} ({_shared_rows(c[own]):,} rows)" for name, c in repeating.items())
            findings.append(
                Finding(
                    "repeated_identifier",
                    f"Rows share their {format_list(shares)}, and were not kept together for it, which "
                    "flatters the score if they are alike; "
                    f"{format_option('data.group', next(iter(repeating)))} keeps them together.",
                )
            )
        if (grouping is None or grouping.column) and self._splits_copies(groups):
            findings.append(
                Finding(
                    "duplicate_rows",
                    f"{_shared_rows(self._rows.duplicate_ids[own]):,} rows are copies that can fall on "
                    "both sides of a split or fold, which flatters the score; remove the copies, "
                    f"or use {format_option('data.group', 'duplicates')}.",
                )
            )
        return replace(groups, findings=findings)

    def _splits_copies(self, groups: Groups) -> bool:
        duplicate_ids = self._rows.duplicate_ids[self._own]
        if groups.grouping:
            pairs = groups.codes[self._own].astype(np.int64) * len(duplicate_ids) + duplicate_ids
            if len(np.unique(pairs)) == duplicate_ids.max() + 1:
                return False
        return self._has_copies(self._own)
