"""The values of `rivals`: other models from scikit-learn, to compare the kNN with."""

from collections.abc import Sequence
from dataclasses import dataclass

from knnlab.methods.tasks import ALL_TASKS, LearningTask


@dataclass(frozen=True)
class Rival:
    """A model's `name` in a table, its `phrase` in a sentence, and the `tasks` that it can do."""

    name: str
    phrase: str
    tasks: tuple[LearningTask, ...] = ALL_TASKS


RIVALS = {
    "logistic": Rival(
        "logistic regression", "logistic regression", ("classification", "multilabel")
    ),
    "linear": Rival("ridge regression", "ridge regression", ("regression",)),
    "forest": Rival("random forest", "the random forest"),
    "boosting": Rival("gradient boosting", "gradient boosting"),
}
# What the value `auto` stands for.
AUTO_RIVALS: dict[LearningTask, list[str]] = {
    "classification": ["logistic", "forest"],
    "regression": ["linear", "forest", "boosting"],
    "multilabel": ["logistic", "forest"],
}


def list_possible_rivals(rivals: Sequence[str]) -> list[str]:
    """Return the rivals that a value of `rivals` may run, whatever the task turns out to be."""
    return list(RIVALS if "auto" in rivals else rivals)
