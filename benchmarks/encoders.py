"""Pretrained encoders: the speed of encoding beside the libraries, and `auto` on their vectors."""

import csv
import zipfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from PIL import Image
from sklearn.linear_model import LogisticRegression

import knnlab
from benchmarks.measure import SHARED, THREADS, format_row, format_skipped, time_calls
from knnlab.encoders.contents import Contents, list_documents, list_images
from knnlab.encoders.locate import locate_encoder
from knnlab.methods.encoders import DEFAULT_FOR_IMAGES, DEFAULT_FOR_TEXT
from knnlab.records.encoding import EncoderSource

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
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


def _split_columns(table: pd.DataFrame) -> tuple[list[str | Path], list[str]]:
    """Return a table's documents or paths, and its labels."""
    return list(table.iloc[:, 0]), list(table.iloc[:, 1].astype(str))


def _score_logistic(encoder: str, train: pd.DataFrame, test: pd.DataFrame) -> str:
    """Describe the accuracy of lightly penalized logistic regression on an encoder's vectors."""
    X_train, y_train = _split_columns(train)
    X_test, y_test = _split_columns(test)
    model = knnlab.KNNClassifier(encoder=encoder, k=1).fit(X_train, y_train).model_
    encode = partial(model.encode_rows, threads=THREADS)
    logistic = LogisticRegression(C=100, max_iter=500).fit(encode(X_train), y_train)
    return f"logistic regression with C = 100, {100 * logistic.score(encode(X_test), y_test):.1f}%"


def _score_estimator(work: str, encoder: str, train: pd.DataFrame, test: pd.DataFrame) -> str:
    """Compare `auto`, under the cosine throughout, with logistic regression on the same vectors."""
    classifier = knnlab.KNNClassifier(encoder=encoder, preset="auto", transform_metric="cosine")
    accuracy = classifier.fit(*_split_columns(train)).score(*_split_columns(test))
    measured = _score_logistic(encoder, train, test)
    return format_row(f"estimator, {work}, `{encoder}`", measured, 100 * accuracy, "%")


def _score_run(work: str, encoder: str, paths: list[Path], tables: list[pd.DataFrame]) -> str:
    """Compare a whole run under `auto` with logistic regression on the same vectors.

    `paths` has the training and the test set's files or folders, and `tables` their rows.
    """
    summary = knnlab.run(
        str(paths[0]),
        data={"test_path": str(paths[1])},
        model={"encoder": encoder, "preset": "auto"},
        rivals=["logistic"],
    ).summary
    rival = summary["rivals"]["logistic"]["score"]
    measured = f"the rival {100 * rival:.1f}%; {_score_logistic(encoder, *tables)}"
    return format_row(f"run, {work}, `{encoder}`", measured, 100 * summary["test"]["accuracy"], "%")


def _list_photographs(folder: str | Path) -> pd.DataFrame:
    paths = sorted(Path(folder).glob("*/*"))
    return pd.DataFrame({"path": paths, "label": [path.parent.name for path in paths]})


def _compare_accuracies(questions: pd.DataFrame) -> Iterator[str]:
    """Yield the lines of whole runs, and then those of the estimator."""
    question_files = [Path("few.csv"), SHARED / "banking77-test.csv.gz"]
    questions.groupby("category").head(10).to_csv(question_files[0], index=False)
    few_questions = list(map(pd.read_csv, question_files))
    headline_files = [SHARED / f"headlines-{name}.txt" for name in ("train", "test")]
    headlines = [
        pd.read_csv(file, sep="\t", header=None, quoting=csv.QUOTE_NONE) for file in headline_files
    ]
    folders = [Path("train"), Path("test")]
    photographs = list(map(_list_photographs, folders))
    yield _score_run("Banking77, 10 of each intent", MINILM, question_files, few_questions)
    yield _score_run("Chinese headlines", DEFAULT_FOR_TEXT, headline_files, headlines)
    yield _score_run("CIFAR-10, 20 of each class", DEFAULT_FOR_IMAGES, folders, photographs)

    yield _score_estimator("Banking77", MINILM, questions, few_questions[1])
    for encoder in (MINILM, DEFAULT_FOR_TEXT, MULTILINGUAL_MINILM):
        yield _score_estimator("Banking77, 10 of each intent", encoder, *few_questions)
    few_headlines = [headlines[0].groupby(1).head(50), headlines[1].sample(2000, random_state=0)]
    for encoder in (DEFAULT_FOR_TEXT, MULTILINGUAL_MINILM):
        yield _score_estimator("Chinese headlines, 50 of each class", encoder, *few_headlines)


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
    small = list(_list_photographs("train").path)[:N_TIMED_IMAGES]
    large = [Path(f"{number}.jpg") for number in range(len(small))]
    for source, path in zip(small, large, strict=True):
        Image.open(source).resize(PHOTOGRAPH_SIZE).save(path)
    yield _time_documents(list(questions.text.sample(N_TIMED_DOCUMENTS, random_state=0)))
    yield _time_images(small, "small images")
    yield _time_images(large, "images of 3 megapixels")

    yield from _compare_accuracies(questions)
