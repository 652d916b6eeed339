"""SPSS, Stata and SAS files, with their labels and missing codes."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from discrim.data import limits
from discrim.data.reading.context import ReadContext
from discrim.data.reading.decoding import guess_encoding, undecodable
from discrim.data.reading.statistical_headers import check_transport_is_whole, weight_variable
from discrim.data.reading.store import Store, damaged, too_large_unpacked
from discrim.data.reading.time_formats import time_conversion
from discrim.data.sources.table import DataTable, typed_table
from discrim.data.values.cells import narrowed
from discrim.data.values.names import tidy, value_key
from discrim.data.values.notation import Notation
from discrim.i18n import Message, _
from discrim.options.values import label

# By the name of pyreadstat's reader.
PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
# Each byte is a character in it, so it gives a file's bytes back.
_BYTES = "ISO-8859-1"
_STATA_IN_UTF8 = re.compile(rb"<stata_dta><header><release>(?!117)")
_SAMPLED_TEXTS = 2000


def read_statistical(store: Store, kind: str, context: ReadContext) -> DataTable:
    frame, meta, encoding_notes = _load_decoded(store, kind, context.reading.encoding)
    if kind == "xport":
        check_transport_is_whole(store, sum(meta.variable_storage_width.values()))
    frame = pl.DataFrame([_typed(cells, PROGRAMS[kind], meta) for cells in frame.get_columns()])
    told = _(
        "{name} was read as a file of {program}, with its labels and missing codes.",
        name=store.name,
        program=PROGRAMS[kind],
    )
    table = typed_table(store.name, frame, context.reading.decimal, told, *encoding_notes)
    notations = dict(table.notations)
    for name in {*meta.variable_value_labels, *meta.missing_ranges} & set(frame.columns):
        if not frame[name].dtype.is_temporal():
            notations[name] = _labelled(frame[name], table.notation(name), meta)
    labels = {name: text.strip() for name, text in meta.column_names_to_labels.items() if text}
    weights = weight_variable(store, kind, meta.readstat_variable_types)
    return replace(table, notations=notations, variable_labels=labels, weights=weights)


def _load_decoded(
    store: Store, kind: str, encoding: str | None
) -> tuple[pl.DataFrame, Any, tuple[Message, ...]]:
    """Stata before release 14 and SAS transport files do not name their encoding."""
    meta = _load(store, kind, encoding or _BYTES, metadataonly=True)[1]
    limits.check_columns(meta.number_columns, store.name)
    if 8 * (meta.number_rows or 0) * meta.number_columns > limits.UNPACKED_BYTES:
        raise too_large_unpacked(store.name)
    unnamed = kind == "xport" or (kind == "dta" and not _STATA_IN_UTF8.match(store.read(0, 40)))
    if encoding or not unnamed:
        return *_load(store, kind, encoding), ()
    frame, meta = _load(store, kind, _BYTES)
    sample = "\n".join(text for text in _texts(frame, meta) if text).encode(_BYTES)
    if sample.isascii():
        return frame, meta, ()
    encoding, notes = guess_encoding(sample, store.name)
    return *_load(store, kind, encoding), notes


def _texts(frame: pl.DataFrame, meta: Any) -> Iterator[str | None]:
    yield from (*meta.column_names, *meta.column_labels)
    for labels in meta.variable_value_labels.values():
        yield from labels.values()
    for cells in frame.select(pl.col(pl.String)):
        beyond_ascii = cells.filter(cells.str.len_bytes() > cells.str.len_chars())
        yield from beyond_ascii.unique(maintain_order=True).head(_SAMPLED_TEXTS)


def _load(
    store: Store, kind: str, encoding: str | None, **options: Any
) -> tuple[pl.DataFrame, Any]:
    import pyreadstat

    # iconv, which ReadStat uses, knows Python's main name of an encoding, but not every alias.
    encoding = encoding and codecs.lookup(encoding).name
    if kind != "por":
        options["encoding"] = encoding
    if kind == "sav":
        # SPSS's missing codes are cells, which a scored file keeps.
        options["user_missing"] = True
    try:
        frame, meta = getattr(pyreadstat, f"read_{kind}")(
            store.source, output_format="polars", disable_datetime_conversion=True, **options
        )
        if kind == "sas7bdat" and (catalogue := _catalogue(store.content)):
            formats = pyreadstat.read_sas7bcat(catalogue, encoding, "dict")[1].value_labels
            used = meta.variable_to_label.items()
            meta.variable_value_labels = {name: formats[of] for name, of in used if of in formats}
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        if isinstance(error, UnicodeError) or "encoding" in str(error):
            raise undecodable(store.name, encoding or "UTF-8") from error
        raise damaged(store.name, error) from error
    return frame, meta


def _typed(cells: pl.Series, program: str, meta: Any) -> pl.Series:
    """A column as its program shows it, where pyreadstat gives doubles."""
    if not cells.dtype.is_numeric():
        return cells
    if convert := time_conversion(program, meta.original_variable_types.get(cells.name) or ""):
        codes = _missing_codes(cells, meta)
        return narrowed(convert(cells.replace(list(codes), None) if codes else cells))
    cells = narrowed(cells)
    single = meta.readstat_variable_types[cells.name] == "float" and cells.dtype.is_float()
    return cells.cast(pl.Float32) if single else cells


def _catalogue(content: Path | bytes) -> Path | None:
    """SAS keeps value labels in a second file."""
    if isinstance(content, bytes):
        return None
    names = (content.with_suffix(".sas7bcat"), content.with_name("formats.sas7bcat"))
    return next((path for path in names if path.is_file()), None)


def _missing_codes(cells: pl.Series, meta: Any) -> set[Any]:
    ranges = [(bounds["lo"], bounds["hi"]) for bounds in meta.missing_ranges.get(cells.name, ())]
    codes = {low for low, high in ranges if low == high}
    if cells.dtype.is_numeric():
        for low, high in ranges:
            codes |= set(cells.filter(cells.is_between(low, high)).unique())
    return codes


def _labelled(cells: pl.Series, notation: Notation, meta: Any) -> Notation:
    value_labels = meta.variable_value_labels.get(cells.name, {})
    measure = meta.variable_measure.get(cells.name, "unknown")
    missing = _missing_codes(cells, meta)
    valid = set(cells.drop_nulls().unique()) - missing if value_labels else set()
    values = {value_key(label(value)) for value in valid if value != ""}
    labels = _distinct_labels(value_labels, values)
    nominal = values <= labels.keys() if measure == "unknown" else measure == "nominal"
    # Labels for the missing codes alone do not make categories of an income.
    valid_labels = set(value_labels) - missing
    nominal = bool(valid_labels) and (nominal or cells.dtype == pl.String)
    return replace(notation.with_missing(map(label, missing)), labels=labels, nominal=nominal)


def _distinct_labels(value_labels: Mapping[Any, str], values: set[str]) -> dict[str, str]:
    """By the key of their code. Two codes with one label stay two levels: other (2), other (3)."""
    labels = {value_key(label(code)): tidy(text) for code, text in value_labels.items()}
    labels = {code: text for code, text in labels.items() if text}
    uses = Counter([*map(value_key, labels.values()), *(values - labels.keys())])
    return {
        code: text if uses[value_key(text)] == 1 else f"{text} ({code})"
        for code, text in labels.items()
    }
