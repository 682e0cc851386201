"""Resolving the data of an archive whose summaries have no `data.resolved`.

Up to knnlab 0.2.0, a summary named the label, the features and the groups, but not the features'
kinds or the identifiers. Those are worked out here from the archive's data, as they were then.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from knnlab.config.schema import Config
from knnlab.features.labels import encode_labels
from knnlab.io.generator import generate
from knnlab.io.numbers import NumberReader
from knnlab.io.read import read_table
from knnlab.io.readers.request import Request
from knnlab.io.table import Table
from knnlab.schema import kinds
from knnlab.schema.align import AlignedTable
from knnlab.schema.apply import apply_schema, name_columns
from knnlab.schema.hints import make_training_hints
from knnlab.schema.infer import NamedColumns, to_feature_kinds
from knnlab.schema.resolved import Grouping, ResolvedData, ResolvedSchema
from knnlab.schema.settings import ColumnSettings
from knnlab.store.files import Json


class Migration:
    """Completes the summaries of an older archive, whose data files are unpacked in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Most variants read the file that their base does, so the last table is kept.
        self._last: tuple[object, Table] | None = None

    def resolve_data(self, config: Config, recorded: Json) -> ResolvedData:
        """Return the resolved data of an experiment. `recorded` is its summary's `data`."""
        settings = ColumnSettings.from_section(config.data)
        table = self._read(config, settings, recorded["features"])
        names = table.names
        reader = NumberReader(table, settings.missing)
        named = NamedColumns.find(table, settings)
        labels = []
        if table.labels is None:
            labels = table.find_all(settings.label or [recorded["label"]], "the archive's label")
        features = table.find_all(recorded["features"], "the archive's features")

        kind_of: dict[str, kinds.ColumnKind] = {}
        categorical = set(named.categorical)
        for position in features:
            if recorded.get("kind") == "text":
                kind_of[names[position]] = "prose"
            elif position in categorical:
                kind_of[names[position]] = "category"
            else:
                kind_of[names[position]] = _infer_feature_kind(reader, position)
        unused = set(named.list_possible_features(table, labels)) - set(features) - categorical
        identifiers = {*named.id, *(i for i in unused if _is_identifier(reader, i))}
        schema = ResolvedSchema(
            label=[names[position] for position in labels],
            features=[names[position] for position in features],
            kinds=to_feature_kinds(kind_of),
            identifiers=[names[position] for position in sorted(identifiers)],
            left_out=recorded["left_out"],
            uses_old_rules=True,
        )
        group = recorded.get("group")
        if group:
            return ResolvedData(schema, Grouping(**group))
        # Format 1 recorded no groups, and had none but those of its config.
        if settings.group_column:
            return ResolvedData(schema, Grouping(names[named.group[0]]))
        by_duplicates = "group" not in recorded and (settings.group or "").lower() == "duplicates"
        return ResolvedData(schema, Grouping() if by_duplicates else None)

    def find_rarer_class(self, config: Config, resolved: ResolvedSchema) -> str:
        """Return the positive class up to 0.2.0: the rarer of two, or of equals the later."""
        settings = ColumnSettings.from_section(config.data)
        table = self._read(config, settings, resolved.features)
        schema = apply_schema(table, resolved, settings)
        labels = encode_labels([AlignedTable.in_order(table, table.names)], schema, settings)
        (codes,) = labels.y
        sizes = np.bincount(codes[codes >= 0])
        return labels.classes[0 if sizes[0] < sizes[1] else 1]

    def _read(self, config: Config, settings: ColumnSettings, features: list[str]) -> Table:
        source = config.data.path
        if source is None:
            return name_columns(generate(**config.generate.model_dump()), settings)
        request = Request(
            self._folder / source.file,
            **source.merge_reading_keys(config.data),
            hints=replace(make_training_hints(settings, features), uses_old_rules=True),
        )
        labels_file = self._folder / source.labels_file if source.labels_file else None
        arguments = (request, labels_file, settings.first_label)
        if self._last is None or self._last[0] != arguments:
            self._last = (arguments, read_table(*arguments))
        return name_columns(self._last[1], settings)


def _has_placeholders(reader: NumberReader, position: int) -> bool:
    """Return whether a column mixes numbers with much other text, such as a dash for none.

    A new run stops at such measurements. Older releases took the column for text.
    """
    parsed = reader.read(position)
    return bool(parsed.is_text.any()) and not kinds.is_numeric(parsed)


def _infer_feature_kind(reader: NumberReader, position: int) -> kinds.ColumnKind:
    if reader.table.columns[position].is_sparse or reader.table.picture:
        return "number"
    kind = kinds.infer_content_kind(reader, position, reader.read(position))
    return "category" if kind == "number" and _has_placeholders(reader, position) else kind


def _is_identifier(reader: NumberReader, position: int) -> bool:
    kind = kinds.infer_kind(reader, position)
    if kind == "number" and _has_placeholders(reader, position):
        return kinds.is_nearly_all_distinct(reader, position)
    return kind == "identifier"
