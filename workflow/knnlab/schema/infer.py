"""Inferring the roles of the training file's columns. Where that is unclear, the run stops."""

from dataclasses import dataclass, replace

from knnlab.io import spelling
from knnlab.io.numbers import NumberReader
from knnlab.io.spelling import normalize_name
from knnlab.io.table import Column, Table
from knnlab.limits import LIMITS, check_limit
from knnlab.schema import kinds, label, leaking_features, prose, series, wrong_features
from knnlab.schema.apply import get_separate_label_name
from knnlab.schema.classes import read_indicator
from knnlab.schema.columns import Schema
from knnlab.schema.kinds import ColumnKind
from knnlab.schema.resolved import FeatureKind, ResolvedSchema
from knnlab.schema.settings import ColumnSettings
from knnlab.schema.task import infer_task
from knnlab.text.phrases import format_list, shorten
from knnlab.text.translation import mark

# The kinds of column that are left out by default, and the reason that users see.
LEFT_OUT_REASONS = {
    "identifier": "identifier",
    "many_values": f"text with over {kinds.MAX_CATEGORIES} values",
    "prose": "free text",
    "date": "dates",
    "empty": "empty",
    "ignored": "the file says so",
}
_FEATURE_KINDS: dict[ColumnKind, FeatureKind] = {
    "number": "number",
    "empty": "number",
    "date": "date",
    "prose": "text",
    "category": "category",
    "many_values": "category",
}


@dataclass(frozen=True)
class NamedColumns:
    """The positions of the columns that each `data` key names."""

    group: list[int]
    time: list[int]
    features: list[int]
    drop: list[int]
    id: list[int]
    text: list[int]
    categorical: list[int]

    @classmethod
    def find(cls, table: Table, settings: ColumnSettings) -> "NamedColumns":
        """Look up in the table all the columns that the settings name."""
        separate_label = normalize_name(get_separate_label_name(table)) if table.labels else None
        categorical = [
            name for name in settings.categorical if normalize_name(name) != separate_label
        ]
        group = settings.group_column
        time = settings.time_column
        return cls(
            group=[table.find(group, "data.group")] if group else [],
            time=[table.find(time, "data.time")] if time else [],
            features=table.find_all(settings.features, "data.features"),
            drop=table.find_all(settings.drop, "data.drop"),
            id=table.find_all(settings.id, "data.id"),
            text=table.find_all(settings.text, "data.text"),
            categorical=table.find_all(categorical, "data.categorical"),
        )

    def list_possible_features(self, table: Table, labels: list[int]) -> list[int]:
        """Return the columns that are not dropped, and not the label, group or in `data.id`.

        The time is among them only if `data.features` lists it.
        """
        excluded = {
            *self.drop,
            *labels,
            *self.group,
            *self.id,
            *set(self.time).difference(self.features),
        }
        return [position for position in range(len(table.columns)) if position not in excluded]


def infer_schema(table: Table, settings: ColumnSettings) -> ResolvedSchema:
    """Decide which columns are the label, the features and the identifiers."""
    names = table.names
    reader = NumberReader(table, settings.missing)
    named = NamedColumns.find(table, settings)
    free_text = _find_free_text(table, named)
    with_role = {*named.group, *named.time, *named.features, *named.drop, *named.id, *named.text}
    labels = label.choose_label(table, settings, with_role, set(named.categorical), free_text)
    _refuse_two_roles(table, labels, named)
    if table.has_numeric_label and not settings.task:
        settings = replace(settings, task="regression")
    task = infer_task(table, labels, settings)
    if task == "multilabel":
        labels = sorted(labels)

    possible = named.list_possible_features(table, labels)
    _check_feature_limit(table, possible, named)
    kind_of = {position: kinds.infer_kind(reader, position) for position in possible}
    for position in kind_of.keys() & named.categorical:
        kind_of[position] = "category"
    for position in kind_of.keys() & free_text:
        if kind_of[position] in ("category", "many_values"):
            kind_of[position] = "prose"
    if settings.expects_bits:
        for position in kind_of.keys() - named.categorical:
            if kind_of[position] == "category" and read_indicator(table, position) is not None:
                kind_of[position] = "number"

    is_series = settings.count_channels(table.n_channels) > 0
    if is_series or settings.holds_distances:
        features = named.features or _choose_numbers(reader, kind_of, is_series)
        kind_of |= dict.fromkeys(features, "number")
    else:
        features = _choose_features(table, kind_of, named, free_text)
    for position in features:
        if kind_of[position] in ("identifier", "ignored"):
            kind_of[position] = kinds.infer_content_kind(reader, position, reader.read(position))
    if len(labels) == 1 and not is_series:
        _refuse_one_hot(table, labels[0], features, named.features)
    if not (named.features or named.text):
        unused_text = [i for i in possible if i in free_text and i not in features]
        if free_text.isdisjoint(features):
            wrong_features.refuse_codes_beside_text(reader, features, named.drop, unused_text)
        if not named.categorical:
            wrong_features.refuse_image_names(table, features)

    unused = sorted(set(possible) - set(features))
    identifiers = {*named.id, *(i for i in unused if kind_of[i] == "identifier")}
    other_reason = (
        mark("not numbers") if is_series or settings.holds_distances else mark("not in data.text")
    )
    left_out = {
        names[i]: LEFT_OUT_REASONS.get(kind_of[i], other_reason)
        for i in unused
        if not named.features and table.columns[i].role != "identifier"
    }
    return ResolvedSchema(
        label=[names[i] for i in labels],
        features=[names[i] for i in features],
        kinds=to_feature_kinds({names[i]: kind_of[i] for i in features}),
        identifiers=[names[i] for i in sorted(identifiers)],
        left_out=left_out,
        free_text=[names[i] for i in unused if i in free_text],
        task=task,
        bit_lengths=table.bit_lengths,
    )


def to_feature_kinds(column_kinds: dict[str, ColumnKind]) -> dict[str, FeatureKind]:
    """Return the kind of feature that each column makes, leaving out the numbers."""
    feature_kinds = {name: _FEATURE_KINDS[kind] for name, kind in column_kinds.items()}
    return {name: kind for name, kind in feature_kinds.items() if kind != "number"}


def _find_free_text(table: Table, named: NamedColumns) -> set[int]:
    positions = {
        position
        for position in prose.find_free_text(table, n_labels=0 if table.labels else 1)
        if table.columns[position].role == "text"
        or not kinds.has_identifier_header(table, position)
    }
    return positions - {*named.categorical, *named.group, *named.id}


def _refuse_two_roles(table: Table, labels: list[int], named: NamedColumns) -> None:
    conflicts = [
        (labels, named.group, "{column} is the label, so take it out of data.group."),
        (labels, named.time, "{column} is the label, so it cannot be data.time."),
        (labels, named.features, "{column} is the label, so take it out of data.features."),
        (labels, named.drop, "{column} is the label, so take it out of data.drop."),
        (labels, named.id, "{column} is the label, so take it out of data.id."),
        (labels, named.text, "{column} is the label, so take it out of data.text."),
        (named.group, named.features, "{column} is the group, so take it out of data.features."),
        (named.id, named.features, "{column} is an identifier, so take it out of data.features."),
    ]
    for positions, others, message in conflicts:
        for position in positions:
            if position in others:
                raise table.error(message.format(column=shorten(table.names[position])))


def _check_feature_limit(table: Table, possible: list[int], named: NamedColumns) -> None:
    """Refuse too many features before the slow look at each column."""
    if len(possible) <= LIMITS["features"] or table.is_sparse:
        return
    if named.features:
        n_features = len(set(named.features).intersection(possible))
    else:
        n_features = sum(not kinds.has_identifier_header(table, i) for i in possible)
    check_limit("features", n_features, table.file)


def _choose_numbers(
    reader: NumberReader, kind_of: dict[int, ColumnKind], is_series: bool
) -> list[int]:
    """Return the columns of a series' points, or of precomputed distances.

    Such a column may count the rows by chance. So only a leading one is taken for a row counter,
    and not if the distances need it to be square.
    """
    table = reader.table
    numbers = [position for position, kind in kind_of.items() if kind == "number"]
    counters = [
        position
        for position, kind in kind_of.items()
        if kind == "identifier" and kinds.is_numeric(reader.read(position))
    ]
    if is_series:
        kind_of |= dict.fromkeys((i for i in counters if numbers and i > numbers[0]), "number")
        return series.choose_points(table, kind_of)
    n_lacking = len(table) - len(numbers)
    return sorted(numbers + counters[-n_lacking:]) if n_lacking > 0 else numbers


def _choose_features(
    table: Table, kind_of: dict[int, ColumnKind], named: NamedColumns, free_text: set[int]
) -> list[int]:
    """Return the features among the columns in `kind_of`, and mark documents there as prose."""
    if named.features:
        considered = [position for position in named.features if position in kind_of]
        features = considered
    else:
        considered = list(kind_of)
        features = [i for i in considered if kind_of[i] not in LEFT_OUT_REASONS]

    documents = [position for position in named.text if position in kind_of]
    if not documents and _is_text_alone(table, features, free_text):
        documents = [position for position in considered if position in free_text]
    if documents:
        kind_of.update(dict.fromkeys(documents, "prose"))
        return documents
    if not features and not named.drop:  # Dropping the features must not bring in a row counter.
        features = _find_only_feature(table, kind_of)
    if features:
        return features
    if not considered:
        raise table.error(
            "no column is left to be a feature. If the file has more, set data.separator, "
            "or drop fewer."
        )
    reasons = format_list(f"{table.names[i]} ({LEFT_OUT_REASONS[kind_of[i]]})" for i in considered)
    raise table.error(
        f"no feature is left. Left out: {reasons}; to use a column, list it in data.features."
    )


def _is_informative(column: Column) -> bool:
    return not label.is_stray(column) and (column.is_sparse or len(column.cells.distinct) > 1)


def _is_text_alone(table: Table, features: list[int], free_text: set[int]) -> bool:
    """Return whether there is free text and no other feature. Refuse a list that has both."""
    if not free_text:
        return False
    if not any(_is_informative(table.columns[i]) for i in features if i not in free_text):
        return True
    for position in features:
        if position in free_text:
            raise table.error(
                f"data.features has {shorten(table.names[position])}, which is free text, beside "
                "other features. Set data.text to use it in their place, or list it in "
                "data.categorical."
            )
    return False


def _find_only_feature(table: Table, kind_of: dict[int, ColumnKind]) -> list[int]:
    """Return the one filled column beside any index, since an only feature is never left out."""
    filled = [position for position, kind in kind_of.items() if kind != "empty"]
    if len(filled) > 1:
        filled = [i for i in filled if not kinds.has_identifier_header(table, i)]
    return filled if len(filled) == 1 else []


def _refuse_one_hot(table: Table, target: int, features: list[int], listed: list[int]) -> None:
    """Stop if the label is one of several one-hot columns, and the others are unlisted features."""
    if len(table) < leaking_features.MIN_ROWS or table.is_sparse:
        return
    unlisted = sorted(set(features) - set(listed))
    one_hot = leaking_features.find_one_hot_set(table, target, unlisted)
    if 0 < len(one_hot) <= len(features):
        others = format_list((table.names[i] for i in one_hot if i != target), 100)
        raise table.error(
            f"the label {shorten(table.names[target])} is 1 exactly where {others} are 0, so they "
            "would leak it to the model. Add them to data.drop, list all these columns in "
            "data.label, or name them in data.features to keep them."
        )


def find_possible_identifiers(table: Table, schema: Schema, settings: ColumnSettings) -> list[str]:
    """Return the features that may only number the rows, where nothing in the file settles it."""
    if not schema.column_types.has_own_features:
        return []
    if settings.features or table.is_sparse or (table.is_matrix and table.labels):
        return []
    reader = NumberReader(table, settings.missing)
    names = []
    for feature in schema.features:
        is_unnamed_first = not table.has_header and feature.name == table.names[0]
        is_suspect = is_unnamed_first or spelling.may_be_serial_header(feature.name)
        if feature.kind != "number" or not is_suspect:
            continue
        position = table.positions.get(feature.name)
        if position is not None and kinds.looks_serial(reader.read(position)):
            names.append(feature.name)
    return names
