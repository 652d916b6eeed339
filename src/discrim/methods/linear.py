"""The Bayes rule for normal groups with one covariance (Welch 1939; Rao 1948).

The evidence for group k is -(x - m_k)' S^-1 (x - m_k) / 2. Less the term that all groups share,
that is linear in x: x' S^-1 m_k - m_k' S^-1 m_k / 2.
"""

from dataclasses import dataclass

import numpy as np

from discrim.fitting.method import Method, Names
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.methods import METHODS
from discrim.methods.descriptions import FISHER, RAO
from discrim.methods.normal import NormalFit, NormalMethod
from discrim.numerics.distances import SharedDistances
from discrim.tables import Note, Output, Table, as_column


@dataclass(frozen=True)
class Linear(NormalMethod):
    name = "linear"
    label = _("Linear")
    about = _("The usual discriminant analysis. The groups share one covariance matrix.")
    title = _("Linear discriminant analysis of {group}")
    uses_canonical_functions = True

    shrinkage: float | str = 0.0
    robust: bool = False

    def described(self) -> list[Message]:
        message = _(
            "Linear discriminant analysis ({fisher}; {rao}) took the groups as normal, with one "
            "covariance matrix.",
            fisher=FISHER,
            rao=RAO,
        )
        return [message, *super().described()]

    def alternative(self) -> Method | None:
        return None if self.robust else METHODS["quadratic"](**self.options())

    def tables(self, fit: NormalFit, training: Training, names: Names) -> Output:
        """Also the textbook's classification functions, about the data's own origin."""
        yield from super().tables(fit, training, names)
        zero = np.zeros(fit.moments.n_variables)
        distances = SharedDistances(
            zero, fit.model.moments.means_about(zero), fit.model.metric.whitening
        )
        functions = distances.rule(training.decision.log_priors)
        table = Table.of(
            group=names.groups[:, None],
            variable=as_column([*names.variables[fit.kept], None]),
            coefficient=np.column_stack([functions.weights[:, fit.kept], functions.offsets]),
        )
        yield "classification_functions", table
        if np.isinf(functions.offsets).any():
            text = _("A group with a prior of 0 has a constant of minus infinity.")
            yield Note("classification_functions", "zero_prior", text)
