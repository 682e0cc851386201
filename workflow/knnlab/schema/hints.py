"""What the config, or the training file's schema, tells a reader about a file."""

from collections.abc import Container, Iterable

from knnlab.io.readers.request import Hints
from knnlab.io.spelling import normalize_name, parse_position_range
from knnlab.schema.align import list_layouts
from knnlab.schema.columns import Schema
from knnlab.schema.settings import ColumnSettings


def make_training_hints(
    settings: ColumnSettings,
    required_features: Iterable[str] = (),
    bit_lengths: Container[int] = (),
) -> Hints:
    """Return the hints for the training file.

    The `required_features` are those of an earlier run. They settle whether a line is a header,
    and get a column even if no row of a LIBSVM file uses them. Strings of 0 and 1 are bits if they
    have one of the `bit_lengths`.
    """
    as_text = [*settings.label, *settings.categorical, *settings.id, *settings.text]
    if settings.group:
        as_text.append(settings.group)
    time = [settings.time_column] if settings.time_column else []
    references = {
        normalize_name(name) for name in (*as_text, *settings.features, *settings.drop, *time)
    }
    if settings.names:  # The file itself knows those columns by their positions alone.
        position_of = {normalize_name(name): str(i) for i, name in enumerate(settings.names, 1)}
        as_text = [position_of.get(normalize_name(name), name) for name in as_text]
        references = set()
    positions = {
        name
        for name in references
        if name.isdecimal() or name in ("first", "last") or parse_position_range(name)
    }
    return Hints(
        names=frozenset(references - positions),
        as_text=frozenset(map(normalize_name, as_text)),
        missing=frozenset(text.casefold() for text in settings.missing),
        has_positions=bool(positions - set(map(normalize_name, settings.label))),
        required_features=frozenset(required_features),
        is_series=bool(settings.series),
        bit_lengths=bit_lengths,
    )


def make_later_file_hints(schema: Schema, labelled: bool) -> Hints:
    """Return the hints for a test file, which is `labelled`, or for a file of new rows."""
    categorical = [feature for feature in schema.features if feature.kind == "category"]
    categories = [category for feature in categorical for category in feature.categories]
    as_text = set(schema.identifiers)
    if schema.task != "regression":
        as_text.update(schema.label_columns)
    as_text.update(feature.name for feature in categorical)
    if schema.group:
        as_text.add(schema.group)
    layouts = list_layouts(schema, needs_label=False)
    positions = {
        str(position)
        for names in layouts
        for position, name in enumerate(names, 1)
        if name in as_text
    }
    return Hints(
        names=frozenset(map(normalize_name, schema.columns)),
        values=frozenset([*schema.classes, *categories]),
        widths=frozenset(map(len, layouts)),
        as_text=frozenset(map(normalize_name, as_text | positions)),
        missing=frozenset(text.casefold() for text in schema.missing),
        marks=schema.decimal_marks,
        separator=schema.separator,
        needs_labels=labelled,
        n_features=len(schema.features),
        is_text=bool(schema.cuts),
        picture=schema.picture,
        is_series=schema.n_channels > 0,
        bit_lengths=tuple(schema.bit_lengths),
    )
