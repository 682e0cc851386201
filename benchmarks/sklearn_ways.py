"""What a user would write instead. Its arguments are `run` or `predict`, the kind, and a path."""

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


def read(kind: str, path: str) -> tuple[object, np.ndarray]:
    if kind == "sparse":
        return load_svmlight_file(path, n_features=SPARSE_WIDTH)
    if kind == "pictures":
        files = sorted(Path(path).glob("*/*.png"))
        rows = np.array([np.asarray(Image.open(file)).ravel() for file in files], dtype=float)
        return rows, np.array([file.parent.name for file in files])
    table = pd.read_csv(path)
    labels = table.pop("label").to_numpy(dtype=str)
    return (table["text"] if kind == "text" else table), labels


def tuner(kind: str) -> GridSearchCV:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    prepare = {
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
    return GridSearchCV(Pipeline([("prepare", prepare), ("knn", knn)]), grid)


if __name__ == "__main__":
    action, kind, path = sys.argv[1:]
    x, y = read(kind, path)
    if action == "run":
        x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.3, stratify=y)
        best = tuner(kind).fit(x_train, y_train).best_estimator_
        print(best.score(x_test, y_test))
        Path("peer.pickle").write_bytes(pickle.dumps(best.fit(x, y)))
    else:
        model = pickle.loads(Path("peer.pickle").read_bytes())
        pd.DataFrame(model.predict_proba(x)).to_csv("peer.csv")
