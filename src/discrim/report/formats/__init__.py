"""One module per report format, each with `render(results, lang) -> bytes`."""
