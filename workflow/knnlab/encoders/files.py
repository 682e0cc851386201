"""Which of a model's files knnlab uses, and their digests.

The planner imports this module, so it needs no NumPy.
"""

import json
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from knnlab.errors import KnnlabError
from knnlab.records.encoding import ContentKind, EncoderIdentity
from knnlab.store.digests import folder_digest
from knnlab.store.files import file_sha256
from knnlab.text.phrases import make_printable

_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors")
_SETTINGS = (
    *("config.json", "model.safetensors.index.json"),
    *("preprocessor_config.json", "processor_config.json"),
    *("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json"),
    *("tokenizer.json", "tokenizer_config.json"),
)
# tokenizer.json has all that these do, so beside it they are not part of an encoder's identity.
_VOCABULARIES = (
    *("vocab.txt", "vocab.json", "merges.txt", "*.model"),
    *("special_tokens_map.json", "added_tokens.json"),
)
# sentence-transformers chains stages, each in the model's own folder or in one such as 1_Pooling.
_NUMBERED_FOLDER = "[0-9]_*/"
_STAGE_FOLDERS = ("", _NUMBERED_FOLDER)
_TRUSTED_MODULES = "sentence_transformers."

# Nothing else is downloaded: no code, and no weights that would have to be unpickled.
FILE_PATTERNS = [
    folder + name for folder in _STAGE_FOLDERS for name in (*_WEIGHTS, *_SETTINGS, *_VOCABULARIES)
]
NO_SAFETENSORS = (
    "it has no weights in a file model.safetensors, and other formats can hold code. Use another "
    "model, or save this one with safetensors in a folder, and name that."
)


def is_weights_file(name: str) -> bool:
    """Return whether a path, relative to a model's folder, is that of safetensors weights."""
    return any(fnmatchcase(name, pattern) for pattern in _WEIGHTS)


def identify(folder: Path, name: str, revision: str | None) -> EncoderIdentity:
    """Return the identity of the encoder in a folder, or refuse one that is not safe to load."""
    if not folder.is_dir():
        raise make_error(name, "there is no such folder.")
    weights = _digest_files(folder, _WEIGHTS)
    if not weights:
        raise make_error(name, NO_SAFETENSORS)
    _refuse_code(folder, name)
    settings = _digest_files(folder, _SETTINGS)
    if "tokenizer.json" not in settings:
        settings |= _digest_files(folder, _VOCABULARIES)
    return EncoderIdentity(name, revision, folder_digest(weights), folder_digest(settings))


def are_same_encoder(first: EncoderIdentity, second: EncoderIdentity) -> bool:
    """Return whether two encoders give the same vectors, wherever each came from."""
    has_same_weights = first.weights_sha256 == second.weights_sha256
    return has_same_weights and first.settings_sha256 == second.settings_sha256


def check_kind(folder: Path, name: str, kind: ContentKind) -> None:
    """Raise an error unless the encoder in a folder has the files to prepare that kind of input."""
    if kind == "images" and not _digest_files(folder, ("*processor_config.json",)):
        raise make_error(name, "it is not a model of images, which this data holds. Use another.")
    if kind == "text" and not _digest_files(folder, ("tokenizer*.json", *_VOCABULARIES)):
        raise make_error(name, "it is not a model of text, which this data holds. Use another.")


def make_error(name: str, message: str) -> KnnlabError:
    """Return an error whose message starts with the encoder's name."""
    return KnnlabError(f"The encoder {make_printable(name)}: {message}")


def _digest_files(folder: Path, names: tuple[str, ...]) -> dict[str, str]:
    """Return the digest of each file with one of those names, by its path in the folder."""
    paths = [
        path for stage in _STAGE_FOLDERS for name in names for path in folder.glob(stage + name)
    ]
    digests = {}
    for path in filter(Path.is_file, paths):
        status = path.stat()
        key = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        digests[path.relative_to(folder).as_posix()] = _digest_file(path.resolve(), key)
    return digests


@cache
def _digest_file(path: Path, size_and_times: tuple[int, ...]) -> str:
    """Return a file's digest. Its size and its times only key the cache."""
    return file_sha256(path)


def _refuse_code(folder: Path, name: str) -> None:
    """Stop if the model names code of its own, or has a stage whose weights are pickled."""
    stages = _read_json(folder / "modules.json", name) or []
    configs = [
        _read_json(path, name)
        for stage in _STAGE_FOLDERS
        for path in folder.glob(stage + "*config.json")
    ]
    try:
        has_code = any(not stage["type"].startswith(_TRUSTED_MODULES) for stage in stages)
        has_code |= any("auto_map" in config for config in configs)
        stage_paths = [stage["path"] for stage in stages]
        is_well_formed = all(map(_is_stage_folder, stage_paths))
    except (TypeError, LookupError, AttributeError):
        is_well_formed = has_code = False
    if has_code:
        raise make_error(name, "it needs code of its own, which knnlab never runs. Use another.")
    if not is_well_formed:
        raise make_error(name, "its modules.json is not as sentence-transformers writes it.")
    for path in stage_paths:
        has_pickle = any((folder / path).glob("pytorch_model*.bin"))
        if has_pickle and not any((folder / path).glob("model*.safetensors")):
            raise make_error(name, NO_SAFETENSORS)


def _is_stage_folder(path: str) -> bool:
    """Return whether a stage's path is the model's folder, or a numbered one directly inside it."""
    is_nested = "/" in path or "\\" in path
    return not is_nested and (not path or fnmatchcase(f"{path}/", _NUMBERED_FOLDER))


def _read_json(path: Path, name: str) -> Any:
    try:
        return json.loads(path.read_bytes()) if path.is_file() else None
    except ValueError:
        raise make_error(name, f"its {path.name} is damaged. Download or save it again.") from None
