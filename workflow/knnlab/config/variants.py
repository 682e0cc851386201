"""The conditions and variants that an `ablation` section asks for."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from knnlab.config.load import KEYS, Raw, dotted, override, unknown_key, validate
from knnlab.config.schema import Ablation, Archived, Config
from knnlab.config.yaml_text import inline
from knnlab.constants import BASE
from knnlab.errors import KnnlabError
from knnlab.limits import check_limit
from knnlab.text.phrases import make_printable

_SECTIONS = ("data", "generate", "split", "cv", "model", "select")


@dataclass(frozen=True)
class Condition:
    """One combination of `ablation.across`, with the base's config under it."""

    changes: Raw
    config: Config

    def name_of(self, variant: str) -> str:
        """What that variant's experiment is called under this condition."""
        return f"{variant}, {_spelt(self.changes)}" if self.changes else variant


@dataclass(frozen=True)
class Variant:
    name: str
    changes: Raw
    config: Config


def about_variant(name: str | None) -> str:
    """What a message starts with when it concerns one variant."""
    return f"Variant '{make_printable(name)}': " if name else ""


@contextmanager
def naming(start: str) -> Iterator[None]:
    """Puts that before the message of any fault."""
    try:
        yield
    except KnnlabError as error:
        raise KnnlabError(f"{start}{error}") from None


def _spelt(changes: Raw) -> str:
    return ", ".join(f"{key}={inline(value)}" for key, value in changes.items())


def _combinations(lists: Raw | None, where: str, crossed: bool) -> list[Raw]:
    """Each listed value alone, or if `crossed` with each of the other keys' values."""
    axes = []
    for key, values in dotted(lists or {}).items():
        if values == []:
            raise KnnlabError(f"{where} lists no value for {key}. Give at least one.")
        axes.append([(key, value) for value in (values if isinstance(values, list) else [values])])
    if not (crossed and axes):
        return [dict([pair]) for axis in axes for pair in axis]
    check_limit("variants", math.prod(map(len, axes)), where)
    return list(map(dict, itertools.product(*axes)))


def declared(ablation: Ablation) -> list[tuple[str, Raw]]:
    """The name and changes of each variant that does not depend on the data."""
    varied = _combinations(ablation.vary, "ablation.vary", ablation.design == "full_grid")
    named = [(name, dotted(changes)) for name, changes in (ablation.variants or {}).items()]
    return [(_spelt(changes), changes) for changes in varied] + named


def require_own_test_file(base: Config, changes: Raw) -> None:
    data = base.data
    if data.path and data.test_path and "data.path" in changes and "data.test_path" not in changes:
        raise KnnlabError(
            "it sets data.path, but would keep the base's data.test_path. Set data.test_path too."
        )


def apply_archived(raw: Raw, archived: Archived) -> Raw:
    """Return the config with the settings and the resolved data of an archived experiment."""
    raw = override(raw, archived.settings | {"data.archived": archived})
    if raw["data"].get("path"):
        # Old releases ignored these keys beside a data file, and the config now refuses them.
        raw = override(raw, {"generate.label_noise": 0.0, "generate.scales": None})
    return raw


def _plain(config: Config) -> Raw:
    others: Raw = {"ablation": True, "predict": True, "rivals": True, "data": {"archived"}}
    return config.model_dump(exclude=others)


def _apply(base: Config, raw: Raw, changes: Raw, archived: Archived | None) -> Config:
    for key in changes:
        if key not in KEYS:
            raise KnnlabError(unknown_key(key))
        if key.partition(".")[0] not in _SECTIONS:
            raise KnnlabError(f"{key} cannot vary. Use keys of {', '.join(_SECTIONS)}.")
    require_own_test_file(base, changes)
    raw = override(raw, changes)
    if archived:
        raw = apply_archived(raw, archived)
    config = validate(raw)
    if config.data.path and any(key.startswith("generate.") for key in changes):
        raise KnnlabError(
            "it changes the generator, which data.path turns off. Vary another key instead."
        )
    return config


def conditions(base: Config) -> list[Condition]:
    """Without `ablation.across` there is one, which changes nothing."""
    if not (base.ablation and base.ablation.across):
        return [Condition({}, base)]
    raw, found = _plain(base), dict[str, Condition]()
    archived = iter(base.data.archived.conditions if base.data.archived else ())
    for changes in _combinations(base.ablation.across, "ablation.across", crossed=True):
        with naming(f"Condition '{make_printable(_spelt(changes))}': "):
            if _spelt(changes) in found:
                raise KnnlabError("it is listed twice in ablation.across. List each value once.")
            config = _apply(base, raw, changes, next(archived, None))
        with_variants = config.model_copy(update={"ablation": base.ablation, "rivals": base.rivals})
        found[_spelt(changes)] = Condition(changes, with_variants)
    return list(found.values())


def variants(condition: Condition, features: list[str]) -> list[Variant]:
    """The variants under it, in order. `features` are its base's, for `drop_each_feature`."""
    base = condition.config
    if base.ablation is None:
        return []
    named = declared(base.ablation)
    for name, changes in named:
        if both := [key for key in changes if key in condition.changes]:
            raise KnnlabError(
                f"{about_variant(name)}it changes {both[0]}, which ablation.across sets too. Keep "
                "that key in one of them."
            )
    if base.ablation.drop_each_feature:
        named += [(f"without {name}", {"data.drop": [*base.data.drop, name]}) for name in features]
    check_limit("variants", len(named), "ablation")
    raw, found = _plain(base), dict[str, Variant]()
    archived = base.data.archived.variants if base.data.archived else {}
    for name, changes in named:
        with naming(about_variant(condition.name_of(name))):
            if name in found or name in (BASE, "", *base.rivals):
                raise KnnlabError("that name is taken. Give each variant a name of its own.")
            found[name] = Variant(name, changes, _apply(base, raw, changes, archived.get(name)))
    return list(found.values())
