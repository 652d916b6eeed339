"""Run the repeats on threads or a cluster, and keep each one's metrics."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from discrim.core.arrays import Bools, Floats, Ints
from discrim.core.metrics import accuracy_measures
from discrim.core.threads import parallel_map, single_threaded_blas
from discrim.data import Cluster
from discrim.errors import OptionError
from discrim.i18n import _
from discrim.progress import advance
from discrim.study.experiment import Experiment

COUNTED = ("accuracy", "balanced_accuracy", "baseline", "kappa", "prior_error", "expected_cost")
OF_PROBABILITIES = ("auc", "log_loss", "brier")
# Each group's recall follows these.
METRICS = (*COUNTED, *OF_PROBABILITIES)

_MOST_VALUES_KEPT = 100_000_000
# Each running repeat holds a shuffled copy of the cases. Together they hold this many numbers.
_MOST_VALUES_IN_FLIGHT = 50_000_000
# Smaller repeats are mostly Python, and threads would only queue for the interpreter.
_FEWEST_VALUES_FOR_THREADS = 10_000
_LARGEST_REUSED_BYTES = 24_000_000


@dataclass(frozen=True)
class Record:
    """For r repeats (or one, without that axis), e entries, k methods and f fractions."""

    values: Floats  # (r, e, f, metrics); NaN where the fit failed or the metric is undefined
    failed: Bools  # (r, k, f)
    firth: Bools  # (r, k, f)
    test_sizes: Ints  # (r, f)
    neutralized: Ints  # (r, f)


def measure(
    experiment: Experiment, repeat: int, checkpoint: Callable[[], None] = lambda: None
) -> Record:
    _reuse_freed_memory()
    result = experiment.run(repeat, checkpoint)
    measures = accuracy_measures(
        result.confusion, experiment.design.population.shares, experiment.costs
    )
    counted = np.stack([getattr(measures, metric) for metric in COUNTED], axis=-1)
    values = np.concatenate([counted, result.scores, measures.recall], axis=-1)
    return Record(values, result.failed, result.firth, result.test_sizes, result.neutralized)


def _reuse_freed_memory() -> None:
    """Keep glibc from returning each temporary to the system, which takes a third of the time.

    It holds on to blocks up to the size of the largest that it has freed: see mallopt(3).
    """
    np.empty(_LARGEST_REUSED_BYTES, dtype=np.uint8)


def run_repeats(experiment: Experiment, cluster: Cluster | None) -> Record:
    task, count = _("Fitting"), experiment.design.resampling.repeats
    _check_size(experiment)
    records = []
    advance(task, 0, count)
    with single_threaded_blas(), closing(_records(experiment, cluster)) as results:
        for record in results:
            records.append(record)
            advance(task, len(records), count)
    parts = ((r.values, r.failed, r.firth, r.test_sizes, r.neutralized) for r in records)
    return Record(*(np.stack(part) for part in zip(*parts, strict=True)))


def _records(experiment: Experiment, cluster: Cluster | None) -> Generator[Record, None, None]:
    repeats = range(experiment.design.resampling.repeats)
    values = experiment.design.values_drawn
    at_once = _MOST_VALUES_IN_FLIGHT // values
    stop, room = threading.Event(), threading.Semaphore(at_once)

    def checkpoint() -> None:
        if stop.is_set():
            raise CancelledError

    def in_thread(repeat: int) -> Record:
        with room:
            checkpoint()
            return measure(experiment, repeat, checkpoint)

    if cluster is not None:
        yield from cluster.map(measure, repeats, experiment)
    elif at_once < 2 or values < _FEWEST_VALUES_FOR_THREADS or experiment.has_outside_classifiers:
        # Some outside classifiers keep their random state in a global, which threads would share.
        yield from (measure(experiment, repeat) for repeat in repeats)
    else:
        yield from parallel_map(in_thread, repeats, on_leaving=stop.set)


def _check_size(experiment: Experiment) -> None:
    design, g = experiment.design, len(experiment.design.population.counts)
    points = len(experiment.entries) * len(design.sizes)
    values = points * (design.resampling.repeats * (len(METRICS) + g) + g * g)
    if values > _MOST_VALUES_KEPT:
        message = _(
            "This study would keep {values:,} results; the limit is {limit:,}. Use fewer "
            "repeats, fractions or methods.",
            values=values,
            limit=_MOST_VALUES_KEPT,
        )
        raise OptionError(message, "repeats")
