"""The vectors are the libraries' own, and each is computed once."""

import json
import shutil
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from knnlab import KnnlabError
from knnlab.encoders import encode
from knnlab.encoders.contents import list_documents, list_images
from knnlab.records.encoding import EncoderSource
from tiny_encoders import MOST_TOKENS, make_messages, make_photo, needs_extra

pytestmark = needs_extra
CACHE = Path("cache")
DOCUMENTS = ["cat", "", "saw drill " * 40, "plum fig zebra", "中文", "cat"]


def encode_documents(documents, encoder, cache=CACHE):
    return encode.encode_contents(list_documents(documents), EncoderSource(encoder), 1, cache)


def test_documents_get_the_librarys_vectors_whatever_is_in_their_batch(text_encoder):
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(text_encoder)
    alone = [network.encode(document, normalize_embeddings=True) for document in DOCUMENTS]
    embeddings = encode_documents(DOCUMENTS, text_encoder)
    assert embeddings.vectors == pytest.approx(np.array(alone), abs=1e-5)
    assert (embeddings.vectors[0] == embeddings.vectors[-1]).all()


def test_a_document_is_counted_as_cut_only_past_the_limit(text_encoder):
    fits = "cat " * (MOST_TOKENS - 2)  # Two tokens mark the start and the end.
    assert encode_documents([fits], text_encoder).result.n_cut == 0
    for _ in range(2):  # The second time, the count comes from the cache.
        result = encode_documents([fits, fits + "dog"], text_encoder).result
        assert (result.n_cut, result.most_tokens) == (1, MOST_TOKENS)


def test_an_image_gets_the_librarys_vector_in_any_form(image_encoder):
    import transformers

    photo = make_photo("red", np.random.RandomState(0))
    photo.save("photo.png")
    inputs = transformers.ViTImageProcessorPil.from_pretrained(image_encoder)(
        photo, return_tensors="pt"
    )
    output = transformers.AutoModel.from_pretrained(image_encoder)(**inputs)
    expected = output.pooler_output.detach().numpy()
    expected /= np.linalg.norm(expected)
    for image in (photo, np.array(photo), np.array(photo) / 255, "photo.png", Path("photo.png")):
        embeddings = encode.encode_contents(list_images([image]), EncoderSource(image_encoder), 1)
        assert embeddings.vectors == pytest.approx(expected, abs=1e-5)


def test_a_photograph_is_turned_as_its_camera_says(image_encoder):
    pixels = np.zeros((40, 60, 3), dtype=np.uint8)
    pixels[:20, :20] = 255
    upright = Image.fromarray(pixels)
    exif = Image.Exif()
    exif[0x0112] = 6  # A viewer turns it a quarter clockwise.
    upright.save("upright.png")
    upright.rotate(90, expand=True).save("turned.png", exif=exif)
    contents = list_images(["upright.png", "turned.png"])
    vectors = encode.encode_contents(contents, EncoderSource(image_encoder), 1).vectors
    assert vectors[0] == pytest.approx(vectors[1], abs=1e-5)
    with Image.open("turned.png") as opened:
        assert (np.array(list_images([opened]).load(0)) == pixels).all()


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "CMYK", "I;16"])
def test_an_image_of_any_mode_becomes_rgb(mode):
    pixels = np.array([[0, 51], [204, 255]], dtype=np.uint8)
    is_deep = mode == "I;16"
    image = Image.fromarray(pixels * np.uint16(257)) if is_deep else Image.fromarray(pixels)
    image.convert(mode).save("image.tif")
    assert (np.array(list_images(["image.tif"]).load(0)) == pixels[..., None]).all()


def test_the_first_line_says_what_is_new(text_encoder, capsys):
    for documents in (["cat"], ["cat"], ["cat", "dog", "fig"]):
        encode_documents(documents, text_encoder)
    lines = capsys.readouterr().err.replace(text_encoder, "E").splitlines()
    assert [line for line in lines if line.endswith(".")] == [
        "Encoding 1 document with E.",
        "Reusing the vectors that E made of 1 document.",
        "Encoding 2 documents with E, and reusing 1.",
    ]


@pytest.mark.parametrize(
    ("name", "cause", "message"),
    [
        ("some/model", "offline", "HF_HUB_OFFLINE forbids"),
        ("some/model", "refused", r"HTTP 404\)\. Check the name"),
        ("some/model@abc", "no network", "Check the network.*some/model --revision abc --local"),
        ("defualt", "refused", "Did you mean default"),
    ],
)
def test_a_failed_download_says_why(name, cause, message, monkeypatch):
    import huggingface_hub
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

    def fail(*arguments, **options):
        refusal = HfHubHTTPError("refused", response=Mock(status_code=404, headers={}))
        raise LocalEntryNotFoundError("absent") from (refusal if cause == "refused" else None)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", fail)
    monkeypatch.setattr(huggingface_hub, "cached_assets_path", lambda *parts: "assets")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", cause == "offline")
    with pytest.raises(KnnlabError, match=message):
        encode_documents(["cat"], name)


def test_an_interrupted_run_keeps_what_it_has_done(text_encoder, batches, monkeypatch):
    documents = list(make_messages(400).message.unique())

    def interrupt(n_done, n_all):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(encode, "_SECONDS_BETWEEN_SAVES", -1)
        patch.setattr(encode, "_format_progress", interrupt)
        with pytest.raises(KeyboardInterrupt):
            encode_documents(documents, text_encoder)
    assert 0 < sum(batches) < len(documents)
    encode_documents(documents, text_encoder)
    assert sum(batches) == len(documents)


def test_a_damaged_cache_is_made_again(text_encoder):
    vectors = encode_documents(DOCUMENTS, text_encoder).vectors
    (file,) = CACHE.rglob("*.npz")
    file.write_bytes(file.read_bytes()[:-300])
    assert (encode_documents(DOCUMENTS, text_encoder).vectors == vectors).all()


def test_encoders_do_not_share_vectors(text_encoder, other_text_encoder):
    first, second = (
        encode_documents(["cat"], encoder).vectors for encoder in (text_encoder, other_text_encoder)
    )
    assert np.abs(first - second).max() > 0.01


def _pickle_weights(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")


def _name_code(folder):
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config))


def _name_stage(folder):
    (folder / "modules.json").write_text('[{"type": "own.Stage", "path": ""}]')


def _cut_weights(folder):
    (folder / "model.safetensors").write_bytes(b"")


def _drop_weights(folder):
    from safetensors.numpy import load_file, save_file

    weights = load_file(folder / "model.safetensors")
    kept = {name: values for name, values in weights.items() if "attention" not in name}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_pickle_weights, "no weights in a file model.safetensors"),
        (_name_code, "code of its own"),
        (_name_stage, "code of its own"),
        (_cut_weights, "cannot run it"),
        (_drop_weights, "weights are missing"),
    ],
)
def test_a_model_that_is_unsafe_or_damaged_is_refused(text_encoder, spoil, message):
    spoil(Path(shutil.copytree(text_encoder, "copy")))
    with pytest.raises(KnnlabError, match=message):
        encode_documents(["cat"], "copy")


def test_a_model_of_the_other_kind_is_refused(text_encoder, image_encoder):
    with pytest.raises(KnnlabError, match="not a model of text"):
        encode_documents(["cat"], image_encoder)
    with pytest.raises(KnnlabError, match="not a model of images"):
        encode.encode_contents(list_images([np.zeros((4, 4))]), EncoderSource(text_encoder), 1)
