"""The default experiment on text in scikit-learn. Its arguments are two of the R8 files."""

import gzip
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn_study import MODEL, grid

if __name__ == "__main__":
    files = (
        gzip.decompress(Path(name).read_bytes()).decode().splitlines() for name in sys.argv[1:]
    )
    (labels, texts), (test_labels, test_texts) = (
        zip(*(line.split("\t") for line in lines), strict=True) for lines in files
    )
    MODEL.set_params(
        scale=TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True), knn__metric="cosine"
    )
    print(grid(texts, labels).score(test_texts, test_labels))
