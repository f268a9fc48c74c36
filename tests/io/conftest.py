import pytest

from tests.io.files import text


@pytest.fixture
def write(tmp_path):
    """Saves bytes, text or rows. In text, a slash between spaces ends a line."""

    def call(content, name="file.csv"):
        content = text(content) if isinstance(content, list) else content
        content = content.replace(" / ", "\n").encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return call
