"""`knnlab.run`: the workflow, started from Python."""

import io
import os
from pathlib import Path
from typing import Any

import pandas as pd

from knnlab.common.cores import available_cores
from knnlab.common.errors import KnnlabError, explain
from knnlab.config.load import override, validate
from knnlab.config.values import plain
from knnlab.data.spelling import is_id_header
from knnlab.pipeline.running import run_workflow
from knnlab.store.files import sha256, write_atomically
from knnlab.store.layout import FRAMES, RESULTS
from knnlab.study import Study, load_study


def _storable(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Parquet has no column of mixed objects, so one such becomes text."""
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer"):
        is_vectors = values.dropna().map(pd.api.types.is_list_like).all()
        return values if is_vectors else values.map(str, na_action="ignore")
    return values


def _saved(frame: pd.DataFrame) -> str:
    """The path of a Parquet file of the frame, named by its content. Parquet keeps the types."""
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise KnnlabError(f"the DataFrame: two columns are named {name}. Rename one of them.")
    table = pd.DataFrame({str(name): _storable(values) for name, values in frame.items()})
    # An index names the rows, and must not become a feature.
    names = [None if name is None else str(name) for name in frame.index.names]
    table.index.names = [n if n is None or is_id_header(n) else f"{n}_id" for n in names]
    content = io.BytesIO()
    try:
        table.to_parquet(content)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise KnnlabError(
            f"the DataFrame cannot be stored ({error}). Give its columns plain types."
        ) from None
    path = FRAMES / f"{sha256(content.getvalue())[:16]}.parquet"
    write_atomically(path, content.getvalue())
    return path.as_posix()


def _with_paths(value: Any, frames: list[str]) -> Any:
    """Each DataFrame in it is saved, and its path, also added to `frames`, takes its place."""
    if isinstance(value, dict):
        return {key: _with_paths(item, frames) for key, item in value.items()}
    if isinstance(value, pd.DataFrame):
        frames.append(_saved(value))
        return frames[-1]
    return value


def run(
    table: "pd.DataFrame | str | os.PathLike[str] | None" = None,
    /,
    label: str | int | list[str] | None = None,
    *,
    name: str | None = None,
    **sections: Any,
) -> Study:
    """Run the workflow in the working directory, and return its results.

    `table` is a DataFrame or a file's path; without it, data is generated. `label` is `data.label`.
    The other keywords are the config's sections, as in `model={"k": [1, 5]}`, and no config.yaml
    is read. `data.test_path`, `predict.path` and each of `datasets` may be DataFrames too.
    """
    given = {"data.path": table, "data.label": label, "name": name}
    if isinstance(table, pd.DataFrame) and name is None:
        given["name"] = "frame"
    raw = override(sections, {k: v for k, v in given.items() if v is not None})
    frames: list[str] = []
    try:
        config = validate(plain(_with_paths(raw, frames)))
        run_workflow(config, available_cores(), [])
    except (KnnlabError, OSError) as error:
        message = explain(error)
        for path in frames:
            message = message.replace(str(Path(path)), "the DataFrame")
        raise KnnlabError(message) from None
    return load_study(RESULTS / config.name)
