"""`knnlab init`, which writes the commented config with a data file's own values put in."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from knnlab.config import yaml_text
from knnlab.config.load import (
    DEFAULT_FILE,
    RawConfig,
    flatten_sections,
    override,
    parse_assignments,
    validate,
)
from knnlab.config.schema import Data, Source
from knnlab.config.sources import complete_sources
from knnlab.errors import KnnlabError
from knnlab.pipeline.launch import HOME
from knnlab.text.phrases import format_count, format_list, make_printable

if TYPE_CHECKING:
    from knnlab.features.assemble import Dataset

_COMMENT_COLUMN = 26  # Where the template's comments start on a line.
# The template has these top-level keys only as examples that are commented out.
_COMMENTED_KEYS = ("name", "datasets", "rivals", "report", "ablation")
_MAX_COLUMNS_SHOWN = 30
_NO_WRAPPING = 10**9


def init(data_file: str | None, assignments: list[str]) -> None:
    """Write `config.yaml` for that data file and those `--set` options, and say what it found."""
    if DEFAULT_FILE.exists():
        raise KnnlabError(
            f"{DEFAULT_FILE} already exists, and is left as it is. Edit it, or move it away."
        )
    raw = {"data": {"path": data_file}} if data_file else {}
    raw = override(raw, parse_assignments(assignments))
    config = validate(raw)
    description: list[str] = []
    if config.data.path:
        completed, notes = complete_sources(config)
        assert completed.data.path
        data = _read_dataset(completed.data, completed.data.path)
        description = notes + _describe_dataset(data, config.data.path.file)
        schema = data.schema
        # Labels that are kept apart come from another file or array, and not from a column.
        label = None if schema.labels_apart else schema.one_hot or schema.label
        raw = override(raw, {"data.label": label})
    text = fill_template(raw, description)
    with DEFAULT_FILE.open("x", encoding="utf-8") as file:
        file.write(text)
    for line in description:
        print(line)
    print(f"Wrote {DEFAULT_FILE}. Edit it if you like, then: knnlab run")


def fill_template(raw: RawConfig, description: list[str]) -> str:
    """Return the commented config with these keys set, and the description above its data."""
    config = validate(raw)
    values = config.model_dump()
    dotted_values = flatten_sections(values)
    given_values = flatten_sections(raw)
    if ":" in str(given_values.get("model.k")):  # A range is shorter than its values.
        dotted_values["model.k"] = given_values["model.k"]
    keys = []
    for key in given_values:
        section_name = key.partition(".")[0]
        keys.append(section_name if section_name in _COMMENTED_KEYS else key)
    text = (HOME / DEFAULT_FILE).read_text(encoding="utf-8")
    for key in dict.fromkeys(keys):
        if key in _COMMENTED_KEYS:
            text = _replace_example(text, key, values[key])
        elif "." in key:
            text = _set_value(text, key, dotted_values[key])
    if config.data.path:
        # A data file makes the section `generate` needless.
        text = re.sub(r"^generate:.*\n(  .*\n)*\n", "", text, flags=re.MULTILINE)
        comment = "".join(f"# {line}\n" for line in description)
        text = text.replace("\ndata:\n", f"\n{comment}data:\n", 1)
    return text


def _read_dataset(data: Data, source: Source) -> "Dataset":
    """Read the training file as a run would."""
    # These import NumPy, which a config without a data file does not need.
    from knnlab.features.assemble import infer_dataset
    from knnlab.io.read import read_table
    from knnlab.io.readers.request import Hints, Request
    from knnlab.io.table import Table
    from knnlab.schema.settings import ColumnSettings

    def read(hints: Hints, label: str | None) -> Table:
        request = Request(Path(source.file), **source.merge_reading_keys(data), hints=hints)
        return read_table(request, Path(source.labels_file) if source.labels_file else None, label)

    try:
        return infer_dataset(read, None, ColumnSettings.from_section(data))
    except KnnlabError as error:
        raise KnnlabError(f"{error} (knnlab init takes a key as --set KEY=VALUE.)") from None


def _describe_dataset(data: "Dataset", file: str) -> list[str]:
    schema = data.schema
    features = format_list(schema.names, _MAX_COLUMNS_SHOWN)
    left_out = (f"{name} ({reason})" for name, reason in schema.left_out.items())
    noun = "label" if schema.task == "multilabel" else "class"
    classes = f"{format_count(len(schema.classes), noun)}: {format_list(schema.classes)}"
    return [
        f"{make_printable(file)}: {format_count(len(data.rows.labels), 'labelled row')}",
        f"label: {make_printable(schema.label)}",
        *([] if schema.task == "classification" else [f"task: {schema.task}"]),
        *([classes] if schema.classes else []),
        f"{format_count(len(schema.features), 'feature')}: {features}",
        f"left out: {format_list(left_out, _MAX_COLUMNS_SHOWN) or 'nothing'}",
    ]


def _format_on_one_line(value: Any) -> str:
    """Return a value as inline YAML. It is dumped in a list, whose brackets are then removed."""
    as_list = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, width=_NO_WRAPPING, sort_keys=False
    )
    return as_list.strip()[1:-1]


def _replace_example(text: str, key: str, value: Any) -> str:
    """Put a top-level key in place of its commented example, and of the lines below that."""
    example = rf"^# {key}:.*\n(#  .*\n)*"
    return re.sub(example, lambda _: yaml_text.dumps({key: value}), text, flags=re.MULTILINE)


def _set_value(text: str, key: str, value: Any) -> str:
    """Replace a dotted key's value and keep its comment, or add the key to its section."""
    section_name, _, name = key.rpartition(".")
    section = re.search(rf"^{section_name}:.*\n((?:  .*\n)*)", text, re.MULTILINE)
    assert section
    line = f"  {name}: {_format_on_one_line(value)}"
    old_line = re.search(rf"^  (?:# )?{name}:[^#\n]*(#.*)?$", section[1], re.MULTILINE)
    if old_line is None:
        return f"{text[: section.end()]}{line}\n{text[section.end() :]}"
    comment = old_line[1]
    if comment:
        line = f"{line:<{_COMMENT_COLUMN - 1}} {comment}"
    offset = section.start(1)
    return text[: offset + old_line.start()] + line + text[offset + old_line.end() :]
