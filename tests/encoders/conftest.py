import pytest

from tiny_encoders import save_image_encoder, save_text_encoder


@pytest.fixture(scope="session")
def text_encoder(tmp_path_factory):
    return save_text_encoder(tmp_path_factory.mktemp("text"))


@pytest.fixture(scope="session")
def other_text_encoder(tmp_path_factory):
    return save_text_encoder(tmp_path_factory.mktemp("other"), seed=1)


@pytest.fixture(scope="session")
def image_encoder(tmp_path_factory):
    return save_image_encoder(tmp_path_factory.mktemp("images"))


@pytest.fixture
def batches(monkeypatch):
    """A list that gets the size of each batch that a network encodes in this process."""
    from knnlab.encoders import networks

    sizes = []
    encode = networks.encode_in_batches

    def count(*arguments):
        for batch in encode(*arguments):
            sizes.append(len(batch.positions))
            yield batch

    monkeypatch.setattr(networks, "encode_in_batches", count)
    return sizes
