"""What the steps that search have in common."""

import sys
import time
from pathlib import Path

from knnlab.pipeline.steps import stored_neighbours
from knnlab.pipeline.steps.labelled import scaled_parts
from knnlab.preprocess.space import Space
from knnlab.search.engine import SearchOptions
from knnlab.store import arrays
from knnlab.store.faults import NOTE
from knnlab.store.files import Json
from knnlab.store.task import Task
from knnlab.tuning.held_out import Kept, PartSearch
from knnlab.tuning.part_maps import Maps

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


def part_search(task: Task, options: SearchOptions) -> PartSearch:
    """The task's parts in its space."""
    inputs = task.inputs
    editing = inputs["edit"].settings if "edit" in inputs else task.settings
    own: Json = {key: editing[key] for key in ("editing", "editing_k") if key in editing}
    maps = arrays.load(inputs["transform"], Maps) if "transform" in inputs else None
    if maps:
        own |= {
            "transform": inputs["transform"].settings["transform"],
            "dimensions": task.settings["dimensions"],
        }
    data, parts, scalers = scaled_parts(task)
    return PartSearch(
        data, parts, Space(scalers.method, task.settings["metric"], **own), scalers, options, maps
    )


def load_kept(task: Task) -> Kept | None:
    return arrays.load(task.inputs["edit"], Kept) if "edit" in task.inputs else None


def search_shard(task: Task, out: Path, number: int = 0, shards: int = 1) -> None:
    """Save the neighbours of that share of the held-out rows."""
    sizes = task.inputs["parts"].facts
    span = range(sizes["held"] * number // shards, sizes["held"] * (number + 1) // shards)
    what = f"searching, shard {number + 1} of {shards}" if shards > 1 else "searching"
    options = SearchOptions(
        task.threads, -(-sizes["searches"] // shards), Progress(what, len(span))
    )
    depth = task.settings["depth"]
    pieces = part_search(task, options).pieces(load_kept(task), depth, span)
    stored_neighbours.save(out, pieces, len(span), depth)
