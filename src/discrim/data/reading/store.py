"""A file's bytes, unpacked if need be, where any thread or worker can read a range of them."""

import gzip
import io
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from discrim.data import limits
from discrim.data.sources.table import changed
from discrim.errors import DataError
from discrim.i18n import _

BLOCK_BYTES = 2**19
_GZIP = b"\x1f\x8b"


@dataclass(frozen=True, eq=False)
class Store:
    name: str
    content: Path | bytes
    size: int

    @property
    def source(self) -> Path | io.BytesIO:
        """As other libraries take a file."""
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if isinstance(self.content, bytes):
            yield io.BytesIO(self.content)
            return
        with reading_file(self.name), self.content.open("rb") as file:
            if file.seek(0, io.SEEK_END) != self.size:
                raise changed(self.name)
            file.seek(0)
            yield file

    def read(self, start: int = 0, stop: int | None = None) -> bytes:
        with self.open() as file:
            file.seek(start)
            return file.read(-1 if stop is None else stop - start)

    def blocks(self) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(lambda: file.read(BLOCK_BYTES), b"")


@contextmanager
def reading_file(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        message = _(
            "{name} is no longer there. On a cluster, each worker must find the file at the same "
            "path, and a large text file must be uncompressed UTF-8.",
            name=name,
        )
        raise DataError(message) from error
    except OSError as error:
        message = _("Cannot read {name}: {reason}.", name=name, reason=error.strerror or str(error))
        raise DataError(message) from error


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:200]


def damaged(name: str, error: BaseException) -> DataError:
    message = _(
        "{name} cannot be read: it is damaged, incomplete or protected by a password ({reason}). "
        "Save or copy it again.",
        name=name,
        reason=first_line(error),
    )
    return DataError(message)


def too_large_unpacked(name: str) -> DataError:
    message = _(
        "{name} unpacks to more than the limit of {gigabytes} GB, or {ratio} times its size for "
        "gzip. Save it as plain CSV or Parquet, which may be of any size.",
        name=name,
        gigabytes=limits.UNPACKED_BYTES // 2**30,
        ratio=limits.UNPACKED_RATIO,
    )
    return DataError(message)


def open_store(path: Path, name: str) -> Store:
    with reading_file(name):
        if path.is_file():
            store = Store(name, path, path.stat().st_size)
        else:
            with path.open("rb") as pipe:
                store = keep(name, iter(lambda: pipe.read(BLOCK_BYTES), b""))
    return keep(name, _unpacked(store)) if store.read(0, len(_GZIP)) == _GZIP else store


def _unpacked(store: Store) -> Iterator[bytes]:
    with store.open() as packed, gzip.open(packed) as file:
        try:
            while block := file.read(BLOCK_BYTES):
                if file.tell() > max(limits.MEMORY_BYTES, limits.UNPACKED_RATIO * packed.tell()):
                    raise too_large_unpacked(store.name)
                yield block
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise damaged(store.name, error) from error


def keep(name: str, blocks: Iterator[bytes]) -> Store:
    """In memory, or if large in a temporary file that lasts as long as the store."""
    held, size = [], 0
    for block in blocks:
        held.append(block)
        size += len(block)
        if size > limits.MEMORY_BYTES:
            return _spilled(name, chain(held, blocks))
    return Store(name, b"".join(held), size)


def _spilled(name: str, blocks: Iterator[bytes]) -> Store:
    try:
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="discrim-"))
            path = Path(folder) / "plain"
            with path.open("wb") as file:
                file.writelines(blocks)
            store = Store(name, path, path.stat().st_size)
            weakref.finalize(store, cleanup.pop_all().close)
            return store
    except OSError as error:
        message = _(
            "Cannot write a plain copy of {name} to the temporary folder: {reason}. "
            "Free some space, or set TMPDIR to a folder that has it.",
            name=name,
            reason=error.strerror or str(error),
        )
        raise DataError(message) from error
