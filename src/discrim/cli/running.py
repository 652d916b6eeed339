"""Exit statuses, and one message for whatever goes wrong."""

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

import cyclopts

from discrim.cli.arguments import build_app
from discrim.cli.commands import COMMANDS
from discrim.cli.console import say
from discrim.errors import DiscrimError, suggestion
from discrim.i18n import LANGUAGES, Message, _, as_flag, spelling

BAD_INPUT = 2
_OUTPUT_FAILURES = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe would get the locale's encoding, which may lack the user's letters.
            encoding = None if stream.isatty() or os.getenv("PYTHONIOENCODING") else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Unwind as for Ctrl-C, so that no half-written output stays behind.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    # Our work makes little cyclic garbage, and looking for it was a tenth of a small job.
    gc.set_threshold(20_000)
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in _OUTPUT_FAILURES:
            raise
        # Python would try the unwritten text again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0  # A reader that closes its pipe, such as `head`, has seen enough.
        if error.errno != errno.EPIPE:
            message = _("Cannot write to standard output: {reason}.", reason=error.strerror)
            say(_("discrim: {message}", message=message), _language(sys.argv), sys.stderr)
            status = BAD_INPUT
    gc.freeze()  # The last collection would visit them all again.
    sys.exit(status)


@spelling(as_flag)
def run(words: Sequence[str]) -> int:
    """Run a command line and return its exit status."""
    status, lang = BAD_INPUT, _language(words)
    app = build_app(COMMANDS, words, lang)
    try:
        command, bound, _ignored = app.parse_args(words, print_error=False, exit_on_error=False)
        command(*bound.args, **bound.kwargs)
    except cyclopts.CycloptsError as error:
        message = _usage_message(error, app)
    except DiscrimError as error:
        message = error.message
    except MemoryError:
        message = _("There is not enough memory. Use fewer variables, or close other programs.")
    except KeyboardInterrupt:
        message, status = _("Stopped."), 128 + signal.SIGINT
    else:
        return 0
    say(_("discrim: {message}", message=message), lang, sys.stderr)
    return status


def _language(words: Sequence[str]) -> str:
    """Looked up apart from the parser, whose own complaints need it too."""
    given = {*words, *(f"{option}={value}" for option, value in pairwise(words))}
    return next((lang for lang in LANGUAGES if f"--lang={lang}" in given), "en")


def _usage_message(error: cyclopts.CycloptsError, app: cyclopts.App) -> Message:
    usage = " ".join(["discrim", *(error.command_chain or ()), "--help"])
    name = error.argument.name if error.argument else ""
    if isinstance(error, cyclopts.UnknownOptionError):
        option = (error.token.keyword or error.token.value).partition("=")[0]
        known = [name for argument in error.argument_collection for name in argument.names]
        hint = suggestion(option, [name for name in known if name.startswith("--")])
        return _("There is no option {option}. {hint}", option=option, hint=hint)
    if isinstance(error, cyclopts.UnknownCommandError):
        word = (error.unused_tokens or [""])[0]
        hint = suggestion(word, [name for name in app if not name.startswith("-")])
        return _("There is no command '{word}'. {hint}", word=word, hint=hint)
    if isinstance(error, cyclopts.MissingArgumentError):
        return _(
            "{option} is missing, or lacks a value. Files come before the options; see {usage}.",
            option=name,
            usage=usage,
        )
    if isinstance(error, cyclopts.CoercionError) and error.token is not None:
        return _(
            "{option} cannot be '{value}'. See {usage}.",
            option=name,
            value=error.token.value,
            usage=usage,
        )
    if isinstance(error, cyclopts.RepeatArgumentError):
        return _("{option} is given twice. Give it once.", option=error.token.keyword or name)
    if isinstance(error, cyclopts.UnusedCliTokensError):
        return _(
            "These words belong to no option: {words}. Put quotes around a name with spaces.",
            words=list(error.unused_tokens or ()),
        )
    return _("{problem} See {usage}.", problem=str(error), usage=usage)
