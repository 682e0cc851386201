"""The values of `model.encoder` that are words, and the pretrained models that they stand for."""

NO_ENCODER = "none"
DEFAULT_ENCODER = "default"

# `docs/encoders.md` has the measurements behind these choices.
DEFAULT_FOR_TEXT = "ibm-granite/granite-embedding-107m-multilingual"
DEFAULT_FOR_IMAGES = "facebook/dinov2-small"


def list_pretrained(encoders: list[str] | None) -> list[str]:
    """Return the values of `model.encoder` other than "none"."""
    return [name for name in encoders or [] if name != NO_ENCODER]
