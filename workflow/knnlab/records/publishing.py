"""The settings of the steps that write outside the store."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PublishSettings:
    """The folder `results/<name>/` to fill, with one of its `subfolders` for each input.

    `data_fingerprints` identify the data that the results come from.
    """

    name: str
    subfolders: list[str]
    data_fingerprints: list[str]


@dataclass(frozen=True)
class ArchiveSettings:
    """The `name` of the published folder to pack."""

    name: str
