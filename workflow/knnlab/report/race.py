"""What the race dropped before cross-validation, in words."""

from knnlab.methods.candidates import DISTANCE_KEYS
from knnlab.report.results import Results
from knnlab.report.sentences import fill
from knnlab.text.phrases import format_list

_MOST_DISTANCES_NAMED = 12


def describe_race(results: Results) -> list[str]:
    """Return a sentence on the distances that a race dropped, and one on the values of k."""
    before = results.grid_before_race
    sentences = []
    dropped = [distance for distance in before.distances if distance not in results.grid.distances]
    if dropped:
        keys = [key for key in DISTANCE_KEYS if len(before.list_values(key)) > 1]
        names = ("/".join(str(getattr(distance, key)) for key in keys) for distance in dropped)
        template = (
            "After a race on one fold of the training rows, only {n:,} of the {n_all:,} distances "
            "were cross-validated. These were dropped ({keys}): {names}."
        )
        sentences.append(
            fill(
                template,
                n=len(results.grid.distances),
                n_all=len(before.distances),
                keys="/".join(keys),
                names=format_list(names, _MOST_DISTANCES_NAMED),
            )
        )
    if results.grid.ks != before.ks:
        template = "Values of k above {k:,} were dropped after a race on one fold."
        sentences.append(fill(template, k=results.grid.ks[-1]))
    return sentences
