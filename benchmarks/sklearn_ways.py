"""The script that a user of scikit-learn would write in place of knnlab.

Its arguments are `run` or `predict`, the kind of study, and the path of the data. A library beyond
pandas and scikit-learn is imported only by the kind that needs it.
"""

import pickle
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SPARSE_WIDTH = 5000
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
COVERAGE = 0.9
FEWEST_ROWS_FOR_WORKERS = 1000  # With fewer, starting the workers of a grid search does not pay.
WINDOWS = [0, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.25]
MODEL_FILE = Path("peer.pickle")
METRIC_OF_KIND = {"text": "cosine", "encoder": "cosine", "correlation": "correlation"}


def read_data(kind: str, path: str) -> tuple[Any, np.ndarray]:
    """Return the features and the labels of a file, or of a folder of images."""
    if kind == "sparse":
        from sklearn.datasets import load_svmlight_file

        return load_svmlight_file(path, n_features=SPARSE_WIDTH)
    if kind == "images":
        from PIL import Image

        files = sorted(Path(path).glob("*/*.png"))
        rows = np.array([np.asarray(Image.open(file)).ravel() for file in files], dtype=float)
        return rows, np.array([file.parent.name for file in files])
    table = pd.read_csv(path).drop(columns="date", errors="ignore")
    labels = table.pop("label")
    if kind == "multilabel":
        return table, labels.str.get_dummies(";").to_numpy()
    X = table.get("text", table)
    return X, labels.to_numpy(dtype=float if kind == "regression" else str)


@cache
def _load_encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(ENCODER)


def _encode(kind: str, X: Any) -> Any:
    """Turn sentences into vectors, once for all folds. Other data is returned as it is."""
    return _load_encoder().encode(list(X)) if kind == "encoder" else X


def _make_preprocessing(kind: str) -> Any:
    match kind:
        case "text":
            return TfidfVectorizer(sublinear_tf=True)
        case "sparse":
            return StandardScaler(with_mean=False)
        case "images" | "encoder":
            return "passthrough"
        case "mahalanobis":
            return PCA(whiten=True)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


def _make_grid_search(kind: str, n_rows: int) -> GridSearchCV:
    """Return a grid search over k and the weights, with the preprocessing that the data needs."""
    make_knn = KNeighborsRegressor if kind == "regression" else KNeighborsClassifier
    knn = make_knn(metric=METRIC_OF_KIND.get(kind, "euclidean"))
    return GridSearchCV(
        Pipeline([("preprocessing", _make_preprocessing(kind)), ("knn", knn)]),
        {"knn__n_neighbors": range(1, 22, 2), "knn__weights": ["uniform", "distance"]},
        scoring="f1_micro" if kind == "multilabel" else None,
        cv=TimeSeriesSplit() if kind == "time order" else 5,
        n_jobs=-1 if n_rows >= FEWEST_ROWS_FOR_WORKERS else None,
    )


class WarpingClassifier:
    """kNN on aeon's DTW distances, which are computed once for each window and serve all folds."""

    def _warp(self, X: Any, training_rows: Any, window: float) -> np.ndarray:
        from aeon.distances import dtw_pairwise_distance

        return dtw_pairwise_distance(np.asarray(X), training_rows, window=window, n_jobs=-1)

    def tune(self, X: Any, y: np.ndarray) -> "WarpingClassifier":
        """Select the window, k and the weights by cross-validation, and fit with them."""
        grid = {"n_neighbors": range(1, 22, 2), "weights": ["uniform", "distance"]}
        search = GridSearchCV(KNeighborsClassifier(metric="precomputed"), grid)
        searches = {window: clone(search).fit(self._warp(X, None, window), y) for window in WINDOWS}
        self.window = max(searches, key=lambda window: searches[window].best_score_)
        self.knn = clone(searches[self.window].best_estimator_)
        return self.fit(X, y)

    def fit(self, X: Any, y: np.ndarray) -> "WarpingClassifier":
        """Keep the training rows and their labels."""
        self.training_rows = np.asarray(X)
        self.y = y
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's class."""
        unused_distances = np.zeros((len(self.y), len(self.y)))
        return self.knn.fit(unused_distances, self.y).predict(
            self._warp(X, self.training_rows, self.window)
        )


def _conformalize(model: Pipeline, X: Any, y: np.ndarray) -> Any:
    from mapie.classification import CrossConformalClassifier

    return CrossConformalClassifier(model, confidence_level=COVERAGE).fit_conformalize(X, y)


def tune(kind: str, X: Any, y: np.ndarray) -> Any:
    """Return the model that cross-validation selects, fitted to these rows."""
    if kind == "series":
        return WarpingClassifier().tune(X, y)
    return _make_grid_search(kind, len(y)).fit(X, y).best_estimator_


def fit_estimator(kind: str, X: Any, y: np.ndarray) -> Any:
    """Do the work of an estimator's `fit`: encode the rows, tune a model, and calibrate it."""
    model = tune(kind, _encode(kind, X), y)
    return _conformalize(model, X, y) if kind == "conformal" else model


def run(kind: str, path: str) -> None:
    """Tune and test a model, fit it again to all the rows, and save it."""
    X, y = read_data(kind, path)
    X = _encode(kind, X)
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.3, shuffle=kind != "time order", random_state=0
    )
    model = tune(kind, X_train, y_train)
    if kind == "conformal":
        print(_conformalize(model, X_train, y_train).predict_set(X_test))
        model = _conformalize(model, X, y)
    else:
        print(model.predict(X_test), y_test)
        model.fit(X, y)
    MODEL_FILE.write_bytes(pickle.dumps(model))


def predict(kind: str, path: str) -> None:
    """Write the saved model's predictions for new rows."""
    X = _encode(kind, read_data(kind, path)[0])
    model = pickle.loads(MODEL_FILE.read_bytes())
    predictions = model.predict_set(X)[1][..., 0] if kind == "conformal" else model.predict(X)
    pd.DataFrame(predictions).to_csv("peer.csv")


if __name__ == "__main__":
    action = {"run": run, "predict": predict}[sys.argv[1]]
    action(*sys.argv[2:])
