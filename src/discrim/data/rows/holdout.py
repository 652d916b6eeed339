"""A test table of its own."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from discrim.data.reading import open_table
from discrim.data.sources.cluster import Cluster
from discrim.data.sources.table import DataTable
from discrim.errors import DiscrimError
from discrim.options.rows import Holdout
from discrim.options.table import Reading


def open_test_table(
    holdout: Holdout, training: Reading, wanted: Sequence[str], cluster: Cluster | None
) -> DataTable:
    """The training file's overrides serve only where the test file cannot be read without them."""
    own = holdout.reading
    given = {key: value for key, value in asdict(own).items() if value is not None}
    shared = replace(training, **given)
    open_with = partial(open_table, holdout.source, wanted=wanted, cluster=cluster)
    if shared == own:
        return open_with(own)
    try:
        table = open_with(own)
    except DiscrimError:
        return open_with(shared)
    if table.finder.get(wanted[0]) is None:
        return open_with(shared)
    if table.default_notation.doubtful and shared.decimal:
        return open_with(replace(own, decimal=shared.decimal))
    return table
