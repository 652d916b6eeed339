"""Weka's ARFF files."""

import re
from typing import Any

import polars as pl

from discrim.data import limits
from discrim.data.reading.context import ReadContext
from discrim.data.reading.decoding import decode, undecodable
from discrim.data.reading.store import Store, first_line, too_large_unpacked
from discrim.data.sources.table import DataTable, no_rows, typed_table
from discrim.data.values.cells import narrowed
from discrim.errors import DataError
from discrim.i18n import _

# liac-arff knows no dates, so they are read as text. It would cut an integer's fraction off.
_TYPE = re.compile(
    r"""^([ \t]*@attribute)[ \t]+('[^']*'|"[^"]*"|[^\s{]+)[ \t]*(?:(date)\b.*|(integer)\b)?""",
    re.IGNORECASE | re.MULTILINE,
)


def read_arff(store: Store, context: ReadContext) -> DataTable:
    import arff

    if store.size > limits.UNPACKED_BYTES:
        raise too_large_unpacked(store.name)
    text = decode(store, context.reading.encoding)
    try:
        content = arff.loads(_TYPE.sub(_supported_type, text.store.read().decode("utf-8-sig")))
    except UnicodeError as error:
        raise undecodable(store.name, text.encoding) from error
    except (arff.ArffException, ValueError) as error:
        message = _(
            "{name} is not a valid ARFF file: {reason} Correct it, or save it as CSV.",
            name=store.name,
            reason=first_line(error),
        )
        raise DataError(message) from error
    if not content["data"]:
        raise no_rows(store.name)
    columns = zip(content["attributes"], zip(*content["data"], strict=True), strict=True)
    frame = pl.DataFrame([_column(name, kind, cells) for (name, kind), cells in columns])
    told = _("{name} was read as ARFF, in {encoding}.", name=store.name, encoding=text.encoding)
    return typed_table(store.name, frame, context.reading.decimal, told, *text.notes)


def _supported_type(line: re.Match[str]) -> str:
    return f"{line[1]} {line[2]} {'string' if line[3] else 'numeric' if line[4] else ''}"


def _column(name: str, declared: str | list[str], cells: tuple[Any, ...]) -> pl.Series:
    if isinstance(declared, list):
        levels = [level for level in dict.fromkeys(declared) if level is not None]
        return pl.Series(name, cells, pl.Enum(levels))
    return narrowed(pl.Series(name, cells, pl.String if declared == "STRING" else pl.Float64))
