"""What a workflow hands to the reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from discrim.data.columns.schema import Column
from discrim.fitting.method import Method
from discrim.i18n import Message
from discrim.model import FittedModel
from discrim.numerics.cases import Block
from discrim.tables import Table


@dataclass(frozen=True)
class Results:
    kind: Literal["analysis", "study", "evaluation"]
    # JSON values under the Python keywords, with `data` (the file, or None) and `version`.
    settings: Mapping[str, Any]
    tables: Mapping[str, Table]
    variable_labels: Mapping[str, str] = field(default_factory=dict)
    inputs: tuple[Path, ...] = ()  # files that no output may replace
    model: FittedModel | None = None
    method: Method | None = None
    rule_in_words: Sequence[Message] = ()
    sample: Block | None = None  # the cases to plot: all of them, or a stratified sample
    findings: Sequence[Message] = ()  # what the fit says of itself
    predictors: Sequence[Column] = ()  # before any selection
    described: Sequence[Message] = ()  # the methods, as a paper would tell of them
