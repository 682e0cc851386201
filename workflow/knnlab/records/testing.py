"""The settings and results of the steps from `predict` to `compare`, and of `fit`."""

from dataclasses import dataclass
from typing import Any

from knnlab.methods.candidates import DistanceSpec
from knnlab.methods.selection import CutoffRule, ScoringOptions
from knnlab.records.encoding import EncoderIdentity
from knnlab.records.splitting import FoldSettings, SplitSettings
from knnlab.records.tuning import SelectSettings
from knnlab.text.translation import Message

COMPARISON_FILE = "comparison.json"  # It holds a list of `ComparisonRow`.


@dataclass(frozen=True)
class PredictSettings:
    """The grid's `distances`, in the order in which the task's searches are numbered."""

    distances: list[DistanceSpec]


@dataclass(frozen=True)
class VoteShare:
    """A neighbour's `share` of the vote for a prediction.

    It is the training row `row`. If that is None, it sums `n_rows` rows. In classification those
    are all of one class, and otherwise its label is NaN.
    """

    row: int | None
    label: float  # As `y` has it: a number, or the position of a class or of a set of labels.
    distance: float
    share: float
    n_rows: int = 1


@dataclass(frozen=True)
class PredictResult:
    """For text, how many test rows have no known term."""

    n_rows_without_terms: int


@dataclass(frozen=True)
class EvaluateSettings:
    """The `score` that gives the verdict. With `has_costs`, the cost is reported too."""

    score: str
    options: ScoringOptions
    has_costs: bool


@dataclass(frozen=True)
class BlockedSettings:
    """An experiment to repeat with unshuffled splits. It has no `folds` without CV."""

    split: SplitSettings
    folds: FoldSettings | None
    selecting: SelectSettings
    evaluating: EvaluateSettings


@dataclass(frozen=True)
class RivalSettings:
    """The name of the `rival` to fit to each of some splits."""

    rival: str


@dataclass(frozen=True)
class RivalDecisionSettings:
    """How a rival's probabilities become predictions."""

    cutoff: CutoffRule | None
    options: ScoringOptions


@dataclass(frozen=True)
class CompareSettings:
    """The `names` of the experiments to compare in `score`. Each base precedes its variants."""

    names: list[str]
    rivals: list[str]
    score: str


@dataclass(frozen=True)
class ComparisonRow:
    """An experiment's score, and its test against the base under the same condition.

    `measured_on` is "test" or "cv". `positive` names the positive class if the score depends on it.
    `training_rows` is their mean number, and `kept` the share that editing kept. If no test could
    be made, `why` gives the reason, and `unpaired` says whether that was other test rows or labels.
    """

    variant: str
    rival: bool
    training_rows: float
    kept: float | None
    positive: str | None
    measured_on: str = "test"
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    score_sd: float | None = None  # Over the train/test splits, if there are several.
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None
    p_holm: float | None = None
    test: str = "none"
    why: Message | None = None
    unpaired: bool = False


@dataclass(frozen=True)
class FitSettings:
    """The reading keys, such as the separator, and `select.reject`, which the model keeps."""

    reading: dict[str, Any]
    reject: float | None


@dataclass(frozen=True)
class FitResult:
    """The final model's pretrained `encoder`, if it has one."""

    encoder: EncoderIdentity | None
