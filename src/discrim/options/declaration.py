"""How an option is declared, and what derives from the declaration.

An option is a field of a `TypedDict`, so that editors and type checkers see the keyword:

    @topic(_("Validation"))
    class ValidationOptions(TypedDict, total=False):
        seed: Annotated[int, Option(_("Random seed"), _("Fixes ..."), WholeNumber(0, 99), 0)]

`commands` gathers the topics that each command takes.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cache
from typing import Any, Self, TypeVar

from discrim.errors import suggestion
from discrim.i18n import Message, _
from discrim.options.kinds import Choice, Text

Options = Mapping[str, Any]  # checked values by keyword, one for every declared option

Declared = TypeVar("Declared", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(eq=False)
class Option:
    label: Message  # on the page
    help: Message  # in --help, in the docstring and under the page's field
    kind: Text = field(default_factory=Text)
    default: Any = None
    _: KW_ONLY
    check: Callable[[Any], Any] | None = None  # in place of the kind's own check
    recorded: bool = True  # whether it shapes the results, and so is among the settings
    # `topic` fills in these two.
    name: str = ""
    topic: Message | None = None

    def checked(self, value: Any) -> Any:
        """None stands for an option that is not given."""
        if value is None and (value := self.default) is None:
            return self.kind.unset
        return self.check(value) if self.check else self.kind.check(self.name, value)


def described(option: Option, lang: str = "en") -> str:
    """The help, with the choices and the default."""
    sentences = [option.help]
    if isinstance(option.kind, Choice) and all(map(str.isalnum, option.kind.labels)):
        sentences.append(_("Choose from: {names}.", names=list(option.kind.labels)))
    if isinstance(option.default, str | int | float):
        sentences.append(_("By default, {value}.", value=str(option.default)))
    return " ".join(sentence.text(lang) for sentence in sentences)


@cache
def declarations(declared: type) -> Mapping[str, Option]:
    return {name: hint.__metadata__[0] for name, hint in declared.__annotations__.items()}


def topic(title: Message) -> Callable[[Declared], Declared]:
    """The heading under which --help and the page list a class's options."""

    def name_options(declared: Declared) -> Declared:
        for name, option in declarations(declared).items():
            option.name, option.topic = name, option.topic or title
        return declared

    return name_options


def check_options(declared: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every declared option's value: the given one once checked, or the default."""
    known = declarations(declared)
    for name in given:
        if name not in known:
            raise TypeError(f"Unexpected keyword argument '{name}'. {suggestion(name, known)}")
    return {name: option.checked(given.get(name)) for name, option in known.items()}


def settings_of(declared: type, options: Options) -> dict[str, Any]:
    """The options that shape the results, as JSON values that would be accepted again."""
    return {
        name: None if options[name] is None else option.kind.setting(options[name])
        for name, option in declarations(declared).items()
        if option.recorded
    }


def shows_keywords(declared: type) -> Callable[[Function], Function]:
    """Spell out a function's `**options` for `help()` and `inspect.signature`."""

    def document(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = list(signature.parameters.values())[:-1]
        lines = [inspect.getdoc(function) or "", "", "Keyword Args:"]
        for name, option in declarations(declared).items():
            parameters.append(
                inspect.Parameter(
                    name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=False if option.kind.unset is False else option.default,
                    annotation=declared.__annotations__[name].__origin__,
                )
            )
            lines += textwrap.wrap(
                f"    {name}: {described(option)}", 88, subsequent_indent=" " * 8
            )
        vars(function)["__signature__"] = signature.replace(parameters=parameters)
        function.__doc__ = "\n".join(lines)
        return function

    return document


@dataclass(frozen=True)
class FromOptions:
    """A record whose fields are named after options."""

    @classmethod
    def of(cls, options: Options, **others: Any) -> Self:
        taken = {one.name: options[one.name] for one in fields(cls) if one.name in options}
        return cls(**taken | others)
