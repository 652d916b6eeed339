"""Turn the options and the data into an experiment, refusing what no sample could fit."""

from collections.abc import Sequence
from dataclasses import replace

from discrim.fitting.method import Method
from discrim.fitting.procedure import Procedure
from discrim.fitting.training import Training
from discrim.i18n import Message
from discrim.numerics.decision import Decision
from discrim.numerics.moments import gather_moments
from discrim.numerics.screening import screen
from discrim.options.decision import Costs, cost_matrix
from discrim.options.method import Stepwise
from discrim.options.study import Resampling
from discrim.validation.nested import Experiment
from discrim.validation.population import Population
from discrim.validation.resampling import Design
from discrim.workflows.accounting import dropped_by_rank
from discrim.workflows.inputs import Inputs


def set_up(
    inputs: Inputs,
    resampling: Resampling,
    methods: Sequence[Method],
    stepwise: Stepwise | None,
    priors: tuple[str, ...],
    costs: Costs,
) -> tuple[Experiment, list[tuple[str, Message]]]:
    """The experiment, and the columns and variables that it cannot use, with the reasons."""
    schema, cases = inputs.labelled.schema, inputs.labelled.cases
    sampling = inputs.labelled.sampling
    procedures = tuple(Procedure.of(method, stepwise, schema.term_columns) for method in methods)
    charges = cost_matrix(costs, schema.groups)
    population = Population.collect(cases, sampling.weighted)
    forms = {procedure.scatter_form(cases, len(population.y)) for procedure in procedures}
    moments = gather_moments(cases, max(forms, key=["factored", "pooled", "separate"].index))
    test_cases = inputs.read_test_cases(schema.with_moments(moments))
    test = None if test_cases is None else Population.collect(test_cases, sampling.weighted)
    design = Design.of(resampling, population, test)

    decision = Decision.of(moments.counts, None, charges)
    whole = Training(cases, moments, decision, schema.groups, schema.terms, resampling.seed)
    whole = replace(whole, sampling=sampling)
    for procedure in procedures:
        procedure.check(whole)
    experiment = Experiment(design, procedures, priors, replace(whole, source=None))

    ours = [method for method in methods if not method.external]
    screens_all = stepwise is None and any(not method.shrinkage for method in ours)
    by_rank = dropped_by_rank(moments, screen(moments, drop_collinear=screens_all))
    dropped = [(schema.variables[index], reason) for index, reason in by_rank.items()]
    return experiment, [*inputs.labelled.dropped, *dropped]
