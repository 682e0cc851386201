"""The manual's guide to encoders, which `make test-docs` skips without the extra."""

import pytest

from manual_pages import ENCODERS_GUIDE, follow_page
from tiny_encoders import needs_extra


@needs_extra
@pytest.mark.encoders
def test_a_reader_can_follow_the_guide(tmp_path):
    assert any(follow_page(ENCODERS_GUIDE, tmp_path).folder.iterdir())
