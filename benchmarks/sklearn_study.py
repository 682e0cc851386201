"""The default experiment in scikit-learn. Its arguments are `grid` or `once`, and a .npz file."""

import itertools
import sys

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler


def weigh_by_inverse_square(distances: np.ndarray) -> np.ndarray:
    """Return the weight 1/d² of each neighbour."""
    return 1 / np.maximum(distances, 1e-12) ** 2


KS = range(1, 22, 2)
CANDIDATES = {"knn__n_neighbors": KS, "knn__weights": ["uniform", weigh_by_inverse_square]}
FOLDS = StratifiedKFold(5, shuffle=True, random_state=7)
MODEL = Pipeline([("scale", StandardScaler()), ("knn", KNeighborsClassifier())])


def tune_by_grid_search(X: np.ndarray, y: np.ndarray) -> Pipeline:
    """Select and fit a model with `GridSearchCV`, which searches again for every candidate."""
    return GridSearchCV(MODEL, CANDIDATES, cv=FOLDS).fit(X, y).best_estimator_


def tune_by_one_search(X: np.ndarray, y: np.ndarray) -> Pipeline:
    """Select and fit a model with one search in each fold, from which all candidates vote."""
    candidates = list(itertools.product(KS, [np.ones_like, weigh_by_inverse_square]))
    n_correct = np.zeros(len(candidates), dtype=int)
    for train, test in FOLDS.split(X, y):
        scaler = StandardScaler().fit(X[train])
        index = NearestNeighbors(n_neighbors=max(KS)).fit(scaler.transform(X[train]))
        distances, neighbours = index.kneighbors(scaler.transform(X[test]))
        one_hot = np.eye(y.max() + 1)[y[train][neighbours]]  # (queries, neighbours, classes)
        for position, (k, weigh) in enumerate(candidates):
            votes = (one_hot[:, :k] * weigh(distances[:, :k, None])).sum(axis=1)
            n_correct[position] += (votes.argmax(axis=1) == y[test]).sum()
    k, weigh = candidates[n_correct.argmax()]
    return MODEL.set_params(knn__n_neighbors=k, knn__weights=weigh).fit(X, y)


def main(method: str, file: str) -> None:
    """Split the file's rows, tune a model in one of the two ways, and print its test accuracy."""
    tune = {"grid": tune_by_grid_search, "once": tune_by_one_search}[method]
    data = np.load(file)
    X_train, X_test, y_train, y_test = train_test_split(
        data["X"].astype(float), data["y"], test_size=0.3, stratify=data["y"], random_state=42
    )
    print(tune(X_train, y_train).score(X_test, y_test))


if __name__ == "__main__":
    main(*sys.argv[1:])
