"""Real encoders, which are downloaded."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from helpers import knnlab, quick, shared, summary, write_config
from knnlab import KNNClassifier, load_model
from tiny_encoders import needs_extra, write_messages

pytestmark = [needs_extra, pytest.mark.encoders]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
OFFLINE = {"HF_HUB_OFFLINE": "1"}


def test_the_default_for_text_knows_meanings_in_english_and_chinese():
    examples = {"The striker scored a goal": "sport", "Shares fell on the stock market": "money"}
    classifier = KNNClassifier(encoder="default", k=1).fit(list(examples), list(examples.values()))
    new = ["tennis final", "bank loans", "足球比赛今晚开始", "银行下调利率"]
    assert classifier.predict(new).tolist() == ["sport", "money", "sport", "money"]


def test_the_default_for_images_learns_from_a_few_photographs_and_predicts_offline():
    with zipfile.ZipFile(shared("cifar10-sample.zip")) as archive:
        for folder, n_each in (("train", 8), ("test", 5)):
            for kind in ("ship", "horse"):
                names = [name for name in archive.namelist() if f"{folder}/{kind}/" in name]
                archive.extractall(members=[n for n in names if n.endswith("g")][:n_each])
    knnlab("run", "train", "--set", "model.encoder=default")
    encoder = load_model("results/train").encoder
    assert (encoder.name, len(encoder.revision)) == ("facebook/dinov2-small", 40)
    assert summary("train")["data"]["encoders"][0]["weights_sha256"] == encoder.weights_sha256
    knnlab("predict", "results/train", "test", "-o", "new.csv", env=OFFLINE)
    new = pd.read_csv("new.csv")
    assert sum(kind in file for kind, file in zip(new.predicted, new.file, strict=True)) >= 9


def test_auto_learns_77_intents_from_10_questions_each():
    table = pd.read_csv(shared("banking77-train.csv.gz"))
    table.groupby("category").head(10).to_csv("few.csv", index=False)
    files = {"data.path": "few.csv", "data.test_path": shared("banking77-test.csv.gz")}
    study = quick(files | {"model.encoder": MINILM, "model.preset": "auto"})
    assert study.summary["test"]["accuracy"] >= 0.845


def test_a_rerun_takes_one_encoder_from_a_folder_and_another_from_the_hub(text_encoder):
    ablation = {"vary": {"model.encoder": [MINILM]}}
    write_config(
        {"data.path": write_messages(), "model.encoder": text_encoder, "ablation": ablation}
    )
    knnlab("run")
    knnlab("archive")
    (archive,) = Path("results/archive").glob("*.zip")
    run = knnlab("verify", archive, "--rerun", "--encoder", text_encoder, env=OFFLINE)
    assert "the same" in run.stdout


def test_without_a_network_the_message_says_how_to_use_a_folder():
    empty = str(Path("empty").resolve())
    environment = OFFLINE | {"HF_HOME": empty, "HF_HUB_CACHE": empty, "HF_ASSETS_CACHE": empty}
    option = f"model.encoder={MINILM}"
    run = knnlab("run", write_messages(), "--set", option, env=environment, ok=False)
    assert "--local-dir FOLDER" in run.output
