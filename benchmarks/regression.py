"""Mean test R² x 100 of `KNNRegressor`, against scikit-learn's models at their defaults."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.measure import THREADS, join_cells
from benchmarks.regression_tables import COMMON, ORDINARY, WIDE_AND_LARGE, Loader
from knnlab import KNNRegressor

MOST_ROWS = 1500


def _with_encoding(model: object) -> object:
    """Put filling, one-hot encoding and scaling in front of one of scikit-learn's models."""
    encoding = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(encoding, StandardScaler(), model)


MODELS = {
    "auto": KNNRegressor(preset="auto", n_jobs=THREADS),
    "textbook": KNNRegressor(n_jobs=THREADS),
    "ridge": _with_encoding(Ridge()),
    "boosting": _with_encoding(HistGradientBoostingRegressor(random_state=0)),
    "forest": _with_encoding(RandomForestRegressor(random_state=0, n_jobs=THREADS)),
}
COLUMNS = ["tables", *MODELS, "wins against the forest"]


def score_models(frame: pd.DataFrame, n_splits: int, models: dict = MODELS) -> np.ndarray:
    """Return each model's mean R² x 100 over so many random 70/30 splits."""
    scores = []
    for seed in range(n_splits):
        X_train, X_test, y_train, y_test = train_test_split(
            frame.iloc[:, :-1], frame.iloc[:, -1], test_size=0.3, random_state=seed
        )
        scores.append([m.fit(X_train, y_train).score(X_test, y_test) for m in models.values()])
    return 100 * np.mean(scores, axis=0)


def take_sample(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a random `MOST_ROWS` of a table that has more."""
    return frame.sample(MOST_ROWS, random_state=0) if len(frame) > MOST_ROWS else frame


def _summarize(title: str, tables: dict[str, Loader]) -> str:
    scores = np.array([score_models(take_sample(load()), n_splits=3) for load in tables.values()])
    wins = f"{(scores[:, 0] > scores[:, -1]).sum()} of {len(tables)}"
    return join_cells(title, *(f"{mean:.1f}" for mean in scores.mean(axis=0)), wins)


def make_rows() -> Iterator[str]:
    """Yield the means over two sets of small tables, and a line for each wide or large one."""
    yield _summarize("12 from UCI and KEEL", COMMON)
    yield _summarize("18 from R's packages", ORDINARY)
    for name, load in WIDE_AND_LARGE.items():
        frame = load()
        title = f"{name} ({len(frame):,} x {frame.shape[1] - 1:,})"
        yield join_cells(title, *(f"{score:.1f}" for score in score_models(frame, n_splits=1)), "")
