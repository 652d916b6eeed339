"""Long work tells whoever listens how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from discrim.i18n import Message

Listener = Callable[[Message, int, int], None]
"""Takes the task, the steps done and their total. It cancels the work by raising."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of work started in this thread to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def advance(task: Message, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(task, done, total)
