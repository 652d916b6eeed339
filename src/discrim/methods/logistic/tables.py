"""The coefficients and tests of a logistic model."""

from dataclasses import replace

import numpy as np

from discrim.data.columns.design_matrix import columns_among
from discrim.errors import some_of
from discrim.fitting.method import Names
from discrim.fitting.training import Training
from discrim.i18n import Message, _
from discrim.numerics.bartlett import bartlett_factor
from discrim.numerics.calibration import hosmer_lemeshow
from discrim.numerics.cases import SharedPass
from discrim.numerics.decision import Decision
from discrim.numerics.logistic import LogisticFit, Separation
from discrim.numerics.logistic.inference import Coefficients, Inference
from discrim.numerics.tails import chi2_tail, two_sided_normal_tail
from discrim.numerics.threads import single_threaded_blas
from discrim.tables import Note, Output, Table, as_column
from discrim.validation.schemes import Resubstitution, tally_of

_MOST_JOINT_SEPARATIONS = 2
_MOST_ROWS_FOR_BARTLETT = 2000


def logistic_tables(fit: LogisticFit, reference: int, training: Training, names: Names) -> Output:
    with single_threaded_blas():
        inference = Inference(training.cases, fit, reference)
        bartlett = _bartlett(fit, training, names)
        output = [
            *_separation_notes(names, inference.separations),
            # With subjects or a survey, the intervals are replaced or withheld.
            *_coefficients(names, inference, fit.firth and training.sampling.independent),
            *_model_fit(names.groups[reference], inference, fit.firth, bartlett),
            *_term_tests(names, inference, fit.firth),
        ]
    yield from output
    if len(names.groups) == 2:
        yield from _hosmer_lemeshow(fit, training)


def _separation_notes(names: Names, separations: list[Separation]) -> Output:
    """Variables that each split the same groups share a note."""
    singly: dict[tuple[int, ...], list[str]] = {}
    jointly: dict[tuple[str, ...], tuple[int, ...]] = {}
    for separation in separations:
        found = _variable_names(names, separation.variables)
        if len(found) == 1:
            singly.setdefault(separation.groups, []).extend(found)
        else:
            jointly.setdefault(tuple(found), separation.groups)
    findings = [(_each_of(found), groups) for groups, found in singly.items()]
    for together, groups in list(jointly.items())[:_MOST_JOINT_SEPARATIONS]:
        findings.append(
            (_("These variables do so together: {names}.", names=some_of(together)), groups)
        )
    for cause, groups in findings:
        yield Note("logistic_fit", "separation", _separation_text(names, groups, cause))


def _each_of(found: list[str]) -> Message:
    if len(found) == 1:
        return _("The variable that does so is {name}.", name=found[0])
    return _("Each of these variables does so: {names}.", names=some_of(found))


def _separation_text(names: Names, groups: tuple[int, ...], cause: Message) -> Message:
    found = some_of(names.groups[list(groups)])
    if len(groups) == len(names.groups):
        return _(
            "Separation: the data tell the groups {groups} apart without error in some or all "
            "cases, so no maximum-likelihood estimate exists. {cause}",
            groups=found,
            cause=cause,
        )
    return _(
        "Separation: the data tell {groups} from the other groups without error in some or all "
        "cases, so no maximum-likelihood estimate exists. {cause}",
        groups=found,
        cause=cause,
    )


def _variable_names(names: Names, variables: tuple[int, ...]) -> list[str]:
    """All of a column's indicators together stand for its first level: the column is named."""
    found: list[str] = []
    for term, column in zip(names.schema.terms, names.columns, strict=True):
        involved = [variable for variable in variables if term.start <= variable < term.stop]
        whole = len(involved) == term.stop - term.start > 1 and term.categorical
        found += [column] if whole else list(names.variables[involved])
    return found


def _coefficients(names: Names, inference: Inference, profile: bool) -> Output:
    source, coefficients = "logistic_coefficients", inference.coefficients(profile=profile)
    z = coefficients.estimate / coefficients.se
    with np.errstate(over="ignore"):
        odds, low, high = np.exp([coefficients.estimate, coefficients.low, coefficients.high])
    table = Table.of(
        group=names.groups[inference.groups, None],
        variable=as_column([None, *names.variables[inference.variables]]),
        estimate=coefficients.estimate,
        se=coefficients.se,
        z=z,
        p=two_sided_normal_tail(z),
        odds_ratio=odds,
        odds_low=low,
        odds_high=high,
        low=coefficients.low,
        high=coefficients.high,
    )
    yield source, table
    if profile:
        yield Note(source, "intervals", _interval_text(coefficients))
    if not coefficients.settled:
        text = _(
            "The penalised likelihood has so many local maxima that some intervals may be too "
            "narrow. Use fewer variables or merge small groups."
        )
        yield Note(source, "profile_unsettled", text)
    if np.isinf([odds, low, high]).any():
        text = _("An odds ratio or limit too large to write as a number is left empty.")
        yield Note(source, "odds_overflow", text)
    if np.isnan([low, high]).any():
        text = _("A limit is left empty where the profile likelihood could not be followed to it.")
        yield Note(source, "profile_failed", text)


def _interval_text(coefficients: Coefficients) -> Message:
    if coefficients.profiled.all():
        return _(
            "The intervals come from the profile of the penalised likelihood. Where Wald's p "
            "disagrees with an interval, trust the interval."
        )
    if coefficients.profiled.any():
        return _(
            "The intervals of the variables that separate the groups come from the profile of the "
            "penalised likelihood. In a model this large, the others are Wald's."
        )
    return _(
        "This model is too large for profile-likelihood intervals. These are Wald's, which are "
        "unreliable for a variable that separates the groups."
    )


def _bartlett(fit: LogisticFit, training: Training, names: Names) -> float | None:
    """Rare indicators of missing values make the likelihood-ratio test too ready to reject."""
    plain = not fit.firth and training.sampling.independent
    small = training.cases.n_rows <= _MOST_ROWS_FOR_BARTLETT
    if not (plain and small and fit.kept[names.schema.flags].any()):
        return None
    rows, counts = training.rows(), training.moments.counts
    return max(bartlett_factor(rows.x[:, fit.kept], rows.weight_array(), counts / counts.sum()), 1)


def _model_fit(reference: str, inference: Inference, firth: bool, bartlett: float | None) -> Output:
    model = inference.model_fit()
    table = Table.of(
        estimator="firth" if firth else "ml",
        reference=reference,
        log_likelihood=model.log_likelihood,
        chi2=model.chi2,
        df=model.df,
        p=chi2_tail(model.chi2 / (bartlett or 1), model.df),
        aic=model.aic,
        bic=model.bic,
        mcfadden=model.mcfadden,
        nagelkerke=model.nagelkerke,
    )
    yield "logistic_fit", table
    if firth:
        text = _("The model's test uses Firth's penalised likelihood; its other measures do not.")
        yield Note("logistic_fit", "penalised_test", text)
    if bartlett:
        text = _("The p-value has Bartlett's correction for the rare indicators of missing values.")
        yield Note("logistic_fit", "bartlett", text)


def _term_tests(names: Names, inference: Inference, firth: bool) -> Output:
    columns = columns_among(names.schema, inference.variables)
    source, tests = "logistic_terms", inference.term_tests(list(columns.values()))
    table = Table.of(
        variable=list(columns),
        chi2=tests.chi2,
        df=tests.df,
        p=chi2_tail(tests.chi2, tests.df),
    )
    yield source, table
    if tests.penalised:
        yield Note(source, "penalised_test", _("These tests use Firth's penalised likelihood."))
    elif firth:
        text = _("In a model this large, these tests use the likelihood without Firth's penalty.")
        yield Note(source, "plain_test", text)
    if np.isnan(tests.chi2).any():
        text = _("A test is left empty where the model without the variable did not converge.")
        yield Note(source, "not_converged", text)


def _hosmer_lemeshow(fit: LogisticFit, training: Training) -> Output:
    """Of the plain fit, whatever the priors."""
    source, counts = "hosmer_lemeshow", training.moments.counts
    plain = Resubstitution(replace(training, decision=Decision.of(counts)), fit.rule)
    tally = tally_of(plain, SharedPass(training.cases))()
    ranked = tally.ranking(1)
    chi2, df = hosmer_lemeshow(ranked)
    yield source, Table.of(validation="training", chi2=chi2, df=df or np.nan, p=chi2_tail(chi2, df))
    if not df:
        text = _("The test is undefined: the fitted probabilities form fewer than three classes.")
        yield Note(source, "too_few_classes", text)
    elif ranked.binned:
        text = _("With this many cases, the test is computed from finely binned probabilities.")
        yield Note(source, "binned", text)
