"""The names that a config may choose among, read from the source that defines them."""

import re
from functools import cache
from pathlib import Path

FILES = {
    "weights": "voting/weights.py",
    "scaling": "preprocess/scaling.py",
    "metric": "search/metrics.py",
    "transform": "preprocess/transforms.py",
    "editing": "preprocess/editing.py",
    "score": "evaluation/scores.py",
    "rule": "tuning/selection.py",
}
_DEFINITION = re.compile(r"^@define\((.*?)^def (\w+)", re.MULTILINE | re.DOTALL)


@cache
def _definitions(key: str) -> dict[str, str]:
    source = (Path(__file__).parent.parent / FILES[key]).read_text(encoding="utf-8")
    return {name: fields for fields, name in _DEFINITION.findall(source)}


def names(key: str) -> list[str]:
    """The values of a key of `FILES`, in the order of their definitions."""
    return list(_definitions(key))


def has(key: str, name: str, flag: str) -> bool:
    """Whether that value's definition says `flag=True`."""
    return f"{flag}=True" in _definitions(key)[name]
