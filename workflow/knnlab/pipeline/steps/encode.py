"""The step that turns documents or images into a pretrained encoder's vectors."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from knnlab.arrays.column_types import ColumnTypes
from knnlab.encoders.contents import Contents, list_documents, list_image_files, list_pixel_rows
from knnlab.encoders.encode import encode_contents
from knnlab.errors import KnnlabError
from knnlab.features.contents import CONTENTS_FILE, RowContents
from knnlab.features.dataset import Features
from knnlab.io.file_tree import open_tree
from knnlab.pipeline.steps.features import load_features
from knnlab.pipeline.steps.reading import guard_files
from knnlab.records.encoding import (
    EncodeNewRowsSettings,
    EncodeResult,
    EncoderSource,
    EncodeSettings,
)
from knnlab.records.reading import DataSource
from knnlab.records.testing import FitResult
from knnlab.schema.columns import Schema
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.job_messages import NOTE
from knnlab.store.layout import VECTORS
from knnlab.store.records import load_record, read_result
from knnlab.store.task import Task


def run(settings: EncodeSettings, task: Task, out: Path) -> EncodeResult:
    """Save the vectors of the labelled rows."""
    ingest = task.inputs["ingest"]
    contents = _list_contents(ingest, partial(load_features, ingest), settings.files, task)
    return _encode(contents, settings.encoder, task, out)


def encode_new_rows(settings: EncodeNewRowsSettings, task: Task, out: Path) -> EncodeResult | None:
    """Save the vectors of the new rows, if the final model has an encoder."""
    identity = read_result(task.inputs["fit"], FitResult).encoder
    if identity is None:
        return None
    folder = next(source.folder for source in settings.encoders if source.name == identity.name)
    rows = task.inputs["rows"]
    contents = _list_contents(rows, partial(arrays.load, rows, Features), settings.files, task)
    return _encode(contents, EncoderSource(identity.name, identity, folder), task, out)


def _encode(contents: Contents, source: EncoderSource, task: Task, out: Path) -> EncodeResult:
    def notify(line: str) -> None:
        print(NOTE + line, file=sys.stderr, flush=True)

    embeddings = encode_contents(contents, source, task.threads, VECTORS, notify)
    types = ColumnTypes.for_numbers(embeddings.result.n_dimensions)
    arrays.save(out, Features.from_types(embeddings.vectors, types))
    return embeddings.result


def _list_contents(
    rows: Artifact, load_pixels: Callable[[], Features], files: list[DataSource], task: Task
) -> Contents:
    """Return the documents or images of the rows that a task read from those `files`."""
    stored = RowContents()
    if CONTENTS_FILE in rows.files:
        stored = load_record(rows, CONTENTS_FILE, RowContents)
    if stored.documents:
        return list_documents(stored.documents)
    if stored.image_files:
        return _list_image_files(stored.image_files, files, task)
    picture = Schema.from_json(task.inputs["ingest"].json("schema.json")).picture
    if picture is None:
        raise KnnlabError(
            "model.encoder is for text and images, and this data is a table. Remove that key, or "
            "name the column of documents in data.text."
        )
    return list_pixel_rows(load_pixels().values, picture)


def _list_image_files(
    names_per_source: list[list[str]], files: list[DataSource], task: Task
) -> Contents:
    if not all(names_per_source):
        raise KnnlabError(
            "With model.encoder, the training and the test images must both be files, or both be "
            "arrays."
        )
    openers: list[Callable[[], IO[bytes]]] = []
    for names, source in zip(names_per_source, files, strict=True):
        with guard_files(source, task) as paths:
            tree = open_tree(paths["file"], source.reading.get("encoding"))
        member = source.reading.get("member", "").strip("/")
        tree = tree.enter(member) if member else tree
        openers += [partial(tree.open, name) for name in names]
    return list_image_files([name for names in names_per_source for name in names], openers)
