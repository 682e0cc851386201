"""Choosing the rows that a transform is fitted to, where all of them would take too long."""

import heapq
import math

import numpy as np

from knnlab.arrays.types import Ints, Matrix

_MOST_ROWS_FOR_VARIANCE = 5_000
_ROWS_PER_BLOCK = 1000
_MOST_BLOCKS = 8
# A block should have so many rows of a class together, so that they can be each other's neighbours.
_FEWEST_ROWS_TOGETHER = 16


def take_evenly(rows: Matrix) -> Matrix:
    """Return evenly spaced rows, enough to estimate a mean or a variance."""
    step = math.ceil(len(rows) / _MOST_ROWS_FOR_VARIANCE)
    return rows[::step]


def sample_by_class(labels: Ints, most_rows: int) -> list[Ints]:
    """Return some rows of each class in a random order, about `most_rows` in all.

    `labels` count from 0. A quarter of the sample is shared equally among the classes, and the rest
    in proportion to their remaining rows, so that rare classes keep more of theirs.
    """
    class_sizes = np.bincount(labels)
    shuffled = np.random.RandomState(0).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    rows_of_classes: list[Ints] = np.split(by_class, np.cumsum(class_sizes)[:-1])
    if len(labels) <= most_rows:
        return rows_of_classes
    guaranteed = np.minimum(class_sizes, max(1, most_rows // (4 * len(class_sizes))))
    remaining = class_sizes - guaranteed
    n_places_left = max(0, most_rows - int(guaranteed.sum()))
    quotas = guaranteed + remaining * n_places_left // int(remaining.sum() or 1)
    return [rows[:quota] for rows, quota in zip(rows_of_classes, quotas, strict=True)]


def make_blocks(labels: Ints) -> list[Ints]:
    """Divide a sample of the rows into a few blocks of similar sizes, and return each one's rows.

    `labels` count from 0. A large class is spread over all the blocks, and a small one is not.
    """
    if len(labels) <= _ROWS_PER_BLOCK:
        return [np.arange(len(labels))]
    n_blocks = min(_MOST_BLOCKS, math.ceil(len(labels) / _ROWS_PER_BLOCK))
    pieces = []
    for rows in sample_by_class(labels, _ROWS_PER_BLOCK * _MOST_BLOCKS):
        n_pieces = max(1, min(n_blocks, len(rows) // _FEWEST_ROWS_TOGETHER))
        pieces += np.array_split(rows, n_pieces)

    # From the largest piece down, each goes to the block that has the fewest rows so far.
    pieces_of_blocks: list[list[Ints]] = [[] for _ in range(n_blocks)]
    heap = [(0, block) for block in range(n_blocks)]
    for piece in sorted(pieces, key=len, reverse=True):
        n_rows, block = heap[0]
        pieces_of_blocks[block].append(piece)
        heapq.heapreplace(heap, (n_rows + len(piece), block))
    return [np.sort(np.concatenate(of_block)) for of_block in pieces_of_blocks if of_block]
