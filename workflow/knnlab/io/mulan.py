"""Mulan's XML file, which names the labels among the attributes of an ARFF file beside it."""

import re
from pathlib import Path
from xml.etree import ElementTree

from knnlab.errors import KnnlabError
from knnlab.text.phrases import make_printable

_ENDING = re.compile(r"([-_.](train|test))?\.arff(\.\w+)?$", re.IGNORECASE)


def find_labels_file(data_file: Path) -> Path | None:
    """Return emotions.xml for emotions.arff, emotions.arff.gz or emotions-train.arff."""
    if not _ENDING.search(data_file.name):
        return None
    names = [
        re.sub(r"(?i)\.arff(\.\w+)?$", ".xml", data_file.name),
        _ENDING.sub(".xml", data_file.name),
    ]
    return next(filter(Path.is_file, map(data_file.with_name, names)), None)


def read_label_names(path: Path) -> list[str]:
    """Return the names of the labels, at any depth. Another kind of XML file has none."""
    try:
        root = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise KnnlabError(
            f"{make_printable(str(path))} should name the labels of the ARFF file beside it, but "
            f"is not valid XML ({error}). Correct it, or set data.label."
        ) from None
    return [label.get("name", "") for label in root.iterfind(".//{*}label[@name]")]
