"""`knnlab init`: the commented config, with a file's own values put in."""

import re
from pathlib import Path
from typing import Any

import yaml

from knnlab.config import yaml_text
from knnlab.config.load import DEFAULT_FILE, dotted, override, parse_assignments, validate
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.pipeline.launch import HOME
from knnlab.text.phrases import format_count, format_list, make_printable

_COMMENT_COLUMN = 26


def _flow(value: Any) -> str:
    return yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, width=10**9, sort_keys=False
    ).strip()[1:-1]


def _with_value(text: str, key: str, value: Any) -> str:
    """Replaces the key's value and keeps its comment, or adds the key to its section."""
    section, _, name = key.rpartition(".")
    if not section:  # The template has it as a comment, with any lines below that.
        example = rf"^# {name}:.*\n(#  .*\n)*"
        return re.sub(example, lambda _: yaml_text.dumps({name: value}), text, flags=re.MULTILINE)
    block = re.search(rf"^{section}:.*\n((?:  .*\n)*)", text, re.MULTILINE)
    assert block
    line = f"  {name}: {_flow(value)}"
    old = re.search(rf"^  (?:# )?{name}:[^#\n]*(#.*)?$", block[1], re.MULTILINE)
    if old is None:
        return f"{text[: block.end()]}{line}\n{text[block.end() :]}"
    line = f"{line:<{_COMMENT_COLUMN - 1}} {old[1]}" if old[1] else line
    return text[: block.start(1) + old.start()] + line + text[block.start(1) + old.end() :]


def _look_at(config: Config) -> tuple[list[str], list[str] | str | None]:
    """Lines that describe the data as a run would read it, and its label column if it has one."""
    from knnlab.features.assemble import assemble, first_file
    from knnlab.io.read import first_hints, read_table
    from knnlab.io.readers.request import Request
    from knnlab.schema.columns import Choices

    data, source = config.data, config.data.path
    assert source
    choices = Choices.from_json(data.column_keys())
    request = Request(
        Path(source.file), **data.reading_keys() | source.reading_keys(), hints=first_hints(choices)
    )
    table = read_table(
        request,
        Path(source.labels_file) if source.labels_file else None,
        next(iter(choices.label), None),
    )
    found = assemble(*first_file(table, choices), None, choices)
    schema = found.schema
    left_out = (f"{name} ({why})" for name, why in schema.left_out.items())
    lines = [
        f"{make_printable(source.file)}: {format_count(len(found.rows.labels), 'labelled row')}",
        f"label: {make_printable(schema.label)}",
        f"{format_count(len(schema.classes), 'class')}: {format_list(schema.classes)}",
        f"{format_count(len(schema.features), 'feature')}: {format_list(schema.names, 30)}",
        f"left out: {format_list(left_out, 30) or 'nothing'}",
    ]
    return lines, None if schema.labels_apart else schema.one_hot or schema.label


def init(data_file: str | None, assignments: list[str]) -> None:
    if DEFAULT_FILE.exists():
        raise KnnlabError(
            f"{DEFAULT_FILE} already exists, and is left as it is. Edit it, or move it away."
        )
    raw = override(
        {"data": {"path": data_file}} if data_file else {}, parse_assignments(assignments)
    )
    config = validate(raw)
    values = config.model_dump()
    text = (HOME / DEFAULT_FILE).read_text(encoding="utf-8")
    keys = ["ablation" if key.startswith("ablation") else key for key in dotted(raw)]
    lines: list[str] = []
    if config.data.path:
        try:
            lines, values["data"]["label"] = _look_at(config)
        except KnnlabError as error:
            raise KnnlabError(f"{error} (knnlab init takes a key as --set KEY=VALUE.)") from None
        keys.append("data.label")
    flat = values | dotted(values)
    for key in dict.fromkeys(keys):
        if key in ("name", "datasets", "rivals", "ablation") or "." in key:
            text = _with_value(text, key, flat[key])
    if config.data.path:
        text = re.sub(r"^generate:.*\n(  .*\n)*\n", "", text, flags=re.MULTILINE)
        text = text.replace(
            "\ndata:\n", "\n" + "".join(f"# {line}\n" for line in lines) + "data:\n", 1
        )
    with DEFAULT_FILE.open("x", encoding="utf-8") as file:
        file.write(text)
    print("\n".join([*lines, f"Wrote {DEFAULT_FILE}. Edit it if you like, then: knnlab run"]))
