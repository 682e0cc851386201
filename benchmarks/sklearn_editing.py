"""Editing under label noise, as a loop in scikit-learn. Its arguments are knnlab's model files."""

import itertools
import sys
import warnings

import numpy as np
from imblearn.pipeline import Pipeline
from imblearn.under_sampling import EditedNearestNeighbours, RepeatedEditedNearestNeighbours
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn_study import CANDIDATES, FOLDS, MODEL

NOISE_LEVELS = [0, 0.1, 0.2, 0.4]
EDITORS = [
    "passthrough",
    EditedNearestNeighbours(sampling_strategy="all", kind_sel="mode"),
    RepeatedEditedNearestNeighbours(sampling_strategy="all", kind_sel="mode"),
]
SEEDS = range(10)


def flip_labels(y: np.ndarray, share: float, n_classes: int, seed: int) -> np.ndarray:
    """Return the labels, with a random share of them moved to another class."""
    random = np.random.RandomState(seed)
    flipped = random.permutation(len(y))[: round(share * len(y))]
    noisy = y.copy()
    noisy[flipped] = (y[flipped] + random.randint(1, n_classes, len(flipped))) % n_classes
    return noisy


def main(files: list[str]) -> None:
    """Print the test accuracy for each file, noise level, editing rule and seed."""
    warnings.simplefilter("ignore")  # They are of small classes, and of k over what editing leaves.
    scaling_step, knn_step = MODEL.steps
    for file, noise, editor, seed in itertools.product(files, NOISE_LEVELS, EDITORS, SEEDS):
        with np.load(file) as arrays:
            X = arrays["rows"]
            y = arrays["labels"]
        X_train, X_test, y_train, y_test = train_test_split(
            X, y, test_size=0.3, stratify=y, random_state=seed
        )
        y_noisy = flip_labels(y_train, noise, y.max() + 1, seed)
        pipeline = Pipeline([scaling_step, ("edit", editor), knn_step])
        search = GridSearchCV(pipeline, CANDIDATES, cv=FOLDS).fit(X_train, y_noisy)
        print(search.score(X_test, y_test))


if __name__ == "__main__":
    main(sys.argv[1:])
