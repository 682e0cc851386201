"""Documents: reading them as they come, and TF-IDF from training rows alone."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

from helpers import codes, full, knnlab, quick, shared
from knnlab import KNNClassifier, KnnlabError, load_model
from knnlab.features import terms
from knnlab.io.words import split_words

pytestmark = pytest.mark.usefixtures("blank_figures")


def corpus(rows=60):
    random, labels = np.random.RandomState(0), np.array(["ham", "spam"])[np.arange(rows) % 2]
    texts = []
    for i, label in enumerate(labels):
        words = [
            f"{label if random.rand() < 0.3 else 'any'}{random.randint(12)}"
            for _ in range(5 + i % 4)
        ]
        texts.append(
            ['"', "", ""][i % 3]
            + " ".join(words[:2])
            + ", " * (1 + i % 2)
            + " ".join(words[2:])
            + f" only{i}"
        )
    return texts, labels


def lines(pattern, header=""):
    def write(texts, labels):
        body = (pattern.format(text=t, label=label) for t, label in zip(texts, labels, strict=True))
        Path("t.txt").write_text(header + "\n".join(body), encoding="utf-8")
        return "t.txt"

    return write


def frame(texts, labels):
    return pd.DataFrame({"sentiment": labels, "review": [t.replace(" ", "\n", 1) for t in texts]})


def quoted_csv(texts, labels):
    frame(texts, labels).to_csv("t.csv", quoting=csv.QUOTE_ALL)
    return "t.csv"


def workbook(texts, labels):
    frame(texts, labels).to_excel("t.xlsx", index=False)
    return "t.xlsx"


def arff(texts, labels):
    rows = "".join(f"'{t}',{label}\n" for t, label in zip(texts, labels, strict=True))
    Path("t.arff").write_text(
        f"@relation t\n@attribute body string\n@attribute kind {{ham,spam}}\n@data\n{rows}"
    )
    return "t.arff"


FORMS = [
    lines("{label}\t{text}"),
    lines("{text}\t{label}"),
    lines("{label}\t{text}", "v1\tv2\n"),
    lines("{label},{text}", "Category,Message\n"),
    lines("{text},{label}"),
    lines("{label} {text}"),
    quoted_csv,
    workbook,
    arff,
]


@pytest.mark.parametrize("write", FORMS)
def test_every_form_gives_scikit_learns_tf_idf_of_the_training_rows(write):
    texts, labels = corpus()
    study = quick({"data.path": write(texts, labels), "model.k": 3, "model.weights": "inverse"})
    train, texts = (study.splits.role == "train").to_numpy(), np.array(texts)
    weights = TfidfVectorizer(token_pattern=r"\w+", sublinear_tf=True).fit(texts[train])
    peer = KNeighborsClassifier(3, weights="distance", metric="cosine")
    peer.fit(weights.transform(texts[train]), labels[train])
    np.testing.assert_allclose(
        study.predictions.filter(like="p_"), peer.predict_proba(weights.transform(texts[~train]))
    )
    assert study.summary["data"]["terms"] == len(weights.vocabulary_)


def test_a_folder_of_text_files():
    for number, (text, label) in enumerate(zip(*corpus(), strict=True)):
        Path("mail", label).mkdir(parents=True, exist_ok=True)
        Path("mail", label, str(number)).write_text(text)
    Path("mail/README.md").write_text("About")
    study = full({"data.path": "mail/", "predict.path": "mail/spam"})
    assert (
        study.summary["data"]["rows"],
        study.config["model"]["metric"],
        study.config["model"]["scaling"],
    ) == (60, ["cosine"], ["none"])
    assert study.new_predictions.file.tolist()[3:6] == ["7", "9", "11"]
    assert (study.new_predictions.predicted == "spam").mean() > 0.8


def test_terms():
    assert split_words("Ｗe're ÜBER_2 e-mail") == ["we", "re", "über_2", "e", "mail"]
    assert split_words("买iPad了吗?") == ["买", "ipad", "了", "吗", "了吗"]
    assert terms.count_terms(["Not good"], ["word_pairs"])[1] == ["good", "not", "not good"]
    assert terms.count_terms(["ab"], ["characters"])[1] == ["# ab", "# ab ", "#ab "]


def test_new_messages_bare_or_unknown_and_their_explanation():
    texts, labels = corpus(61)
    full({"data.path": FORMS[0](texts, labels), "model.k": 3})
    Path("new.txt").write_text(f"Nothing known, at all\n=cmd {texts[1]}\n")
    done = knnlab("predict", "results/t", "new.txt", "--explain", "-o", "out.csv")
    assert "No term is known in 1 document" in done.output
    assert "only1," in done.stdout.split("Row 2")[1].splitlines()[3]
    table = pd.read_csv("out.csv")
    assert table.p_ham[0] == pytest.approx(31 / 61)
    assert table.text[1].startswith("'=cmd")
    assert load_model("results/t").predict(texts[:4]).tolist() == labels[:4].tolist()


def test_the_test_files_words_reach_neither_the_weights_nor_the_model():
    path = FORMS[0](*corpus())
    Path("test.txt").write_text("ham\tham1 any2 secretword\nspam\tsecretword and more\n")
    study = full({"data.path": path, "data.test_path": "test.txt"})
    assert "no_known_term" in codes(study)
    assert b"secretword" not in Path("results/t/model.npz").read_bytes()


def test_a_column_of_one_value_is_no_other_feature():
    frame(*corpus()).assign(source="web").to_csv("t.csv", index=False)
    assert (
        quick({"data.path": "t.csv", "data.label": "sentiment"}).summary["data"]["kind"] == "text"
    )


def test_beside_other_features_text_is_left_out_until_it_is_named():
    texts, labels = corpus(30)
    pd.DataFrame({"size": np.arange(30) % 7 / 3, "note": texts, "label": labels}).to_csv(
        "t.csv", index=False
    )
    findings = quick({"data.path": "t.csv"}).summary["findings"]
    assert "--set data.text=note" in findings[0]["message"]
    assert quick({"data.path": "t.csv", "data.text": "note"}).summary["data"]["features"] == [
        "note"
    ]
    assert (
        quick({"data.path": "t.csv", "data.categorical": "note"}).summary["data"]["kind"] == "table"
    )
    with pytest.raises(KnnlabError, match=r"free text, beside other features"):
        quick({"data.path": "t.csv", "data.features": ["size", "note"]})


@pytest.mark.parametrize(
    "model",
    [
        {"preset": "auto"},
        {"terms": ["words", "word_pairs", "characters"]},
        {"transform": ["pca", "top_features", "lda", "nca", "nca_diagonal"], "k": 3},
    ],
)
def test_the_estimator_takes_documents_as_the_workflow_does(model):
    texts, labels = corpus(90)
    study = full(
        {"data.path": FORMS[0](texts, labels), "model": model, "rivals": ["logistic", "forest"]}
    )
    train, texts = (study.splits.role == "train").to_numpy(), pd.Series(texts)
    estimator = KNNClassifier(**model).fit(texts[train], labels[train])
    assert estimator.best_params_ == study.summary["selected"]
    assert estimator.predict(list(texts[~train])).tolist() == study.predictions.predicted.tolist()
    assert "Shared:" in Path("results/t/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "known", "right"),
    [("r8-{}.txt.gz", 19_982, (1873, 2063)), ("headlines-{}.txt", 73_401, (7150, 8068))],
)
def test_the_published_figures(name, known, right):
    files = {
        "data.path": shared(name.format("train")),
        "data.test_path": shared(name.format("test")),
    }
    for k, expected in zip((1, 21), right, strict=True):
        model = {"k": k, "weights": "inverse_square", "distance_ties": "first"}
        summary = quick(files | {"model": model, "cv.folds": "none"}).summary
        assert (summary["data"]["terms"], summary["test"]["correct"]) == (known, expected)
