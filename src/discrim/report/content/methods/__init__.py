"""The methods section of a paper, written from what was done, and the works that it cites."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from discrim.i18n import Message, _
from discrim.references import references_in
from discrim.report.content.facts import Facts
from discrim.report.content.methods import cases, validation
from discrim.report.content.methods.bibliography import RAO_SCOTT
from discrim.report.content.vocabulary import group_with
from discrim.report.document import Item, Section, paragraph
from discrim.report.text import MEASURE, PRECISE


@dataclass(frozen=True)
class _Paragraph:
    sentences: Sequence[Message]

    def text(self, lang: str) -> str:
        return paragraph(self.sentences, lang)


def methods_sections(facts: Facts, shown: set[str]) -> tuple[Section, Section]:
    """`shown` holds the ids of the tables that the report prints: only their tests are named."""
    rule = [*facts.results.described, *_selection(facts), *_costs(facts)]
    if facts.results.kind == "study":
        checks = list(validation.study(facts))
    else:
        rule += [*_priors(facts), *validation.decision(facts)]
        checks = [*validation.scheme(facts), *validation.tests(facts, shown)]
    checks.append(_("The software was discrim {version}.", version=facts.settings["version"]))
    parts = [[*cases.outcome(facts), *cases.predictors(facts)], rule, checks]
    items: list[Item] = [Message("{text}", {"text": _Paragraph(part)}) for part in parts]
    entries = sorted({reference.entry for reference in references_in(parts)}, key=str.casefold)
    listed = [Message("{entry}", {"entry": entry}) for entry in entries]
    return Section("methods", _("Methods"), items), Section("references", _("References"), listed)


def _selection(facts: Facts) -> Iterator[Message]:
    settings = facts.settings
    if not (direction := settings.get("stepwise")):
        return
    if settings["f_enter"] is None:
        enter = _("entered at p ≤ {limit}", limit=settings["p_enter"])
        leave = _("left at p > {limit}", limit=settings["p_remove"])
    else:
        enter = _("entered at F ≥ {limit}", limit=settings["f_enter"])
        leave = _("left at F < {limit}", limit=settings["f_remove"])
    moves = {"forward": enter, "backward": leave}.get(direction)
    yield _(
        "Predictors were selected stepwise: they {moves}.",
        moves=moves or _("{enter} and {leave}", enter=enter, leave=leave),
    )
    if facts.results.method:
        yield (
            _("Each step tested the partial Wilks' lambda.")
            if facts.selected_by_f
            else _("Each step tested the likelihood ratio.")
        )
    if not facts.independent:
        yield _("Those tests were divided by their design effects ({source}).", source=RAO_SCOTT)
    if settings["keep"]:
        yield _("These were always kept: {names}.", names=settings["keep"])


def _costs(facts: Facts) -> Iterator[Message]:
    if costs := facts.settings.get("costs"):
        named = [
            _(
                "{cost} for taking '{actual}' for '{predicted}'",
                cost=PRECISE(cost),
                actual=actual,
                predicted=predicted,
            )
            for actual, predicted, cost in costs
        ]
        yield _(
            "A case went to the group of least expected cost, at a cost of {costs}, and of 1 for "
            "any other error.",
            costs=named,
        )


def _priors(facts: Facts) -> Iterator[Message]:
    priors = facts.settings.get("priors")
    if priors == "proportional":
        yield _("The prior probabilities were the groups' shares of the sample.")
    elif priors == "equal":
        yield _("The prior probabilities were equal.")
    elif priors:
        values = map(MEASURE, facts.tables["groups"].numbers("prior"))
        named = list(map(group_with, facts.groups, values))
        yield _("The prior probabilities were: {priors}.", priors=named)
