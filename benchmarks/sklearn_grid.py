"""The 96 experiments of the ablation grid, as a loop in scikit-learn. Its argument is the file."""

import itertools
import sys

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn_study import MODEL, grid

if __name__ == "__main__":
    table = np.loadtxt(sys.argv[1], delimiter=",")
    rows, labels = table[:, 1:], table[:, 0]
    for scaler, metric, seed in itertools.product(
        [StandardScaler(), MinMaxScaler(), RobustScaler(), "passthrough"],
        ["euclidean", "manhattan", "chebyshev", "cosine"],
        range(6),
    ):
        train, test = train_test_split(
            np.arange(len(rows)), test_size=0.3, stratify=labels, random_state=seed
        )
        MODEL.set_params(scale=scaler, knn__metric=metric)
        print(grid(rows[train], labels[train]).score(rows[test], labels[test]))
