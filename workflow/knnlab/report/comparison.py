"""The results of an ablation or of the rivals: a row for each data set, condition and variant."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from knnlab.constants import BASE, LEVEL
from knnlab.finding import Finding
from knnlab.methods.scores import SCORES
from knnlab.records.report import BaseReportSettings
from knnlab.records.testing import COMPARISON_FILE, CompareSettings, ComparisonRow
from knnlab.report.formatting import format_assignments
from knnlab.report.sentences import mark, translate
from knnlab.store.artifact import Artifact
from knnlab.store.records import load_record, read_settings


class Verdict(Enum):
    """How a variant stands against its base. The values are the words that users read."""

    BETTER = mark("better")
    WORSE = mark("worse")
    NOT_SIGNIFICANT = mark("not significant")
    NOT_TESTED = mark("not tested")
    TOO_FEW_DATASETS = mark("too few data sets")


SIGNIFICANT_VERDICTS = (Verdict.BETTER, Verdict.WORSE)


@dataclass(frozen=True)
class ExperimentRow(ComparisonRow):
    """An experiment's score and test, with its place in the study.

    It belongs to a `dataset`, and to the `condition` of that number. Its variant `changed` those
    keys, and `values` has its value of every key that is varied or crossed. `findings` are those
    that the base does not have.
    """

    dataset: str = ""
    score_name: str = ""
    condition: int = 0
    changed: list[str] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_named_by_changes(self) -> bool:
        """Whether `ablation.vary` made the variant's name from its keys and their values."""
        return bool(self.changed) and all(f"{key}=" in self.variant for key in self.changed)

    @property
    def score_interval(self) -> tuple[float, float] | None:
        """The 95% interval of the score, if it has one."""
        if self.score_low is None or self.score_high is None:
            return None
        return self.score_low, self.score_high

    @property
    def difference_interval(self) -> tuple[float, float] | None:
        """The 95% interval of the difference from the base, if it was tested."""
        if self.low is None or self.high is None:
            return None
        return self.low, self.high


@dataclass(frozen=True)
class Comparison:
    """Experiments compared in a `score`, under conditions that the `crossed` keys make."""

    score: str
    crossed: list[str]
    rows: list[ExperimentRow]

    @property
    def datasets(self) -> list[str]:
        """The names of the data sets."""
        return list(dict.fromkeys(row.dataset for row in self.rows))

    @property
    def variants(self) -> list[str]:
        """The names of the base, the variants and the rivals."""
        return list(dict.fromkeys(row.variant for row in self.rows))

    @property
    def score_names(self) -> list[str]:
        """The data sets' scores. The preset auto gives one with imbalanced classes another."""
        return list(dict.fromkeys(row.score_name for row in self.rows))

    @property
    def keys(self) -> list[str]:
        """The config keys that are crossed or varied."""
        return list(dict.fromkeys(key for row in self.rows for key in row.values))

    @property
    def measured_on(self) -> set[str]:
        """Where the scores were measured: on "test" rows, by "cv", or both."""
        return {row.measured_on for row in self.rows}

    @property
    def has_tests(self) -> bool:
        """Whether any experiment was tested against its base."""
        return any(row.p is not None for row in self.rows)

    def name_condition(self, row: ExperimentRow) -> str:
        """Return the name of a row's condition, which is "" if no key is crossed."""
        return format_assignments(row.values, self.crossed)

    def name_experiment(self, row: ExperimentRow) -> str:
        """Return the name of a row's variant, followed by that of any condition."""
        variant = name_variant(row.variant)
        return f"{variant}, {self.name_condition(row)}" if self.crossed else variant

    def judge(self, row: ExperimentRow) -> Verdict | None:
        """Return the verdict on a row, or None for a base."""
        if row.variant == BASE:
            return None
        if row.p_holm is None or row.difference is None:
            return Verdict.NOT_TESTED
        if row.p_holm >= LEVEL:
            return Verdict.NOT_SIGNIFICANT
        return Verdict.BETTER if SCORES[row.score_name].sign * row.difference > 0 else Verdict.WORSE


def name_variant(variant: str) -> str:
    """Return a variant's name as it is shown. Only the base's is knnlab's own to translate."""
    return translate("base") if variant == BASE else variant


def load_ablation(
    settings: BaseReportSettings, compare: Artifact, variant_findings: dict[str, list[Finding]]
) -> Comparison:
    """Load one data set's ablation. `variant_findings` are by the experiment's name."""
    score = read_settings(compare, CompareSettings).score
    findings = {
        (entry.condition, entry.variant): variant_findings.get(entry.name, [])
        for entry in settings.variants
    }
    rows = [
        ExperimentRow(
            **vars(row),
            **vars(cell),
            dataset=settings.experiment.name,
            score_name=score,
            findings=findings.get((cell.condition, row.variant), []),
        )
        for row, cell in zip(_load_rows(compare), settings.design.cells, strict=True)
    ]
    return Comparison(score, settings.design.crossed, rows)


def load_rival_comparison(compare: Artifact) -> Comparison:
    """Load the comparison of the rivals with the kNN, which is its base."""
    score = read_settings(compare, CompareSettings).score
    rows = [ExperimentRow(**vars(row), score_name=score) for row in _load_rows(compare)]
    return Comparison(score, [], rows)


def concatenate_comparisons(comparisons: list[Comparison]) -> Comparison:
    """Join the ablations of several data sets, which cross the same keys."""
    rows = [row for comparison in comparisons for row in comparison.rows]
    return Comparison(comparisons[0].score, comparisons[0].crossed, rows)


def _load_rows(compare: Artifact) -> list[ComparisonRow]:
    return load_record(compare, COMPARISON_FILE, list[ComparisonRow])
