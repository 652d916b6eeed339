"""Parsed chunks of a large text file, kept on disk so that later passes need not parse them."""

import io
import shutil
import tempfile
import threading
import weakref
from contextlib import suppress
from typing import IO

import polars as pl

from discrim.data.sources.table import Part, Request

_SPARE_BYTES = 2 * 2**30


class Spool:
    """A temporary file with no name, so that nothing is left behind however the program ends."""

    def __init__(self) -> None:
        self.file: IO[bytes] | None = None
        self.lock = threading.Lock()
        self.places: dict[Part, tuple[int, int]] = {}  # each chunk's offset and size

    def read(self, part: Part, request: Request) -> pl.DataFrame:
        if request.verbatim:
            return part(request)
        if self.file is None or part not in self.places:
            self.put(part, frame := part(Request()))
            return frame
        start, size = self.places[part]
        with self.lock:
            self.file.seek(start)
            packed = self.file.read(size)
        return pl.read_ipc(packed)

    def put(self, part: Part, frame: pl.DataFrame) -> None:
        """With too little room, the chunk is simply parsed again when it is needed."""
        with suppress(OSError, pl.exceptions.ComputeError), self.lock:
            if shutil.disk_usage(tempfile.gettempdir()).free < _SPARE_BYTES:
                return
            if self.file is None:
                self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self.file.close)
            start = self.file.seek(0, io.SEEK_END)
            frame.write_ipc(self.file)
            self.places[part] = start, self.file.seek(0, io.SEEK_END) - start
