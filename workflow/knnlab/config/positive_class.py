"""Which of two classes is the positive one."""

from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.text.phrases import format_list, shorten, suggest_spelling

# Pairs of labels of which the second is positive by convention, as `_normalize` spells them.
_CONVENTIONAL_PAIRS = ((0, 1), (-1, 1), ("no", "yes"), ("negative", "positive"))
_TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def choose_positive_class(
    config: Config, classes: list[str], training_sizes: tuple[int, ...]
) -> int | None:
    """Return the positive class's position in `classes`, or None unless there are two.

    It is `data.positive` if that is set. Otherwise it is the second of a conventional pair such as
    no and yes, and failing that the class with fewer training rows, or of equals the later.
    """
    if len(classes) != 2:
        return None
    if config.data.positive is not None:
        return _find_class(config.data.positive, classes)

    rarer = 0 if training_sizes[0] < training_sizes[1] else 1
    conventional = _find_conventional_positive(classes)
    if conventional is None:
        return rarer
    if conventional != rarer:
        _refuse_costs_and_cutoff(config, classes[conventional], classes[rarer])
    return conventional


def _normalize(label: str) -> float | str:
    """Return a label's number, with 1 for true and 0 for false, or else its lower-case text."""
    try:
        return float(label)
    except ValueError:
        word = label.strip().casefold()
        return _TRUTH_VALUES.get(word, word)


def _find_conventional_positive(classes: list[str]) -> int | None:
    labels = [_normalize(label) for label in classes]
    for negative, positive in _CONVENTIONAL_PAIRS:
        if set(labels) == {negative, positive}:
            return labels.index(positive)
    return None


def _find_class(name: str, classes: list[str]) -> int:
    """Return the position of the class that is spelt so, or else of the only one spelt like it."""
    if name in classes:
        return classes.index(name)
    matches = [i for i, label in enumerate(classes) if _normalize(label) == _normalize(name)]
    if len(matches) != 1:
        raise KnnlabError(
            f"data.positive is {shorten(name)}, which is not a class."
            f"{suggest_spelling(name, classes)} Use one of {format_list(classes)}."
        )
    return matches[0]


def _refuse_costs_and_cutoff(config: Config, conventional: str, rarer: str) -> None:
    """Stop if the user set a key whose meaning would be reversed by the wrong positive class."""
    if config.select.costs is not None:
        key = "select.costs"
    elif config.select.cutoff not in (None, "vote"):
        key = "select.cutoff"
    else:
        return
    raise KnnlabError(
        f"{key} depends on which class is positive. By convention that is “{conventional}”, but "
        f"the rarer class is “{rarer}”. Set data.positive (in Python, positive=) to the class "
        "that you want to find."
    )
