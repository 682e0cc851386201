"""Studies, saved models and estimators with an encoder."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from helpers import ROOT, codes, full, knnlab, performed, quick, snakemake, write_config
from knnlab import KNNClassifier, KnnlabError, KNNRegressor, load_model, load_study
from tiny_encoders import make_messages, needs_extra, write_messages, write_photos

pytestmark = [needs_extra, pytest.mark.encoders, pytest.mark.usefixtures("blank_figures")]


@pytest.fixture
def messages(text_encoder):
    return {"data.path": write_messages(), "model.encoder": text_encoder}


def test_a_saved_model_of_text_repeats_the_runs_predictions(messages):
    new = make_messages(9, seed=1)
    new[["message"]].to_csv("new.csv", index=False)
    study = full(messages | {"predict.path": "new.csv", "model.weights": "inverse"})
    assert study.summary["test"]["accuracy"] > 0.9
    model = load_model("results/messages")
    assert (model.settings["metric"], model.settings["scaling"]) == ("cosine", "none")
    expected = study.new_predictions.filter(like="p_").to_numpy()
    for rows in (new, list(new.message), new.message):
        assert model.predict_proba(rows) == pytest.approx(expected, abs=1e-4)
    assert len(model.predict([])) == 0


def test_only_new_images_are_encoded(image_encoder, batches):
    settings = {"data.path": write_photos(), "model.encoder": image_encoder}
    assert full(settings).summary["test"]["accuracy"] == 1
    assert sum(batches) == 24
    full(settings | {"name": "second", "split.seed": 7, "model.k": 3})
    assert sum(batches) == 24
    Image.new("RGB", (50, 50), "red").save("photos/red/more.png")
    full(settings)
    assert sum(batches) == 25
    new = sorted(Path(write_photos("new", 1, seed=1)).rglob("*.png"))
    assert load_model("results/photos").predict(new).tolist() == ["blue", "green", "red"]


def test_an_ablation_compares_terms_with_two_encoders_over_a_learning_curve(
    text_encoder, other_text_encoder, batches
):
    vary = {"model.encoder": [text_encoder, other_text_encoder]}
    ablation = {"vary": vary, "across": {"split.train_size": [15, 30]}}
    done = performed({"data.path": write_messages(), "ablation": ablation})
    assert done["encode"] == 2
    assert sum(batches) == 2 * make_messages().message.nunique()
    assert len(load_study("results/messages").ablation) >= 6


def test_a_list_of_encoders_is_tuned_and_the_best_is_saved(messages, text_encoder):
    study = full(messages | {"model.encoder": ["none", text_encoder], "select.blend": 3})
    assert set(study.cv.encoder) == {"none", text_encoder}
    model = load_model("results/messages")
    assert (model.encoder is None) == (model.settings["encoder"] == "none")
    assert model.predict(["cat dog fish"]).tolist() == ["pets"]


@pytest.mark.parametrize("target", ["classes", "numbers", "labels"])
def test_auto_and_rivals_work_for_every_target_with_groups(text_encoder, target):
    table = make_messages(90).assign(author=np.arange(90) // 6)
    settings = {"data.label": "topic", "data.group": "author", "data.text": "message"}
    if target == "numbers":
        table["topic"] = table.topic.map({"fruit": 0, "tools": 10, "pets": 20}) + table.index / 99
    if target == "labels":
        table = pd.get_dummies(table, columns=["topic"], dtype=int)
        table["topic_alive"] = table.topic_pets | table.topic_fruit
        settings["data.label"] = [name for name in table if name.startswith("topic")]
    table.to_csv("t.csv", index=False)
    settings |= {"data.path": "t.csv", "model.encoder": text_encoder, "model.preset": "auto"}
    score = {"classes": "accuracy", "numbers": "r2", "labels": "micro_f1"}[target]
    summary = full(settings | {"rivals": "auto", "select.score": score}).summary
    assert summary["test"]["score"]["value"] > 0.8
    assert summary["rivals"]


def test_test_rows_do_not_change_what_is_selected(messages):
    results = []
    for seed in (1, 2):
        test = write_messages("test.csv", n_rows=30, seed=seed)
        results.append(quick(messages | {"data.test_path": test, "model.preset": "auto"}).cv)
    pd.testing.assert_frame_equal(*results)


def test_cut_documents_are_reported(messages):
    table = make_messages()
    table.loc[0, "message"] = "fig " * 50
    table.to_csv("messages.csv", index=False)
    assert "cut_documents" in codes(full(messages))
    with pytest.warns(UserWarning, match="cut_documents"):
        load_model("results/messages").predict(["cat " * 50])


def test_a_table_has_nothing_to_encode(text_encoder):
    with pytest.raises(KnnlabError, match="is for text and images"):
        quick({"model.encoder": text_encoder})


def test_a_model_takes_exactly_its_own_encoder(text_encoder, other_text_encoder):
    shutil.copytree(text_encoder, "encoder")
    full({"data.path": write_messages(), "model.encoder": "encoder"})
    shutil.move("encoder", "moved")
    with pytest.raises(KnnlabError, match="--encoder FOLDER"):
        load_model("results/messages").predict(["cat"])
    assert load_model("results/messages", encoder="moved").predict(["cat dog"]) == ["pets"]
    shutil.copytree(other_text_encoder, "encoder")
    with pytest.raises(KnnlabError, match="weights in encoder are not those"):
        load_model("results/messages").predict(["cat"])
    assert performed({"data.path": "messages.csv", "model.encoder": "encoder"})["encode"] == 1


def test_a_stored_model_predicts_what_it_did():
    folder = ROOT / "tests/fixtures/format-2/encoder"
    model = load_model(folder / "model.npz", encoder=folder / "tiny")
    expected = pd.read_csv(folder / "predictions.csv").filter(like="p_").to_numpy()
    assert model.predict_proba(pd.read_csv(folder / "new.csv")) == pytest.approx(expected, abs=1e-3)


def test_opening_results_loads_no_encoder(messages):
    full(messages)
    program = (
        "import sys, knnlab; knnlab.load_model('results/messages');"
        "knnlab.load_study('results/messages');"
        "assert not {'torch', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_estimators_take_documents_and_images(text_encoder, image_encoder):
    table = make_messages()
    classifier = KNNClassifier(encoder=text_encoder)
    assert cross_val_score(classifier, list(table.message), table.topic, cv=3).mean() > 0.9
    fitted = clone(classifier).fit(table[["message"]], table.topic)
    fitted.save("model.npz")
    assert (load_model("model.npz").predict(table) == fitted.predict(table[["message"]])).all()
    is_fruit = (table.topic == "fruit") * 1.5
    regressor = KNNRegressor(encoder=text_encoder).fit(table.message, is_fruit)
    assert regressor.score(table.message, is_fruit) > 0.8

    paths = sorted(Path(write_photos()).rglob("*.png"))
    colours = [path.parent.name for path in paths]
    fitted = KNNClassifier(encoder=image_encoder).fit(paths, colours)
    assert fitted.score([Image.open(path) for path in paths], colours) == 1
    with pytest.raises(KnnlabError, match="documents or images"):
        classifier.fit(np.eye(60), table.topic)


def test_paths_of_images_are_not_taken_for_documents(image_encoder):
    paths = sorted(Path(write_photos()).rglob("*.png"))
    colours = [path.parent.name for path in paths]
    paths[-1] = paths[-1].rename(paths[-1].with_suffix(".copy"))
    names = list(map(str, paths))
    for rows in (names, pd.DataFrame({"file": names})):
        assert KNNClassifier(encoder=image_encoder).fit(rows, colours).score(rows, colours) == 1


def test_the_rows_of_one_image_are_not_taken_for_images(image_encoder):
    stack = np.random.RandomState(0).randint(0, 256, (2, 8, 8, 3), dtype=np.uint8)
    fitted = KNNClassifier(encoder=image_encoder, k=1).fit(stack, ["a", "b"])
    assert fitted.predict(stack[:1]).tolist() == ["a"]
    with pytest.raises(KnnlabError, match="Put a single image in a list"):
        fitted.predict(stack[0])


def test_a_run_is_explained_archived_and_rerun_with_a_moved_encoder(
    text_encoder, other_text_encoder
):
    shutil.copytree(text_encoder, "encoder")
    write_config({"data.path": write_messages(), "model.encoder": "encoder"})
    assert snakemake().jobs["encode"] == 1
    assert not snakemake().jobs
    knnlab("archive", "messages")
    (archive,) = Path("results/archive").glob("*.zip")
    with zipfile.ZipFile(archive) as file:
        assert not [name for name in file.namelist() if "safetensors" in name]
    shutil.move("encoder", "moved")
    assert "--encoder FOLDER" in knnlab("verify", archive, "--rerun", ok=False).output
    for folder, message in [("gone", "no such folder"), (other_text_encoder, "none of its")]:
        assert message in knnlab("verify", archive, "--rerun", "--encoder", folder, ok=False).output
    assert "the same" in knnlab("verify", archive, "--rerun", "--encoder", "moved").stdout
    Path("new.txt").write_text("plum fig lime\n")
    run = knnlab("predict", "results/messages", "new.txt", "--explain", "--encoder", "moved")
    assert "fruit" in run.stdout
    assert any(message in run.stdout for message in make_messages().message)
