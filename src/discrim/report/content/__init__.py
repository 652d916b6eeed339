"""What a report says, in no language yet."""

from collections.abc import Sequence
from dataclasses import replace

from discrim.i18n import _
from discrim.report.content import analysis, evaluation, study
from discrim.report.content.data import range_finding
from discrim.report.content.facts import Facts
from discrim.report.content.methods import methods_sections
from discrim.report.document import Chart, Code, Document, Grid, Item, Overview, Section
from discrim.report.reproduce import command, python_call
from discrim.report.results import Results

# Each gives its report's `overview`, `charts` and `sections`.
_OUTLINES = {"analysis": analysis, "study": study, "evaluation": evaluation}


def overview(results: Results) -> Overview:
    facts = Facts(results)
    found: Overview = _OUTLINES[results.kind].overview(facts)
    findings = (range_finding(facts), *found.findings)
    return replace(found, findings=[finding for finding in findings if finding.sentences])


def charts(results: Results) -> dict[str, Chart]:
    return {chart.name: chart for chart in _OUTLINES[results.kind].charts(Facts(results))}


def document(results: Results, lang: str) -> Document:
    """`lang` only goes into the command that reproduces the report."""
    facts, applying = Facts(results), charts(results)
    asked = results.settings.get("sections") or ()

    def figures(*names: str) -> list[Item]:
        return [applying[name] for name in names if name in applying]

    def is_wanted(section: Section) -> bool:
        return (section.id in asked or "all" in asked) if asked else not section.optional

    whole = _with_notes(facts, _OUTLINES[results.kind].sections(facts, figures))
    body = [section if asked else section.essentials for section in filter(is_wanted, whole)]
    abridged = not asked and any(section.optional for section in whole)
    grids = {item.source for section in body for item in section.items if isinstance(item, Grid)}
    closing: list[Section] = []
    if results.kind != "evaluation":  # Its method was described when it was fitted.
        methods, references = methods_sections(facts, grids)
        closing = [methods, references] if is_wanted(methods) else []
    closing += filter(is_wanted, [_record(results, lang, abridged=abridged)])
    filled = [section for section in (*body, *closing) if section.items or section.id == "findings"]
    return Document(overview(results), filled)


def _with_notes(facts: Facts, sections: Sequence[Section]) -> list[Section]:
    """Put each note under the first grid of its table, and the rest in a section of their own."""
    waiting = {name: facts.notes(table=name) for name in facts.tables["notes"].distinct("table")}

    def annotated(items: Sequence[Item]) -> list[Item]:
        kept: list[Item] = []
        for item in items:
            if not isinstance(item, Grid):
                kept.append(item)
            elif item.is_blank:  # Its note, which says why, stands in its place.
                kept += [note for note in waiting.pop(item.source, []) if note not in kept]
            else:
                kept.append(replace(item, notes=(*item.notes, *waiting.pop(item.source, []))))
        return kept

    placed = [replace(section, items=annotated(section.items)) for section in sections]
    rest = {str(note): note for texts in waiting.values() for note in texts}
    grids = (item for section in placed for item in section.items if isinstance(item, Grid))
    said = {str(note) for grid in grids for note in grid.notes}
    unsaid = [note for text, note in rest.items() if text not in said]
    return [*placed, Section("notes", _("Notes"), unsaid)]


def _record(results: Results, lang: str, *, abridged: bool) -> Section:
    settings = results.settings
    opening = _("Computed by discrim {version}.", version=settings["version"])
    if "seed" in settings:
        opening = _(
            "Computed by discrim {version} with the random seed {seed}. What follows holds the "
            "settings, and gives the same results again.",
            version=settings["version"],
            seed=settings["seed"],
        )
    items: list[Item] = [opening]
    if not settings.get("classifiers"):  # Only Python can pass those.
        items.append(Code(_("Command"), command(results.kind, settings, lang)))
    items.append(Code(_("Python call"), python_call(results.kind, settings, lang)))
    if not settings.get("data"):
        items.append(_("The data came as a data frame, for which FILE and data stand."))
    if abridged:
        items.append(_("With {--sections all}, the report has more tables and figures."))
    return Section("record", _("How to reproduce"), items)
