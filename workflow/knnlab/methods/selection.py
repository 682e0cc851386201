"""The settings by which cross-validation scores and selects candidates."""

from dataclasses import dataclass, replace

from knnlab.limits import FEWEST_ROWS_TO_RACE
from knnlab.methods.candidates import CandidateGrid
from knnlab.methods.scores import SCORES


@dataclass(frozen=True)
class ScoringOptions:
    """What a score may depend on, beside the predictions.

    `positive` is the position of the positive class, if there are two. `false_negative` and
    `false_positive` are the costs of those mistakes. With `equal_classes`, a mean over the rows
    gives each class the same weight. `training_classes`, if given, is the number of classes
    without those that only test rows have.
    """

    positive: int | None = None
    false_negative: float = 1
    false_positive: float = 1
    equal_classes: bool = False
    training_classes: int | None = None

    def for_testing(self) -> "ScoringOptions":
        """Return the options for the test rows, which count each row and class as it is."""
        return replace(self, equal_classes=False, training_classes=None)


@dataclass(frozen=True)
class CutoffRule:
    """How the probability from which a row is predicted positive is set.

    It is either `fixed`, or tuned for the best `score`. If there is a `constrained_rate`, such as
    sensitivity, only cut-offs at which that rate reaches `minimum` are allowed.
    """

    fixed: float | None = None
    score: str = "balanced_accuracy"
    constrained_rate: str | None = None
    minimum: float = 0

    @property
    def is_tuned(self) -> bool:
        """Whether the cut-off is learnt from out-of-fold predictions."""
        return self.fixed is None


@dataclass(frozen=True)
class SelectionSettings:
    """The `select` keys.

    Candidates are compared `by` one score, and the verdict is given in another, `score`. `blend`
    is the number of ensemble members to select. `race` is `select.race`.
    """

    by: str = "accuracy"
    score: str = "accuracy"
    rule: str = "best"
    blend: int = 1
    cutoff: CutoffRule | None = None
    options: ScoringOptions = ScoringOptions()
    race: bool = False

    def races(self, grid: CandidateGrid, n_training_rows: int) -> bool:
        """Return whether those candidates are first raced on one fold of so many rows."""
        return self.race and len(grid.distances) > 1 and n_training_rows >= FEWEST_ROWS_TO_RACE

    @property
    def needs_probabilities(self) -> bool:
        """Whether scoring a candidate takes its probabilities, and not just its classes."""
        return SCORES[self.by].needs_probabilities or self.cutoff is not None

    @property
    def scores_at_cutoff(self) -> bool:
        """Whether a candidate's score depends on its cut-off, as a ranking's score does not."""
        if self.cutoff is None:
            return False
        return bool(self.cutoff.constrained_rate) or not SCORES[self.by].needs_probabilities
