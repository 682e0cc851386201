"""Generated data of each kind, with labels that overlap, for the benchmark of the ways in."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import RandomState
from PIL import Image
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.sklearn_ways import SPARSE_WIDTH

N_CLASSES = 4
TERMS_PER_ROW = 30
WORDS_PER_SENTENCE = 12
SERIES_LENGTH = 100

# A writer takes a path without a suffix, each row's class and random numbers. It returns its path.
Writer = Callable[[str, np.ndarray, RandomState], str]


def _draw_terms(y: np.ndarray, random: RandomState) -> np.ndarray:
    """Draw each row's terms, numbered from 1, by Zipf's law. The class shifts the first five."""
    largest_log = np.log(SPARSE_WIDTH - N_CLASSES)
    terms = np.exp(random.uniform(0, largest_log, (len(y), TERMS_PER_ROW))).astype(int)
    terms[:, :5] += y[:, None]
    return terms


def _draw_numbers(y: np.ndarray, random: RandomState) -> pd.DataFrame:
    return pd.DataFrame(random.randn(len(y), 20) + y[:, None] / 3).add_prefix("x")


def _draw_table(y: np.ndarray, random: RandomState) -> pd.DataFrame:
    """Draw 20 numbers with a few missing, and a category that follows the class."""
    table = _draw_numbers(y, random)
    table = table.mask(random.rand(*table.shape) < 0.02)
    return table.assign(colour=[f"c{term % 7}" for term in _draw_terms(y, random)[:, 0]])


def _name_classes(y: np.ndarray) -> list[str]:
    return [f"c{label}" for label in y]


def _write_csv(stem: str, table: pd.DataFrame, labels: object) -> str:
    table.assign(label=labels).to_csv(f"{stem}.csv", index=False)
    return f"{stem}.csv"


def write_table(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write a table of numbers and a category, with a class for each row."""
    return _write_csv(stem, _draw_table(y, random), _name_classes(y))


def write_complete_numbers(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write a table of numbers alone, of which none is missing."""
    return _write_csv(stem, _draw_numbers(y, random), _name_classes(y))


def write_amounts(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write a table whose label is a number."""
    return _write_csv(stem, _draw_table(y, random), y + random.randn(len(y)))


def write_label_lists(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write a table in which each row has its class, and any of six other labels."""
    table = _draw_table(y, random)
    has_tag = table.iloc[:, :6].to_numpy() + random.randn(len(y), 6) > 1.5
    labels = [
        ";".join([name, *(f"t{tag}" for tag in np.flatnonzero(of_row))])
        for name, of_row in zip(_name_classes(y), has_tag, strict=True)
    ]
    return _write_csv(stem, table, labels)


def write_dated_table(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write a table with a row for each hour."""
    dates = pd.date_range("2000-01-01", periods=len(y), freq="h")
    return _write_csv(stem, _draw_table(y, random).assign(date=dates), _name_classes(y))


def write_series(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write random walks, on which lies a wave whose frequency follows the class."""
    phases = random.rand(len(y), 1) + np.linspace(0, 6, SERIES_LENGTH) * (1 + y[:, None] / 2)
    series = 2 * np.sin(phases) + random.randn(*phases.shape).cumsum(axis=1) / 2
    return _write_csv(stem, pd.DataFrame(series).add_prefix("t"), _name_classes(y))


def write_text(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write documents of invented words."""
    terms = _draw_terms(y, random).tolist()
    texts = [" ".join(f"w{term}" for term in of_row) for of_row in terms]
    return _write_csv(stem, pd.DataFrame({"text": texts}), _name_classes(y))


def write_sentences(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write short documents of English words, each of which is one token to an encoder."""
    words = np.array(sorted(ENGLISH_STOP_WORDS))
    terms = _draw_terms(y, random)[:, :WORDS_PER_SENTENCE] % len(words)
    texts = [" ".join(of_row) for of_row in words[terms]]
    return _write_csv(stem, pd.DataFrame({"text": texts}), _name_classes(y))


def write_sparse(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write sparse rows in the format of LIBSVM."""
    terms = _draw_terms(y, random)
    positions = (np.arange(len(y)).repeat(TERMS_PER_ROW), terms.ravel() - 1)
    X = sparse.csr_matrix((random.rand(terms.size), positions), (len(y), SPARSE_WIDTH))
    dump_svmlight_file(X, y, f"{stem}.svm", zero_based=False)
    return f"{stem}.svm"


def write_images(stem: str, y: np.ndarray, random: RandomState) -> str:
    """Write a folder of images of noise for each class, whose brightness follows the class."""
    for number, label in enumerate(y.tolist()):
        folder = Path(stem, f"c{label}")
        folder.mkdir(parents=True, exist_ok=True)
        pixels = random.randint(200, size=(24, 24), dtype=np.uint8) + 5 * label
        Image.fromarray(pixels).save(folder / f"{number}.png")
    return stem


def write_data(write: Writer, n_rows: int, seed: int) -> str:
    """Write this many rows with one of the writers, and return their path."""
    random = RandomState(seed)
    y = random.permutation(n_rows) % N_CLASSES
    return write(f"{write.__name__.removeprefix('write_')}{n_rows}-{seed}", y, random)
