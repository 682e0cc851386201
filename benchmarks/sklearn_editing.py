"""Editing under label noise, as a loop in scikit-learn. Its arguments are .npz files."""

import itertools
import sys
import warnings

import numpy as np
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import EditedNearestNeighbours, RepeatedEditedNearestNeighbours
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn_study import FOLDS, KS, MODEL, inverse_square

EDITORS = [
    "passthrough",
    EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode"),
    RepeatedEditedNearestNeighbours(sampling_strategy="all", kind_sel="mode"),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Of small classes, and of k over what editing leaves.
    scale, knn = MODEL.steps
    candidates = {"knn__n_neighbors": KS, "knn__weights": ["uniform", inverse_square]}
    for file, noise, editor, seed in itertools.product(
        sys.argv[1:], [0, 0.1, 0.2, 0.4], EDITORS, range(10)
    ):
        rows, labels = (np.load(file)[name] for name in ("rows", "labels"))
        train, test = train_test_split(
            np.arange(len(rows)), test_size=0.3, stratify=labels, random_state=seed
        )
        random, classes, noisy = np.random.RandomState(seed), labels.max() + 1, labels[train]
        flipped = random.permutation(len(train))[: round(noise * len(train))]
        noisy[flipped] = (noisy[flipped] + random.randint(1, classes, len(flipped))) % classes
        search = GridSearchCV(Pipeline([scale, ("edit", editor), knn]), candidates, cv=FOLDS)
        print(search.fit(rows[train], noisy).score(rows[test], labels[test]))
