"""The vectors that one encoder has made so far, by the digest of each document or image."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from knnlab.arrays.types import Numbers
from knnlab.store.files import KEY_LENGTH, write_atomically

_DIGEST_BYTES = 32
_MAX_VECTORS_IN_MEMORY = 200_000


@dataclass(frozen=True)
class CachedVector:
    """A `vector`. If its document was truncated, `cut_at` is the number of tokens kept, else 0."""

    vector: Numbers
    cut_at: int


class VectorCache:
    """Keeps vectors in a `folder`, or in memory if that is None.

    Each `save` writes one file, named by its own digest. Files are never changed, so several jobs
    may share the folder, and a job that is killed loses only what it had not saved.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._in_memory: dict[bytes, CachedVector] = {}

    def find(self, digests: set[bytes]) -> dict[bytes, CachedVector]:
        """Return the cached vector of each of those digests that has one."""
        if self._folder is None:
            return {digest: self._in_memory[digest] for digest in digests & self._in_memory.keys()}
        known: dict[bytes, CachedVector] = {}
        for path in sorted(self._folder.glob("[0-9a-f]*.npz")):
            content = path.read_bytes()
            if _name_file(content) != path.name:  # It is damaged, so its vectors are made again.
                path.unlink(missing_ok=True)
                continue
            with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
                entries = zip(arrays["digests"], arrays["vectors"], arrays["cut_at"], strict=True)
                for digest, vector, cut_at in entries:
                    if digest.tobytes() in digests:
                        known.setdefault(digest.tobytes(), CachedVector(vector, int(cut_at)))
        return known

    def save(self, new: dict[bytes, CachedVector]) -> None:
        """Add vectors to the cache, each under the digest of its document or image."""
        if self._folder is None:
            if len(self._in_memory) + len(new) > _MAX_VECTORS_IN_MEMORY:
                self._in_memory.clear()
            self._in_memory |= new
        elif new:
            file = io.BytesIO()
            np.savez(
                file,
                digests=np.frombuffer(b"".join(new), dtype=np.uint8).reshape(-1, _DIGEST_BYTES),
                vectors=np.array([cached.vector for cached in new.values()]),
                cut_at=np.array([cached.cut_at for cached in new.values()]),
            )
            write_atomically(self._folder / _name_file(file.getvalue()), file.getvalue())


def _name_file(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:KEY_LENGTH]}.npz"
