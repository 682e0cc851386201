"""`knnlab.run`, which starts the workflow from Python."""

import io
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd
from narwhals.typing import IntoDataFrame

from knnlab.backend.threads import count_cores
from knnlab.config.load import override, validate
from knnlab.config.sources import complete_sources
from knnlab.config.values import convert_to_builtins
from knnlab.errors import KnnlabError, explain_error
from knnlab.io.frames import convert_frame
from knnlab.io.readers.parquet import MIXED_COLUMNS
from knnlab.io.series import find_decimal_mark, format_label_lists, holds_vectors, simplify_type
from knnlab.io.spelling import is_id_header
from knnlab.pipeline.running import run_workflow
from knnlab.pipeline.standby import start_standby
from knnlab.store.files import KEY_LENGTH, sha256, write_atomically
from knnlab.store.layout import FRAMES, RESULTS
from knnlab.study import Study, load_study


def _convert_mixed_columns_to_text(table: pd.DataFrame) -> None:
    """Convert the columns that mix types, which Parquet cannot hold, and list them in `attrs`."""
    decimal_marks = {}
    for name, values in table.items():
        is_mixed = pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer")
        if is_mixed and not holds_vectors(values):
            decimal_marks[name] = find_decimal_mark(values)
            table[name] = values.map(str, na_action="ignore")
    if decimal_marks:
        table.attrs[MIXED_COLUMNS] = decimal_marks


def _name_index(name: Hashable) -> str | None:
    """Return an identifier's name for an index, which must not become a feature."""
    if name is None:
        return None
    return str(name) if is_id_header(str(name)) else f"{name}_id"


def _save_frame(frame: pd.DataFrame) -> str:
    """Save the frame as Parquet, which keeps its types, and return the path of the file."""
    names = frame.columns.map(str)
    if names.has_duplicates:
        name = names[names.duplicated()][0]
        raise KnnlabError(f"the DataFrame: two columns are named {name}. Rename one of them.")
    table = pd.DataFrame(
        {str(name): simplify_type(format_label_lists(values)) for name, values in frame.items()}
    )
    table = table.rename_axis([_name_index(name) for name in frame.index.names])
    _convert_mixed_columns_to_text(table)
    content = io.BytesIO()
    try:
        table.to_parquet(content)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise KnnlabError(
            f"the DataFrame cannot be stored ({error}). Give its columns plain types."
        ) from None
    path = FRAMES / f"{sha256(content.getvalue())[:KEY_LENGTH]}.parquet"
    write_atomically(path, content.getvalue())
    return path.as_posix()


def _replace_frames(value: Any, saved_paths: list[str]) -> Any:
    """Save each data frame in a config's value, and return the value with paths in their places.

    The paths are also appended to `saved_paths`.
    """
    if isinstance(value, dict):
        return {key: _replace_frames(item, saved_paths) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_replace_frames(item, saved_paths) for item in value]
    frame = convert_frame(value)
    if not isinstance(frame, pd.DataFrame):
        return value
    saved_paths.append(_save_frame(frame))
    return saved_paths[-1]


def run(
    table: "IntoDataFrame | str | os.PathLike[str] | None" = None,
    /,
    label: str | int | list[str] | None = None,
    *,
    name: str | None = None,
    **sections: Any,
) -> Study:
    """Run an experiment in the working directory, and return its results.

    This does what `knnlab run` does: it prints its progress, publishes `results/<name>/`, and
    repeats only the steps that a change affects. It reads no `config.yaml`.

    Parameters
    ----------
    table : data frame, str or path-like, optional
        The labelled data: a pandas, polars or Arrow frame, or the path of a file or folder. By
        default, the data is generated.
    label : str, int or list of str, optional
        The column that holds the label, as `data.label` gives it. By default, it is inferred.
    name : str, optional
        The name of the folder in `results/`. By default, it is the file's stem, "frame" for a data
        frame, or "demo".
    **sections
        The sections of the config, as in `model={"k": [1, 5]}`; `docs/configuration.md` lists the
        keys. `data.test_path`, `predict.path` and each of `datasets` may be data frames too.

    Returns
    -------
    study : Study
        The summary, the tables as DataFrames, and the figures.

    Raises
    ------
    KnnlabError
        If the config or the data has an error, or the run fails. Earlier results stay whole.

    Examples
    --------
    >>> import knnlab
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True).frame
    >>> study = knnlab.run(iris, label="target", name="iris")  # doctest: +ELLIPSIS
    ingest ...
    >>> study.summary["test"]["accuracy"] > 0.85
    True
    """
    table = convert_frame(table)
    if isinstance(table, pd.DataFrame) and name is None:
        name = "frame"
    arguments = {"data.path": table, "data.label": label, "name": name}
    overrides = {key: value for key, value in arguments.items() if value is not None}
    settings = override(sections, overrides)
    saved_paths: list[str] = []
    try:
        config = validate(convert_to_builtins(_replace_frames(settings, saved_paths)))
        config, notes = complete_sources(config)
        if notes:
            print(*notes)
        with start_standby() as standby:
            run_workflow(config, count_cores(), [], standby)
    except (KnnlabError, OSError) as error:
        message = explain_error(error)
        for path in saved_paths:
            message = message.replace(str(Path(path)), "the DataFrame")
        raise KnnlabError(message) from None
    return load_study(RESULTS / config.name)
