"""What every method provides. A subclass must give its names and `fit`; the rest has defaults."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from discrim.errors import FitError
from discrim.fitting.samples import Batch, Samples
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.cases import Block
from discrim.numerics.distances import Distances
from discrim.numerics.gaussian import GaussianFit
from discrim.numerics.moments import Moments
from discrim.numerics.permutation import ShuffledLinearRule
from discrim.numerics.rules import Rule
from discrim.numerics.screening import Screening
from discrim.numerics.selection import Criterion, Selection
from discrim.numerics.sweep import WilksCriterion
from discrim.references import Reference
from discrim.tables import Column, Output, as_column

if TYPE_CHECKING:
    from discrim.data import Schema

# A method takes these if it has probabilities.
DECISION_OPTIONS = ("priors", "costs", "cutoff", "doubt")

_FIRTH = Reference(
    "Firth, D. (1993). Bias reduction of maximum likelihood estimates. Biometrika, 80, 27–38."
)

LeftOutEvidence = Callable[[Block], tuple[Floats, Bools, Bools]]
"""The evidence without each case, the rows that need a refit, and those alone in a level."""


@dataclass(frozen=True)
class Names:
    """The schema's names as arrays, to label a table's rows with."""

    schema: "Schema"

    @cached_property
    def groups(self) -> Column:
        return as_column(self.schema.groups)

    @cached_property
    def variables(self) -> Column:
        return as_column(self.schema.variables)

    @cached_property
    def columns(self) -> Column:
        """Of the terms: a column's name, or those of the columns that an interaction joins."""
        return as_column(self.schema.term_names)


@dataclass(frozen=True)
class Fit:
    """A rule, and what was learnt on the way. It does not hold the training cases."""

    rule: Rule
    moments: Moments
    screening: Screening

    @property
    def kept(self) -> Bools:
        """The variables that the rule uses."""
        return self.screening.kept

    @property
    def n_functions(self) -> int:
        return min(int(self.kept.sum()), int(self.moments.groups_present) - 1)

    def tables(self, training: Training, names: Names) -> Output:
        """The method's own result tables and notes."""
        return iter(())

    def settings(self) -> dict[str, Any]:
        """Amounts that the fit chose, for the report's settings."""
        return {}

    def findings(self) -> list[Message]:
        """What a reader of the summary must know of this fit."""
        return []

    def described(self, method: "Method") -> list[Message]:
        """For the methods section: the sentences of the method that made it, as it turned out."""
        message = _(
            "The estimates maximised Firth's penalised likelihood ({source}).", source=_FIRTH
        )
        return [*method.described(), *([message] if self.penalised else [])]

    def rule_in_words(self) -> list[Message]:
        return []

    def leave_one_out(self, training: Training) -> LeftOutEvidence | None:
        """In closed form. Without it, validation is by folds."""
        return None

    def under_shuffles(self, x: Floats) -> ShuffledLinearRule | None:
        """Leave-one-out under many shuffles of the groups at once. Without it, each is refitted."""
        return None

    @property
    def chosen(self) -> "Method | None":
        """The method whose rule this is, if the fit chose among several."""
        return None

    @property
    def gaussian(self) -> GaussianFit | None:
        """The normal model, for a rule that rests on one."""
        return None

    @property
    def geometry(self) -> GaussianFit | None:
        """The model whose covariance defines the canonical functions, if not the pooled one."""
        return None

    @property
    def distances(self) -> Distances | None:
        """What a rule with no probabilities compares."""
        return None

    @property
    def penalised(self) -> bool:
        """Whether the estimate is Firth's."""
        return False


class Method:
    """A subclass is a frozen dataclass, whose fields are the declared options that it takes."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    name: str
    label: Message  # a word or two
    about: Message  # a line, for someone who is choosing
    title = _("Classification of {group}")
    # The title of each of its own tables and a line on how to read it, by the table's id.
    captions: Mapping[str, tuple[Message, Message]] = {}

    has_probabilities = True  # and so takes priors and costs
    # Which covariance matrices its moments must give: pooled, separate, average or identity.
    covariance = "pooled"
    shrinkage: float | str = 0.0
    functions: int | None = None
    assumes_normality = False
    uses_canonical_functions = False  # or else they only describe the groups
    most_groups = math.inf
    takes_missing = False  # as they are, in place of filled values
    selects_by_f = True  # or else by likelihood ratio
    # Another library's classifier: it gets every variable, runs in one thread and is not saved.
    external = False

    def fit(self, training: Training, start: Fit | None = None) -> Fit:
        """Raises FitError. `start`, a fit to similar cases, may save time but changes nothing."""
        raise NotImplementedError

    @classmethod
    def option_names(cls) -> tuple[str, ...]:
        decision = DECISION_OPTIONS if cls.has_probabilities else ()
        return (*decision, *(option.name for option in fields(cls)))

    def options(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self.option_names() if name in vars(self)}

    def described(self) -> list[Message]:
        """For a paper's methods section, in the past tense. A `Reference` value gets listed."""
        return [_("Cases were classified by this method: {method}.", method=self.label)]

    def check(self, training: Training, *, selecting: bool) -> None:
        """Refuse faults of the options or the whole table, which no sample could escape."""

    def criterion(self, training: Training) -> Criterion:
        """What stepwise selection tests."""
        return WilksCriterion(training.moments, training.terms, training.design_effects)

    def in_folds(
        self, training: Training, count: int, weigh: Callable[[Block, Ints], Floats]
    ) -> Sequence["Method"]:
        """The method for each fold. Override it to let the folds share work.

        `weigh` gives a block's (folds, rows) weights in the training parts of the folds asked for.
        """
        return [self] * count

    def alternative(self) -> "Method | None":
        """The method to validate beside this one when Box's test rejects equal covariances."""
        return None

    def fit_samples(self, samples: Samples, candidates: Bools | None, skip: Bools) -> Batch:
        """Fit each sample that is not to be skipped. Override it to fit them all at once."""
        fits: list[Fit | None] = []
        for index, training in enumerate(samples):
            chosen = None if candidates is None else candidates[index]
            try:
                fits.append(None if skip[index] else self.fit(replace(training, candidates=chosen)))
            except FitError:
                fits.append(None)
        penalised = np.array([fit is not None and fit.penalised for fit in fits])
        return Batch.of_rules(
            [fit.rule if fit else None for fit in fits], samples.n_groups, penalised
        )


@dataclass(frozen=True)
class Fitted:
    """The outcome of the whole procedure."""

    training: Training
    selection: Selection | None
    fit: Fit
