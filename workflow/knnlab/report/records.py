"""What a report's task returns, for the report above it to read."""

from dataclasses import dataclass
from typing import Any

from knnlab.diagnostics.finding import Finding


@dataclass(frozen=True)
class VariantReportResult:
    """A variant's findings, which its base's report compares with its own."""

    findings: list[Finding]


@dataclass(frozen=True)
class DatasetSummary:
    """A data set's size, and the final model and score of its experiment as written.

    `selected` has the `model` keys of the first ensemble member. The score was `measured_on` the
    "test" rows or by "cv".
    """

    rows: int
    features: int
    classes: int
    selected: dict[str, Any]
    score_name: str
    score: float | None
    interval: list[float] | None
    measured_on: str


@dataclass(frozen=True)
class BaseReportResult:
    """What the report over several data sets shows of one.

    `variant_findings` has the findings that the base does not have, by the experiment's name.
    """

    summary: DatasetSummary
    findings: list[Finding]
    variant_findings: dict[str, list[Finding]]
