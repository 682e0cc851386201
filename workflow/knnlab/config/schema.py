"""Every config key, with its type and default."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_serializer,
    model_validator,
)

from knnlab.config import values as v
from knnlab.config.model_section import ModelSection
from knnlab.config.names import check_name, stem, study_name
from knnlab.config.section import Section
from knnlab.limits import check_limit
from knnlab.methods.scores import SCORES
from knnlab.methods.selection_rules import SELECTION_RULES


class Arrays(Section):
    features: str
    labels: str | None = None


class ReadingSection(Section):
    """How a file's bytes become a table."""

    separator: v.Separator | None = None
    decimal: v.Decimal | None = None
    header: bool | None = None
    encoding: v.Encoding | None = None
    sheet: str | None = None
    arrays: Arrays | None = None
    transpose: bool | None = None
    image_size: Annotated[list[int] | None, BeforeValidator(v.parse_image_size)] = None
    colour: bool | None = None

    def reading_keys(self) -> dict[str, Any]:
        """Those that are set."""
        values = {key: getattr(self, key) for key in ReadingSection.model_fields}
        values["arrays"] = self.arrays and self.arrays.model_dump()
        return {key: value for key, value in values.items() if value is not None}


class Source(ReadingSection):
    """A data file, written as a path or as a mapping with reading keys of its own."""

    file: Annotated[str, Field(min_length=1)]
    labels_file: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _plain_path(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"file": value}

    @model_serializer(mode="wrap")
    def _as_short_as_possible(self, dump: Any) -> Any:
        given = {key: value for key, value in dump(self).items() if value is not None}
        return self.file if len(given) == 1 else {"file": self.file, **given}


class Costs(Section):
    false_negative: Annotated[float, Field(gt=0, le=1e100)] = 1
    false_positive: Annotated[float, Field(gt=0, le=1e100)] = 1


class Select(Section):
    """A key is None until `resolve` gives it a value."""

    score: Annotated[str, v.require_one_of(SCORES)] | None = None
    by: Annotated[str, v.require_one_of(SCORES)] | None = None
    rule: Annotated[str, v.require_one_of(SELECTION_RULES)] = "best"
    blend: Annotated[int, Field(ge=1, le=100)] | None = None
    costs: Costs | None = None
    cutoff: Annotated[Any, BeforeValidator(v.parse_cutoff)] = None


class Archived(Section):
    """What an archived experiment resolved, so that `knnlab verify --rerun` infers nothing again.

    `resolved_data` is handed to `ingest` as it is. `settings` maps config keys to the values that
    they had. `training_classes` is the number of classes that tuning counted. `conditions` has the
    same for the base under each condition, and `variants` for each variant by its name.
    """

    resolved_data: dict[str, Any]
    settings: dict[str, Any] = {}
    training_classes: int | None = None
    conditions: list["Archived"] = []
    variants: dict[str, "Archived"] = {}


class Data(ReadingSection):
    path: Source | None = None
    test_path: Source | None = None
    names: v.NonEmptyList[Annotated[str, Field(min_length=1)]] | None = None
    label: v.Names = []
    features: v.Names = []
    drop: v.Names = []
    categorical: v.Names = []
    missing: v.Names = []
    id: v.Names = []
    text: v.Names = []
    positive: v.Text = None
    group: str | None = None
    letter_case: v.Word[Literal["merge", "keep"]] | None = None
    archived: Archived | None = None

    @model_serializer(mode="wrap")
    def _as_typed(self, dump: Any) -> Any:
        values = {key: own for key, own in dump(self).items() if key != "archived" or own}
        return values | {"label": self.label if self.label[1:] else next(iter(self.label), None)}


class Generate(Section):
    per_class: Annotated[int, Field(ge=1)] = 300
    classes: Annotated[int, Field(ge=2)] = 3
    features: Annotated[int, Field(ge=1)] = 2
    noise: Annotated[float, Field(ge=0, le=1e100)] = 1.0
    label_noise: Annotated[float, Field(ge=0, le=1)] = 0.0
    scales: v.NonEmptyList[Annotated[float, Field(ge=-1e100, le=1e100)]] | None = None
    seed: v.Seed = 42

    @model_validator(mode="after")
    def _fits(self) -> Self:
        check_limit("classes", self.classes, "generate.classes")
        check_limit("features", self.features, "generate.features")
        check_limit("rows", self.per_class * self.classes, "generate.per_class")
        if self.scales is not None and len(self.scales) != self.features:
            raise ValueError(
                f"generate.scales has {len(self.scales)} factors, but generate.features is "
                f"{self.features}. Give one factor for each feature."
            )
        return self


class Split(Section):
    method: v.Word[Literal["stratified", "first", "last", "kfold", "none"]] = "stratified"
    test_ratio: Annotated[float, Field(gt=0, lt=1)] = 0.3
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: v.Repeats = 1
    seed: v.Seed = 42
    train_size: v.Size | None = None
    label_noise: Annotated[float, Field(ge=0, le=1)] = 0.0


class Cv(Section):
    folds: Annotated[int | Literal["loo", "none"], BeforeValidator(v.parse_folds)] = 5
    repeats: v.Repeats = 1
    seed: v.Seed = 7


class Predict(Section):
    path: Source | None = None


class Report(Section):
    figures: v.ValuesToTry[v.Word[Literal["png", "svg", "pdf"]]] = ["png"]


class Ablation(Section):
    vary: v.Changes | None = None
    design: v.Word[Literal["one_at_a_time", "full_grid"]] = "one_at_a_time"
    variants: dict[str, v.Changes] | None = None
    drop_each_feature: bool = False
    across: v.Changes | None = None


class Config(Section):
    name: Annotated[str, AfterValidator(check_name)] = "demo"
    data: Data = Data()
    datasets: (
        Annotated[dict[Annotated[str, Field(min_length=1)], v.DataSection], Field(min_length=1)]
        | None
    ) = None
    generate: Generate = Generate()
    split: Split = Split()
    cv: Cv = Cv()
    model: ModelSection = ModelSection()
    select: Select = Select()
    rivals: Annotated[
        list[v.Word[Literal["logistic", "forest"]]],
        BeforeValidator(v.without_nulls),
        AfterValidator(v.distinct),
    ] = []
    predict: Predict = Predict()
    report: Report = Report()
    ablation: Ablation | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _default_name(cls, value: Any, validate: Callable[[Any], Self]) -> Self:
        if not isinstance(value, dict) or value.get("name") is not None:
            return validate(value)
        path = value["data"].get("path") if isinstance(value.get("data"), dict) else None
        file = path.get("file") if isinstance(path, dict) else path
        name = study_name(stem(file)) if isinstance(file, str) else "demo"
        config = validate(value | {"name": "study" if value.get("datasets") else name})
        config.model_fields_set.remove("name")
        return config

    @property
    def is_named(self) -> bool:
        """Whether the name was chosen, and is not a default."""
        return "name" in self.model_fields_set

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        data, split, cv = self.data, self.split, self.cv
        if self.datasets and self.predict.path:
            raise ValueError(
                "predict.path cannot go with datasets, since each has a model of its own. Run "
                "knnlab predict on results/<name>/datasets/<dataset> afterwards."
            )
        if data.test_path and not (data.path or self.datasets):
            raise ValueError("data.test_path needs data.path. Name the training file too.")
        ignored = [key for key in ("label_noise", "scales") if getattr(self.generate, key)]
        if data.path and ignored and not data.archived:
            raise ValueError(
                f"generate.{ignored[0]} changes generated data only, and would do nothing to "
                "data.path. Remove one of them."
                + " split.label_noise flips a file's training labels."
                * ("label_noise" in ignored)
            )
        if data.test_path and split.method == "kfold":
            raise ValueError(
                "split.method: kfold draws its own test rows, so it cannot go with "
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
                f"cv.repeats is {cv.repeats}, but cv.folds: {cv.folds} draws nothing at random. "
                "Set cv.repeats to 1, or cv.folds to a number."
            )
        return self
