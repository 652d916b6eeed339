"""Run the repeats on this computer or a cluster."""

import signal
import threading
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import closing, suppress
from dataclasses import fields
from multiprocessing import current_process

import numpy as np

from discrim.data import Cluster
from discrim.errors import OptionError
from discrim.i18n import _
from discrim.numerics.threads import on_one_core, parallel_map, single_threaded_blas, thread_count
from discrim.progress import advance
from discrim.validation.measures import MEASURES
from discrim.validation.nested import Experiment, StudyRecord

Numbered = Generator[tuple[int, StudyRecord], None, None]

_MOST_VALUES_KEPT = 100_000_000
# Each running repeat holds a shuffled copy of the cases. Together they hold this many numbers.
_MOST_VALUES_IN_FLIGHT = 50_000_000
# A process takes about half a second to start, and holds its own copy of the cases.
_SECONDS_WORTH_A_PROCESS, _MOST_PROCESSES, _MOST_VALUES_SENT = 0.6, 7, 2_000_000
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def run_repeats(experiment: Experiment, cluster: Cluster | None) -> StudyRecord:
    task, count = _("Fitting"), experiment.design.resampling.repeats
    _check_size(experiment)
    records = {}
    advance(task, 0, count)
    with single_threaded_blas(), closing(_records(experiment, cluster)) as results:
        for repeat, record in results:
            records[repeat] = record
            advance(task, len(records), count)
    parts = ([vars(records[r])[part.name] for r in range(count)] for part in fields(StudyRecord))
    return StudyRecord(*map(np.stack, parts))


def _records(experiment: Experiment, cluster: Cluster | None) -> Numbered:
    repeats, values = range(experiment.design.resampling.repeats), experiment.design.values_drawn
    if cluster is not None:
        yield from enumerate(cluster.map(experiment.run, repeats))
    # Some outside classifiers keep their random state in a global, which threads would share.
    elif values * 2 > _MOST_VALUES_IN_FLIGHT or any(one.external for one in experiment.methods):
        yield from enumerate(map(experiment.run, repeats))
    elif values > _MOST_VALUES_SENT:
        yield from _in_threads(experiment, repeats, _MOST_VALUES_IN_FLIGHT // values)
    else:
        yield from _with_processes(experiment, repeats)


def _in_threads(experiment: Experiment, repeats: range, at_once: int) -> Numbered:
    stop, places = threading.Event(), threading.Semaphore(at_once)

    def checkpoint() -> None:
        if stop.is_set():
            raise CancelledError

    def run(repeat: int) -> tuple[int, StudyRecord]:
        with places:
            checkpoint()
            return repeat, experiment.run(repeat, checkpoint)

    return parallel_map(run, repeats, on_leaving=stop.set)


def _with_processes(experiment: Experiment, repeats: range) -> Numbered:
    """A small repeat is thousands of short calls, which threads cannot overlap.

    This process works too, so it never waits for the others to start, and does what any of them
    fails to do.
    """
    run = on_one_core()(experiment.run)
    start, left = time.perf_counter(), deque(repeats[1:])
    yield 0, run(0)
    worthwhile = int((time.perf_counter() - start) * len(left) / _SECONDS_WORTH_A_PROCESS)
    count = min(thread_count() - 1, _MOST_PROCESSES, len(left) - 1, worthwhile)
    if count < 1 or current_process().daemon:
        yield from ((repeat, run(repeat)) for repeat in left)
        return
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=_adopt, initargs=(experiment,), env=_ONE_THREAD)
    sent: dict[int, Future[StudyRecord]] = {}

    def start_processes() -> None:
        """The first submission blocks until each has imported the package and read the cases."""
        with suppress(BrokenExecutor, OSError):
            pool.submit(int).result()

    (starting := threading.Thread(target=start_processes)).start()
    try:
        while left or sent:
            with suppress(BrokenExecutor):
                while left and len(sent) < 2 * count and not starting.is_alive():
                    future = pool.submit(_run_adopted, left[0])
                    sent[left.popleft()] = future
            if done := [
                r for r, future in sent.items() if future.done() and not future.exception()
            ]:
                yield from ((repeat, sent.pop(repeat).result()) for repeat in done)
            else:
                repeat = left.popleft() if left else sent.popitem()[0]
                yield repeat, run(repeat)
    finally:
        starting.join()
        # The executor's thread fails if it is killed with work that it has not yet queued.
        while not all(future.running() or future.done() for future in sent.values()):
            time.sleep(0.001)
        pool.shutdown(kill_workers=True)


_adopted: list[Experiment] = []


def _adopt(experiment: Experiment) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    _adopted.append(experiment)


def _run_adopted(repeat: int) -> StudyRecord:
    return _adopted[0].run(repeat)


def _check_size(experiment: Experiment) -> None:
    design, g = experiment.design, len(experiment.design.population.counts)
    points = len(experiment.entries) * len(design.sizes)
    values = points * (design.resampling.repeats * (len(MEASURES) + g) + g * g)
    if values > _MOST_VALUES_KEPT:
        message = _(
            "This study would keep {values:,} results; the limit is {limit:,}. Use fewer "
            "repeats, fractions or methods.",
            values=values,
            limit=_MOST_VALUES_KEPT,
        )
        raise OptionError(message, "repeats")
