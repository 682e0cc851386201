"""The 96 experiments of the ablation grid, as a loop in scikit-learn. Its argument is the file."""

import itertools
import sys

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn_study import MODEL, tune_by_grid_search

SCALERS = [StandardScaler(), MinMaxScaler(), RobustScaler(), "passthrough"]
METRICS = ["euclidean", "manhattan", "chebyshev", "cosine"]
SEEDS = range(6)


def main(file: str) -> None:
    """Print the test accuracy for each scaler, metric and seed. The file's label comes first."""
    table = np.loadtxt(file, delimiter=",")
    X = table[:, 1:]
    y = table[:, 0]
    for scaler, metric, seed in itertools.product(SCALERS, METRICS, SEEDS):
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, test_size=0.3, stratify=y, random_state=seed
        )
        MODEL.set_params(scale=scaler, knn__metric=metric)
        print(tune_by_grid_search(X_train, y_train).score(X_test, y_test))


if __name__ == "__main__":
    main(sys.argv[1])
