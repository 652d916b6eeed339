"""The long tables as JSON, the same in every language."""

import json

from discrim.report.export import as_dict
from discrim.report.results import Results

# Indenting is several times slower, and nobody reads a file this long by eye.
_MOST_INDENTED_ROWS = 20_000


def render(results: Results, lang: str) -> bytes:
    indent = 1 if sum(map(len, results.tables.values())) <= _MOST_INDENTED_ROWS else None
    text = json.dumps(as_dict(results), ensure_ascii=False, allow_nan=False, indent=indent)
    # An undecodable file name holds surrogates, which this handler turns into JSON's own escapes.
    return f"{text}\n".encode(errors="backslashreplace")
