"""Finding the report's messages in the sources. As a script, it updates the catalogues.

Babel's own extractor sees only a string that is a call's argument. This one also sees those that
are assigned to `template`, the nouns that are counted, and the descriptions in tables of methods.
"""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import jinja2
from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from knnlab.config.gap import DURATION_UNITS
from knnlab.methods.editings import EDITINGS
from knnlab.methods.metrics import METRICS
from knnlab.methods.rivals import RIVALS
from knnlab.methods.scalings import SCALINGS
from knnlab.methods.scores import SCORES
from knnlab.methods.selection_rules import SELECTION_RULES
from knnlab.methods.transforms import TRANSFORMS
from knnlab.methods.weightings import WEIGHTINGS
from knnlab.pipeline.sources import PACKAGE
from knnlab.report.language import LOCALES
from knnlab.schema.infer import LEFT_OUT_REASONS
from knnlab.schema.resolved import FeatureKind
from knnlab.text.phrases import compose_count

Key = tuple[str, str | None]  # A message, and its context.

# How many of each function's first arguments are messages.
_N_MESSAGES = {"fill": 1, "fill_plural": 2, "compose": 1, "compose_joined": 1, "mark": 1}
_ONLY_FOR_PREDICT = ("report/explanations.py", "report/why_page.py")  # These stay English.


def extract_messages() -> dict[Key, list[str]]:
    """Return the files that have each message."""
    files_of: dict[Key, list[str]] = {}
    for file in sorted(PACKAGE.rglob("*.*"), key=Path.as_posix):
        name = file.relative_to(PACKAGE).as_posix()
        if file.suffix == ".py" and name not in _ONLY_FOR_PREDICT:
            keys = extract_from_python(file.read_text("utf-8"), name.startswith("report/"))
        elif file.suffix in (".html", ".css"):
            keys = _extract_from_template(file.read_text("utf-8"))
        else:
            continue
        for key in dict.fromkeys(keys):
            files_of.setdefault(key, []).append(name)
    for message in _list_table_entries():
        files_of.setdefault((message, None), [])
    return files_of


def extract_from_python(source: str, is_report: bool) -> Iterator[Key]:
    """Yield a module's messages. Outside the report, `format_count` serves only errors."""
    if not (is_report or "knnlab.text.translation" in source):
        return
    counters = ("compose_count", "format_count") if is_report else ("compose_count",)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "template":
            yield from ((text, None) for text in _list_strings(node.value))
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args):
            continue
        function = node.func.id
        if function == "translate":
            context = ast.literal_eval(node.args[1]) if node.args[1:] else None
            yield from ((text, context) for text in _list_strings(node.args[0]))
        elif function == "ColumnHeader":
            yield from ((text, "column title") for text in _list_strings(node.args[0]))
        elif function in counters:
            for noun in _list_strings(node.args[1]):
                yield from ((text, None) for text in _list_counts(noun))
        for argument in node.args[: _N_MESSAGES.get(function, 0)]:
            yield from ((text, None) for text in _list_strings(argument))


def _list_strings(node: ast.expr) -> list[str]:
    if isinstance(node, ast.IfExp):
        return _list_strings(node.body) + _list_strings(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def _list_counts(noun: str) -> list[str]:
    return [compose_count(number, noun).template for number in (1, 2)]


def _extract_from_template(source: str) -> Iterator[Key]:
    for call in jinja2.Environment().parse(source).find_all(jinja2.nodes.Call):
        if getattr(call.node, "name", None) in ("fill", "translate"):
            message, *context = (argument.value for argument in call.args)
            yield message, context[0] if context else None


def _list_table_entries() -> Iterator[str]:
    for table in (EDITINGS, METRICS, SCALINGS, SCORES, SELECTION_RULES, TRANSFORMS, WEIGHTINGS):
        yield from (method.description for method in table.values())
    for rival in RIVALS.values():
        yield from (rival.name, rival.phrase)
    yield from LEFT_OUT_REASONS.values()
    yield from get_args(FeatureKind)
    for unit in DURATION_UNITS:
        yield from _list_counts(unit)


def read_catalogue(file: Path) -> Catalog:
    """Read a `.po` file."""
    with file.open("rb") as stream:
        return read_po(stream)


def update_catalogue(file: Path) -> None:
    """Add the new messages without a translation, and remove those that the sources lack."""
    catalogue = read_catalogue(file)
    translations = {(entry.id, entry.context): entry.string for entry in catalogue if entry.id}
    for key in translations:
        catalogue.delete(*key)
    for (message, context), files in extract_messages().items():
        translation = translations.get((message, context), "")
        locations = [(name, None) for name in files]
        entry = catalogue.add(message, translation, locations, context=context)
        entry.flags.discard("python-format")  # Babel takes "95% interval" for a format.
        if not translation:
            print(f"{file.name} needs a translation of {message!r}")
    with file.open("wb") as stream:
        write_po(stream, catalogue, width=100)


if __name__ == "__main__":
    for po_file in LOCALES.glob("*.po"):
        update_catalogue(po_file)
