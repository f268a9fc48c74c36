import io

import pytest

from precede.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command among the samples, and returns what it wrote to each stream."""

    def call(line, *more, status=0, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        found = main([*line.split(), *map(str, more)])
        streams = capsys.readouterr()
        assert found == status, streams.err
        return streams

    monkeypatch.chdir(tmp_path)
    call("demo --write .")
    return call
