"""Pretrained encoders: the speed of encoding beside the libraries, and `auto` on their vectors."""

import zipfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image
from sklearn.linear_model import LogisticRegression

from benchmarks.measure import SHARED, THREADS, format_row, format_skipped, time_calls
from knnlab import KNNClassifier
from knnlab.encoders.contents import Contents, list_documents, list_images
from knnlab.encoders.locate import locate_encoder
from knnlab.methods.encoders import DEFAULT_FOR_IMAGES, DEFAULT_FOR_TEXT
from knnlab.records.encoding import EncoderSource

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
N_TIMED_DOCUMENTS = 2000
N_TIMED_IMAGES = 48
PHOTOGRAPH_SIZE = (2000, 1500)


def _encode_without_cache(contents: Contents, name: str) -> None:
    from knnlab.encoders.networks import encode_in_batches

    encoder = locate_encoder(EncoderSource(name), print)
    list(encode_in_batches(encoder, contents, range(len(contents.digests)), THREADS))


def _format_speeds(work: str, seconds: dict[str, float]) -> str:
    measured = f"{seconds['ours']:.2f} s; the library {seconds['library']:.2f} s"
    return format_row(work, measured, seconds["library"] / seconds["ours"], "x")


def _time_documents(documents: list[str]) -> str:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(MINILM)
    calls = {
        "ours": lambda: _encode_without_cache(list_documents(documents), MINILM),
        "library": lambda: network.encode(documents),
    }
    return _format_speeds(f"encode {len(documents):,} questions, MiniLM", time_calls(calls))


def _time_images(paths: list[Path], work: str) -> str:
    import torch
    from transformers import AutoModel
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(DEFAULT_FOR_IMAGES, backend="pil")
    model = AutoModel.from_pretrained(DEFAULT_FOR_IMAGES)

    @torch.inference_mode()
    def call_library() -> None:
        for start in range(0, len(paths), 16):
            images = [Image.open(path).convert("RGB") for path in paths[start : start + 16]]
            model(**processor(images=images, return_tensors="pt"))

    calls = {
        "ours": lambda: _encode_without_cache(list_images(paths), DEFAULT_FOR_IMAGES),
        "library": call_library,
    }
    return _format_speeds(f"encode {len(paths)} {work}, DINOv2", time_calls(calls))


def _score(work: str, encoder: str, train: tuple[Any, Any], test: tuple[Any, Any]) -> str:
    """Compare `auto` with logistic regression on the same vectors. Each set is rows and labels."""
    classifier = KNNClassifier(encoder=encoder, preset="auto").fit(*train)
    vectors, test_vectors = (
        classifier.model_.encode_rows(rows, THREADS) for rows, _ in (train, test)
    )
    logistic = LogisticRegression(C=100, max_iter=1000).fit(vectors, train[1])
    measured = f"logistic regression {100 * logistic.score(test_vectors, test[1]):.1f}%"
    return format_row(f"{work}, `{encoder}`", measured, 100 * classifier.score(*test), "%")


def _split_columns(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    return list(table.iloc[:, 0]), list(table.iloc[:, 1].astype(str))


def _read_headlines(name: str) -> tuple[list[str], list[str]]:
    return _split_columns(pd.read_csv(SHARED / name, sep="\t", header=None, quoting=3))


def _list_photographs(folder: str) -> tuple[list[Path], list[str]]:
    paths = sorted(Path(folder).glob("*/*"))
    return paths, [path.parent.name for path in paths]


def make_rows() -> Iterator[str]:
    """Yield the table's lines."""
    if not (find_spec("sentence_transformers") and SHARED.exists()):
        yield format_skipped("encoders", "the extra encoders and ../shared/data")
        return
    import torch

    torch.set_num_threads(THREADS)
    questions = pd.read_csv(SHARED / "banking77-train.csv.gz")
    with zipfile.ZipFile(SHARED / "cifar10-sample.zip") as archive:
        archive.extractall()
    small = _list_photographs("train")[0][:N_TIMED_IMAGES]
    large = [Path(f"{number}.jpg") for number in range(len(small))]
    for source, path in zip(small, large, strict=True):
        Image.open(source).resize(PHOTOGRAPH_SIZE).save(path)
    yield _time_documents(list(questions.text.sample(N_TIMED_DOCUMENTS, random_state=0)))
    yield _time_images(small, "small images")
    yield _time_images(large, "images of 3 megapixels")

    few = questions.groupby("category").head(10)
    test = _split_columns(pd.read_csv(SHARED / "banking77-test.csv.gz"))
    for encoder in (MINILM, DEFAULT_FOR_TEXT):
        yield _score("Banking77, 10 of each intent", encoder, _split_columns(few), test)
        yield _score("Banking77", encoder, _split_columns(questions), test)
    headlines = map(_read_headlines, ("headlines-train.txt", "headlines-test.txt"))
    yield _score("Chinese headlines", DEFAULT_FOR_TEXT, *headlines)
    photographs = map(_list_photographs, ("train", "test"))
    yield _score("CIFAR-10, 20 of each class", DEFAULT_FOR_IMAGES, *photographs)
