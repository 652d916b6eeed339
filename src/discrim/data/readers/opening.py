"""What every reader is told."""

from dataclasses import dataclass

from discrim.data.cluster import Cluster
from discrim.data.readers.layout import Wanted
from discrim.data.readers.spool import Spool
from discrim.options.table import Reading


@dataclass(frozen=True)
class Opening:
    reading: Reading
    wanted: Wanted
    cluster: Cluster | None
    # Set for the files of a folder, which share one and are streamed whatever their size.
    spool: Spool | None = None
