"""All three scores of every candidate on the inner parts."""

from pathlib import Path

import numpy as np

from knnlab.data.dataset import Rows
from knnlab.knn.candidates import grid
from knnlab.knn.neighbours import ClassSizes, Neighbours
from knnlab.knn.parts import Parts
from knnlab.knn.scores import SCORES
from knnlab.knn.sweep import Sweep, score_candidates
from knnlab.store import arrays
from knnlab.store.task import Task


def run(task: Task, out: Path) -> None:
    labels = arrays.load(task.inputs["ingest"], Rows).labels
    parts, candidates = arrays.load(task.inputs["parts"], Parts), grid(task.settings["model"])
    results = np.empty((len(parts.draws), len(candidates), len(SCORES), 2))
    for search, artifact in zip(task.settings["searches"], task.all_of("neighbours"), strict=True):
        numbers = [i for i, candidate in enumerate(candidates) if candidate.search == search]
        found, sizes = arrays.load(artifact, Neighbours), arrays.load(artifact, ClassSizes).counts
        results[:, numbers] = score_candidates(
            found, labels, sizes, parts, [candidates[i] for i in numbers]
        )
    by_outer_part = results.reshape(-1, task.settings["repeats"], *results.shape[1:]).mean(axis=1)
    arrays.save(out, Sweep(*by_outer_part.transpose(3, 2, 0, 1)))
