"""All that is known of a fitted model."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from discrim.data import Schema
from discrim.files import PathLike
from discrim.i18n import Message, _
from discrim.model.file import read_model
from discrim.model.scoring import Scoring
from discrim.model.training_summary import TrainingSummary
from discrim.numerics.decision import Decision
from discrim.numerics.rules import LinearFunctions, Rule


@dataclass(frozen=True, repr=False, eq=False)
class FittedModel:
    """What reports and workflows read. `discrim.Model` adds the jobs that users give it."""

    schema: Schema
    method: str
    scoring: Scoring
    training: TrainingSummary | None = None  # a file of format 1 has none
    inputs: tuple[Path, ...] = ()  # files that no output may replace
    name: str | None = None  # of the file that it was loaded from

    @classmethod
    def read(cls, path: PathLike) -> Self:
        source, name = Path(path).expanduser(), os.fspath(path)
        return cls(*read_model(source, name), inputs=(source.resolve(),), name=name)

    @property
    def groups(self) -> tuple[str, ...]:
        return self.schema.groups

    @property
    def rule(self) -> Rule:
        return self.scoring.rule

    @property
    def decision(self) -> Decision:
        return self.scoring.decision

    @property
    def projection(self) -> LinearFunctions | None:
        return self.scoring.projection

    @property
    def caution(self) -> Message | None:
        """What to know before sharing the model's file."""
        message = _(
            "A saved model of this rule holds its training cases, and their values can be "
            "recovered from it. Share it only with those who may see the data."
        )
        return message if self.rule.holds_cases else None
