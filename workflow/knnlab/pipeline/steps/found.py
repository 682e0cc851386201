"""Loading a task's searches, for the steps that vote."""

from collections.abc import Callable
from functools import lru_cache

from knnlab.data.dataset import Rows
from knnlab.search.neighbours import ClassSizes, Neighbours
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.sweep import OutOfFold


def searches(task: Task) -> Callable[[int], OutOfFold]:
    """Gives the search in each space, by its number. Few are kept, as they can be large."""
    labels = arrays.load(task.inputs["ingest"], Rows).labels

    @lru_cache(maxsize=2)
    def load(space: int) -> OutOfFold:
        own = task.inputs[f"neighbours/{space}"]
        return OutOfFold(arrays.load(own, Neighbours), arrays.load(own, ClassSizes).counts, labels)

    return load
