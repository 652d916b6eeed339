"""What was typed and ticked, kept as text so that any page can show it again."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from discrim.i18n import with_marks


def field_name(option: str, *texts: str) -> str:
    """The field of a group, a value or a column. Users' text would not survive as a name."""
    return f"{option}-{hashlib.blake2b(repr(texts).encode(), digest_size=6).hexdigest()}"


@dataclass(frozen=True)
class Entries:
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    lang: str = "en"  # of the page that was sent last

    def updated(self, posted: Iterable[tuple[str, str]], lang: str) -> "Entries":
        """Forms send an empty value with each set of boxes, so that none ticked is an answer."""
        values: dict[str, list[str]] = {}
        for name, value in posted:
            values.setdefault(name, []).extend([value.replace("\r\n", "\n")] if value else [])
        return Entries({**self.values, **{name: tuple(v) for name, v in values.items()}}, lang)

    def with_ticks(self, name: str, values: Iterable[str]) -> "Entries":
        return replace(self, values={**self.values, name: tuple(values)})

    def without(self, *names: str) -> "Entries":
        return replace(self, values={k: v for k, v in self.values.items() if k not in names})

    def ticked(self, name: str, default: Sequence[str] = ()) -> Sequence[str]:
        return self.values.get(name, default)

    def text(self, name: str, default: str = "") -> str:
        """`default` stands for a field that was never sent, not for one that was emptied."""
        return next(iter(self.ticked(name, [default])), "")

    def word(self, name: str) -> str | None:
        return self.text(name).strip() or None

    def number(self, name: str) -> str | None:
        """Still text, for the options to check."""
        word = self.word(name)
        return word and self._with_point(word)

    def numbers(self, name: str) -> list[str]:
        words = re.split(r"[\s;,；，、]+", self._with_point(self.text(name)))
        return [word for word in (word.rstrip(".") for word in words) if word]

    def phrases(self, name: str) -> list[str]:
        return [phrase for part in re.split("[;；]", self.text(name)) if (phrase := part.strip())]

    def _with_point(self, number: str) -> str:
        return number.replace(with_marks(".", self.lang), ".")
