"""A Dask cluster, reduced to one ordered map."""

import logging
import os
import sys
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from discrim.errors import DiscrimError, OptionError
from discrim.i18n import _
from discrim.numerics.threads import single_threaded_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_WORKER_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
_SCRIPT_ORIGIN = ("__file__", "__spec__")


@dataclass(frozen=True)
class Cluster:
    client: Any

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order. The function, with all that it holds, travels once to each worker."""
        import cloudpickle

        # As a task's result, unlike scattered data, it outlives the workers that hold it.
        sent = self._submit(cloudpickle.loads, cloudpickle.dumps(function))
        return self._in_order(self._submit(_apply, sent, cloudpickle.dumps(item)) for item in items)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._explaining_failures():
            return self.client.submit(function, *arguments, key=f"discrim-{uuid.uuid4().hex}")

    def compute(self, tasks: Sequence[Any]) -> Iterator[Any]:
        """Delayed tasks' results in order. They are one graph, so shared work is done once."""
        with self._explaining_failures():
            futures = self.client.compute(tasks)[::-1]
        return self._in_order(futures.pop() for _task in tasks)

    def _in_order(self, futures: Iterable[Any]) -> Iterator[Any]:
        """Results, starting only enough tasks to keep the workers busy, so that few wait."""
        waiting: deque[Any] = deque()
        try:
            with self._explaining_failures():
                ahead = 3 * max(1, sum(self.client.nthreads().values()))
                for future in futures:
                    waiting.append(future)
                    if len(waiting) > ahead:
                        yield waiting.popleft().result()
                while waiting:
                    yield waiting.popleft().result()
        finally:
            waiting.clear()

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        try:
            yield
        except KilledWorker as error:
            message = _(
                "Several Dask workers ended while doing the same piece of work. "
                "Give the workers more memory, or use smaller partitions."
            )
            raise DiscrimError(message) from error
        except Exception as error:
            # Dask raises errors of many types once its client has lost the scheduler.
            cut_off = isinstance(error, CancelledError | CommClosedError)
            if self.client.status == "running" and not cut_off:
                raise
            message = _(
                "The Dask scheduler stopped answering, or cancelled the work. "
                "Check that it is running and can be reached, and try again."
            )
            raise DiscrimError(message) from error


def _apply(function: Callable[[Any], Result], item: bytes) -> Result:
    """The item comes packed, or Dask would search it for tasks of its own."""
    import cloudpickle

    with single_threaded_blas():
        return function(cloudpickle.loads(item))


@contextmanager
def connect(scheduler: str | None) -> Iterator[Cluster | None]:
    """The cluster at an address, one on this computer for "local", or None for no scheduler."""
    if scheduler is None:
        yield None
        return
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        message = _("{--scheduler} needs Dask. Install it with: pip install 'discrim[dask]'")
        raise OptionError(message, "scheduler") from error
    with ExitStack() as stack:
        local = scheduler == "local"
        address = stack.enter_context(_local_cluster(distributed)) if local else scheduler
        try:
            client = stack.enter_context(
                distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            )
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except (OSError, ValueError) as error:
            message = _(
                "No Dask scheduler with workers answers at {address}. Give the address that the "
                "scheduler printed when it started, or use {--scheduler local}.",
                address=scheduler,
            )
            raise OptionError(message, "scheduler") from error
        if local and hasattr(os, "setpgrp"):
            # Ctrl-C is for this process alone, which then closes the workers quietly.
            client.run(os.setpgrp)
        try:
            yield Cluster(client)
        finally:
            # A client that is closed while it seeks a lost scheduler logs tracebacks.
            with distributed.utils.silence_logging_cmgr(logging.CRITICAL):
                client.close()


@contextmanager
def _local_cluster(distributed: Any) -> Iterator[Any]:
    """One worker process for each core, reachable from this computer only."""
    import dask.config

    # Dask's own setting makes glibc give every block's memory back, which costs most of a pass.
    environment = dict(dask.config.get(_WORKER_ENVIRONMENT))
    environment.pop("MALLOC_TRIM_THRESHOLD_", None)
    with (
        dask.config.set({_WORKER_ENVIRONMENT: environment}),
        # Dask sets the workers' variables in this process too.
        _restoring(os.environ, [*environment, "PYTHONHASHSEED"]),
        _restoring(script := vars(sys.modules["__main__"]), _SCRIPT_ORIGIN),
    ):
        # A new process would run the caller's script again, unless it seems to have no file.
        # The workers do not need it: what it defines travels by value.
        script.update(dict.fromkeys(_SCRIPT_ORIGIN))
        with distributed.LocalCluster(
            host="127.0.0.1",
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster:
            yield cluster


@contextmanager
def _restoring(mapping: MutableMapping[str, Any], keys: Sequence[str]) -> Iterator[None]:
    before = {key: mapping[key] for key in keys if key in mapping}
    try:
        yield
    finally:
        for key in keys:
            mapping.pop(key, None)
        mapping.update(before)
