"""The sizes past which input is refused. `docs/data.md` states them."""

from knnlab.errors import KnnlabError

LIMITS = {
    "rows": 10_000_000,
    "features": 100_000,
    "classes": 10_000,
    "variants": 1_000,
    "candidates": 100_000,
}


def enforce(what: str, number: int, where: str) -> None:
    if number > LIMITS[what]:
        raise KnnlabError(
            f"{where}: {number:,} {what} are over the limit of {LIMITS[what]:,}. Use fewer {what}."
        )
