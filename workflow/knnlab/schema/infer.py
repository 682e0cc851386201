"""Deciding the schema of the first file: label, features, identifiers and what is left out."""

from knnlab.io import dates, spelling
from knnlab.io.numbers import NumberReader
from knnlab.io.table import Column, Picture, Table, fold
from knnlab.limits import LIMITS, check_limit
from knnlab.schema import classes, kinds, label, leaking_features, prose
from knnlab.schema.columns import GROUP_WORDS, Choices, Feature, Schema
from knnlab.schema.vocabulary import MISSING, Vocabulary, in_order
from knnlab.text.phrases import format_list, shorten

REASONS = {
    "identifier": "identifier",
    "text": f"text with over {kinds.MOST_CATEGORIES} values",
    "prose": "free text",
    "date": "dates",
    "empty": "empty",
    "ignored": "the file says so",
}


def feature_of(reader: NumberReader, position: int, kind: kinds.Kind, case: str | None) -> Feature:
    """The column as a feature of that kind. `case` is `data.letter_case`."""
    table, name = reader.table, reader.table.names[position]
    if kind == "prose" or table.columns[position].is_sparse:
        return Feature(name, "text" if kind == "prose" else "number")
    if kind in ("number", "empty"):
        return Feature(name, "number", decimal=reader.written_mark(position))
    if kind == "date":
        return Feature(name, "date", day_first=dates.is_day_first(reader, position))
    cells, seen = table.columns[position].spelt, Vocabulary([], case)
    names = classes.kept_as_classes(cells)
    codes = seen.codes(table, name, cells, lambda cell: reader.is_missing(cell, names), grow=True)
    return Feature(name, "category", in_order(seen.names) + [""] * bool((codes == MISSING).any()))


def _refuse_one_hot(table: Table, target: int, used: list[int], listed: list[int]) -> None:
    """For a label that is one of several 0/1 columns, whose others are among the features."""
    if len(table) < leaking_features.LEAST_ROWS or table.is_sparse:
        return
    found = leaking_features.one_hot_set(table, target, [i for i in used if i not in listed])
    if found and len(found) <= len(used):
        others = format_list((table.names[i] for i in found if i != target), 100)
        raise table.error(
            f"the label {shorten(table.names[target])} is 1 exactly where {others} are 0, so they "
            "would give the answer away. Add them to data.drop, list all these columns in "
            "data.label, or name them in data.features to keep them."
        )


def _refuse_two_roles(table: Table, targets: list[int], roles: dict[str, list[int]]) -> None:
    for key, positions in roles.items():
        if both := [table.names[i] for i in targets if i in positions]:
            raise table.error(f"{shorten(both[0])} is the label, so take it out of data.{key}.")
    for key, role in (("group", "the group"), ("id", "an identifier")):
        if both := [table.names[i] for i in roles[key] if i in roles["features"]]:
            raise table.error(f"{shorten(both[0])} is {role}, so take it out of data.features.")


def _texts(
    table: Table, used: list[int], wanted: list[int], free: set[int], choices: Choices
) -> list[int]:
    """The columns of free text, if there is no other feature."""
    if choices.archived:
        return used if choices.archived.is_text else []

    def tells(column: Column) -> bool:
        return not label.is_stray(column) and (column.is_sparse or len(column.cells.distinct) > 1)

    others = not free or any(tells(table.columns[i]) for i in used if i not in free)
    if others and (named := [table.names[i] for i in used if i in free]):
        raise table.error(
            f"data.features has {shorten(named[0])}, which is free text, beside other "
            "features. Set "
            "data.text to use it in their place, or list it in data.categorical."
        )
    return [] if others else [i for i in wanted if i in free]


def _pixels(picture: Picture) -> int:
    return picture.height * picture.width * picture.channels


def infer(table: Table, choices: Choices) -> Schema:
    archived, names = choices.archived, table.names
    reader = NumberReader(table, choices.missing, asks=not archived)
    table.check_names()
    apart = fold(label.apart_name(table)) if table.labels else None
    named_group = choices.group and fold(choices.group) not in GROUP_WORDS
    roles = {
        "group": [table.find(str(choices.group), "data.group")] if named_group else [],
        "features": table.find_all(choices.features, "data.features"),
        "drop": table.find_all(choices.drop, "data.drop"),
        "id": table.find_all(choices.id, "data.id"),
        "text": table.find_all(choices.text, "data.text"),
    }
    group, listed, dropped, named_ids, texts = roles.values()
    coded = table.find_all((c for c in choices.categorical if fold(c) != apart), "data.categorical")
    # What an archive took for a category stays one.
    looks = not archived or archived.is_text
    free = {
        i
        for i, own in enumerate(table.columns)
        if own.role == "text"
        or (looks and prose.holds_prose(own) and not kinds.has_identifier_header(table, i))
    } - {*coded, *group, *named_ids}
    targets = label.choose(
        table, choices, {*group, *listed, *dropped, *named_ids, *texts}, set(coded), free
    )
    _refuse_two_roles(table, targets, roles)

    barred = {*dropped, *targets, *group, *named_ids}
    open_ = [i for i in range(len(names)) if i not in barred]
    wanted = [i for i in listed if i not in barred] if listed else open_
    if len(wanted) > LIMITS["features"] and not table.is_sparse:
        sure = [i for i in wanted if listed or not kinds.has_identifier_header(table, i)]
        check_limit("features", len(sure), table.file)
    found = {i: kinds.kind_of(reader, i) for i in open_}
    found |= {i: "category" for i in coded if i in found}
    found |= {i: "prose" for i in free if found.get(i) in ("category", "text")}
    used = wanted if listed else [i for i in wanted if found[i] not in REASONS]
    if archived:
        used = table.find_all(archived.features, "the archive's features")
    if texts := [i for i in texts if i in found] or _texts(table, used, wanted, free, choices):
        used = texts
        found |= dict.fromkeys(texts, "prose")
    if not used and not dropped:  # Dropping the real features must not bring in a row counter.
        used = _only(table, found)
    if not used:
        reasons = format_list(f"{names[i]} ({REASONS[found[i]]})" for i in wanted)
        raise table.error(
            f"no feature is left. Left out: {reasons}; data.features brings columns back."
            if wanted
            else "no column is left to be a feature. If the file has more, set data.separator, "
            "or drop fewer."
        )
    for i in used:
        if found[i] in ("identifier", "ignored"):
            found[i] = kinds.content_kind(reader, i, reader.read(i))
    if len(targets) == 1 and not archived:
        _refuse_one_hot(table, targets[0], used, listed)
    unused = sorted(set(open_) - set(used))
    other = "not in data.text" if texts else "not in the archive's features"
    left_out = {names[i]: REASONS.get(found[i], other) for i in unused}
    return Schema(
        columns=names,
        has_header=table.has_header,
        label=", ".join(names[i] for i in targets) or label.apart_name(table),
        labels_apart=not targets,
        features=[feature_of(reader, i, found[i], choices.letter_case) for i in used],
        identifiers=[
            names[i] for i in sorted({*named_ids, *(i for i in unused if found[i] == "identifier")})
        ],
        left_out={}
        if listed
        else {
            name: why
            for name, why in left_out.items()
            if table.columns[table.positions[name]].role != "identifier"
        },
        group=names[group[0]] if group else None,
        missing=choices.missing,
        letter_case=choices.letter_case,
        one_hot=[names[i] for i in targets] if len(targets) > 1 else [],
        separator=table.separator,
        is_sparse=bool(texts) or any(table.columns[i].is_sparse for i in used),
        cuts=choices.terms if texts else [],
        picture=table.picture if table.picture and len(used) == _pixels(table.picture) else None,
        free_text=[names[i] for i in unused if i in free],
        index_range=table.index_range if _has_unused_indices(table) and not listed else None,
    )


def _has_unused_indices(table: Table) -> bool:
    return table.index_range is not None and len(table.columns) < len(table.index_range)


def possible_identifiers(table: Table, schema: Schema, choices: Choices) -> list[str]:
    """Features that may only number the rows. Nothing in the file settles it."""
    reader, places = NumberReader(table, choices.missing, asks=False), table.positions
    return [
        feature.name
        for feature in (
            []
            if choices.features or table.is_sparse or (table.is_matrix and table.labels)
            else schema.features
        )
        if feature.kind == "number"
        and (
            spelling.may_be_serial_header(feature.name)
            or (not table.has_header and feature.name == table.names[0])
        )
        and kinds.looks_serial(reader.read(places[feature.name]))
    ]


def _only(table: Table, found: dict[int, kinds.Kind]) -> list[int]:
    """The only feature is never left out, also where an index stands beside it."""
    filled = [i for i, kind in found.items() if kind != "empty"]
    if len(filled) > 1:
        filled = [i for i in filled if not kinds.has_identifier_header(table, i)]
    return filled if len(filled) == 1 else []
