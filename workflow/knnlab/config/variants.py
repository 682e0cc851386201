"""The conditions and variants that an `ablation` section asks for.

A variant is the base config with some keys changed. A condition is one combination of the values in
`ablation.across`, under which the base and all its variants are run.
"""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from knnlab.config.load import RawConfig, flatten_sections, override, validate
from knnlab.config.messages import explain_unknown_key
from knnlab.config.schema import KEYS, Ablation, Archived, Config
from knnlab.config.yaml_text import format_inline
from knnlab.constants import BASE
from knnlab.errors import KnnlabError
from knnlab.limits import check_limit
from knnlab.methods.rivals import list_possible_rivals
from knnlab.text.phrases import make_printable

_VARIABLE_SECTIONS = ("data", "generate", "split", "cv", "model", "select")


@dataclass(frozen=True)
class Condition:
    """One combination of `ablation.across`, with the base's config under it."""

    changes: RawConfig
    config: Config

    def name_experiment(self, variant: str) -> str:
        """Return the name of a variant's experiment under this condition."""
        return f"{variant}, {_format_changes(self.changes)}" if self.changes else variant


@dataclass(frozen=True)
class Variant:
    """A variant's name, its changes by dotted key, and the config that results from them."""

    name: str
    changes: RawConfig
    config: Config


def format_variant_prefix(name: str | None) -> str:
    """Return the start of a message that concerns one variant, or "" for the base."""
    return f"Variant '{make_printable(name)}': " if name else ""


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    """Put the prefix before the message of any `KnnlabError` that the block raises."""
    try:
        yield
    except KnnlabError as error:
        raise KnnlabError(f"{prefix}{error}") from None


def _format_changes(changes: RawConfig) -> str:
    return ", ".join(f"{key}={format_inline(value)}" for key, value in changes.items())


def _combine_values(
    values_by_key: RawConfig | None, where: str, is_full_grid: bool
) -> list[RawConfig]:
    """Return a change for each listed value, or in a full grid one for each combination."""
    pairs_by_key = []
    for key, values in flatten_sections(values_by_key or {}).items():
        if values == []:
            raise KnnlabError(f"{where} lists no value for {key}. Give at least one.")
        if not isinstance(values, list):
            values = [values]
        pairs_by_key.append([(key, value) for value in values])
    if not (is_full_grid and pairs_by_key):
        return [{key: value} for pairs in pairs_by_key for key, value in pairs]
    check_limit("variants", math.prod(map(len, pairs_by_key)), where)
    return [dict(pairs) for pairs in itertools.product(*pairs_by_key)]


def list_declared_variants(ablation: Ablation) -> list[tuple[str, RawConfig]]:
    """Return the name and the changes of each variant that does not depend on the data."""
    varied = _combine_values(ablation.vary, "ablation.vary", ablation.design == "full_grid")
    named = [
        (name, flatten_sections(changes)) for name, changes in (ablation.variants or {}).items()
    ]
    return [(_format_changes(changes), changes) for changes in varied] + named


def require_new_test_file(base: Config, changes: RawConfig) -> None:
    """Raise an error if the changes replace the training file but keep the base's test file."""
    data = base.data
    if data.path and data.test_path and "data.path" in changes and "data.test_path" not in changes:
        raise KnnlabError(
            "it sets data.path, but would keep the base's data.test_path. Set data.test_path too."
        )


def apply_archived(raw: RawConfig, archived: Archived) -> RawConfig:
    """Return the config with the settings and the resolved data of an archived experiment."""
    archived = archived.model_copy(update={"preset": (raw.get("model") or {}).get("preset")})
    # A run that recorded no race had none, whatever its preset now sets.
    raw = override(raw, {"select.race": False} | archived.settings | {"data.archived": archived})
    if raw["data"].get("path"):
        # Old releases ignored these keys beside a data file, and the config now refuses them.
        raw = override(raw, {"generate.label_noise": 0.0, "generate.scales": None})
    return raw


def _dump_inherited_keys(base: Config) -> RawConfig:
    """Return the keys that the base hands down to a variant or a condition."""
    excluded: RawConfig = {"ablation": True, "predict": True, "rivals": True, "data": {"archived"}}
    return base.model_dump(exclude=excluded)


def _apply_changes(
    base: Config, inherited: RawConfig, changes: RawConfig, archived: Archived | None
) -> Config:
    """Return the checked config that has the inherited keys and the changes."""
    for key in changes:
        if key not in KEYS:
            raise KnnlabError(explain_unknown_key(key))
        if key.partition(".")[0] not in _VARIABLE_SECTIONS:
            raise KnnlabError(f"{key} cannot vary. Use keys of {', '.join(_VARIABLE_SECTIONS)}.")
    require_new_test_file(base, changes)
    raw = override(inherited, changes)
    if archived:
        raw = apply_archived(raw, archived)
    config = validate(raw)
    if config.data.path and any(key.startswith("generate.") for key in changes):
        raise KnnlabError(
            "it changes the generator, which data.path turns off. Vary another key instead."
        )
    return config


def list_conditions(base: Config) -> list[Condition]:
    """Return the conditions. Without `ablation.across` there is one, which changes nothing."""
    if not (base.ablation and base.ablation.across):
        return [Condition({}, base)]
    inherited = _dump_inherited_keys(base)
    archived = iter(base.data.archived.conditions if base.data.archived else ())
    condition_by_name: dict[str, Condition] = {}
    for changes in _combine_values(base.ablation.across, "ablation.across", is_full_grid=True):
        name = _format_changes(changes)
        with prefix_errors(f"Condition '{make_printable(name)}': "):
            if name in condition_by_name:
                raise KnnlabError("it is listed twice in ablation.across. List each value once.")
            config = _apply_changes(base, inherited, changes, next(archived, None))
        config = config.model_copy(update={"ablation": base.ablation, "rivals": base.rivals})
        condition_by_name[name] = Condition(changes, config)
    return list(condition_by_name.values())


def list_variants(condition: Condition, features: list[str]) -> list[Variant]:
    """Return the variants under a condition. `drop_each_feature` needs its base's `features`."""
    base = condition.config
    if base.ablation is None:
        return []
    named_changes = list_declared_variants(base.ablation)
    for name, changes in named_changes:
        contested_keys = [key for key in changes if key in condition.changes]
        if contested_keys:
            raise KnnlabError(
                f"{format_variant_prefix(name)}it changes {contested_keys[0]}, which "
                "ablation.across sets too. Keep that key in one of them."
            )
    if base.ablation.drop_each_feature:
        for feature in features:
            named_changes.append((f"without {feature}", {"data.drop": [*base.data.drop, feature]}))
    check_limit("variants", len(named_changes), "ablation")

    inherited = _dump_inherited_keys(base)
    archived = base.data.archived.variants if base.data.archived else {}
    rival_names = list_possible_rivals(base.rivals)
    variant_by_name: dict[str, Variant] = {}
    for name, changes in named_changes:
        with prefix_errors(format_variant_prefix(condition.name_experiment(name))):
            if name in variant_by_name or name in (BASE, "", *rival_names):
                raise KnnlabError("that name is taken. Give each variant a different name.")
            config = _apply_changes(base, inherited, changes, archived.get(name))
        variant_by_name[name] = Variant(name, changes, config)
    return list(variant_by_name.values())
