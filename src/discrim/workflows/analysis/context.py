"""What every builder of tables works from."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from discrim.data import Schema
from discrim.fitting.method import Fit, Fitted, Method, Names
from discrim.fitting.procedure import Procedure
from discrim.fitting.training import Training, is_wide
from discrim.numerics.arrays import Bools, Floats, Ints
from discrim.numerics.canonical import Canonical, canonical_functions
from discrim.numerics.cases import Cases
from discrim.numerics.decision import Decision
from discrim.numerics.distances import Distances
from discrim.numerics.gaussian import CovarianceModel, GaussianFit, fit_gaussian
from discrim.numerics.moments import Moments


@dataclass(frozen=True)
class Context(Names):
    procedure: Procedure
    fitted: Fitted

    @property
    def method(self) -> Method:
        return self.procedure.method

    @property
    def rule_method(self) -> Method:
        """The method whose rule scores: not the one asked for, if that chose among several."""
        return self.fit.chosen or self.method

    @property
    def fit(self) -> Fit:
        return self.fitted.fit

    @property
    def training(self) -> Training:
        """Before selection, as each fold starts from it."""
        return replace(self.fitted.training, candidates=None)

    @property
    def cases(self) -> Cases:
        return self.fitted.training.cases

    @property
    def decision(self) -> Decision:
        return self.fitted.training.decision

    @cached_property
    def kept(self) -> Ints:
        """The positions of the variables in the model."""
        return np.flatnonzero(self.fit.kept)

    @cached_property
    def _model_columns(self) -> Bools:
        starts = [term.start for term in self.schema.terms]
        return np.logical_or.reduceat(self.fit.kept, starts)

    @cached_property
    def model_schema(self) -> Schema:
        """New cases are asked only for the columns that the model uses."""
        return self.schema.subset(compress(self.schema.term_names, self._model_columns))

    @cached_property
    def model_variables(self) -> Ints:
        """The positions of those columns' variables, dropped indicators included."""
        sizes = [term.stop - term.start for term in self.schema.terms]
        return np.flatnonzero(self._model_columns.repeat(sizes))

    @cached_property
    def moments(self) -> Moments:
        """Of the variables in the model."""
        return self.fit.moments.subset(self.kept)

    @cached_property
    def has_filled_cases(self) -> bool:
        return any(column.filled for column in self.schema.predictors)

    @property
    def counts(self) -> Floats:
        return self.fit.moments.counts

    @property
    def df(self) -> float:
        return float(self.fit.moments.within_df)

    def _pooled_fit(self, shrinkage: float | str) -> GaussianFit | None:
        own, model = self.fit.gaussian, CovarianceModel(shrinkage=shrinkage)
        if own and own.model == model:
            return own
        fit = fit_gaussian(self.fit.moments, model, self.fit.kept, self.schema.terms)
        return None if fit.failed or fit.screening.collinear.any() else fit

    @cached_property
    def plain(self) -> GaussianFit | None:
        """The fit with S as it is, on which all tests rest; None if S is singular."""
        return self._pooled_fit(0.0)

    @cached_property
    def geometry(self) -> GaussianFit | None:
        """The fit whose covariance defines canonical functions and distances between groups."""
        if self.fit.geometry is None and self.plain is None and self.rule_method.shrinkage:
            return self._pooled_fit(self.rule_method.shrinkage)
        return self.fit.geometry or self.plain

    def moments_of(self, fit: GaussianFit) -> Moments:
        """Of the variables in the model: a robust fit has its own."""
        return fit.moments.subset(self.kept) if fit.model.robust else self.moments

    def canonical_of(self, fit: GaussianFit) -> Canonical:
        return canonical_functions(self.moments_of(fit), fit.metric.whitening.subset(self.kept))

    @cached_property
    def canonical(self) -> Canonical | None:
        return None if self.geometry is None else self.canonical_of(self.geometry)

    @cached_property
    def mahalanobis(self) -> Distances | None:
        """The metric of typicality. With more variables than cases it would mean nothing."""
        if is_wide(float(self.fit.moments.total_count), len(self.kept)):
            return None
        own = self.fit.gaussian
        source = own if own and own.model.kind != "identity" else self.plain
        return None if source is None else source.metric
