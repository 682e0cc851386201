"""Deciding the schema of the first file: label, features, identifiers and what is left out."""

from knnlab.data import dates, kinds, label
from knnlab.data.numbers import NumberReader
from knnlab.data.schema import Choices, Feature, Schema
from knnlab.data.table import Table, fold
from knnlab.data.vocabulary import MISSING, Vocabulary, in_order
from knnlab.limits import LIMITS, enforce
from knnlab.text import listing, shorten

DUPLICATES = "duplicates"  # The `data.group` that names no column.
REASONS = {
    "identifier": "identifier",
    "text": f"text with over {kinds.MOST_CATEGORIES} values",
    "date": "dates",
    "empty": "empty",
}


def _feature(reader: NumberReader, position: int, kind: kinds.Kind, case: str | None) -> Feature:
    table, name = reader.table, reader.table.names[position]
    if kind in ("number", "empty"):
        return Feature(name, "number")
    if kind == "date":
        return Feature(name, "date", day_first=dates.is_day_first(reader, position))
    seen = Vocabulary([], case)
    codes = seen.codes(table, name, table.columns[position].cells, reader.is_missing, grow=True)
    return Feature(name, "category", in_order(seen.names) + [""] * bool((codes == MISSING).any()))


def infer(table: Table, choices: Choices) -> Schema:
    names, reader = table.names, NumberReader(table, choices.missing)
    table.positions  # noqa: B018 (refuses two columns of one name)
    listed, dropped, coded = (
        list(dict.fromkeys(table.find(name, f"data.{key}") for name in getattr(choices, key)))
        for key in ("features", "drop", "categorical")
    )
    group = None
    if choices.group and fold(choices.group) != DUPLICATES:
        group = table.find(choices.group, "data.group")
    others = {*listed, *dropped, *([] if group is None else [group])}
    target = label.choose(table, choices, others)
    if target is not None and target in others:
        key = "group" if target == group else "features" if target in listed else "drop"
        raise table.error(f"{shorten(names[target])} is the label, so take it out of data.{key}.")
    if group is not None and group in listed:
        raise table.error(f"{shorten(names[group])} is the group, so take it out of data.features.")

    barred = {*dropped, target, group}
    open_ = [i for i in range(len(names)) if i not in barred]
    wanted = [i for i in listed if i not in barred] if listed else open_
    if len(wanted) > LIMITS["features"]:
        sure = [i for i in wanted if listed or not kinds.has_identifier_header(table, i)]
        enforce("features", len(sure), table.file)
    found = {i: kinds.kind_of(reader, i) for i in open_}
    found |= {i: "category" for i in coded if i in found}
    used = wanted if listed else [i for i in wanted if found[i] not in REASONS]
    if not used and not dropped:  # Dropping the real features must not bring in a row counter.
        used = _only(table, found)
    if not used:
        reasons = listing(f"{names[i]} ({REASONS[found[i]]})" for i in wanted)
        raise table.error(
            f"no feature is left. Left out: {reasons}; data.features brings columns back."
            if wanted
            else "no column is left to be a feature. If the file has more, set data.separator, "
            "or drop fewer."
        )
    for i in used:
        if found[i] == "identifier":
            found[i] = kinds.content_kind(reader, i, reader.read(i))
    unused = sorted(set(open_) - set(used))
    return Schema(
        columns=names,
        has_header=table.has_header,
        label=names[target] if target is not None else _apart_name(table),
        labels_apart=target is None,
        features=[_feature(reader, i, found[i], choices.letter_case) for i in used],
        identifiers=[names[i] for i in unused if found[i] == "identifier"],
        left_out={} if listed else {names[i]: REASONS[found[i]] for i in unused},
        group=None if group is None else names[group],
        missing=choices.missing,
        letter_case=choices.letter_case,
    )


def _apart_name(table: Table) -> str:
    return (table.labels.header if table.labels else "") or "label"


def _only(table: Table, found: dict[int, kinds.Kind]) -> list[int]:
    """The only feature is never left out, also where an index stands beside it."""
    filled = [i for i, kind in found.items() if kind != "empty"]
    if len(filled) > 1:
        filled = [i for i in filled if not kinds.has_identifier_header(table, i)]
    return filled if len(filled) == 1 else []
