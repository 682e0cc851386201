"""The default experiment on text in scikit-learn. Its arguments are two of the R8 files."""

import gzip
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn_study import MODEL, tune_by_grid_search


def read_documents(file: str) -> tuple[list[str], list[str]]:
    """Return the texts and labels of a gzipped file, whose lines are a label, a tab and a text."""
    lines = gzip.decompress(Path(file).read_bytes()).decode().splitlines()
    records = [line.split("\t") for line in lines]
    return [text for _, text in records], [label for label, _ in records]


def main(train_file: str, test_file: str) -> None:
    """Tune a cosine kNN on TF-IDF weights, and print its test accuracy."""
    vectorizer = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True)
    MODEL.set_params(scale=vectorizer, knn__metric="cosine")
    model = tune_by_grid_search(*read_documents(train_file))
    print(model.score(*read_documents(test_file)))


if __name__ == "__main__":
    main(*sys.argv[1:])
