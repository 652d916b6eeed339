"""The form of each step, made from the options' declarations and the registry of methods.

A form holds only what can work with the choices made so far, and only what it holds is passed on.
The other entries are kept for when they apply again.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any

from discrim.data import ColumnSummary
from discrim.errors import OptionError
from discrim.fitting.method import Method
from discrim.i18n import Message, _
from discrim.methods import METHODS
from discrim.methods.candidates import possible_candidates
from discrim.methods.choice import takers
from discrim.options import kinds
from discrim.options.commands import AnalyzeOptions, CompareOptions, RangeOptions
from discrim.options.decision import ErrorCosts, GroupPriors
from discrim.options.declaration import Option, declarations
from discrim.options.export import SqlOptions
from discrim.options.method import MethodOptions, SelectionOptions
from discrim.options.table import COLUMNS, GROUP, Columns, ReadingOptions
from discrim.options.validation import VALIDATION
from discrim.options.values import as_list
from discrim.web import builders, controls, wording
from discrim.web.controls import Control, by_name
from discrim.web.dataset import ChosenColumns, Dataset
from discrim.web.entries import Entries

Keywords = dict[str, Any]

_ANALYSIS, _STUDY = declarations(AnalyzeOptions), declarations(CompareOptions)
_READING, _SELECTION = declarations(ReadingOptions), declarations(SelectionOptions)
_OF_METHODS = declarations(MethodOptions)
_OF_COLUMNS = {
    name: option
    for name, option in _ANALYSIS.items()
    if option.topic == COLUMNS
    or (option.topic != VALIDATION and name in {one.name for one in fields(Columns)})
}
_BUILDERS = {"terms": builders.TermBuilder, "base_level": builders.BaseLevelBuilder}
_USUAL_METHODS = 5


@dataclass(frozen=True)
class Form:
    controls: Mapping[str, Control]  # by keyword

    def keywords(self, entries: Entries) -> Keywords:
        values = {name: control.value(entries) for name, control in self.controls.items()}
        return {k: v for k, v in values.items() if v is not None and k in wording.OPTIONS}

    def check_complete(self, entries: Entries) -> None:
        for name, control in self.controls.items():
            if request := control.unanswered(entries):
                raise OptionError(request, name)

    def panels(self) -> list[tuple[Message, dict[str, Control]]]:
        """The controls that are folded away, under their titles. A template places the others."""
        panels: dict[str, tuple[Message, dict[str, Control]]] = {}
        for name, control in self.controls.items():
            if title := wording.panel_of(name):
                panels.setdefault(title.template, (title, {}))[1][name] = control
        return list(panels.values())


def _control(
    option: Option, columns: Sequence[str] = (), groups: Sequence[str] = (), prefix: str = ""
) -> Control:
    """The control that suits an option's kind, with any overrides from `wording`."""
    kind = option.kind
    widget: type[Control] = Control
    how: dict[str, Any] = {"label": option.label, "hint": option.help, "blank": option.default}
    match kind:
        case GroupPriors():
            widget, how["groups"] = controls.PriorInputs, groups
        case ErrorCosts():
            widget, how["groups"] = controls.CostInputs, groups
        case kinds.MethodName():
            widget = controls.Boxes if kind.many else controls.Radios
            able = _able(METHODS, groups)
            how |= {"choices": able, "default": option.default, "hint": None}
            how["about"] = {name: METHODS[name].about for name in able}
            how["rarer"] = list(able)[_USUAL_METHODS:]
        case kinds.Candidates():
            widget, how["hint"] = controls.Boxes, _("With none ticked, the method's usual ones.")
            how["choices"] = _able(possible_candidates(), groups)
        case kinds.Switch():
            widget = controls.Box
            how |= {"choices": {"yes": option.help}, "hint": None}
        case kinds.Choice():
            widget = controls.Boxes if kind.many else controls.Select
            how |= {"choices": kind.labels, "default": option.default, "blank": _("Automatic")}
        case kinds.ColumnName() | kinds.ColumnNames():
            widget = controls.Boxes if kind.many else controls.Select
            how |= {"choices": by_name(columns), "blank": _("None")}
        case kinds.GroupName():
            widget = controls.Select
            how |= {"choices": by_name(groups), "blank": _("Automatic")}
        case kinds.RealNumber(auto=True):
            widget, how["choices"] = controls.NumberInput, by_name(["auto"])
        case kinds.RealNumber() | kinds.Share():
            widget = controls.NumberInput
        case kinds.Texts():
            widget = controls.CodeList
    how |= wording.OVERRIDES.get(prefix + option.name, {})
    control: Control = how.pop("widget", widget)(prefix + option.name, **how)
    return control


def _able(names: Iterable[str], groups: Sequence[str]) -> dict[str, Message]:
    """The labels of those methods that can take this many groups."""
    return {name: METHODS[name].label for name in names if len(groups) <= METHODS[name].most_groups}


SCORING_FORM = Form({name: _control(one) for name, one in declarations(RangeOptions).items()})
EXPORT_FORM = Form({name: _control(one) for name, one in declarations(SqlOptions).items()})


def reading_form(sheets: Sequence[str], prefix: str = "") -> Form:
    """A workbook has no encoding or separator, and any other file no sheets."""
    made = {}
    for name, option in _READING.items():
        if name not in (("encoding", "separator") if sheets else ("sheet",)):
            sheet = controls.Select(name, option.label, choices=by_name(sheets))
            control = sheet if name == "sheet" else _control(option)
            hint = control.hint if name == "header_row" else None
            made[name] = replace(control, name=prefix + name, blank=_("Automatic"), hint=hint)
    return Form(made)


def columns_form(dataset: Dataset, entries: Entries) -> Form:
    """All that the data page asks about the columns, but for the predictors' ticks."""
    group = replace(_control(GROUP, dataset.names), blank=_("Choose a column"))
    made = {"group": group}
    ticked = set(entries.ticked("variables", dataset.usable)) - {group.value(entries)}
    columns = _as_declared(dataset, entries)
    predictors = {name: column for name, column in columns.items() if name in ticked}
    for name, option in _OF_COLUMNS.items():
        if name == "where":
            made[name] = builders.ConditionBuilder(name, option.label, columns=columns)
        elif name in _BUILDERS:
            made[name] = _BUILDERS[name](name, option.label, columns=predictors)
        elif name == "groups":
            column = group.value(entries) or ""
            counts = dataset.values(column)
            made[name] = controls.GroupNames(name, option.label, column=column, counts=counts)
        elif name not in ("variables", "exclude"):
            made[name] = _control(option, dataset.names)
    return Form(made)


def _as_declared(dataset: Dataset, entries: Entries) -> dict[str, ColumnSummary]:
    columns = {column.name: column for column in dataset.columns}
    for kind in ("categorical", "numeric"):
        for name in columns.keys() & entries.ticked(kind):
            columns[name] = replace(columns[name], kind=kind)
    return columns


def method_form(
    page: str,
    dataset: Dataset,
    chosen: ChosenColumns,
    entries: Entries,
    sheets: Mapping[str, Sequence[str]],
) -> Form:
    """The form of the page "method" or "study". `sheets` has a key for each file."""
    declared, chooser = (_STUDY, "methods") if page == "study" else (_ANALYSIS, "method")
    made = {}
    for name, option in declared.items():
        if option.recorded and name not in _READING and name not in _OF_COLUMNS:
            # The two pages share the entries of the options that they have in common.
            prefix = "" if option is _ANALYSIS.get(name, option) else "study-"
            made[name] = _control(option, chosen.predictors, chosen.groups, prefix)
    if len(chosen.groups) > 2 or made["costs"].in_use(entries):
        made.pop("cutoff", None)
    if len(chosen.groups) == 2:  # They have one canonical function.
        made = {name: one for name, one in made.items() if not name.startswith("rotate")}
    made = _with_test_set(made, dataset, entries, sheets)
    names = as_list(made[chooser].value(entries))
    methods = [METHODS[name] for name in names]
    made = dict(_taken_by(methods, made, entries, chooser))
    return Form(_with_selection(made, methods, entries))


def _with_test_set(
    made: Mapping[str, Control],
    dataset: Dataset,
    entries: Entries,
    sheets: Mapping[str, Sequence[str]],
) -> dict[str, Control]:
    """The ways to name a test set that go with the files, the design and each other."""
    # The file is sent on its own.
    unused = {"test", *(f"test_{name}" for name in _READING)}
    offered: dict[str, Control] = {}
    if "test" in sheets:
        for control in reading_form(sheets["test"], "test_").controls.values():
            offered[control.name] = replace(control, label=made[control.name].label)
    elif others := [name for name in sheets.get("data", ()) if name != dataset.sheet]:
        label, choices = made["test_sheet"].label, by_name(others)
        offered["test_sheet"] = controls.Select(
            "test_sheet", label, choices=choices, blank=_("None")
        )
    label, columns = made["test_where"].label, _as_declared(dataset, entries)
    offered["test_where"] = builders.ConditionBuilder("test_where", label, columns=columns)
    if "design" in made and made["design"].value(entries) != "holdout":
        offered, unused = {}, {*unused, "test_where", "test_size"}
    if "test" in sheets or any(control.in_use(entries) for control in offered.values()):
        unused.add("test_size")
    return {
        name: offered.get(name, control)
        for name, control in made.items()
        if name in offered or name not in unused
    }


def _taken_by(
    methods: Sequence[type[Method]], made: Mapping[str, Control], entries: Entries, chooser: str
) -> Iterator[tuple[str, Control]]:
    """The controls, less the options and the choices that each of the methods would refuse."""
    settled: Keywords = {}  # choices that later options may depend on

    def works(name: str, value: Any) -> bool:
        for method in methods:
            own = {k: v for k, v in settled.items() if k in method.option_names()}
            with suppress(OptionError):
                if name in method.option_names():
                    return method(**(own if len(methods) == 1 else {}), **{name: value}) is not None
        return False

    for name, control in made.items():
        if name != chooser and takers(name) and not any(name in m.option_names() for m in methods):
            continue
        kind = _OF_METHODS[name].kind if name in _OF_METHODS else None
        if isinstance(kind, kinds.Choice) and not kind.many:
            choices = {word: label for word, label in kind.labels.items() if works(name, word)}
            control = replace(control, choices=choices)
            if (value := control.value(entries)) is not None:
                settled[name] = value
        if isinstance(kind, kinds.RealNumber) and not works(name, kind.high):
            continue
        if isinstance(kind, kinds.Switch) and not works(name, True):
            continue
        yield name, control


def _with_selection(
    made: Mapping[str, Control], methods: Sequence[type[Method]], entries: Entries
) -> dict[str, Control]:
    """The direction of selection, and once there is one, the thresholds that it uses."""
    offered = {"stepwise": made["stepwise"]}
    if direction := made["stepwise"].value(entries):
        scale = "p"
        if all(method.selects_by_f for method in methods):
            scales = {"p": _("Probability (p)"), "f": _("F value, as in SPSS")}
            criterion = controls.Select("criterion", _("Criterion"), choices=scales, default=scale)
            offered["criterion"], scale = criterion, criterion.value(entries)
        moves = {"forward": ["enter"], "backward": ["remove"]}.get(direction, ["enter", "remove"])
        offered |= {name: made[name] for name in [*(f"{scale}_{move}" for move in moves), "keep"]}
    # They come before the validation.
    others = [(name, control) for name, control in made.items() if name not in _SELECTION]
    place = [wording.OPTIONS[name].topic for name, _control in others].index(VALIDATION)
    return dict([*others[:place], *offered.items(), *others[place:]])
