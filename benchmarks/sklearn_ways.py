"""The script that a user of scikit-learn would write in place of knnlab.

Its arguments are `run` or `predict`, the kind of data, and its path.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SPARSE_WIDTH = 5000
MODEL_FILE = Path("peer.pickle")


def read_data(kind: str, path: str) -> tuple[object, np.ndarray]:
    """Return the features and the labels of a file, or of a folder of images."""
    if kind == "sparse":
        return load_svmlight_file(path, n_features=SPARSE_WIDTH)
    if kind == "pictures":
        files = sorted(Path(path).glob("*/*.png"))
        rows = np.array([np.asarray(Image.open(file)).ravel() for file in files], dtype=float)
        return rows, np.array([file.parent.name for file in files])
    table = pd.read_csv(path)
    labels = table.pop("label").to_numpy(dtype=str)
    return (table["text"] if kind == "text" else table), labels


def make_grid_search(kind: str) -> GridSearchCV:
    """Return a grid search over k and the weights, with the preprocessing that the data needs."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    preprocessing = {
        "table": make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        ),
        "text": TfidfVectorizer(sublinear_tf=True),
        "sparse": StandardScaler(with_mean=False),
        "pictures": "passthrough",
    }[kind]
    knn = KNeighborsClassifier(metric="cosine" if kind == "text" else "euclidean")
    grid = {"knn__n_neighbors": range(1, 22, 2), "knn__weights": ["uniform", "distance"]}
    return GridSearchCV(Pipeline([("preprocessing", preprocessing), ("knn", knn)]), grid)


def run(kind: str, path: str) -> None:
    """Tune and test a model, fit it again to all the rows, and save it."""
    X, y = read_data(kind, path)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y)
    best = make_grid_search(kind).fit(X_train, y_train).best_estimator_
    print(best.score(X_test, y_test))
    MODEL_FILE.write_bytes(pickle.dumps(best.fit(X, y)))


def predict(kind: str, path: str) -> None:
    """Write the saved model's probabilities for new rows."""
    X, _ = read_data(kind, path)
    model = pickle.loads(MODEL_FILE.read_bytes())
    pd.DataFrame(model.predict_proba(X)).to_csv("peer.csv")


if __name__ == "__main__":
    action = {"run": run, "predict": predict}[sys.argv[1]]
    action(*sys.argv[2:])
