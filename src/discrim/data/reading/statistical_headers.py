"""What the headers of SPSS and SAS files say, and pyreadstat does not pass on."""

import re
import struct
from collections.abc import Mapping

from discrim.data.reading.store import Store
from discrim.errors import DataError
from discrim.i18n import _

_SAV_HEADER_BYTES = 176
_POR_WEIGHT = re.compile(rb"4[0-9A-T]+/(?:5[0-9A-T]+/)?6([0-9A-T])/(.{1,30})")
_TRANSPORT_RECORD = 80
_TRANSPORT_DATA = b"HEADER RECORD*******OBS"


def weight_variable(store: Store, kind: str, types: Mapping[str, str]) -> str | None:
    """The variable of SPSS's WEIGHT BY. The layouts are those of the PSPP Developers Guide."""
    if kind == "sav" and (position := _sav_weight(store)) is not None:
        return [name for name in types if types[name] != "string"][position]
    if kind == "por" and (
        found := _POR_WEIGHT.search(re.sub(rb"[\r\n]", b"", store.read(0, 2000)))
    ):
        name = found[2][: int(found[1], 30)].decode("latin-1")
        return name if name in types else None
    return None


def _sav_weight(store: Store) -> int | None:
    """Its position among the numeric variables. The header counts records, and text takes many."""
    with store.open() as file:
        header = file.read(_SAV_HEADER_BYTES)
        order = "<" if header[64] else ">"
        (records,) = struct.unpack_from(f"{order}i", header, 76)
        numeric, width = 0, None
        for _record in range(records):
            code, width, labelled, missing = struct.unpack(f"{order}4i16x", file.read(32))
            if code != 2:  # past the last variable
                return None
            (label_bytes,) = struct.unpack(f"{order}i", file.read(4)) if labelled else (0,)
            file.read(-(-label_bytes // 4) * 4 + 8 * abs(missing))
            numeric += width == 0
    return numeric - 1 if width == 0 else None


def check_transport_is_whole(store: Store, row_bytes: int) -> None:
    """A transport file has no count of rows, but it ends with a whole row and blank padding."""
    with store.open() as file:
        while (record := file.read(_TRANSPORT_RECORD)) and not record.startswith(_TRANSPORT_DATA):
            pass
        spare = (store.size - file.tell()) % max(row_bytes, 1)
    if store.size % _TRANSPORT_RECORD or store.read(store.size - spare).strip(b" \0"):
        message = _(
            "{name} is cut off, or holds several data sets. Copy it again, or export one data set.",
            name=store.name,
        )
        raise DataError(message)
