"""Finding an encoder's files: in a folder, among earlier downloads, or on the Hugging Face Hub.

A request to the Hub names only the model. The users' data never leaves the machine.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from knnlab.encoders import files
from knnlab.encoders.files import FILE_PATTERNS, make_error
from knnlab.errors import KnnlabError
from knnlab.methods.encoders import DEFAULT_ENCODER, NO_ENCODER
from knnlab.records.encoding import EncoderIdentity, EncoderSource
from knnlab.text.phrases import make_printable

Notify = Callable[[str], None]  # It shows the user a line of text.

_FOLDER_ADVICE = (
    "name a folder with a copy of it: --encoder FOLDER, or in Python "
    "knnlab.load_model(path, encoder=FOLDER)"
)


@dataclass(frozen=True)
class LocatedEncoder:
    """An encoder whose files are in a `folder` on this machine."""

    folder: Path
    identity: EncoderIdentity


@contextmanager
def needing_extra() -> Iterator[None]:
    """Report a library that the block cannot import as the missing extra `encoders`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise KnnlabError(
            f"model.encoder needs the package {error.name}. Install knnlab's extra for it, with "
            'pip install ".[encoders]" in knnlab\'s source folder.'
        ) from None


def locate_encoder(source: EncoderSource, notify: Notify) -> LocatedEncoder:
    """Return the encoder's files, downloading them if need be. A pinned one must match exactly."""
    if source.pinned:
        return _locate_pinned(source.pinned, source.folder, notify)
    if Path(source.name).is_dir():
        return _identify_folder(Path(source.name), source.name, revision=None)
    keywords = get_close_matches(source.name, [DEFAULT_ENCODER, NO_ENCODER], n=1, cutoff=0.75)
    if keywords and "/" not in source.name:
        raise make_error(source.name, f"there is no such folder. Did you mean {keywords[0]}?")
    name, _, revision = source.name.partition("@")
    downloaded = _find_download(name, revision) or _download(
        name, revision, notify, is_pinned=False
    )
    return _identify_folder(downloaded, source.name, revision=downloaded.name)


def _identify_folder(folder: Path, name: str, revision: str | None) -> LocatedEncoder:
    return LocatedEncoder(folder, files.identify(folder, name, revision))


def _locate_pinned(pinned: EncoderIdentity, folder: str | None, notify: Notify) -> LocatedEncoder:
    """Find the encoder that a saved model or an archive records, and check its digests."""
    if folder is None and pinned.revision:
        name = pinned.name.partition("@")[0]
        path = _find_download(name, pinned.revision)
        path = path or _download(name, pinned.revision, notify, is_pinned=True)
    else:
        path = Path(folder or pinned.name)
        if not path.is_dir():
            problem = f"the folder {make_printable(str(path))} does not exist."
            raise make_error(pinned.name, f"{problem} To use it, {_FOLDER_ADVICE}.")
    located = _identify_folder(path, pinned.name, pinned.revision)
    if not files.are_same_encoder(located.identity, pinned):
        has_same_weights = located.identity.weights_sha256 == pinned.weights_sha256
        differing = "settings, such as config.json," if has_same_weights else "weights"
        raise make_error(
            pinned.name,
            f"the {differing} in {make_printable(str(path))} are not those that the training rows "
            f"were encoded with, so the vectors would not match. Run again, or {_FOLDER_ADVICE}.",
        )
    return replace(located, identity=pinned)


def _get_commit_file(name: str, revision: str) -> Path:
    """Return the file that holds the commit of a finished download.

    The Hub's cache alone cannot show that, since other programs fetch only some of the files.
    """
    with needing_extra():
        from huggingface_hub import cached_assets_path

    return Path(cached_assets_path("knnlab", name, revision or "main")) / "commit"


def _find_download(name: str, revision: str) -> Path | None:
    """Return the folder of an earlier download, without asking the network."""
    with suppress(OSError, ValueError):
        commit = _get_commit_file(name, revision).read_text(encoding="ascii")
        from huggingface_hub import snapshot_download

        folder = snapshot_download(
            name, revision=commit, allow_patterns=FILE_PATTERNS, local_files_only=True
        )
        return Path(folder)
    return None


def _download(name: str, revision: str, notify: Notify, *, is_pinned: bool) -> Path:
    """Download a model into the Hub's cache, and return its folder, which its commit names."""
    with needing_extra():
        from huggingface_hub import constants, snapshot_download
        from huggingface_hub.errors import HFValidationError
        from huggingface_hub.utils import disable_progress_bars

    try:
        with disable_progress_bars():
            with suppress(OSError):  # Without a network, the Hub's cache may still have it.
                listing = snapshot_download(
                    name, revision=revision or None, allow_patterns=FILE_PATTERNS, dry_run=True
                )
                has_weights = any(files.is_weights_file(file.filename) for file in listing)
                if not has_weights:
                    raise make_error(name, files.NO_SAFETENSORS)
                n_bytes = sum(file.file_size for file in listing if file.will_download)
                if n_bytes:
                    notify(
                        f"Downloading the encoder {name} ({n_bytes / 1e6:,.0f} MB) from Hugging "
                        f"Face into {constants.HF_HUB_CACHE}. None of your data is sent."
                    )
            path = Path(
                snapshot_download(name, revision=revision or None, allow_patterns=FILE_PATTERNS)
            )
    except KnnlabError:
        raise
    except HFValidationError:
        raise make_error(name, "there is no such folder, and it is not a model's name.") from None
    except Exception as error:  # The HTTP library raises errors of its own too.
        raise _explain_failed_download(error, name, revision, is_pinned) from None
    with suppress(OSError):
        for known_as in (revision, path.name):
            _get_commit_file(name, known_as).write_text(path.name, encoding="ascii")
    return path


def _explain_failed_download(
    error: Exception, name: str, revision: str, is_pinned: bool
) -> KnnlabError:
    """Return an error that says why a model could not be downloaded, and how to use a folder."""
    from huggingface_hub import constants
    from huggingface_hub.errors import HfHubHTTPError

    # The library may wrap the Hub's answer in an error about its own cache.
    refusal = next((e for e in (error, error.__cause__) if isinstance(e, HfHubHTTPError)), None)
    if constants.HF_HUB_OFFLINE:
        problem = "HF_HUB_OFFLINE forbids downloads. Unset that variable."
    elif refusal is not None:
        status = refusal.response.status_code
        problem = f"the Hub did not give it (HTTP {status}). Check the name, and that it is public."
    else:
        problem = f"its download failed ({type(error).__name__}). Check the network."
    download = f"hf download {name} --revision {revision}" if revision else f"hf download {name}"
    last_step = _FOLDER_ADVICE if is_pinned else "set model.encoder to that folder"
    return make_error(
        name,
        f"it is not on this machine, and {problem} Or run `{make_printable(download)} --local-dir "
        f"FOLDER` elsewhere, copy the folder here, and {last_step}.",
    )
