"""What the command shows besides a summary."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TextIO

from discrim.i18n import Message, _, _n
from discrim.progress import listening

if TYPE_CHECKING:
    from rich.progress import Progress

    from discrim.data import ScoredCounts

_SECONDS_BEFORE_BAR = 0.3


def say(message: Message, lang: str, stream: TextIO | None = None) -> None:
    from discrim.report.text import plain

    print(plain(message.text(lang)), file=stream)


def say_scored(counts: "ScoredCounts", path: str, lang: str) -> None:
    for note in counts.notes:
        say(note, lang)
    say(
        _n(
            "Wrote {count} row to {path}.",
            "Wrote {count} rows to {path}.",
            count=counts.rows,
            path=path,
        ),
        lang,
    )
    if counts.unscored:
        say(_("Not scored: {count}. The column 'note' says why.", count=counts.unscored), lang)


@contextmanager
def progress_bar(lang: str) -> Iterator[None]:
    """On a terminal's standard error, once the work has gone on long enough to need one."""
    if not sys.stderr.isatty():
        yield
        return
    started = time.monotonic()
    bar: Progress | None = None

    def show(task: Message, done: int, total: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - started > _SECONDS_BEFORE_BAR:
            bar = stack.enter_context(_new_bar())
        if bar is not None:
            bar.update(bar.task_ids[0], description=task.text(lang), completed=done, total=total)

    with ExitStack() as stack, listening(show):
        yield


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    bar.add_task("")
    return bar
