import pytest

from discrim.data import limits
from discrim.data.reading import decoding, parsing, store


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def stream(monkeypatch):
    """Call it to make even tiny files count as too large for memory."""

    def stream(chunk_bytes=1000):
        monkeypatch.setattr(limits, "MEMORY_BYTES", 10)
        monkeypatch.setattr(limits, "CHUNK_BYTES", chunk_bytes)
        for module in (store, decoding, parsing):
            monkeypatch.setattr(module, "BLOCK_BYTES", chunk_bytes // 2)

    return stream
