"""The variants that an `ablation` section asks for."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from knnlab.common.errors import KnnlabError
from knnlab.common.limits import enforce
from knnlab.common.text import printable
from knnlab.config.load import KEYS, Raw, dotted, override, unknown_key, validate
from knnlab.config.schema import Ablation, Config
from knnlab.config.yaml_text import inline

BASE = "base"
_SECTIONS = ("data", "generate", "split", "cv", "model", "select")


@dataclass(frozen=True)
class Variant:
    name: str
    changes: Raw
    config: Config


def about(name: str | None) -> str:
    """What a message starts with when it concerns one variant."""
    return f"Variant '{printable(name)}': " if name else ""


@contextmanager
def naming_variant(name: str | None) -> Iterator[None]:
    try:
        yield
    except KnnlabError as error:
        raise KnnlabError(f"{about(name)}{error}") from None


def _varied(ablation: Ablation) -> list[tuple[str, Raw]]:
    axes: list[list[tuple[str, Any]]] = []
    for key, values in dotted(ablation.vary or {}).items():
        if values == []:
            raise KnnlabError(f"ablation.vary lists no value for {key}. Give at least one.")
        axes.append([(key, value) for value in (values if isinstance(values, list) else [values])])
    combinations: list[tuple[tuple[str, Any], ...]] = [(pair,) for axis in axes for pair in axis]
    if ablation.design == "full_grid" and axes:
        enforce("variants", math.prod(map(len, axes)), "ablation.vary")
        combinations = list(itertools.product(*axes))
    return [
        (", ".join(f"{key}={inline(value)}" for key, value in pairs), dict(pairs))
        for pairs in combinations
    ]


def _apply(base: Config, raw: Raw, changes: Raw) -> Config:
    for key in changes:
        if key not in KEYS:
            raise KnnlabError(unknown_key(key))
        if key.partition(".")[0] not in _SECTIONS:
            raise KnnlabError(f"{key} cannot vary. Use keys of {', '.join(_SECTIONS)}.")
    if base.data.test_path and "data.path" in changes and "data.test_path" not in changes:
        raise KnnlabError(
            "it sets data.path, but would keep the base's data.test_path. Set data.test_path too."
        )
    config = validate(override(raw, changes))
    if config.data.path and any(key.startswith("generate.") for key in changes):
        raise KnnlabError(
            "it changes the generator, which data.path turns off. Vary another key instead."
        )
    return config


def variants(base: Config, features: list[str]) -> list[Variant]:
    """The study's variants in order. `features` are the base's, for `drop_each_feature`."""
    if base.ablation is None:
        return []
    named = _varied(base.ablation)
    named += [(name, dotted(changes)) for name, changes in (base.ablation.variants or {}).items()]
    if base.ablation.drop_each_feature:
        named += [(f"without {name}", {"data.drop": [*base.data.drop, name]}) for name in features]
    enforce("variants", len(named), "ablation")
    raw = base.model_dump(exclude={"ablation", "predict"})
    found: dict[str, Variant] = {}
    for name, changes in named:
        with naming_variant(name):
            if name in found or name in (BASE, ""):
                raise KnnlabError("that name is taken. Give each variant a name of its own.")
            found[name] = Variant(name, changes, _apply(base, raw, changes))
    return list(found.values())
