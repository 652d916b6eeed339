"""The matrices behind the analysis, for those who check it by hand."""

from collections.abc import Iterator

from discrim.i18n import Message, _
from discrim.report.content.facts import Facts
from discrim.report.content.layout import matrix_columns
from discrim.report.document import Grid, Item, Series
from discrim.report.text import MEASURE, RATIO

_MOST_GROUP_COVARIANCES = 12


def matrix_tables(facts: Facts) -> Iterator[Item]:
    if facts.table("correlations"):
        reading = _("Correlations among the cases of one group, pooled over the groups.")
        yield _square(facts, "correlations", _("Within-group correlations"), reading)
    if facts.table("sscp"):
        reading = _("Sums of squares and cross-products about each group's own means.")
        yield _square(facts, "sscp", _("Within-group scatter, W"), reading, matrix="within")
        reading = _("Sums of squares and cross-products of the group means about the grand means.")
        yield _square(facts, "sscp", _("Between-group scatter, B"), reading, matrix="between")
        yield _square(
            facts, "sscp", _("Total scatter, T"), _("The sum of W and B."), matrix="total"
        )
    if table := facts.table("covariance"):
        reading = _("Variances are on the diagonal, and covariances off it.")
        groups = [group for group in table.distinct("group") if group is not None]
        if table.where(group=None):
            yield _square(facts, "covariance", _("Pooled covariance"), reading, group=None)
        if len(groups) > _MOST_GROUP_COVARIANCES:
            yield _("Each group's own covariance is in the JSON report.")
            return
        for group in groups:
            title = _("Covariance in '{group}'", group=group)
            yield _square(facts, "covariance", title, reading, group=group)


def _square(facts: Facts, source: str, title: Message, reading: Message, **part: object) -> Grid:
    table = facts.tables[source]
    table = table.where(**part) if part else table
    variables = table.distinct("row")
    matrix = table.matrix("value", row=variables, column=variables)
    style = RATIO if source == "correlations" else MEASURE
    series = [Series(_("Variable"), variables), *matrix_columns(variables, matrix, style)]
    return Grid(source, title, reading, series, auxiliary=True)
