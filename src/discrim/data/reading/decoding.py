"""Text as UTF-8, whatever its encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice

from discrim.data.reading.store import BLOCK_BYTES, Store, keep
from discrim.errors import DataError
from discrim.i18n import Message, _

# What spreadsheets save: Unicode, and the code pages of Windows and DOS.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ALPHABETS = ("cp1250", "cp1251", "cp1252", "cp1254", "cp1257")
_EAST_ASIAN = ("gb18030", "big5", "cp932", "cp949")
# A few letters, such as м and ж, fit these alphabets by chance, so they are tried only on more.
_RARER = ("cp1253", "cp1255", "cp1256", "cp866")
_FEW_BYTES = 4  # beyond ASCII
_SHOWN_BYTES = 20
_SAMPLED_BLOCKS = 8
_UNUSUAL = re.compile(rb"[\0\x80-\xff]")
_WORD = re.compile(rb"[^\t-/;]+")
_LONE_RETURN = re.compile(rb"\r[^\n]")


@dataclass(frozen=True)
class PlainText:
    store: Store  # in UTF-8, with lines that end in a line feed
    encoding: str  # of the file
    notes: tuple[Message, ...]


def decode(store: Store, encoding: str | None) -> PlainText:
    start = store.read(0, BLOCK_BYTES)
    notes: tuple[Message, ...] = ()
    if encoding is None:
        # ASCII says nothing of an encoding, unless it has the zero bytes of UTF-16.
        blocks = store.blocks() if b"\0" in start else dropwhile(bytes.isascii, store.blocks())
        encoding, notes = guess_encoding(b"".join(islice(blocks, _SAMPLED_BLOCKS)), store.name)
    if codecs.lookup(encoding).name.startswith("utf-8"):
        encoding = "UTF-8"
    if encoding != "UTF-8" or _LONE_RETURN.search(start):
        store = keep(store.name, _transcoded(store, encoding))
    return PlainText(store, encoding, notes)


def guess_encoding(sample: bytes, name: str) -> tuple[str, tuple[Message, ...]]:
    """The encoding, and for a code page, a note with words by which to check it."""
    # A table's digits drown its words. UTF-16, with its zero bytes, cannot be cut into words.
    words = list(filter(_UNUSUAL.search, dict.fromkeys(_WORD.findall(sample))))
    if not words:
        return "UTF-8", ()
    import chardet

    text = sample if b"\0" in sample else b" ".join(words)
    few = len(_UNUSUAL.findall(text[:BLOCK_BYTES])) <= _FEW_BYTES
    candidates = (*_UNICODE, *_ALPHABETS, *_EAST_ASIAN, *(() if few else _RARER))
    found = chardet.detect(text, include_encodings=candidates, compat_names=False)["encoding"]
    if found is None:
        raise not_a_table(name)
    note = _(
        "The encoding {encoding} is a guess, which gives words such as {words}. "
        "If they are garbled, name the right one with {--encoding}.",
        encoding=found,
        words=[f"'{word[:_SHOWN_BYTES].decode(found, 'ignore')}'" for word in words[:3]],
    )
    return found, () if found in _UNICODE else (note,)


def _transcoded(store: Store, encoding: str) -> Iterator[bytes]:
    with store.open() as file:
        text = io.TextIOWrapper(file, encoding)
        try:
            while block := text.read(BLOCK_BYTES):
                yield block.encode()
        except UnicodeError as error:
            raise undecodable(store.name, encoding) from error


def undecodable(name: str, encoding: str) -> DataError:
    message = _(
        "{name} is not all in the encoding {encoding}. Name the right one with {--encoding}, or "
        "save the file again as UTF-8.",
        name=name,
        encoding=encoding,
    )
    return DataError(message)


def not_a_table(name: str) -> DataError:
    message = _(
        "{name} is not a table that can be read. Save it as CSV, Excel, OpenDocument, SPSS, "
        "Stata, SAS, Parquet or Arrow, and unpack it if it is in a zip archive.",
        name=name,
    )
    return DataError(message)
