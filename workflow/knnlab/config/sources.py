"""Completing a config with what its data files' names and neighbours say.

A folder with `train` and `test` in it becomes two sources, a table that lists images becomes their
labels file, and an IDX or ARFF file gets the labels beside it. This happens once, before a run is
planned, so the published config names every file and an archive's rerun has nothing to work out.
"""

import re
from pathlib import Path

from knnlab.config.datasets import configure_datasets, format_dataset_prefix
from knnlab.config.load import RawConfig, override, validate
from knnlab.config.schema import Config, Source
from knnlab.config.training_and_test import Completion, split_folder
from knnlab.config.variants import prefix_errors
from knnlab.errors import KnnlabError
from knnlab.io import mulan, ucr
from knnlab.io.file_names import are_training_and_test, is_training_name
from knnlab.io.file_tree import is_archive
from knnlab.io.formats import DELIMITED, IDX, find_format
from knnlab.io.listing import find_listed_folder
from knnlab.limits import check_limit
from knnlab.text.phrases import make_printable

_IDX_IMAGES = re.compile(r"images([-.]idx)\d")


def complete_sources(config: Config, finds_files: bool = True) -> tuple[Config, list[str]]:
    """Return the completed config, and the sentences that say what was added.

    Without `finds_files`, only a file of column names is read.
    """
    if config.datasets:
        completion = _complete_datasets(config, finds_files)
    else:
        completion = _complete(config, finds_files)
    if not completion.changes:
        return config, []
    with prefix_errors("".join(f"{note} " for note in completion.notes)):
        completed = validate(override(config.model_dump(), completion.changes))
    if not config.is_named:
        completed.model_fields_set.remove("name")
    return completed, completion.notes


def _complete_datasets(config: Config, finds_files: bool) -> Completion:
    sections = dict(config.datasets or {})
    notes = []
    for name, dataset in configure_datasets(config).items():
        with prefix_errors(format_dataset_prefix(name)):
            completion = _complete(dataset, finds_files)
        changes = {
            key.removeprefix("data."): value
            for key, value in completion.changes.items()
            if key.startswith("data.")  # Several data sets have no new rows.
        }
        # A data set's section may have keys such as path.encoding, which the new path includes.
        section = sections[name].items()
        kept = {key: value for key, value in section if key.partition(".")[0] not in changes}
        sections[name] = kept | changes
        notes += completion.notes
    return Completion({"datasets": sections} if sections != config.datasets else {}, notes)


def _complete(config: Config, finds_files: bool) -> Completion:
    data = config.data
    if data.archived or not data.path:
        return Completion()
    changes: RawConfig = {}
    notes = []
    if data.names and len(data.names) == 1 and Path(data.names[0]).is_file():
        changes["data.names"] = _read_names(Path(data.names[0]), data.encoding)
    if data.series is None and "dtw" in config.given_metrics:
        changes["data.series"] = True  # A variant with another metric then reads the same series.
    if not finds_files:
        return Completion(changes)

    if not (data.test_path or data.class_level):
        split = _find_idx_files(data.path) or split_folder(config, data.path)
        changes |= split.changes
        notes += split.notes
    xml_file = None if data.label else mulan.find_labels_file(Path(data.path.file))
    if xml_file and (labels := mulan.read_label_names(xml_file)):
        changes["data.label"] = labels
        notes.append(f"{make_printable(xml_file.as_posix())} names the labels.")
    if _may_be_series(config) and ucr.is_archive_file(Path(data.path.file)):
        changes["data.series"] = True
        notes.append("As in the UCR archive, each row is read as a label and a time series.")

    # These keys ask for the names of images as features.
    may_list_images = not (data.features or data.text or data.categorical)
    training = complete_source(data.path, may_list_images, needs_labels=True)
    if training != data.path:
        changes["data.path"] = training.model_dump()
    # Later rows can be a list of images only if the training rows are a folder.
    may_list_images = Path(training.file).is_dir() or is_archive(Path(training.file))
    for key, source in (("data.test_path", data.test_path), ("predict.path", config.predict.path)):
        completed = source and complete_source(source, may_list_images, key == "data.test_path")
        if completed and completed != source:
            changes[key] = completed.model_dump()
    return Completion(changes, notes)


def _may_be_series(config: Config) -> bool:
    """Return whether the config leaves open what the columns of its training file mean."""
    data = config.data
    has_roles = data.label or data.features or data.names or data.task or data.header
    return data.series is None and not (has_roles or (data.path and data.path.labels_file))


def complete_source(source: Source, may_list_images: bool, needs_labels: bool) -> Source:
    """Return the source with the labels beside an IDX file, or with the images that it lists."""
    path = Path(source.file)
    if source.labels_file or source.member or not path.is_file():
        return source
    if find_format(path) is IDX:
        labels = path.with_name(_IDX_IMAGES.sub(r"labels\g<1>1", path.name))
        if needs_labels and labels != path and labels.is_file():
            return source.model_copy(update={"labels_file": labels.as_posix()})
        return source
    is_text = find_format(path) is DELIMITED
    folder = find_listed_folder(path) if may_list_images and is_text else None
    if folder is None:
        return source
    if Path.cwd().is_relative_to(folder.resolve()):
        raise KnnlabError(
            f"{make_printable(source.file)} lists images in a folder that holds the working "
            "directory, where the results would become data. Run knnlab from outside it."
        )
    return source.model_copy(update={"file": folder.as_posix(), "labels_file": source.file})


def _find_idx_files(source: Source) -> Completion | None:
    """Return the sources in a folder that holds IDX files, as MNIST's does, or else None."""
    folder = Path(source.file)
    if source.member or source.labels_file or not folder.is_dir():
        return None
    # A file may be there both compressed and not.
    paths = filter(Path.is_file, sorted(folder.glob("*images?idx*")))
    files = {path.name.removesuffix(".gz"): path for path in paths}
    names = sorted(files, key=lambda name: not is_training_name(name))
    is_pair = len(names) == 2 and are_training_and_test(names[0], names[1])
    if not (is_pair or len(names) == 1) or find_format(files[names[0]]) is not IDX:
        return None
    completion = Completion()
    for key, name in zip(("data.path", "data.test_path"), names, strict=False):
        images = source.model_copy(update={"file": files[name].as_posix()})
        completion.assign(key, complete_source(images, may_list_images=False, needs_labels=True))
    return completion


def _read_names(path: Path, encoding: str | None) -> list[str]:
    try:
        lines = path.read_text(encoding=encoding or "utf-8-sig").splitlines()
    except UnicodeError:
        raise KnnlabError(
            f"data.names: {make_printable(str(path))} is not a text file in the data's encoding. "
            "Save it as UTF-8, with one name on each line."
        ) from None
    names = [line.strip().strip('"') for line in lines if line.strip()]
    check_limit("sparse features", len(names), "data.names")
    return names
