"""Loading a task's searches, for the steps that vote."""

from collections.abc import Callable
from functools import lru_cache

from knnlab.features.dataset import RowMetadata
from knnlab.pipeline.steps import stored_neighbours
from knnlab.preprocess.space import Space
from knnlab.search.neighbours import ClassSizes
from knnlab.store import arrays
from knnlab.store.task import Task
from knnlab.tuning.sweep import OutOfFold


def space_numbers(task: Task) -> dict[Space, int]:
    return {Space(**own): number for number, own in enumerate(task.settings["spaces"])}


def searches(task: Task) -> Callable[[Space], OutOfFold]:
    """Gives the search in each space. Only the last is kept, as they can be large."""
    labels, numbers = arrays.load(task.inputs["ingest"], RowMetadata).labels, space_numbers(task)

    @lru_cache(maxsize=1)
    def load(space: Space) -> OutOfFold:
        own = task.inputs[f"neighbours/{numbers[space]}"]
        return OutOfFold(stored_neighbours.load(own), arrays.load(own, ClassSizes).counts, labels)

    return load
