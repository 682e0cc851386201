"""Explaining a prediction by each neighbour's share of the vote."""

import math
from dataclasses import replace

import numpy as np

from knnlab.arrays.types import Floats, Ints
from knnlab.methods.candidates import VoteSpec
from knnlab.records.testing import VoteShare
from knnlab.search.neighbours import Neighbours
from knnlab.targets.voting import describe_kth_tie
from knnlab.targets.weightings import compute_weights


def list_vote_shares(
    neighbours: Neighbours, y: Ints, class_sizes: Floats, vote: VoteSpec, k: int
) -> list[VoteShare]:
    """Return the neighbours that vote for the one query in `neighbours`, nearest first.

    Their shares include the priors, and add up to 1.
    """
    # Each class in a tie past the depth gets one more entry, like the last listed neighbour's.
    unlisted = neighbours.tie_totals
    positions = np.minimum(np.arange(neighbours.depth + len(unlisted)), neighbours.depth - 1)
    rows = neighbours.indices[0].tolist() + [None] * len(unlisted)
    labels = np.concatenate([y[neighbours.indices[0]], unlisted.column])
    n_rows = np.concatenate([np.ones(neighbours.depth), unlisted.total])
    distances = neighbours.distances[0, positions]

    if vote.distance_ties == "share":
        kth_distance = neighbours.distances[0, k - 1]
        tied_share, _ = describe_kth_tie(neighbours, y, k)
        votes_per_row = np.where(distances == kth_distance, tied_share, distances < kth_distance)
    else:
        votes_per_row = np.arange(len(positions)) < k
    weights = compute_weights(neighbours.distances, vote, k)[0, np.minimum(positions, k - 1)]
    shares = weights * votes_per_row * n_rows
    if vote.priors == "uniform":
        shares /= np.maximum(class_sizes[labels], 1)
    shares /= shares.sum()
    return [
        VoteShare(rows[i], int(labels[i]), float(distances[i]), float(shares[i]), int(n_rows[i]))
        for i in np.flatnonzero(shares)
    ]


def merge_vote_shares(of_members: list[list[VoteShare]], weights: list[float]) -> list[VoteShare]:
    """Add up each row's shares over an ensemble's members, and return the largest first.

    A row keeps its distance under the first member in which it votes.
    """
    if len(of_members) == 1:
        return of_members[0]
    merged: dict[object, VoteShare] = {}
    for member, (neighbours, weight) in enumerate(zip(of_members, weights, strict=True)):
        for neighbour in neighbours:
            key = (member, neighbour.label) if neighbour.row is None else neighbour.row
            so_far = merged.get(key, replace(neighbour, share=0))
            merged[key] = replace(so_far, share=so_far.share + weight * neighbour.share)
    return sorted(merged.values(), key=lambda neighbour: -neighbour.share)


def shorten_vote_shares(neighbours: list[VoteShare], most: int, by_label: bool) -> list[VoteShare]:
    """Keep the first `most` rows, and sum the others, so that the shares still add up.

    With `by_label` there is a sum for each class, and otherwise one, whose label is NaN. A sum has
    the least distance of its rows.
    """
    listed: list[VoteShare] = []
    others: dict[float | None, list[VoteShare]] = {}
    for neighbour in neighbours:
        if neighbour.row is not None and len(listed) < most:
            listed.append(neighbour)
        else:
            others.setdefault(neighbour.label if by_label else None, []).append(neighbour)
    sums = [
        VoteShare(
            row=None,
            label=math.nan if label is None else label,
            distance=min(neighbour.distance for neighbour in group),
            share=sum(neighbour.share for neighbour in group),
            n_rows=sum(neighbour.n_rows for neighbour in group),
        )
        for label, group in others.items()
    ]
    return listed + sorted(sums, key=lambda neighbour: -neighbour.share)
