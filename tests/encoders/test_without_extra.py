"""What a user sees who has not installed torch."""

import sys

import pytest

from helpers import ROOT, full
from knnlab import KNNClassifier, KnnlabError
from tiny_encoders import write_messages


def test_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(KnnlabError, match=r'pip install "\.\[encoders\]"'):
        KNNClassifier(encoder="default", k=1).fit(["a first text", "a second text"], ["a", "b"])


@pytest.mark.usefixtures("blank_figures")
def test_a_run_on_terms_mentions_the_key_once():
    notes = full({"data.path": write_messages()}).summary["notes"]
    assert sum("model.encoder" in note for note in notes) == 1


def test_one_module_imports_torch():
    sources = (ROOT / "workflow").rglob("*.py")
    importers = [path.name for path in sources if "import torch" in path.read_text("utf-8")]
    assert importers == ["networks.py"]
