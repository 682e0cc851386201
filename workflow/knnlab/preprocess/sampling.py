"""The rows that a fit looks at, where all would take too long. `labels` number the classes."""

import heapq

import numpy as np

from knnlab.arrays.types import Ints

_BLOCK, _MOST_BLOCKS = 1000, 8
_RUN = 16  # Rows of a class that a block should have together, so that they can find each other.


def sample_by_class(labels: Ints, most: int) -> list[Ints]:
    """Each class's rows in a random order, about `most` in all. Rare classes keep the most."""
    order = np.random.RandomState(0).permutation(len(labels))
    sizes = np.bincount(labels)
    members: list[Ints] = np.split(
        order[np.argsort(labels[order], kind="stable")], np.cumsum(sizes)[:-1]
    )
    if len(labels) <= most:
        return members
    least = np.minimum(sizes, max(1, most // (4 * len(sizes))))
    quotas = least + (sizes - least) * max(0, most - int(least.sum())) // int(
        (sizes - least).sum() or 1
    )
    return [rows[:quota] for rows, quota in zip(members, quotas, strict=True)]


def make_blocks(labels: Ints) -> list[Ints]:
    """Up to 8 blocks of about 1,000 rows, each with its share of every large enough class."""
    if len(labels) <= _BLOCK:
        return [np.arange(len(labels))]
    members = sample_by_class(labels, _BLOCK * _MOST_BLOCKS)
    count = min(_MOST_BLOCKS, -(-len(labels) // _BLOCK))
    runs = [
        run
        for rows in members
        for run in np.array_split(rows, max(1, min(count, len(rows) // _RUN)))
    ]
    blocks, sizes = [list[Ints]() for _ in range(count)], [(0, block) for block in range(count)]
    for run in sorted(runs, key=len, reverse=True):
        size, block = sizes[0]
        blocks[block].append(run)
        heapq.heapreplace(sizes, (size + len(run), block))
    return [np.sort(np.concatenate(own)) for own in blocks if own]
