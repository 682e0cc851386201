"""The ways to ask a model about new rows, and to see why it answers as it does."""

import gzip
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import blobs, full, knnlab, write_table
from knnlab import KNNClassifier, KNNRegressor, load_model
from tiny_encoders import make_messages, write_messages, write_photos

pytestmark = pytest.mark.usefixtures("blank_figures")


def predict(*arguments):
    return pd.read_csv(io.StringIO(knnlab("predict", *arguments).stdout))


def pipe(content, *arguments):
    command = [sys.executable, "-m", "knnlab", "predict", *arguments, "-"]
    done = subprocess.run(command, input=content, capture_output=True, check=True)
    return pd.read_csv(io.BytesIO(done.stdout))


@pytest.mark.slow
def test_documents_may_be_typed_piped_or_in_files():
    full({"data.path": write_messages(n_rows=120)})
    model = "results/messages"
    typed = predict(model, "--text", "cat, dog", "--text", "message")
    assert (typed.predicted[0], typed.novelty[1]) == ("pets", 1)
    assert pipe(b"plum fig\nsaw nail\n", model).predicted.tolist() == ["fruit", "tools"]
    Path("a.txt").write_text("plum\nfig\n")
    Path("README.txt").write_text("saw\nnail\n")
    table = predict(model, "a.txt", "README.txt")
    assert table.predicted.tolist() == ["fruit", "tools"]
    assert table.file.tolist() == ["a.txt", "README.txt"]

    run = knnlab("predict", model, "--text", "zebra", "--explain")
    assert "unfamiliar_rows" in run.output
    assert len(run.stdout.splitlines()) < 30
    assert "Give either" in knnlab("predict", model, ok=False).error
    assert "one table or folder" in knnlab("predict", model, "a.txt", ".", ok=False).error
    assert "Each line" not in knnlab("predict", model, "a.txt").output


def test_a_model_of_whole_files_says_that_it_predicts_each_line_of_one():
    for number, (text, topic) in enumerate(make_messages(n_rows=60).to_numpy()):
        Path("topics", topic).mkdir(parents=True, exist_ok=True)
        Path("topics", topic, f"{number}.txt").write_text(text)
    full({"data.path": "topics"})
    Path("new").mkdir()
    Path("new/a.txt").write_text("plum\nfig\n")

    run = knnlab("predict", "results/topics", "new/a.txt")
    assert len(run.stdout.splitlines()) == 3
    assert "Each line of new/a.txt" in run.output
    assert "Each line" not in run.stdout
    for advised in (["new"], ["--text", "plum\nfig\n"]):
        run = knnlab("predict", "results/topics", *advised)
        assert pd.read_csv(io.StringIO(run.stdout)).predicted.tolist() == ["fruit"]
        assert "Each line" not in run.output


@pytest.mark.slow
def test_images_may_be_named_or_piped_and_a_page_shows_their_neighbours():
    full({"data.path": write_photos()})
    blue, green, red = sorted(Path(write_photos("new", 1, seed=1)).rglob("*.png"))
    assert predict("results/photos", red).predicted.tolist() == ["red"]
    assert predict("results/photos", green, blue).predicted.tolist() == ["green", "blue"]
    assert pipe(blue.read_bytes(), "results/photos").predicted.tolist() == ["blue"]
    for _ in range(2):  # An earlier page is replaced.
        knnlab("predict", "results/photos", red, "-o", "why.html")
    page = Path("why.html").read_text()
    assert page.count("<img") >= 2
    assert "red/0-" in page


def test_a_table_is_explained_with_identifiers_and_values():
    rows, labels = blobs()
    names = [f"<b>{number}" for number in range(90)]
    path = write_table("t.csv", rows.round(2), labels, name=names, colour=["red", "blue"] * 45)
    full({"data.path": path, "data.id": "name", "model.k": 31})
    new = pd.read_csv(path)[4:5].drop(columns="label")
    new.to_csv("new.csv", index=False)
    lines = knnlab("predict", "results/t", "new.csv", "--explain").stdout.splitlines()
    values = [*map(str, rows[4].round(2)), "red"]
    assert lines[3].split() == ["this", "row", *values]
    assert lines[4].split()[-5:] == ["<b>4", *values]
    knnlab("predict", "results/t", "new.csv", "-o", "why.html")
    assert "&lt;b&gt;4" in Path("why.html").read_text()
    assert pipe(new.to_csv(index=False).encode(), "results/t").name[0] == "<b>4"
    with pytest.raises(subprocess.CalledProcessError) as failure:
        pipe(gzip.compress(Path("new.csv").read_bytes(), mtime=0), "results/t")
    assert b"name the file in place of -" in failure.value.stderr
    assert "model of documents" in knnlab("predict", "results/t", "--text", "a", ok=False).error
    Path("a.png").write_bytes(b"x")
    assert "not trained on images" in knnlab("predict", "results/t", "a.png", ok=False).error

    model = load_model("results/t")
    table = model.explain(new)
    assert table.loc[0, ["neighbour", "name", "colour"]].tolist() == [4, "<b>4", "red"]
    assert (table.neighbour.count(), table.n_rows.sum()) == (21, 31)
    shares = table.groupby("label").share.sum().reindex(model.classes, fill_value=0)
    assert shares.to_numpy() == pytest.approx(model.predict_proba(new)[0])
    distances, indices = model.kneighbors(new, 21)
    assert indices[0].tolist() == table.neighbour[:21].tolist()
    assert distances[0] == pytest.approx(table.distance[:21].to_numpy())


def test_an_estimators_explanation_has_its_own_labels():
    rows, labels = blobs()
    numbers = np.unique(labels, return_inverse=True)[1] * 5
    table = KNNClassifier(3).fit(rows, numbers).explain(rows[:4] + 0.1)
    assert table.label.tolist() == numbers[table.neighbour.to_numpy(int)].tolist()
    regressor = KNNRegressor(5).fit(rows, rows[:, 0])
    table = regressor.explain(rows[:4] + 0.1)
    means = (table.label * table.share).groupby(table.row).sum()
    assert means.to_numpy() == pytest.approx(regressor.predict(rows[:4] + 0.1))
