"""The settings and results of the step `encode`."""

from dataclasses import dataclass
from typing import Literal

from knnlab.records.reading import DataSource

ContentKind = Literal["text", "images"]


@dataclass(frozen=True)
class EncoderIdentity:
    """All that tells one pretrained encoder from another.

    `name` is a Hugging Face model's, with the commit as its `revision`, or else a folder's path as
    the user gave it. `weights_sha256` is a digest of the weights, and `settings_sha256` of the
    files that say how inputs are prepared and outputs are pooled.
    """

    name: str
    revision: str | None
    weights_sha256: str
    settings_sha256: str


@dataclass(frozen=True)
class EncoderSource:
    """Where to get an encoder: by its `name`, or from a `folder` if one is given.

    If an identity is `pinned`, exactly that encoder must be found.
    """

    name: str
    pinned: EncoderIdentity | None = None
    folder: str | None = None


@dataclass(frozen=True)
class EncodeSettings:
    """An `encoder`, and the `files` that hold any images that it is to encode."""

    encoder: EncoderSource
    files: list[DataSource]


@dataclass(frozen=True)
class EncodeNewRowsSettings:
    """The `files` of the new rows, and where each encoder is that the final model may have."""

    encoders: list[EncoderSource]
    files: list[DataSource]


@dataclass(frozen=True)
class EncodeResult:
    """What was encoded. Of the documents, `n_cut` had more than the encoder's `most_tokens`."""

    identity: EncoderIdentity
    n_dimensions: int
    n_cut: int
    most_tokens: int
