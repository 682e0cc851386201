"""A fact that changes how a score should be read."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """The message is one sentence, with the numbers and what to do. It quotes no single row."""

    code: str
    message: str
