"""Select variables, fit, choose a cut-off: all that validation must do again in each fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from discrim.errors import FitError, OptionError, suggestion
from discrim.fitting.method import Fit, Fitted, Method
from discrim.fitting.samples import Batch, Samples
from discrim.fitting.training import Training, scatter_form
from discrim.i18n import _
from discrim.numerics.arrays import Bools
from discrim.numerics.cases import Cases
from discrim.numerics.moments import Form
from discrim.numerics.screening import screen
from discrim.numerics.selection import Selection, select
from discrim.options.method import Stepwise

_ALL_CONSTANT = _("Every predictor is constant. Choose columns whose values vary.")


@dataclass(frozen=True)
class Procedure:
    method: Method
    stepwise: Stepwise | None = None
    keep: tuple[int, ...] = ()  # the positions of the terms that selection must keep
    choose_cutoff: Callable[[Method, Training, Fit], float | None] | None = None

    @classmethod
    def of(
        cls, method: Method, stepwise: Stepwise | None, term_columns: Sequence[Sequence[str]]
    ) -> "Procedure":
        if stepwise is None or method.external:
            return cls(method)
        if stepwise.by_f and not method.selects_by_f:
            message = _("Logistic selection has no F. Use {--p-enter} and {--p-remove}.")
            raise OptionError(message, "f_enter")
        terms = {name: term for term, names in enumerate(term_columns) for name in names}
        for name in stepwise.keep:
            if name not in terms:
                message = _(
                    "{--keep} names '{name}', which is not among the predictors. {hint}",
                    name=name,
                    hint=suggestion(name, terms),
                )
                raise OptionError(message, "keep")
        return cls(method, stepwise, tuple(dict.fromkeys(terms[name] for name in stepwise.keep)))

    def scatter_form(self, cases: Cases, n_rows: int | None = None) -> Form:
        """`n_rows` is for samples that repeat the cases' rows."""
        shape = n_rows or cases.n_rows, cases.n_variables, cases.n_groups
        separate = self.method.covariance in ("separate", "average")
        return scatter_form(*shape, separate=separate, selecting=self.stepwise is not None)

    def select(self, training: Training) -> Selection | None:
        if self.stepwise is None:
            return None
        training.screen(drop_collinear=False)
        return select(self.method.criterion(training), training.terms, self.stepwise, self.keep)

    def fit(self, training: Training, start: Fit | None = None) -> Fitted:
        """With no variable left, the rule gives no evidence."""
        if self.choose_cutoff:  # A fold must not see the cut-off that all the cases chose.
            training = replace(training, decision=replace(training.decision, cutoff=None))
        if selection := self.select(training):
            training = replace(training, candidates=selection.variables)
        fit = self.method.fit(training, start)
        if self.choose_cutoff and training.moments.counts.all():
            cutoff = self.choose_cutoff(self.method, training, fit)
            training = replace(training, decision=replace(training.decision, cutoff=cutoff))
        return Fitted(training, selection, fit)

    def check(self, training: Training) -> None:
        """Refuse faults of the options or the whole table, which no sample could escape."""
        if screen(training.moments, drop_collinear=False).constant.all():
            raise FitError(_ALL_CONSTANT)
        self.method.check(training, selecting=self.stepwise is not None)


def fit_samples(procedures: Sequence[Procedure], samples: Samples) -> list[Batch]:
    """Methods that select by one criterion make the same choice, so they share it."""
    selections: dict[bool, tuple[Bools, Bools]] = {}
    batches = []
    for procedure in procedures:
        samples.checkpoint()
        method, candidates, stopped = procedure.method, None, np.zeros(len(samples), dtype=bool)
        if procedure.stepwise is not None:
            if method.selects_by_f not in selections:
                selections[method.selects_by_f] = _select_in_each(procedure, samples)
            candidates, stopped = selections[method.selects_by_f]
        # Moments in the factored form have no batch axis, so they take the plain loop.
        owner = Method if samples.moments.form == "factored" else type(method)
        batches.append(owner.fit_samples(method, samples, candidates, stopped))
    return batches


def _select_in_each(procedure: Procedure, samples: Samples) -> tuple[Bools, Bools]:
    """The chosen variables (f, p), and the samples in which selection stopped."""
    chosen = np.zeros(samples.mean.shape, dtype=bool)
    stopped = np.zeros(len(samples), dtype=bool)
    for index, training in enumerate(samples):
        try:
            selection = procedure.select(training)
        except FitError:
            stopped[index] = True
        else:
            assert selection is not None
            chosen[index] = selection.variables
    return chosen, stopped


def require_variables(fitted: Fitted) -> None:
    """A fold can decide by priors alone, but such a model is of no use to anyone."""
    if fitted.fit.kept.any():
        return
    if fitted.selection is None:
        raise FitError(_ALL_CONSTANT)
    message = _(
        "Stepwise selection chose no variable: none separates the groups at this threshold. "
        "Loosen it, as with {--p-enter 0.15} {--p-remove 0.2}, or leave out {--stepwise}."
    )
    raise FitError(message)


def check_functions(fit: Fit, wanted: int | None) -> None:
    if wanted is not None and wanted > fit.n_functions:
        message = _(
            "These groups and variables give {available} canonical functions, not {wanted}. "
            "Ask for fewer.",
            available=fit.n_functions,
            wanted=wanted,
        )
        raise OptionError(message, "functions")
