"""What the explorer shows of each row: its identifiers, and its values, text, image or series."""

import math
from functools import cached_property

import numpy as np

from knnlab.arrays.series import get_points
from knnlab.arrays.types import Floats, Ints, Matrix
from knnlab.features.contents import CONTENTS_FILE, RowContents
from knnlab.features.dataset import Features
from knnlab.limits import MOST_EXPLAINED_OTHER_ROWS
from knnlab.report.explorer.packing import pack_array
from knnlab.report.results import Results
from knnlab.report.thumbnails import Thumbnails
from knnlab.schema.prose import EXCERPT
from knnlab.store import arrays
from knnlab.store.files import Json
from knnlab.store.records import load_record
from knnlab.text.phrases import shorten

MOST_FEATURES = 60
MOST_CHARACTERS = 20_000
MOST_CHANNELS = 3
_MOST_POINTS = 150
_MOST_PIXELS_ACROSS = 48
_LONGEST_NAME = 200
_ROWS_FOR_SPREAD = 5000
_BASE_64_GROWTH = 4 / 3
_ESCAPED_CHARACTERS = "<>&'\"\\\n\r\t"  # Each takes up to six bytes in the page's JSON.


def _measure_text(text: str) -> int:
    n_escaped = sum(map(text.count, _ESCAPED_CHARACTERS))
    return len(text.encode(errors="replace")) + 5 * n_escaped + 3


class RowPacker:
    """Packs any of the data's rows, and of the first new rows, which are numbered on from those."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._schema = results.schema
        self._n_labelled = len(results.rows.labels)
        self._new = results.inputs.get("new_rows")
        self._n_new = 0
        if self._new:
            self._n_new = min(MOST_EXPLAINED_OTHER_ROWS, self._new_features.shape[0])

    @property
    def kind(self) -> str:
        """What is shown of a row: "text", "series", "image", "values" or "nothing"."""
        schema = self._schema
        if schema.kind in ("text", "series"):
            return schema.kind
        if schema.is_sparse or (schema.kind != "table" and not schema.picture):
            return "nothing"
        return "image" if schema.picture else "values"

    @cached_property
    def _new_features(self) -> Matrix:
        assert self._new
        return arrays.load(self._new, Features).values

    @cached_property
    def _identifiers(self) -> dict[str, list[str]]:
        of_new_rows = self._new.json("identifiers.json") if self._new else {}
        return {
            name: cells + of_new_rows.get(name, [""] * self._n_new)[: self._n_new]
            for name, cells in self._results.identifiers.items()
            if not (name == EXCERPT and self.kind == "text")
        }

    @cached_property
    def _documents(self) -> list[str]:
        documents = []
        for artifact in filter(None, (self._results.inputs["ingest"], self._new)):
            documents += load_record(artifact, CONTENTS_FILE, RowContents).documents
        return [text[:MOST_CHARACTERS] for text in documents[: self._n_labelled + self._n_new]]

    def estimate_bytes(self) -> Floats:
        """Return the room that each row would take in the page."""
        sizes = np.full(self._n_labelled + self._n_new, 4 * _BASE_64_GROWTH)
        columns = [*self._identifiers.values(), *([self._documents] if self.kind == "text" else [])]
        for cells in columns:
            sizes += np.fromiter(map(_measure_text, cells), dtype=float)
        if self.kind in ("series", "image", "values"):
            sizes += len(self._pack_contents(np.zeros(1, dtype=np.int64))["values"]["content"])
        return sizes

    def pack(self, rows: Ints) -> Json:
        """Return those sorted rows as JSON values."""
        numbers = np.concatenate([self._results.rows.numbers, np.arange(self._n_new) + 1])
        row_list = rows.tolist()
        return {
            "kind": self.kind,
            "number": pack_array(numbers[rows], "i4"),
            "identifiers": [
                {"name": name, "cells": [shorten(cells[row], _LONGEST_NAME) for row in row_list]}
                for name, cells in self._identifiers.items()
            ],
            **(self._pack_contents(rows) if len(rows) else {}),
        }

    def _pack_contents(self, rows: Ints) -> Json:
        if self.kind == "nothing":
            return {}
        if self.kind == "text":
            texts = (self._documents[row] for row in rows.tolist())
            return {"texts": [text.encode(errors="replace").decode() for text in texts]}
        pieces = [self._results.data.features[rows[rows < self._n_labelled]]]
        if self._new:
            pieces.append(self._new_features[rows[rows >= self._n_labelled] - self._n_labelled])
        if self.kind == "series":
            return self._pack_series([row for piece in pieces for row in piece])
        features = np.concatenate(pieces)
        return self._pack_images(features) if self.kind == "image" else self._pack_values(features)

    def _pack_values(self, rows: Matrix) -> Json:
        """Return the first features, each with the `spread` by which a difference is judged."""
        features = self._schema.features[:MOST_FEATURES]
        spreads, dtype = self._value_scales
        columns = [
            {
                "name": shorten(feature.name, _LONGEST_NAME),
                "kind": feature.kind,
                "categories": [shorten(name, _LONGEST_NAME) for name in feature.categories[:1000]],
                "spread": spread,
            }
            for feature, spread in zip(features, spreads, strict=True)
        ]
        return {"columns": columns, "values": pack_array(rows[:, :MOST_FEATURES], dtype)}

    @cached_property
    def _value_scales(self) -> tuple[list[float], str]:
        """The shown features' standard deviations, and the least type that shows their values."""
        all_rows = self._results.data.features
        sample = all_rows[:: max(1, len(all_rows) // _ROWS_FOR_SPREAD), :MOST_FEATURES]
        values = np.ma.masked_invalid(sample.astype(float))
        has_dates = any(feature.kind == "date" for feature in self._schema.features)
        dtype = "f8" if has_dates or np.abs(values.filled(0)).max() > 2**24 else "f4"
        return values.std(axis=0).filled(0).tolist(), dtype

    def _pack_images(self, rows: Matrix) -> Json:
        images = Thumbnails(self._schema, self._results.data.features).shade(rows)
        step = math.ceil(max(images.shape[1:3]) / _MOST_PIXELS_ACROSS)
        images = images[:, ::step, ::step]
        return {"shape": images.shape[1:], "values": pack_array(images, "u1")}

    def _pack_series(self, rows: list[Matrix]) -> Json:
        """Return every few points of the first channels, as (rows, channels, points)."""
        n_channels = self._schema.n_channels
        longest = self._results.data.features.shape[1] // n_channels
        step = math.ceil(longest / _MOST_POINTS)
        shape = (min(n_channels, MOST_CHANNELS), math.ceil(longest / step))
        values = np.full((len(rows), *shape), np.nan)
        for padded, row in zip(values, rows, strict=True):
            points = get_points(row, n_channels)[:longest:step, :MOST_CHANNELS]
            padded[:, : len(points)] = points.T
        return {"shape": shape, "values": pack_array(values, "f4")}
