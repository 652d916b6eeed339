"""What every reader is told."""

from dataclasses import dataclass

from discrim.data import limits
from discrim.data.reading.layout import WantedColumns
from discrim.data.reading.spool import Spool
from discrim.data.sources.cluster import Cluster
from discrim.options.table import Reading


@dataclass(frozen=True)
class ReadContext:
    reading: Reading
    wanted: WantedColumns
    cluster: Cluster | None
    chunk_bytes: int  # of a file that is streamed
    # Set for the files of a folder, which share one and are streamed whatever their size.
    spool: Spool | None = None

    def holds(self, n_bytes: int) -> bool:
        """Whether a table of this size is held in memory."""
        return n_bytes <= limits.MEMORY_BYTES and not (self.cluster or self.spool)
