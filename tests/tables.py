"""Reading a table as `ingest` does, without a store."""

from pathlib import Path

from knnlab.features import convert
from knnlab.features.assemble import infer_dataset, replay_dataset
from knnlab.io.read import read_table
from knnlab.io.readers.request import Request
from knnlab.schema.align import align
from knnlab.schema.hints import make_later_file_hints
from knnlab.schema.settings import ColumnSettings

_READING = (
    "separator",
    "decimal",
    "header",
    "encoding",
    "sheet",
    "arrays",
    "class_level",
    "member",
)


def save_file(content, name="table.csv"):
    """Write text or bytes to a file, and return its path. A path is returned as it is."""
    if isinstance(content, Path):
        return content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(content, name="table.csv", test=None, labels_file=None, resolved=None, **keys):
    """Return the data set of that content: inferred, or replayed if it is `resolved` already."""
    reading = {key: keys.pop(key) for key in _READING if key in keys}
    label = keys.pop("label", [])
    settings = ColumnSettings(label=[label] if isinstance(label, str) else label, **keys)

    def read_training(hints, label):
        return read_table(
            Request(save_file(content, name), **reading, hints=hints), labels_file, label
        )

    def read_test(hints, label):
        return read_table(Request(save_file(test, "test.csv"), hints=hints))

    readers = (read_training, None if test is None else read_test)
    if resolved:
        return replay_dataset(*readers, settings, resolved)
    return infer_dataset(*readers, settings)


def read_later(data, content, name="new.csv"):
    """Return the features of a file of new rows."""
    table = read_table(
        Request(save_file(content, name), hints=make_later_file_hints(data.schema, False))
    )
    return convert.convert_rows(align(table, data.schema, labelled=False), data.schema, name).values


def join_findings(data, code):
    """Return the messages of the data's findings with that code, as one text."""
    return " ".join(finding.message for finding in data.findings if finding.code == code)


def list_labels(data):
    return [data.schema.classes[code] for code in data.rows.labels]


def list_identifiers(data, name="file"):
    """Return each labelled row's class by that identifier."""
    return dict(zip(data.identifiers[name], list_labels(data), strict=True))
