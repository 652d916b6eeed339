"""The parser and the help, made from the declared options. Values stay text until checked."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

from discrim.i18n import Mention, Message, _, as_flag
from discrim.methods import METHODS
from discrim.options.decision import ErrorCosts
from discrim.options.declaration import Option, declarations, described
from discrim.options.kinds import MethodName, Switch
from discrim.version import __version__


@dataclass(frozen=True)
class Command:
    run: Callable[..., None]  # takes the files by position, and the options that are given
    help: Message
    files: Mapping[str, Message]
    options: type
    required: Sequence[Option] = ()


def build_app(commands: Sequence[Command], words: Sequence[str], lang: str) -> App:
    """Only a command that is among the `words` gets its parameters, which take time to make."""
    app = App(
        name="discrim",
        help=_("Discriminant analysis and logistic classification.").text(lang),
        usage=_("Usage: discrim COMMAND").text(lang),
        version=__version__,
        help_format="plaintext",
        help_formatter=_print_panel,
        group_commands=_("Commands").text(lang),
        default_parameter=Parameter(
            negative=(), json_list=False, json_dict=False, show_default=False
        ),
    )
    app["--help"].help = _("Show this help.").text(lang)
    app["--version"].help = _("Show the version.").text(lang)
    for position, command in enumerate(commands):
        name = command.run.__name__
        needed = [f"{as_flag(Mention(one.name))} {one.kind.metavar}" for one in command.required]
        line = " ".join(["discrim", name, *map(str.upper, command.files), *needed])
        app.command(
            _with_parameters(command, lang) if name in words else lambda: None,
            name=name,
            help=command.help.text(lang),
            usage=_("Usage: {command} [OPTIONS]", command=line).text(lang),
            sort_key=position,
        )
    return app


def _print_panel(console: Any, options: Any, panel: Any) -> None:
    """cyclopts's own, less its English "[required]": the line of usage shows what is."""
    from cyclopts.help import DefaultFormatter

    panel.entries = [entry.copy(required=False) for entry in panel.entries]
    DefaultFormatter()(console, options, panel)


def _with_parameters(command: Command, lang: str) -> Callable[..., None]:
    """The command under the signature from which cyclopts learns to parse and to write the help."""
    groups: dict[str, Group] = {}

    def group(title: Message | None) -> Group:
        name = (title or _("Options")).text(lang)
        return groups.setdefault(name, Group.create_ordered(name))

    def keyword(option: Option, default: Any) -> inspect.Parameter:
        hint = Annotated[  # type: ignore[valid-type]
            _words(option),
            Parameter(
                name=as_flag(Mention(option.name)),
                help=_help(option, lang),
                group=group(option.topic),
                metavar=option.kind.metavar or None,
            ),
        ]
        return inspect.Parameter(
            option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint
        )

    parameters = [
        inspect.Parameter(
            name,
            inspect.Parameter.POSITIONAL_ONLY,
            annotation=Annotated[str, Parameter(help=about.text(lang), group=group(_("Files")))],
        )
        for name, about in command.files.items()
    ]
    parameters += [keyword(option, inspect.Parameter.empty) for option in command.required]
    parameters += [keyword(option, None) for option in declarations(command.options).values()]

    def run(*paths: str, **given: Any) -> None:
        command.run(*paths, **given)

    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _help(option: Option, lang: str) -> str:
    if not isinstance(option.kind, MethodName):
        return described(option, lang)
    choices = _("Choose from: {names}.", names=list(METHODS))
    return f"{described(option, lang)} {choices.text(lang)}"


def _words(option: Option) -> Any:
    if isinstance(option.kind, Switch):
        return bool
    if isinstance(option.kind, ErrorCosts):
        return list[tuple[str, str, str]]
    return Annotated[list[str], Parameter(consume_multiple=1)] if option.kind.many else str
