"""The settings of the step `report`, which has an action for each of three kinds of report."""

from dataclasses import dataclass
from typing import Any

from knnlab.methods.candidates import Dimensions


@dataclass(frozen=True)
class ExperimentReportSettings:
    """What an experiment's report must know that none of its artifacts holds.

    `model` and `select` are those sections of the config with every key set. `overruled` names the
    keys in which the user's value won over the `preset`. The `dropped_*` fields list the values
    that the data does not allow. `cv_folds` is a number, "loo" or "none".
    """

    name: str
    model: dict[str, Any]
    select: dict[str, Any]
    preset: str
    overruled: list[str]
    dropped_ks: list[int]
    dropped_dimensions: dict[str, list[Dimensions]]
    cv_folds: int | str
    cv_repeats: int
    rivals: list[str]
    user_named_positive: bool
    language: str


@dataclass(frozen=True)
class StudyInputs:
    """The `config` to publish, as values and as text, and each `data` file's digest by path."""

    config: dict[str, Any]
    config_yaml: str
    data: dict[str, str]


@dataclass(frozen=True)
class DesignCell:
    """What one row of an ablation's comparison stands for.

    It is run under the `condition` of that number, and its variant `changed` those keys. `values`
    has its value of every key that is varied or crossed anywhere in the ablation.
    """

    condition: int
    changed: list[str]
    values: dict[str, Any]


@dataclass(frozen=True)
class AblationDesign:
    """The keys that are `crossed` to make the conditions, and a cell for each compared row."""

    crossed: list[str]
    cells: list[DesignCell]


@dataclass(frozen=True)
class VariantEntry:
    """An experiment other than the base, as `provenance.json` lists it.

    Its `name` joins those of the `variant` and of the `condition` of that number.
    """

    name: str
    folder: str
    changes: dict[str, Any]
    variant: str
    condition: int


@dataclass(frozen=True)
class BaseReportSettings:
    """The settings of a data set's main report, which is published in `folder`.

    `users` names the experiments that use each artifact, by its key.
    """

    experiment: ExperimentReportSettings
    study: StudyInputs
    folder: str
    users: dict[str, list[str]]
    design: AblationDesign
    variants: list[VariantEntry]


@dataclass(frozen=True)
class DatasetEntry:
    """A data set's name, and the name of its folder under `datasets/`."""

    name: str
    folder: str


@dataclass(frozen=True)
class OverviewSettings:
    """The settings of the report over several data sets."""

    name: str
    study: StudyInputs
    datasets: list[DatasetEntry]
