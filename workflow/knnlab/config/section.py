"""The base class of the config's sections."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    """A section of the config. It refuses unknown keys, and may be left empty."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_default=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _read_null_as_empty(cls, value: Any) -> Any:
        return {} if value is None else value
