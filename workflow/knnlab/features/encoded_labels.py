"""The labels of the training file and of any test file, whatever the task."""

from dataclasses import dataclass, field

from knnlab.arrays.label_sets import LabelSets
from knnlab.arrays.types import Bools, Numbers
from knnlab.finding import Finding


@dataclass(frozen=True)
class EncodedLabels:
    """For each file, which of its rows are labelled, and their labels `y` (rows,).

    An entry of `y` is a position in `classes`, a number, or a position in the label `sets`.
    """

    y: list[Numbers]
    is_labelled: list[Bools]
    classes: list[str] = field(default_factory=list)
    sets: LabelSets | None = None
    merged: dict[str, str] = field(default_factory=dict)  # Other spellings, and their classes.
    missing_words: list[str] = field(default_factory=list)  # Cells such as NA, read as no label.
    findings: list[Finding] = field(default_factory=list)
