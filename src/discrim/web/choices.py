"""The choices as a file, to be used again on other data or after a restart."""

import json
from dataclasses import replace
from pathlib import Path

from discrim.errors import DataError, some_of
from discrim.i18n import LANGUAGES, _
from discrim.options.declaration import declarations
from discrim.options.table import ReadingOptions
from discrim.web.builders import ConditionBuilder
from discrim.web.entries import Entries
from discrim.web.state import State
from discrim.web.uploads import NamedFile

_MARK = "discrim choices"  # the first key, whose value is the file's format
# How a file is read is that file's own affair.
_READING = declarations(ReadingOptions)


def choices_text(state: State) -> str:
    """It names columns and groups, but holds no case: not even one typed in to classify."""
    entries = state.entries.with_ticks("variables", state.column_choices.ticked)
    fields = {
        name: {"values": values, "language": entries.languages.get(name, "en")}
        for name, values in entries.values.items()
        if name not in _READING and not name.startswith(("case-", "cases-"))
    }
    controls = {**state.columns_form.controls, **state.method_form("method").controls}
    filters = (one for one in controls.values() if isinstance(one, ConditionBuilder))
    filtered = [column for one in filters for column, *_condition in one.values(entries)]
    columns = dict.fromkeys([*state.roles, *state.column_choices.ticked, *filtered])
    saved = {_MARK: 1, "columns": list(columns), "fields": fields}
    return json.dumps(saved, ensure_ascii=False, indent=1) + "\n"


def holds_choices(file: NamedFile) -> bool:
    with Path(file).open("rb") as content:
        return f'"{_MARK}"'.encode() in content.read(3 * len(_MARK))


def with_choices(state: State, file: NamedFile) -> State:
    """Columns that the choices do not know stay unticked. A notice names those that are absent."""
    if state.dataset is None:
        raise DataError(_("Open a data file first, and then load the choices."))
    reading = {name: state.entries.ticked(name) for name in _READING}
    try:
        saved = json.loads(Path(file).read_bytes())
        fields, columns = saved["fields"].items(), list(map(str, saved["columns"]))
        values = {name: list(map(str, entry["values"])) for name, entry in fields}
        languages = {name: LANGUAGES[LANGUAGES.index(entry["language"])] for name, entry in fields}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        message = _("{name} is not a file of choices that this page saved.", name=file.name)
        raise DataError(message) from error
    notice = _("The choices in {name} are loaded.", name=file.name)
    known = set(state.dataset.names)
    if absent := [name for name in columns if name not in known]:
        notice = _(
            "The choices in {name} are loaded, but the data lack these columns: {columns}.",
            name=file.name,
            columns=some_of(absent),
        )
    return replace(state, entries=Entries(values | reading, languages), notice=notice)
