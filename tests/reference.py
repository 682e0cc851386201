"""The method, written plainly and slowly from `docs/method.md`. It shares no code with knnlab."""

import math
import statistics
from collections import Counter, defaultdict

import numpy as np

METRICS = ["euclidean", "cosine", "manhattan", "chebyshev"]
SCALINGS = ["zscore", "minmax", "robust", "none"]


def distance(a, b, metric):
    if metric == "cosine":
        lengths = math.hypot(*a), math.hypot(*b)
        if 0 in lengths:
            return 1.0
        half = sum((x / lengths[0] - y / lengths[1]) ** 2 for x, y in zip(a, b, strict=True)) / 2
        return 0.0 if half < 1e-24 else half
    gaps = [abs(x - y) for x, y in zip(a, b, strict=True)]
    return {"euclidean": math.hypot(*gaps), "manhattan": sum(gaps), "chebyshev": max(gaps)}[metric]


def ranked(train, query, metric):
    """(the tie's distance, row, the row's own distance) for every training row, in order."""
    rows, query = np.asarray(train, float).tolist(), np.asarray(query, float).tolist()
    neighbours, smallest = [], None
    for exact, row in sorted(
        (distance(point, query, metric), row) for row, point in enumerate(rows)
    ):
        if smallest is None or exact > smallest * (1 + 1e-9):
            smallest = exact
        neighbours.append((smallest, row, exact))
    return sorted(neighbours)


def vote(
    train,
    labels,
    query,
    k,
    metric="euclidean",
    weights="uniform",
    priors="data",
    max_distance=None,
    distance_ties="share",
    vote_ties="nearest",
    temperature=1,
):
    """(probabilities by class, the winner, whether it was tied)."""
    order = [(level, row) for level, row, _ in ranked(train, query, metric)]
    last = order[k - 1][0]
    nearer, at_last = [v for v in order if v[0] < last], [v for v in order if v[0] == last]
    seats = k - len(nearer)
    tied = len(at_last) > seats and len({labels[row] for _, row in at_last}) > 1
    neighbours = [(d, row, 1) for d, row in nearer]
    if distance_ties == "share":
        neighbours += [(d, row, seats / len(at_last)) for d, row in at_last]
    else:
        neighbours += [(d, row, 1) for d, row in at_last[:seats]]
    if max_distance is not None:
        neighbours = [
            v for v in neighbours if v[0] <= max_distance * (1 + 1e-9) or v[0] == order[0][0]
        ]
    first, edge = order[0][0], order[k][0] if k < len(order) else order[0][0]
    weigh = {
        "uniform": lambda d: 1,
        "inverse": lambda d: 1 / d if first else d == 0,
        "inverse_square": lambda d: 1 / d**2 if first else d == 0,
        "triangular": lambda d: edge - d if edge > first else 1,
        "softmax": lambda d: math.exp(-d / temperature),
    }[weights]
    neighbours = [neighbour for neighbour in neighbours if weigh(neighbour[0])]
    sizes, scores, nearest = Counter(labels), defaultdict(float), {}
    for d, row, share in neighbours:
        scores[labels[row]] += share * weigh(d) / (sizes[labels[row]] if priors == "uniform" else 1)
        nearest.setdefault(labels[row], d)
    best = [c for c in scores if scores[c] >= max(scores.values()) * (1 - 1e-9)]
    winner = min(best, key=lambda c: (nearest[c], -sizes[c], c) if vote_ties == "nearest" else c)
    total = sum(scores.values())
    return {c: score / total for c, score in scores.items()}, winner, tied or len(best) > 1


def scaled(train, others, scaling):
    """Both matrices, filled and scaled with the statistics of the first."""
    train, others = np.array(train, float), np.array(others, float)
    for j in range(train.shape[1]):
        known = [x for x in train[:, j].tolist() if not math.isnan(x)]
        for matrix in (train, others):
            matrix[np.isnan(matrix[:, j]), j] = statistics.median(known) if known else 0
        column = train[:, j].tolist()
        low, high, deviation = min(column), max(column), statistics.pstdev(column)
        q1, q2, q3 = np.percentile(column, [25, 50, 75])
        centre, scale = {
            "zscore": (statistics.mean(column), deviation),
            "minmax": (low, high - low),
            "robust": (q2, q3 - q1 or deviation),
            "none": (0, 1),
        }[scaling]
        for matrix in (train, others):
            matrix[:, j] = (matrix[:, j] - centre) / (1 if low == high else scale)
    return train, others


def _agrees(rows, labels, neighbours, row, k, metric):
    shares, *_ = vote(rows[neighbours], [labels[i] for i in neighbours], rows[row], k, metric)
    return shares.get(labels[row], 0) >= max(shares.values()) * (1 - 1e-9)


def _sparing_classes(labels, rows, wanted):
    return [i for i in rows if i in wanted or not any(labels[j] == labels[i] for j in wanted)]


def wilson(rows, labels, k, metric, kept=None):
    kept = list(range(len(rows))) if kept is None else kept
    k = min(k, len(kept) - 1)
    wanted = [i for i in kept if _agrees(rows, labels, [j for j in kept if j != i], i, k, metric)]
    return _sparing_classes(labels, kept, wanted)


def repeated(rows, labels, k, metric):
    kept = list(range(len(rows)))
    while (fewer := wilson(rows, labels, k, metric, kept)) != kept:
        kept = fewer
    return kept


def multiedit(rows, labels, k, metric):
    random, kept, quiet = np.random.RandomState(0), list(range(len(rows))), 0
    while quiet < 5 and len(kept) >= 3:
        shuffled = [kept[i] for i in random.permutation(len(kept))]
        wanted = [
            i
            for block in range(3)
            for i in shuffled[block::3]
            if _agrees(rows, labels, shuffled[(block + 1) % 3 :: 3], i, 1, metric)
        ]
        fewer = _sparing_classes(labels, kept, wanted)
        quiet, kept = quiet + 1 if fewer == kept else 0, fewer
    return kept


def condense(rows, labels, k, metric):
    kept, changed = [list(labels).index(c) for c in set(labels)], True
    while changed:
        changed = False
        for i in range(len(rows)):
            if i not in kept:
                _, winner, tied = vote(rows[kept], [labels[j] for j in kept], rows[i], 1, metric)
                if tied or winner != labels[i]:
                    kept, changed = [*kept, i], True
    return sorted(kept)


def dtw(first, second, window=1.0):
    """The distance between two series, (points,) or (channels, points), by the whole matrix."""
    a, b = np.atleast_2d(first).T, np.atleast_2d(second).T
    n, m = len(a), len(b)
    radius = int(np.ceil(round(window * max(n, m), 6)))
    costs = np.square(a[:, None] - b[None]).sum(axis=2).tolist()
    total = {(-1, -1): 0.0}
    for i in range(n):
        for j in range(max(0, i - radius - max(0, n - m)), min(m, i + radius + max(0, m - n) + 1)):
            steps = [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
            total[i, j] = costs[i][j] + min(total.get(step, np.inf) for step in steps)
    return total[n - 1, m - 1] ** 0.5
