"""Logistic regression: maximum likelihood, or Firth's estimate where the groups are separated.

Read `newton` first: it is the whole method for two groups. Then `fitting` chooses the estimate.

    the model     problem, likelihood, objective, inversion
    estimates     search, maximum_likelihood, separation, firth, starts
    results       inference, profile, criterion
    speed         rows, tiles, subsample, prefixes, folds, quadratic

Shapes: b fits, g groups, k = g - 1 equations, d = 1 + the variables in play (the constant comes
first), q = k d coefficients and m rows. A fit's `Coordinates` name its reference group.
"""

from discrim.numerics.logistic.criterion import LikelihoodCriterion
from discrim.numerics.logistic.fitting import LogisticFit, fit_logistic
from discrim.numerics.logistic.folds import SharedFolds
from discrim.numerics.logistic.prefixes import LogisticBatch, fit_logistic_prefixes
from discrim.numerics.logistic.separation import Separation

__all__ = [
    "LikelihoodCriterion",
    "LogisticBatch",
    "LogisticFit",
    "Separation",
    "SharedFolds",
    "fit_logistic",
    "fit_logistic_prefixes",
]
