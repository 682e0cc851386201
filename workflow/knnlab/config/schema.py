"""Every config key, with its type and default."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    model_serializer,
    model_validator,
)

from knnlab.config import values
from knnlab.config.gap import parse_gap
from knnlab.config.model_section import ModelSection
from knnlab.config.names import check_name, get_stem, make_study_name
from knnlab.config.section import Section
from knnlab.limits import check_limit
from knnlab.methods.candidates import METRIC_OF_PARAMETER
from knnlab.methods.rivals import RIVALS
from knnlab.methods.scores import SCORES
from knnlab.methods.selection_rules import SELECTION_RULES
from knnlab.methods.tasks import LearningTask
from knnlab.records.encoding import EncoderSource
from knnlab.records.splitting import RowOrder
from knnlab.schema.resolved import ResolvedData

_ScoreName = Annotated[str, values.require_one_of(SCORES), values.accept_aliases("select.score")]


class Arrays(Section):
    """The names of the arrays that hold the features and the labels, in a file of several."""

    features: str
    labels: str | None = None


class ReadingSection(Section):
    """The keys that say how a file's bytes become a table."""

    separator: values.Separator | None = None
    decimal: values.DecimalMark | None = None
    header: bool | None = None
    encoding: values.Encoding | None = None
    sheet: str | None = None
    arrays: Arrays | None = None
    transpose: bool | None = None
    image_size: Annotated[list[int] | None, BeforeValidator(values.parse_image_size)] = None
    colour: bool | None = None
    class_level: Annotated[int, Field(ge=1, le=100)] | None = None

    def reading_keys(self) -> dict[str, Any]:
        """Return the reading keys that are set, with their values."""
        keys = {key: getattr(self, key) for key in ReadingSection.model_fields}
        if self.arrays:
            keys["arrays"] = self.arrays.model_dump()
        return {key: value for key, value in keys.items() if value is not None}


class Source(ReadingSection):
    """A data file, written as a path, or as a mapping with reading keys for it alone."""

    file: Annotated[str, Field(min_length=1)]
    labels_file: str | None = None
    member: Annotated[str, Field(min_length=1)] | None = None

    def merge_reading_keys(self, shared: ReadingSection) -> dict[str, Any]:
        """Return the arguments for reading this file, whose keys win over the `shared` ones."""
        member = {"member": self.member} if self.member else {}
        return shared.reading_keys() | self.reading_keys() | member

    @model_validator(mode="before")
    @classmethod
    def _expand_plain_path(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"file": value}

    @model_serializer(mode="wrap")
    def _write_plain_path_if_possible(self, dump: Any) -> Any:
        given = {key: value for key, value in dump(self).items() if value is not None}
        return self.file if len(given) == 1 else {"file": self.file, **given}


class Costs(Section):
    """The cost of each kind of error, for two classes."""

    false_negative: Annotated[float, Field(gt=0, le=1e100)] = 1
    false_positive: Annotated[float, Field(gt=0, le=1e100)] = 1


class Select(Section):
    """How a model is selected and scored. A key is None until `resolve` gives it a value."""

    score: _ScoreName | None = None
    by: _ScoreName | None = None
    rule: Annotated[str, values.require_one_of(SELECTION_RULES)] = "best"
    blend: Annotated[int, Field(ge=1, le=100)] | None = None
    costs: Costs | None = None
    cutoff: Annotated[Any, BeforeValidator(values.parse_cutoff)] = None
    race: bool | None = None
    reject: values.OptionalShare = None
    coverage: values.OptionalShare = None
    coverage_per_class: bool = False


class Archived(Section):
    """What an archived experiment resolved, so that `knnlab verify --rerun` infers nothing again.

    `resolved_data` is handed to `ingest` as it is. `settings` maps config keys to the values that
    they had. `training_classes` is the number of classes that tuning counted. `conditions` has the
    same for the base under each condition, and `variants` for each variant by its name.
    `preset` is the value of `model.preset` that the `settings` replaced, which tables still name.
    `order` is what was found of the rows' order, and `encoders` says exactly which encoder each
    name stood for.
    """

    resolved_data: ResolvedData | None
    settings: dict[str, Any] = {}
    preset: str | None = None
    training_classes: int | None = None
    order: RowOrder = RowOrder()
    encoders: dict[str, EncoderSource] = {}
    conditions: list["Archived"] = []
    variants: dict[str, "Archived"] = {}


class Data(ReadingSection):
    """The data files, how to read them, and what their columns mean."""

    path: Source | None = None
    test_path: Source | None = None
    names: values.NonEmptyList[Annotated[str, Field(min_length=1)]] | None = None
    task: values.CaseInsensitive[LearningTask] | None = None
    label: values.Names = []
    label_separator: values.Separator | None = None
    features: values.Names = []
    drop: values.Names = []
    categorical: values.Names = []
    missing: values.Names = []
    id: values.Names = []
    text: values.Names = []
    positive: values.ClassName = None
    group: str | None = None
    time: Annotated[str, Field(min_length=1)] | None = None
    series: bool | None = None
    letter_case: values.CaseInsensitive[Literal["merge", "keep"]] | None = None
    archived: Archived | None = None

    @model_serializer(mode="wrap")
    def _write_as_a_user_would(self, dump: Any) -> Any:
        """Leave out `archived` unless it is set, and write a single label without a list."""
        keys = dump(self)
        if not keys.get("archived"):
            keys.pop("archived", None)
        if len(self.label) < 2:
            keys["label"] = self.label[0] if self.label else None
        return keys


class Generate(Section):
    """The synthetic data that is used when no data file is given."""

    per_class: Annotated[int, Field(ge=1)] = 300
    classes: Annotated[int, Field(ge=2)] = 3
    features: Annotated[int, Field(ge=1)] = 2
    noise: Annotated[float, Field(ge=0, le=1e100)] = 1.0
    label_noise: Annotated[float, Field(ge=0, le=1)] = 0.0
    scales: values.NonEmptyList[Annotated[float, Field(ge=-1e100, le=1e100)]] | None = None
    seed: values.Seed = 42

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        check_limit("classes", self.classes, "generate.classes")
        check_limit("features", self.features, "generate.features")
        check_limit("rows", self.per_class * self.classes, "generate.per_class")
        if self.scales is not None and len(self.scales) != self.features:
            raise ValueError(
                f"generate.scales has {len(self.scales)} factors, but generate.features is "
                f"{self.features}. Give one factor for each feature."
            )
        return self


class SplitSection(Section):
    """How the rows are split into training rows and test rows."""

    method: values.CaseInsensitive[Literal["stratified", "first", "last", "kfold", "none"]] = (
        "stratified"
    )
    test_ratio: Annotated[float, Field(gt=0, lt=1)] = 0.3
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: values.Repeats = 1
    seed: values.Seed = 42
    shuffle: bool = True
    gap: Annotated[int | str, BeforeValidator(parse_gap)] = 0
    train_size: values.ShareOrCount | None = None
    label_noise: Annotated[float, Field(ge=0, le=1)] = 0.0


class Cv(Section):
    """The cross-validation within the training rows, which selects the model."""

    folds: Annotated[int | Literal["loo", "none"], BeforeValidator(values.parse_folds)] = 5
    repeats: values.Repeats = 1
    seed: values.Seed = 7


class Predict(Section):
    """The new rows for which the final model makes predictions."""

    path: Source | None = None


class Report(Section):
    """The figures' formats, whether the page shows single `rows`, and the report's `language`."""

    figures: values.ValuesToTry[values.CaseInsensitive[Literal["png", "svg", "pdf"]]] = ["png"]
    rows: bool = True
    language: values.CaseInsensitive[Literal["en", "zh"]] = "en"


class Ablation(Section):
    """The variants to compare with the base, and the conditions to repeat that under."""

    vary: values.Changes | None = None
    design: values.CaseInsensitive[Literal["one_at_a_time", "full_grid"]] = "one_at_a_time"
    variants: dict[str, values.Changes] | None = None
    drop_each_feature: bool = False
    across: values.Changes | None = None


class Config(Section):
    """A whole checked config. `docs/configuration.md` describes each key."""

    name: Annotated[str, AfterValidator(check_name)] = "demo"
    data: Data = Data()
    datasets: (
        Annotated[
            dict[Annotated[str, Field(min_length=1)], values.DatasetChanges], Field(min_length=1)
        ]
        | None
    ) = None
    generate: Generate = Generate()
    split: SplitSection = SplitSection()
    cv: Cv = Cv()
    model: ModelSection = ModelSection()
    select: Select = Select()
    rivals: Annotated[
        list[Annotated[str, values.require_one_of([*RIVALS, "auto"])]],
        BeforeValidator(values.drop_nulls),
        BeforeValidator(values.parse_list),
        AfterValidator(values.drop_repeats),
    ] = []
    predict: Predict = Predict()
    report: Report = Report()
    ablation: Ablation | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _supply_default_name(cls, value: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(value, dict) or value.get("name") is not None:
            return validate(value)
        config = validate(value | {"name": _choose_default_name(value)})
        config.model_fields_set.remove("name")  # `is_named` goes by this.
        return config

    @property
    def is_named(self) -> bool:
        """Whether the name was chosen, and is not a default."""
        return "name" in self.model_fields_set

    @model_validator(mode="after")
    def _check_data_keys_agree(self) -> Self:
        data = self.data
        if self.datasets and self.predict.path:
            raise ValueError(
                "predict.path cannot go with datasets, since each gets a separate model. Run "
                "knnlab predict on results/<name>/datasets/<dataset> afterwards."
            )
        if data.test_path and not (data.path or self.datasets):
            raise ValueError("data.test_path needs data.path. Name the training file too.")
        if data.label_separator and data.task not in (None, "multilabel"):
            raise ValueError(
                f"data.label_separator gives each row several labels, but data.task is "
                f"{data.task}. Remove one of them."
            )
        if data.path and self.generate.label_noise:
            raise ValueError(
                "generate.label_noise changes generated data only, and would do nothing to "
                "data.path. Remove one of them. split.label_noise flips a file's training labels."
            )
        if data.path and self.generate.scales:
            raise ValueError(
                "generate.scales changes generated data only, and would do nothing to data.path. "
                "Remove one of them."
            )
        return self

    @model_validator(mode="after")
    def _check_splitting_keys_agree(self) -> Self:
        data = self.data
        split = self.split
        cv = self.cv
        if data.test_path and split.method == "kfold":
            raise ValueError(
                "split.method: kfold chooses the test rows itself, so it cannot go with "
                "data.test_path. Remove one of them."
            )
        if split.repeats > 1 and (data.test_path or split.method not in ("stratified", "kfold")):
            fixed = "data.test_path" if data.test_path else f"split.method: {split.method}"
            raise ValueError(
                f"split.repeats is {split.repeats}, but {fixed} gives the same rows every time. "
                "Set split.repeats to 1, or use stratified or kfold without a test file."
            )
        if cv.repeats > 1 and cv.folds in ("loo", "none"):
            raise ValueError(
                f"cv.repeats is {cv.repeats}, but cv.folds: {cv.folds} is not random. "
                "Set cv.repeats to 1, or cv.folds to a number."
            )
        return self

    @property
    def given_metrics(self) -> list[str]:
        """The values of `model.metric`, or if it is unset those that `p` and `window` imply."""
        parameters = METRIC_OF_PARAMETER.items()
        implied = [metric for key, metric in parameters if getattr(self.model, key)]
        return self.model.metric or implied

    @property
    def key_against_time_order(self) -> str | None:
        """A setting under which some model must train on rows later than those it is scored on."""
        settings = {
            "split.method: first": self.split.method == "first" and not self.data.test_path,
            "cv.folds: loo": self.cv.folds == "loo",
            "split.repeats": self.split.repeats > 1,
            "cv.repeats": self.cv.repeats > 1,
        }
        return next((name for name, is_set in settings.items() if is_set), None)

    @model_validator(mode="after")
    def _check_order_keys_agree(self) -> Self:
        time = (self.data.time or "").strip().casefold()
        if time not in ("", "none") and self.key_against_time_order:
            raise ValueError(
                f"{self.key_against_time_order} cannot keep the time order that data.time asks "
                "for. Remove one of them. split.method: kfold tests several periods."
            )
        if not self.split.shuffle and max(self.split.repeats, self.cv.repeats) > 1:
            raise ValueError(
                "split.shuffle: false gives the same rows every time, so it cannot go with "
                "split.repeats or cv.repeats. Remove one of them."
            )
        return self


def _choose_default_name(raw: dict[str, Any]) -> str:
    """Name an unchecked config after its data file, if it has one."""
    if raw.get("datasets"):
        return "study"
    path = raw["data"].get("path") if isinstance(raw.get("data"), dict) else None
    file = path.get("file") if isinstance(path, dict) else path
    return make_study_name(get_stem(file)) if isinstance(file, str) else "demo"


def _list_keys(section: type[BaseModel], prefix: str = "") -> list[str]:
    """Return the dotted keys of a section, and of all the sections inside it."""
    keys = []
    for name, field in section.model_fields.items():
        keys.append(prefix + name)
        for field_type in get_args(field.annotation) or [field.annotation]:
            if not isinstance(field_type, type) or field_type is section:
                continue
            if issubclass(field_type, BaseModel):
                keys += _list_keys(field_type, f"{prefix}{name}.")
    return keys


KEYS = _list_keys(Config)
