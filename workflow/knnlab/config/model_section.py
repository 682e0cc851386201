"""The config's `model` section, whose keys are the fields of `DistanceSpec` and `VoteSpec`."""

from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import BeforeValidator, Field, create_model

from knnlab.config import values
from knnlab.config.section import Section
from knnlab.methods.candidates import (
    MODEL_KEYS,
    OPTIONAL_KEYS,
    REGRESSION_KEYS,
    DistanceSpec,
    InRange,
    OneOf,
    VoteSpec,
)


def _make_value_type(hint: Any) -> Any:
    """Return the pydantic type of one value of a key, given the type hint of the key's field."""
    origin = get_origin(hint)
    if origin is Literal:
        return Annotated[hint, BeforeValidator(values.to_lower_case)]
    if origin is Union:  # That is `X | None`.
        value_type = _make_value_type(get_args(hint)[0])
        return Annotated[value_type | None, BeforeValidator(values.parse_none)]
    if origin is not Annotated or hint is values.EncoderName:
        return hint
    base, constraint = get_args(hint)
    if isinstance(constraint, OneOf):
        return Annotated[base, values.require_one_of(constraint.names)]
    assert isinstance(constraint, InRange)
    return Annotated[base, Field(ge=constraint.lowest, le=constraint.highest)]


def _make_key_types() -> dict[str, Any]:
    """Return the type of each key. Most take a list of values to try, or a single one."""
    hints = get_type_hints(DistanceSpec, include_extras=True)
    hints |= get_type_hints(VoteSpec, include_extras=True)
    for key in ("terms", *REGRESSION_KEYS, *OPTIONAL_KEYS):  # None cannot be listed.
        hints[key] = get_args(hints[key])[0]
    hints["encoder"] = values.EncoderName
    hints["linear_weights"] = hints["weights"]
    hints["transform_metric"] = hints["metric"]
    special: dict[str, Any] = {
        "preset": Annotated[Literal["textbook", "auto"], BeforeValidator(values.to_lower_case)],
        "k": Annotated[list[int] | Literal["sqrt"] | None, BeforeValidator(values.parse_k)],
        "dimensions": Annotated[Any, BeforeValidator(values.parse_dimensions)],
    }
    values_to_try: Any = values.ValuesToTry

    def make_list_type(key: str) -> Any:
        value_type = _make_value_type(hints[key])
        return values_to_try[Annotated[value_type, values.accept_aliases(f"model.{key}")]]

    return {
        key: special.get(key) or make_list_type(key)
        for key in ("preset", *MODEL_KEYS, "transform_metric", "linear_weights")
    }


if TYPE_CHECKING:

    class ModelSection(Section):
        """Each key holds the values to try, or None until `resolve` gives it some."""

        preset: str | None = None
        terms: list[str] | None = None
        metric: list[str] | None = None
        encoder: list[str] | None = None

else:
    ModelSection = create_model(
        "ModelSection",
        __base__=Section,
        **{key: (key_type | None, None) for key, key_type in _make_key_types().items()},
    )
