"""Reading the X that is given to an estimator's `fit`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from knnlab.arrays.column_types import ColumnTypes
from knnlab.arrays.types import Matrix
from knnlab.config.resolve import name_encoders
from knnlab.config.schema import Config
from knnlab.encoders.contents import find_images, list_documents, list_images
from knnlab.encoders.encode import Embeddings
from knnlab.encoders.in_memory import encode_with_warning, make_image_schema
from knnlab.errors import KnnlabError
from knnlab.features import in_memory
from knnlab.features.distance_matrix import zero_diagonal
from knnlab.io import bit_strings
from knnlab.io.readers.memory import to_table, unwrap_rows
from knnlab.methods.encoders import NO_ENCODER, list_pretrained
from knnlab.records.encoding import EncoderSource
from knnlab.schema.columns import Schema
from knnlab.schema.settings import ColumnSettings


@dataclass(frozen=True)
class TrainingRows:
    """The `features` of these `types`, and their `schema` without its classes.

    `captions` has the start of each document or the path of each image, if the rows are such.
    `embeddings` has the rows' vectors by the name of each pretrained encoder.
    """

    features: Matrix
    types: ColumnTypes
    schema: Schema
    captions: list[str] = field(default_factory=list)
    embeddings: dict[str, Embeddings] = field(default_factory=dict)


def read_table(
    X: Any, settings: ColumnSettings, terms: list[str] | None, label: str
) -> TrainingRows:
    """Read a checked data frame or matrix, which may hold documents or precomputed distances."""
    rows = in_memory.read_rows(X, bit_strings.get_lengths(settings.expects_bits))
    schema = in_memory.infer_schema(rows, label, terms, settings.expects_bits)
    schema = replace(schema, holds_distances=settings.holds_distances)
    features = in_memory.encode_rows(rows, schema)
    if schema.holds_distances:
        zero_diagonal(features, "X")
    if isinstance(X, np.ndarray) and not schema.is_sparse and np.may_share_memory(features, X):
        features = features.copy()  # The caller may change X later.
    captions = in_memory.make_captions(rows) if schema.kind == "text" else []
    return TrainingRows(features, schema.column_types, schema, captions)


def read_series(X: Any, label: str) -> TrainingRows:
    """Read time series."""
    schema = in_memory.infer_series_schema(X, label)
    features = in_memory.encode_series_collection(X, schema).copy()  # The caller may change X.
    return TrainingRows(features, schema.column_types, schema)


def read_with_encoders(X: Any, config: Config, label: str, threads: int) -> TrainingRows:
    """Read documents or images, and encode them with each of the config's encoders."""
    images = find_images(X)
    encoders = name_encoders(config, "pictures" if images else "text") or []
    if images and NO_ENCODER in encoders:
        raise KnnlabError(
            'An estimator cannot compare the encoder "none" with others on images. Fit their '
            "pixels separately, as rows of numbers."
        )
    if images:
        contents = list_images(images)
    else:
        documents = _read_documents(X, config.model.terms, label)
        contents = list_documents(in_memory.join_texts(to_table(unwrap_rows(X))))
    embeddings = {
        name: encode_with_warning(contents, EncoderSource(name), threads)
        for name in list_pretrained(encoders)
    }
    if not images:
        return replace(documents, embeddings=embeddings)
    vectors = next(iter(embeddings.values())).vectors  # Equal vectors mark duplicate images.
    captions = list(map(str, images)) if isinstance(images[0], str | Path) else []
    types = ColumnTypes.for_numbers(vectors.shape[1])
    return TrainingRows(vectors, types, make_image_schema(label), captions, embeddings)


def _read_documents(X: Any, terms: list[str] | None, label: str) -> TrainingRows:
    rows = read_table(unwrap_rows(X), ColumnSettings(), terms or ["words"], label)
    if rows.schema.kind != "text":
        raise KnnlabError(
            "An encoder takes documents or images, and X holds other rows. Give a list of texts, "
            "of image files' paths, of Pillow images, or of arrays (height, width, 3)."
        )
    return rows
