"""Bring the catalogues in step with the source: `python -m discrim.locale.refresh`."""

from collections.abc import Sequence
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from discrim.files import atomic_path
from discrim.i18n import LANGUAGES

FOLDER = Path(__file__).parent
TRANSLATED = LANGUAGES[1:]


def source_messages() -> Catalog:
    """Every literal in `_()` or `_n()`, in the package's code and templates."""
    found = extract_from_dir(
        FOLDER.parent,
        [("**.py", "python"), ("**.html", "jinja2")],
        {"**.html": {"silent": "false"}},
        keywords={"_": (1,), "_n": (1, 2)},
    )
    messages = Catalog()
    for file, line, message, _comments, _context in found:
        messages.add(message, locations=[(file, line)])
    return messages


def read_catalogue(lang: str) -> Catalog:
    with (FOLDER / f"{lang}.po").open("rb") as file:
        return read_po(file)


def forms(text: str | Sequence[str] | None) -> list[str]:
    """A message's text, or each of its plural forms."""
    return [text or ""] if isinstance(text, str | None) else list(text)


def untranslated(catalogue: Catalog) -> list[str]:
    """The messages that have an empty form, or are marked as fuzzy."""
    return [
        forms(message.id)[0]
        for message in catalogue
        if message.id and (message.fuzzy or not all(forms(message.string)))
    ]


def write_catalogue(lang: str, catalogue: Catalog) -> None:
    # Without line numbers, a catalogue changes only when a message does.
    with atomic_path(FOLDER / f"{lang}.po") as draft, draft.open("wb") as file:
        write_po(file, catalogue, width=100, ignore_obsolete=True, include_lineno=False)


def main() -> None:
    for lang in TRANSLATED:
        catalogue = read_catalogue(lang)
        catalogue.update(source_messages(), no_fuzzy_matching=True, update_creation_date=False)
        write_catalogue(lang, catalogue)
        print(f"{FOLDER / lang}.po: {len(untranslated(catalogue))} to translate")


if __name__ == "__main__":
    main()
