"""Encoders with a few random weights, which load like real ones and need no download."""

import string
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

needs_extra = pytest.mark.skipif(
    find_spec("sentence_transformers") is None,
    reason="needs the extra encoders, which make test-encoders installs",
)
MOST_TOKENS = 24
TOPICS = {
    "fruit": "apple pear plum fig lime",
    "tools": "saw drill nail bolt file",
    "pets": "cat dog fish bird mouse",
}
COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}
_SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def save_text_encoder(folder, seed=0):
    import torch
    import transformers

    words = " ".join(TOPICS.values()).split()
    pieces = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *pieces]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.BertTokenizer(vocabulary, model_max_length=MOST_TOKENS).save_pretrained(folder)
    torch.manual_seed(seed)
    config = transformers.BertConfig(vocab_size=len(tokens), intermediate_size=16, **_SIZES)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def save_image_encoder(folder):
    import torch
    import transformers

    processor = transformers.ViTImageProcessorPil(size={"height": 16, "width": 16})
    processor.save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.ViTConfig(image_size=16, patch_size=8, intermediate_size=16, **_SIZES)
    transformers.ViTModel(config).save_pretrained(folder)
    return str(folder)


def make_messages(n_rows=60, seed=0):
    """Return a table in which each message has six words of its topic."""
    random = np.random.RandomState(seed)
    topics = [list(TOPICS)[row % 3] for row in range(n_rows)]
    texts = [" ".join(random.choice(TOPICS[topic].split(), 6)) for topic in topics]
    return pd.DataFrame({"message": texts, "topic": topics})


def write_messages(path="messages.csv", **options):
    make_messages(**options).to_csv(path, index=False)
    return path


def make_photo(colour, random):
    size = random.randint(40, 70, size=2)
    pixels = np.array(COLOURS[colour]) + random.randint(-30, 30, size=(*size, 3))
    return Image.fromarray(pixels.astype(np.uint8))


def write_photos(folder="photos", n_each=8, seed=0):
    random = np.random.RandomState(seed)
    for colour in COLOURS:
        Path(folder, colour).mkdir(parents=True, exist_ok=True)
        for number in range(n_each):
            make_photo(colour, random).save(Path(folder, colour, f"{seed}-{number}.png"))
    return folder
