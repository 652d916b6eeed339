"""The nearest centroid on the first canonical functions (Fisher 1936; Rao 1948)."""

from dataclasses import dataclass, replace

from discrim.i18n import Message, _
from discrim.methods.descriptions import FISHER, METRICS, RAO
from discrim.methods.normal import NormalMethod
from discrim.numerics.distances import Distances
from discrim.numerics.gaussian import GaussianFit
from discrim.numerics.whitening import MatrixWhitening
from discrim.options.values import choice


@dataclass(frozen=True)
class Fisher(NormalMethod):
    name = "fisher"
    label = _("Fisher")
    about = _("The nearest group centre on the canonical functions. No probabilities.")
    title = _("Fisher's discriminant analysis of {group}")
    has_probabilities = False
    uses_canonical_functions = True
    covariances = ("pooled", "average")

    covariance: str = "pooled"
    functions: int | None = None
    shrinkage: float | str = 0.0
    robust: bool = False

    def __post_init__(self) -> None:
        choice("covariance", self.covariance, self.covariances)

    def distances(self, model: GaussianFit) -> Distances:
        projection = MatrixWhitening(model.canonical.raw[..., : self.functions, :].mT)
        return replace(model.metric, whitening=projection)

    def geometry(self, model: GaussianFit) -> GaussianFit:
        return model

    def described(self) -> list[Message]:
        message = _(
            "Fisher's discriminant analysis ({fisher}; {rao}) assigned a case to the nearest "
            "centroid on the canonical functions (functions used: {count}; covariance: "
            "{covariance}).",
            fisher=FISHER,
            rao=RAO,
            count=self.functions or _("all"),
            covariance=METRICS[self.covariance],
        )
        return [message, *super().described()]

    def rule_in_words(self, n_functions: int) -> list[Message]:
        message = _(
            "A case goes to the group whose centroid is nearest to its canonical scores. Functions "
            "used: {count}.",
            count=n_functions,
        )
        return [message]
