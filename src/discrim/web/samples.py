"""The data sets that the page offers."""

from dataclasses import dataclass
from pathlib import Path

from discrim.i18n import Message, _

_IN_WHEEL = Path(__file__).with_name("examples")


@dataclass(frozen=True)
class Example:
    title: Message
    about: Message
    group: str


EXAMPLES = {
    "penguins.csv": Example(
        _("Penguins"),
        _("Tell three species apart by their measurements. 344 birds, from Palmer Station."),
        "species",
    ),
    "credit.csv": Example(
        _("Credit scoring"),
        _("Tell good loans from bad ones by the application. 4,454 applicants."),
        "Status",
    ),
}


def example_path(name: str) -> Path:
    """The build copies the checkout's examples/ into the package."""
    return (_IN_WHEEL if _IN_WHEEL.is_dir() else _IN_WHEEL.parents[3] / "examples") / name
