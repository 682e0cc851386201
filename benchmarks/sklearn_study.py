"""The default experiment in scikit-learn. Its arguments are `grid` or `once`, and a file."""

import sys

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

KS = range(1, 22, 2)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=7)
MODEL = Pipeline([("scale", StandardScaler()), ("knn", KNeighborsClassifier())])


def inverse_square(distances: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(distances, 1e-12) ** 2


def grid(rows: np.ndarray, labels: np.ndarray) -> Pipeline:
    candidates = {"knn__n_neighbors": KS, "knn__weights": ["uniform", inverse_square]}
    return GridSearchCV(MODEL, candidates, cv=FOLDS).fit(rows, labels).best_estimator_


def once(rows: np.ndarray, labels: np.ndarray) -> Pipeline:
    """One search for each fold, and then all the votes from it."""
    right = dict.fromkeys(
        ((k, weights) for k in KS for weights in (np.ones_like, inverse_square)), 0
    )
    for train, held in FOLDS.split(rows, labels):
        scaler = StandardScaler().fit(rows[train])
        finder = NearestNeighbors(n_neighbors=max(KS)).fit(scaler.transform(rows[train]))
        distances, found = finder.kneighbors(scaler.transform(rows[held]))
        classes = np.eye(labels.max() + 1)[labels[train][found]]
        for k, weights in right:
            votes = (classes[:, :k] * weights(distances[:, :k, None])).sum(axis=1)
            right[k, weights] += (votes.argmax(axis=1) == labels[held]).sum()
    k, weights = max(right, key=right.__getitem__)
    return MODEL.set_params(knn__n_neighbors=k, knn__weights=weights).fit(rows, labels)


if __name__ == "__main__":
    data = np.load(sys.argv[2])
    train_rows, test_rows, train_labels, test_labels = train_test_split(
        data["X"].astype(float), data["y"], test_size=0.3, stratify=data["y"], random_state=42
    )
    print(
        {"grid": grid, "once": once}[sys.argv[1]](train_rows, train_labels).score(
            test_rows, test_labels
        )
    )
