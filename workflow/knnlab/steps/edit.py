"""Each part's kept training rows."""

from pathlib import Path

import numpy as np

from knnlab.knn.editing import EDITINGS, Sample
from knnlab.knn.held_out import Kept
from knnlab.knn.parts import Parts
from knnlab.knn.search.engine import Effort
from knnlab.steps.searching import Progress, part_search
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.task import Task


def run(task: Task, out: Path) -> Json:
    parts = arrays.load(task.inputs["parts"], Parts)
    data = part_search(task, Effort(task.threads, len(parts)))
    edit, progress = EDITINGS[task.settings["editing"]], Progress("editing", len(parts))
    bits, sizes = [], []
    for part in parts:
        rows, labels = data.encode(part, part.train), data.labels[part.train]
        kept = np.zeros(len(data.labels), dtype=bool)
        kept[
            part.train[
                edit(Sample(rows, labels, data.metric, task.settings["editing_k"], data.effort))
            ]
        ] = True
        bits.append(np.packbits(kept))
        sizes.append(int(kept.sum()))
        progress(1)
    arrays.save(out, Kept(np.array(bits)))
    return {"smallest": min(sizes)}
