"""YAML whose scalars stay text until the schema converts them.

PyYAML's usual loaders read `1:2:21` as 3741 and `no` as false, and keep the last of two equal keys.
"""

from typing import Any

import yaml

from knnlab.errors import KnnlabError

_NULLS = ("", "~", "null", "Null", "NULL")
MAX_CHARACTERS = 10_000_000
# Aliases let a few lines stand for billions of characters. Written out, a text may grow by this
# factor and this many more characters.
_MAX_GROWTH_FACTOR = 10
_SPARE_CHARACTERS = 500_000


def loads(text: str, where: str) -> Any:
    """Parse YAML into dicts, lists, strings and None. `where` names the text in any error."""
    if len(text) > MAX_CHARACTERS:
        raise KnnlabError(
            f"{where} is over the limit of {MAX_CHARACTERS:,} characters. Is it a config?"
        )
    characters_left = min(2 * MAX_CHARACTERS, _SPARE_CHARACTERS + _MAX_GROWTH_FACTOR * len(text))

    def convert(node: yaml.Node) -> Any:
        nonlocal characters_left
        characters_left -= 1 + len(node.value)
        if characters_left < 0:
            raise KnnlabError(
                f"{where} is too large once its aliases (*name) are written out. Use fewer."
            )
        if isinstance(node, yaml.ScalarNode):
            is_quoted = node.style is not None
            return None if node.value in _NULLS and not is_quoted else node.value
        if isinstance(node, yaml.SequenceNode):
            return [convert(item) for item in node.value]
        return convert_mapping(node)

    def convert_mapping(node: yaml.Node) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}  # These come from YAML's merge key, `<<`.
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise KnnlabError(
                    f"{where}, line {key.start_mark.line + 1}: a key must be a name, and not a "
                    "list or a mapping."
                )
            name = convert(key) or key.value
            item = convert(value)
            if name == "<<" and isinstance(item, dict):
                inherited |= item
            elif name in mapping:
                raise KnnlabError(
                    f"{where}, line {key.start_mark.line + 1}: the key {name} is repeated. "
                    "Keep one, with all its settings."
                )
            else:
                mapping[name] = item
        return inherited | mapping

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
    """A YAML writer that puts lists on one line and mappings in blocks, with no aliases."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)


_Dumper.add_representer(list, _represent_list)


def dumps(value: Any) -> str:
    """Return a value as the text of a YAML file."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def format_inline(value: Any) -> str:
    """Return a value on one line, as a user would type it."""
    if isinstance(value, list):
        return f"[{', '.join(map(format_inline, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {format_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)
