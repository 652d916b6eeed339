"""For the methods section: which cases and predictors were used, and how."""

from collections.abc import Iterator

from discrim.errors import some_of
from discrim.i18n import Message, _
from discrim.report.content.facts import Facts
from discrim.report.content.methods.bibliography import DEMPSTER, HARRELL
from discrim.report.content.vocabulary import group_with, with_value
from discrim.report.text import COUNT, PRECISE

_MOST_PREDICTORS_NAMED = 40


def _count(facts: Facts, status: str) -> float:
    return float(facts.row("cases", status=status).get("count", 0))


def outcome(facts: Facts) -> Iterator[Message]:
    settings = facts.settings
    sizes = {
        "outcome": facts.named(settings["group"]),
        "cases": COUNT(facts.counts.sum()),
        "groups": some_of(map(group_with, facts.groups, map(COUNT, facts.counts))),
    }
    yield (
        _("The outcome was {outcome}, in {cases} cases, with weighted counts: {groups}.", **sizes)
        if facts.weighted
        else _("The outcome was {outcome}, in {cases} cases: {groups}.", **sizes)
    )
    reasons = {
        "filtered": _("did not meet the condition {where}", where=settings.get("where")),
        "zero_weight": _("had a survey weight of 0"),
        "no_group": _("had no outcome"),
        "other_group": _("belonged to other groups"),
        "missing": _("had a missing predictor"),
    }
    if left := [
        with_value(why, COUNT(count))
        for status, why in reasons.items()
        if (count := _count(facts, status))
    ]:
        yield _("Cases were left out if they {reasons}.", reasons=left)
    if filled := _count(facts, "filled"):
        yield from _incomplete(facts, filled)
    of_file = facts.notes(code="file_weights")
    if column := of_file[0].values["column"] if of_file else settings.get("weights"):
        yield _("The column {column} gave the number of cases in each row.", column=column)
    if column := settings.get("subject"):
        yield _(
            "Rows with the same {column} were one subject, and were never parted in validation.",
            column=column,
        )
    if column := settings.get("survey_weights"):
        yield _(
            "The sampling weights {column}, scaled to the number of rows, weighted the estimates "
            "and the counts.",
            column=column,
        )
    if column := settings.get("strata"):
        yield _("The survey was stratified by {column}.", column=column)


def _incomplete(facts: Facts, count: float) -> Iterator[Message]:
    yield _("Cases with a missing predictor were kept ({count}).", count=COUNT(count))
    method, columns = facts.results.method, facts.predictors
    if method and method.takes_missing:
        yield _("Missing values formed a bin of their own.")
        return
    if any(column.filled and not column.levels for column in columns):
        yield _(
            "Each missing number was replaced once, by its conditional mean given the case's other "
            "values, under a normal model that was fitted to all the training cases, without the "
            "outcome, by the EM algorithm ({source}).",
            source=DEMPSTER,
        )
    if coded := [column.name for column in columns if column.filled and column.levels]:
        yield _("A missing category was estimated from the other values in: {names}.", names=coded)
    if flagged := [column.name for column in columns if column.indicator]:
        yield _("An indicator of being missing was added for: {names}.", names=flagged)


def predictors(facts: Facts) -> Iterator[Message]:
    names = [facts.named(column.name) for column in facts.predictors]
    count = COUNT(len(names))
    if len(names) > _MOST_PREDICTORS_NAMED:
        names[_MOST_PREDICTORS_NAMED:] = ["…"]
    if facts.settings.get("stepwise"):
        yield _("The candidate predictors ({count}) were: {names}.", count=count, names=names)
    else:
        yield _("The predictors ({count}) were: {names}.", count=count, names=names)
    if coded := [column.name for column in facts.predictors if column.levels]:
        yield _("These were categorical: {names}.", names=some_of(coded))
    if terms := facts.settings.get("terms"):
        yield _("These terms were derived from them: {terms}.", terms=terms)
    derived = facts.results.model.schema.derived if facts.results.model else ()
    knots = {f.column: f.knots for variable in derived for f in variable.factors if f.knots}
    for column, places in knots.items():
        yield _(
            "The spline of {column} was a restricted cubic ({source}), with knots at: {knots}.",
            column=column,
            source=HARRELL,
            knots=list(map(PRECISE, places)),
        )
