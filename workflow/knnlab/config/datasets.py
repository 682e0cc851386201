"""The data sets that a `datasets` section names, each as a config of its own."""

from pathlib import PurePath

from knnlab.config.load import Raw, data_files, override, validate
from knnlab.config.names import stem, study_name
from knnlab.config.schema import Config
from knnlab.config.variants import conditions, naming, require_own_test_file, variants
from knnlab.errors import KnnlabError
from knnlab.limits import check_limit
from knnlab.text.phrases import make_printable


def about_dataset(name: str) -> str:
    """What a message starts with when it concerns one data set."""
    return f"Data set '{make_printable(name)}': "


def named_by_stems(files: list[str]) -> Raw:
    """A `datasets` section. Files that share a stem keep as much of their paths as differs."""
    for name in (stem, lambda file: PurePath(file).name, lambda file: PurePath(file).as_posix()):
        if len(found := {name(file): {"path": file} for file in files}) == len(files):
            return found
    raise KnnlabError("A data file is named twice. Name each once.")


def datasets(config: Config) -> dict[str, Config]:
    """By name; empty for a study of one."""
    check_limit("data sets", len(config.datasets or ()), "datasets")
    raw, found = config.model_dump(exclude={"datasets"}), {}
    for name, section in (config.datasets or {}).items():
        with naming(about_dataset(name)):
            changes = {f"data.{key}": value for key, value in section.items() if key != "generate"}
            require_own_test_file(config, changes)
            own = override(override(raw, changes), {"name": study_name(name)})
            if "generate" in section:
                own = override(own, {"generate": section["generate"] or raw["generate"]})
            found[name] = validate(own)
            if bool(found[name].data.path) == ("generate" in section):
                raise KnnlabError("give it either a path, or generate with the generator's keys.")
    return found


def experiments(config: Config) -> list[Config]:
    """The config of every experiment that can be known before the data is read."""
    found = []
    for name, own in (datasets(config) or {"": config}).items():
        with naming(about_dataset(name) if name else ""):
            found.append(own)
            for condition in conditions(own):
                found += [condition.config, *(v.config for v in variants(condition, []))]
    return found


def all_files(configs: list[Config]) -> list[str]:
    return sorted({file for own in configs for file in data_files(own)})
