"""Turning documents or images into vectors. Only those that the cache lacks are computed."""

import sys
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from knnlab.arrays.types import Numbers
from knnlab.encoders import files
from knnlab.encoders.cache import CachedVector, VectorCache
from knnlab.encoders.contents import Contents
from knnlab.encoders.locate import LocatedEncoder, Notify, locate_encoder, needing_extra
from knnlab.records.encoding import EncodeResult, EncoderIdentity, EncoderSource
from knnlab.store.files import make_key
from knnlab.store.versions import installed
from knnlab.text.phrases import format_count, make_printable

_METHOD_VERSION = 1  # Raise this with any change that gives other vectors.
_LIBRARIES = ["transformers", "sentence-transformers", "tokenizers", "pillow"]
_SECONDS_BETWEEN_SAVES = 5
_BAR_WIDTH = 20


@dataclass(frozen=True)
class Embeddings:
    """The float32 `vectors` (rows, dimensions), each of unit length.

    `result` says which encoder made them, and how many documents it truncated.
    """

    vectors: Numbers
    result: EncodeResult


def _print_to_stderr(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def encode_contents(
    contents: Contents,
    source: EncoderSource,
    threads: int,
    cache_folder: Path | None = None,
    notify: Notify = _print_to_stderr,
) -> Embeddings:
    """Return the vectors of some contents. Equal contents get exactly equal vectors.

    The vectors are cached below `cache_folder`, or in this process's memory if that is None.
    `notify` is called with each line of progress.
    """
    encoder = locate_encoder(source, notify)
    files.check_kind(encoder.folder, source.name, contents.kind)
    cache = _open_cache(encoder.identity, cache_folder)
    position_of = {digest: position for position, digest in enumerate(contents.digests)}
    cached = cache.find(set(position_of))
    uncached = [position for digest, position in position_of.items() if digest not in cached]
    if cache_folder:
        notify(_describe_work(contents, source.name, len(uncached), len(cached)))
    if uncached:
        cached |= _compute_vectors(encoder, contents, uncached, threads, cache, notify)
    vectors = np.array([cached[digest].vector for digest in contents.digests])
    cut_at = np.array([cached[digest].cut_at for digest in contents.digests])
    result = EncodeResult(
        encoder.identity, vectors.shape[1], int(np.count_nonzero(cut_at)), int(cut_at.max())
    )
    return Embeddings(vectors, result)


def _describe_work(contents: Contents, encoder_name: str, n_new: int, n_cached: int) -> str:
    noun = "document" if contents.kind == "text" else "image"
    name = make_printable(encoder_name)
    if n_new == 0:
        return f"Reusing the vectors that {name} made of {format_count(n_cached, noun)}."
    if n_cached == 0:
        return f"Encoding {format_count(n_new, noun)} with {name}."
    return f"Encoding {format_count(n_new, noun)} with {name}, and reusing {n_cached:,}."


def _open_cache(identity: EncoderIdentity, cache_folder: Path | None) -> VectorCache:
    """Return the cache for this encoder under the installed versions of the libraries."""
    name = make_key([identity.settings_sha256, _METHOD_VERSION, installed(_LIBRARIES)])
    if cache_folder is None:
        return _get_memory_cache(identity.weights_sha256, name)
    return VectorCache(cache_folder / identity.weights_sha256 / name)


@lru_cache(maxsize=4)
def _get_memory_cache(weights_sha256: str, name: str) -> VectorCache:
    """Return the same cache for the same arguments, so that refitting an estimator is quick."""
    return VectorCache()


def _compute_vectors(
    encoder: LocatedEncoder,
    contents: Contents,
    positions: list[int],
    threads: int,
    cache: VectorCache,
    notify: Notify,
) -> dict[bytes, CachedVector]:
    """Encode the contents at those positions. Every few seconds, save and show what is done."""
    with needing_extra():
        from knnlab.encoders.networks import encode_in_batches  # It imports torch.

    computed: dict[bytes, CachedVector] = {}
    unsaved: dict[bytes, CachedVector] = {}
    last_save_time = time.monotonic()
    batches = encode_in_batches(encoder, contents, positions, threads)
    try:
        for batch in batches:
            vectors = _scale_to_unit_length(batch.vectors, encoder.identity.name)
            for position, vector, cut_at in zip(
                batch.positions, vectors, batch.cut_at, strict=True
            ):
                digest = contents.digests[position]
                computed[digest] = unsaved[digest] = CachedVector(vector, int(cut_at))
            if time.monotonic() - last_save_time > _SECONDS_BETWEEN_SAVES:
                cache.save(unsaved)
                unsaved = {}
                last_save_time = time.monotonic()
                notify(_format_progress(len(computed), len(positions)))
    finally:
        cache.save(unsaved)
        batches.close()
    return computed


def _scale_to_unit_length(vectors: Numbers, encoder_name: str) -> Numbers:
    if not np.isfinite(vectors).all():
        raise files.make_error(encoder_name, "it gave numbers that are not finite. Use another.")
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)


def _format_progress(n_done: int, n_all: int) -> str:
    bar = ("#" * (_BAR_WIDTH * n_done // n_all)).ljust(_BAR_WIDTH, "-")
    return f"encoding [{bar}] {n_done:,} of {n_all:,}"
