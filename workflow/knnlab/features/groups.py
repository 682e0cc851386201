"""Which rows stay together: those that the config says, or one subject's rows, or duplicates."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from knnlab.arrays.duplicates import factorize
from knnlab.arrays.types import Bools, Ints, Matrix
from knnlab.features.dataset import RowMetadata
from knnlab.io.spelling import normalize_name
from knnlab.schema import kinds
from knnlab.schema.align import AlignedTable
from knnlab.schema.classes import is_unlabelled
from knnlab.schema.columns import Schema
from knnlab.schema.duplicate_rows import (
    count_repeated_rows,
    has_excess_duplicates,
    may_have_excess_duplicates,
)
from knnlab.schema.resolved import Grouping
from knnlab.schema.settings import ColumnSettings
from knnlab.schema.vocabulary import MISSING, Vocabulary
from knnlab.text.phrases import shorten

_MIN_SHARED = 0.2  # The share of rows that must repeat an identifier for it to be the group.
_TRAINING_SHARE = 0.7  # Of the groups: the folds are made of those that are not tested.


@dataclass(frozen=True)
class Groups:
    """Each row's group in `codes` (rows,), which is empty without a `grouping`.

    The other fields tell the planner what detection depended on. `most_folds` has, for each
    identifier that many rows share, the number of folds that its groups allow. `may_be_detected`
    is false if no choice of training rows could lead to detecting groups.
    """

    grouping: Grouping | None
    codes: Ints
    most_folds: list[int] = field(default_factory=list)
    may_be_detected: bool = False


@dataclass(frozen=True)
class BaseGroups:
    """The rows of an ablation's base. A variant with the same rows takes their groups."""

    rows: RowMetadata
    grouping: Grouping | None


@dataclass(frozen=True)
class GroupingOptions:
    """What the detection of groups depends on, beside the data.

    An identifier becomes the group only if it has enough groups for `n_folds`. Given the number
    of rows in the training file, `find_training` returns those in which groups may be detected.
    """

    n_folds: int = 5
    base: BaseGroups | None = None
    find_training: Callable[[int], slice] = slice


@dataclass(frozen=True)
class GroupCounts:
    """What the findings say about the groups, counted in the training file."""

    grouping: Grouping | None
    n_rows: int
    n_groups: int
    n_grouped_rows: int  # Those in groups of more than one.
    repeated_identifiers: dict[str, int]  # The rows that share each identifier that is no group.
    n_separable_duplicates: int  # Duplicate rows that a split can put on both sides.


def _is_blank(cell: str) -> bool:
    return cell in ("", "?")


@dataclass(frozen=True)
class GroupFinder:
    """Infers or applies a grouping of the labelled rows of the training file and any test file.

    `is_labelled` has a mask for each file, of its rows that are in `rows` and `values`.
    """

    files: list[AlignedTable]
    is_labelled: list[Bools]
    schema: Schema
    settings: ColumnSettings
    rows: RowMetadata
    values: Matrix

    def infer(self, options: GroupingOptions) -> Groups:
        """Return the groups that the config names or the base has, and otherwise detect some."""
        if self.schema.group:
            return self.apply(Grouping(self.schema.group))
        inherited = self._inherit(options.base)
        if inherited:
            return inherited
        keyword = normalize_name(self.settings.group or "")
        if keyword == "duplicates":
            return self.apply(Grouping())
        if keyword == "none":
            return self.apply(None)
        return self._detect(options)

    def apply(self, grouping: Grouping | None, base: BaseGroups | None = None) -> Groups:
        """Return the groups of that grouping. An inherited one takes those of the `base`."""
        if grouping is None:
            return Groups(None, self.rows.duplicate_ids[:0])
        inherited = self._inherit(base) if grouping.inherited else None
        if inherited:
            return inherited
        if grouping.column is None:
            return Groups(grouping, self.rows.duplicate_ids)
        return Groups(grouping, self._encode_column(grouping.column, grouping.automatic))

    def count(self, groups: Groups, base: BaseGroups | None) -> GroupCounts:
        """Count the rows that the groups keep together, and the repeats that they do not."""
        grouping = groups.grouping
        codes = groups.codes[self._training_file]
        # A grouping that the config chose is not second-guessed, and a base reports for itself.
        is_chosen = grouping is not None and not grouping.automatic
        repeated = {}
        if not is_chosen and not self._inherit(base):
            repeated = {
                name: count_repeated_rows(identifier_codes[self._training_file])
                for name, identifier_codes in self._repeating_identifiers.items()
                if grouping is None or name != grouping.column
            }
        return GroupCounts(
            grouping=grouping,
            n_rows=self._training_file.stop,
            n_groups=len(np.unique(codes)),
            n_grouped_rows=count_repeated_rows(codes),
            repeated_identifiers=repeated,
            n_separable_duplicates=self._count_separable_duplicates(groups),
        )

    @cached_property
    def _training_file(self) -> slice:
        return slice(int(self.is_labelled[0].sum()))

    def _inherit(self, base: BaseGroups | None) -> Groups | None:
        """Return the base's groups if it has the same rows, so that the variant stays paired."""
        if base is None or not np.array_equal(base.rows.numbers, self.rows.numbers):
            return None
        grouping = replace(base.grouping, inherited=True) if base.grouping else None
        return Groups(grouping, base.rows.groups)

    def _encode_column(self, name: str, automatic: bool) -> Ints:
        """Return each row's group by that column. A row without a value is a group of its own."""
        vocabulary = Vocabulary([], "keep")
        is_missing = is_unlabelled if automatic else _is_blank
        codes_of_files: list[Ints] = []
        for file, is_labelled in zip(self.files, self.is_labelled, strict=True):
            codes = np.full(len(is_labelled), MISSING)
            column = file.get_column(name)
            if column:
                codes[:] = vocabulary.encode(
                    file.table, name, column.verbatim_cells, is_missing, grow=True
                )
            if codes_of_files and not automatic:
                is_in_both = is_labelled & (codes >= 0) & np.isin(codes, codes_of_files[0])
                if is_in_both.any():
                    raise file.table.cell_error(
                        file.positions[name],
                        int(is_in_both.argmax()),
                        "is a group of the training file too, and would be on both sides. Move "
                        "the group to one file, or rename it if it is another group.",
                    )
            codes_of_files.append(codes[is_labelled])
        groups = np.concatenate(codes_of_files)
        return np.where(groups < 0, len(vocabulary.names) + np.arange(len(groups)), groups)

    @cached_property
    def _repeating_identifiers(self) -> dict[str, Ints]:
        """The groups by each identifier that rows of the training file share."""
        table = self.files[0].table
        # `data.drop` stops an identifier from being a feature, but does not stop the leak.
        dropped = [
            table.names[position]
            for position in table.find_all(self.settings.drop, "data.drop")
            if kinds.has_identifier_header(table, position)
        ]
        repeating = {}
        for name in (*self.schema.identifiers, *dropped):
            cells = table.columns[table.find(name, "data.id")].cells
            if 1 < len(cells.distinct) < len(table):
                codes = self._encode_column(name, automatic=True)
                if count_repeated_rows(codes[self._training_file]):
                    repeating[name] = codes
        return repeating

    def _count_possible_folds(self, codes: Ints, rows: slice) -> int:
        """Return how many folds could each have a group of every class."""
        labels = self.rows.labels[rows]
        if self.schema.task != "classification":
            labels = np.zeros(len(labels), dtype=np.int64)
        codes = codes[rows].astype(np.int64)
        n_classes = int(labels.max()) + 1
        groups_per_class = np.bincount(np.unique(codes * n_classes + labels) % n_classes)
        n_training_groups = round(_TRAINING_SHARE * len(np.unique(codes)))
        return min(int(groups_per_class[groups_per_class > 0].min()), n_training_groups)

    def _has_excess_duplicates(self, rows: slice) -> bool:
        duplicate_ids = self.rows.duplicate_ids[rows]
        if rows.start:
            _, duplicate_ids = factorize(duplicate_ids)
        are_classes = self.schema.task == "classification"
        return has_excess_duplicates(
            self.values[rows], self.rows.labels[rows], duplicate_ids, are_classes
        )

    def _detect(self, options: GroupingOptions) -> Groups:
        """Group by an identifier that many training rows share, or else by duplicate rows."""
        training = options.find_training(self._training_file.stop)
        repeating = self._repeating_identifiers
        most_folds = {
            name: self._count_possible_folds(codes, training)
            for name, codes in repeating.items()
            if count_repeated_rows(codes[training]) >= _MIN_SHARED * len(codes[training])
        }
        names = [name for name, n_folds in most_folds.items() if n_folds >= options.n_folds]
        if len(names) > 1:
            raise self.files[0].table.error(
                f"rows share their {' and their '.join(map(shorten, names))}, so one of them must "
                "keep its rows together. Set data.group to it, or to none."
            )
        if names:
            groups = Groups(Grouping(names[0], automatic=True), repeating[names[0]])
        else:
            groups = self.apply(
                Grouping(automatic=True) if self._has_excess_duplicates(training) else None
            )
        duplicate_ids = self.rows.duplicate_ids[self._training_file]
        return replace(
            groups,
            most_folds=list(most_folds.values()),
            may_be_detected=bool(repeating) or may_have_excess_duplicates(duplicate_ids),
        )

    def _count_separable_duplicates(self, groups: Groups) -> int:
        duplicate_ids = self.rows.duplicate_ids[self._training_file]
        if groups.grouping:
            if groups.grouping.column is None:
                return 0
            codes = groups.codes[self._training_file].astype(np.int64)
            n_pairs = len(np.unique(codes * len(duplicate_ids) + duplicate_ids))
            if n_pairs == duplicate_ids.max() + 1:  # Each set of duplicates is within one group.
                return 0
        return (
            count_repeated_rows(duplicate_ids)
            if self._has_excess_duplicates(self._training_file)
            else 0
        )
