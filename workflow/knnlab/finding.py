"""A fact that changes how a score should be read."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from knnlab.text.translation import Text, translate

_OPTION_FLAG = "--set "


@dataclass(frozen=True)
class Finding:
    """One fact under its `code`. It quotes no single row.

    `statement` is a sentence with the numbers. Each piece of `advice` is a clause that stands
    alone, and says what to do. A step before the report must give both as messages and not as
    strings, so that the report can write them in its own language.
    """

    code: str
    statement: Text
    advice: tuple[Text, ...] = ()

    @property
    def message(self) -> str:
        """The statement and the advice, as one sentence in the active language."""
        if not self.advice:
            return str(self.statement)
        statement = str(self.statement).removesuffix(translate("."))
        return translate("; ").join([statement, *map(str, self.advice)]) + translate(".")

    def without_advice(self, unwanted: Text) -> "Finding":
        """Return the finding without that piece of advice."""
        return replace(self, advice=tuple(clause for clause in self.advice if clause != unwanted))

    def without_options(self) -> "Finding":
        """Return the finding without the advice that gives an option of `knnlab run`."""
        advice = tuple(clause for clause in self.advice if _OPTION_FLAG not in str(clause))
        return replace(self, advice=advice)

    def to_stored(self) -> dict[str, Any]:
        """Return the finding's fields as JSON values, for a later step to read."""
        return asdict(self)

    def to_published(self) -> dict[str, str]:
        """Return the finding as `summary.json` has it."""
        return {"code": self.code, "message": self.message}
