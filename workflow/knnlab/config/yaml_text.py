"""YAML whose scalars stay text until the schema converts them.

PyYAML's usual loaders read `1:2:21` as 3741 and `no` as false, and keep the last of two equal keys.
"""

from typing import Any

import yaml

from knnlab.errors import KnnlabError

_NULLS = ("", "~", "null", "Null", "NULL")
LONGEST = 10_000_000  # Characters.
_SPARE, _MOST_GROWTH = 500_000, 10  # Aliases let a few lines stand for billions of characters.


def loads(text: str, where: str) -> Any:
    if len(text) > LONGEST:
        raise KnnlabError(f"{where} is over the limit of {LONGEST:,} characters. Is it a config?")
    budget = min(2 * LONGEST, _SPARE + _MOST_GROWTH * len(text))

    def convert(node: yaml.Node) -> Any:
        nonlocal budget
        budget -= 1 + len(node.value)
        if budget < 0:
            raise KnnlabError(
                f"{where} is too large once its aliases (*name) are written out. Use fewer."
            )
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in _NULLS else node.value
        if isinstance(node, yaml.SequenceNode):
            return [convert(item) for item in node.value]
        mapping: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise KnnlabError(
                    f"{where}, line {key.start_mark.line + 1}: a key must be a name, and not a "
                    "list or a mapping."
                )
            name, item = convert(key) or key.value, convert(value)
            if name == "<<" and isinstance(item, dict):
                merged |= item
            elif name in mapping:
                raise KnnlabError(
                    f"{where}, line {key.start_mark.line + 1}: the key {name} is repeated. "
                    "Keep one, with all its settings."
                )
            else:
                mapping[name] = item
        return merged | mapping

    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
        return None if root is None else convert(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise KnnlabError(
            f"{where}{line} is not valid YAML: {error.problem}. Indent with blanks, and put "
            "Windows paths and text with : # , or [ in single quotes."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise KnnlabError(f"{where} is not valid YAML. Save it as plain UTF-8 text.") from None


class _Dumper(yaml.SafeDumper):
    """Lists on one line, mappings in blocks, and no aliases."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)


def dumps(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def inline(value: Any) -> str:
    """A value on one line, as it would be typed."""
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)
