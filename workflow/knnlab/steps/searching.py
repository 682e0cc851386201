"""What the steps that search have in common."""

import sys
import time

from knnlab.data.dataset import Features, Rows
from knnlab.knn.held_out import Kept, PartSearch
from knnlab.knn.neighbours import Neighbours
from knnlab.knn.parts import Parts
from knnlab.knn.scaling import Scaler
from knnlab.knn.search.engine import Effort
from knnlab.store import arrays
from knnlab.store.faults import NOTE
from knnlab.store.task import Task

_SECONDS_BETWEEN_NOTES = 5


class Progress:
    """Says now and then how far a long job is."""

    def __init__(self, what: str, total: int) -> None:
        self._what, self._total, self._done = what, total, 0
        self._last = time.monotonic()

    def __call__(self, more: int) -> None:
        self._done += more
        if time.monotonic() - self._last > _SECONDS_BETWEEN_NOTES:
            self._last = time.monotonic()
            print(
                f"{NOTE}{self._what}: {self._done / self._total:.0%}", file=sys.stderr, flush=True
            )


def part_search(task: Task, effort: Effort) -> PartSearch:
    features = arrays.load(task.inputs["ingest"], Features)
    rows = arrays.load(task.inputs["ingest"], Rows)
    scalers = arrays.load(task.inputs["normalize"], Scaler)
    return PartSearch(
        features.values,
        features.levels,
        rows.labels,
        rows.twins,
        scalers,
        task.settings["metric"],
        effort,
    )


def load_kept(task: Task) -> Kept | None:
    return arrays.load(task.inputs["edit"], Kept) if "edit" in task.inputs else None


def search_shard(task: Task, parts: Parts, number: int = 0, shards: int = 1) -> Neighbours:
    held = parts.draws[-1].stop
    span = range(held * number // shards, held * (number + 1) // shards)
    what = f"searching, shard {number + 1} of {shards}" if shards > 1 else "searching"
    searches = -(-task.inputs["parts"].facts["searches"] // shards)
    effort = Effort(task.threads, searches, Progress(what, len(span)))
    return part_search(task, effort).neighbours(
        parts, load_kept(task), task.settings["depth"], span
    )
