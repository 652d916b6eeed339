"""All that a page shows. A desk never changes: each action makes a new one, at a new address.

So two tabs cannot disturb each other, even if one is a copy of the other, and Back always works.
"""

import secrets
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from discrim.i18n import Message, _
from discrim.model import Model
from discrim.report.formats.html import report_fragment
from discrim.report.outcome import Outcome
from discrim.report.reproduce import command, python_call
from discrim.web.classifying import Batch, Case
from discrim.web.dataset import Dataset, Design, Source
from discrim.web.entries import Entries
from discrim.web.folder import NamedFile
from discrim.web.jobs import Job

EMPTY_DESK = "new"
_DESKS_KEPT = 500


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    source: Source
    _articles: dict[str, Markup] = field(default_factory=dict)

    def article(self, lang: str) -> Markup:
        if lang not in self._articles:
            self._articles[lang] = Markup(report_fragment(self.outcome.results, lang))
        return self._articles[lang]

    def reproductions(self, lang: str) -> list[tuple[Message, str]]:
        arguments = self.outcome.results.kind, self.outcome.results.settings, lang
        return [(_("Command"), command(*arguments)), (_("Python call"), python_call(*arguments))]


@dataclass(frozen=True)
class Problem:
    message: Message
    page: str
    field: str = ""  # the control that it belongs beside, if any


@dataclass(frozen=True)
class Pending:
    job: "Job[tuple[Desk, str]]"  # gives the next desk and its page
    origin: str  # the page to go back to if it is cancelled


@dataclass(frozen=True)
class Desk:
    entries: Entries = field(default_factory=Entries)
    files: Mapping[str, NamedFile] = field(default_factory=dict)  # by the field that sent them
    sheets: Sequence[str] = ()
    dataset: Dataset | None = None
    design: Design | None = None
    analysis: Run | None = None
    study: Run | None = None
    model: Model | None = None
    case: Case | None = None
    batch: Batch | None = None
    problem: Problem | None = None
    pending: Pending | None = None

    def can_show(self, page: str) -> bool:
        needs = {
            "start": True,
            "data": self.files.get("data"),
            "method": self.design,
            "study": self.design,
            "report": self.analysis,
            "comparison": self.study,
            "classify": self.model,
            "progress": self.pending,
        }
        return needs.get(page) is not None


class Desks:
    """Desks by keys that cannot be guessed. The one unused for longest makes room for a new one."""

    def __init__(self) -> None:
        self._desks: OrderedDict[str, Desk] = OrderedDict()

    def add(self, desk: Desk, key: str | None = None) -> str:
        key = key or secrets.token_urlsafe(12)
        self._desks.setdefault(key, desk)
        if len(self._desks) > _DESKS_KEPT:
            self._desks.popitem(last=False)
        return key

    def get(self, key: str) -> Desk | None:
        if key == EMPTY_DESK:
            return Desk()
        if key not in self._desks:
            return None
        self._desks.move_to_end(key)
        return self._desks[key]
