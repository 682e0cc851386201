"""A fact that changes how a score should be read."""

from dataclasses import InitVar, dataclass


@dataclass(frozen=True)
class Finding:
    """One fact that changes how a score should be read. It quotes no single row.

    `code` names the kind of finding, and `message` is a whole sentence with the numbers. Each
    clause of `advice` says what to do, and is joined to the message with a semicolon.
    """

    code: str
    message: str
    advice: InitVar[tuple[str, ...]] = ()

    def __post_init__(self, advice: tuple[str, ...]) -> None:
        if advice:
            clauses = [self.message.removesuffix("."), *advice]
            object.__setattr__(self, "message", "; ".join(clauses) + ".")

    def to_stored(self) -> dict[str, str]:
        """Return the finding as JSON values."""
        return vars(self)
