"""The target of each value of `data.task`."""

from knnlab.arrays.label_sets import LabelSets
from knnlab.methods.tasks import LearningTask
from knnlab.targets.classes import ClassTarget
from knnlab.targets.numbers import NumberTarget
from knnlab.targets.target import Target


def make_target(task: LearningTask, classes: list[str], sets: LabelSets | None = None) -> Target:
    """Return the target of a task. Only several labels have `sets`."""
    if task == "regression":
        return NumberTarget()
    if task == "classification":
        return ClassTarget(classes)
    from knnlab.targets.labels import LabelSetTarget  # It imports SciPy, which is slow to load.

    assert sets is not None
    return LabelSetTarget(classes, sets)
