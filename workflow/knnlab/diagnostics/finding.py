"""A fact that changes how a score should be read."""

from dataclasses import dataclass, replace
from typing import Any

_OPTION_FLAG = "--set "


@dataclass(frozen=True)
class Finding:
    """One fact under its `code`. It quotes no single row.

    `statement` is a sentence with the numbers. Each piece of `advice` is a clause that stands
    alone, and says what to do.
    """

    code: str
    statement: str
    advice: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        """The statement and the advice, as one sentence."""
        if not self.advice:
            return self.statement
        return "; ".join([self.statement.removesuffix("."), *self.advice]) + "."

    def without_advice(self, unwanted: str) -> "Finding":
        """Return the finding without that piece of advice."""
        return replace(self, advice=tuple(clause for clause in self.advice if clause != unwanted))

    def without_options(self) -> "Finding":
        """Return the finding without the advice that gives an option of `knnlab run`."""
        advice = tuple(clause for clause in self.advice if _OPTION_FLAG not in clause)
        return replace(self, advice=advice)

    def to_stored(self) -> dict[str, Any]:
        """Return the finding's fields as JSON values, for a later step to read."""
        return vars(self)

    def to_published(self) -> dict[str, str]:
        """Return the finding as `summary.json` has it."""
        return {"code": self.code, "message": self.message}
