"""The values of `data.task`: the kinds of label that can be predicted."""

from typing import Literal

LearningTask = Literal["classification", "regression", "multilabel"]

ALL_TASKS: tuple[LearningTask, ...] = ("classification", "regression", "multilabel")
# What each task predicts, as a phrase for messages.
PREDICTED: dict[LearningTask, str] = {
    "classification": "one class for each row",
    "regression": "a number",
    "multilabel": "several labels for each row",
}
DEFAULT_SCORES: dict[LearningTask, str] = {
    "classification": "accuracy",
    "regression": "rmse",
    "multilabel": "micro_f1",
}
