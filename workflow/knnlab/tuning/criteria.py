"""What cross-validation chooses by."""

from dataclasses import dataclass
from typing import Any

from knnlab.evaluation.answers import Aim
from knnlab.evaluation.cutoff import CutoffRule
from knnlab.evaluation.scores import SCORES


@dataclass(frozen=True)
class Criteria:
    """The `select` keys: the score to choose `by`, the `rule`, and how many picks to `blend`."""

    by: str = "accuracy"
    rule: str = "best"
    blend: int = 1
    cutoff: CutoffRule | None = None
    aim: Aim = Aim()

    @classmethod
    def of(cls, select: dict[str, Any]) -> "Criteria":
        """From the plan's settings, which leave out what a step does not depend on."""
        keys = {key: select[key] for key in ("by", "rule", "blend") if key in select}
        return cls(**keys, cutoff=CutoffRule.of(select.get("cutoff")), aim=Aim.of(select))

    @property
    def needs_probabilities(self) -> bool:
        return SCORES[self.by].needs_probabilities or self.cutoff is not None
