"""--terms and --base-level."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import analyze, assert_same_tables, frame, note_codes, posteriors, random_cases, values
from numpy.testing import assert_allclose

import discrim
from discrim.errors import DataError, OptionError
from discrim.report.content.effects import effects
from discrim.report.content.facts import Facts

R = json.loads((Path(__file__).parent / "r" / "terms.json").read_text())
TERMS = ["log(Income)", "Age^2", "sqrt(Seniority)", "log(Assets+1)", "Amount/Price", "Time:Job"]
IN_R = {"Age^2": "I(Age^2)", "Amount/Price": "I(Amount/Price)", "log(Assets+1)": "log(Assets + 1)"}
LOGISTIC = {"method": "logistic", "reference": "bad", "folds": 2}


@pytest.fixture(scope="module")
def credit(examples):
    return pl.read_csv(examples / "credit.csv").drop_nulls()


@pytest.fixture(scope="module")
def fitted(credit):
    options = {"variables": "Income", "terms": TERMS, "base_level": "Job=partime"}
    return discrim.analyze(credit, "Status", **options, **LOGISTIC)


@pytest.fixture(scope="module")
def data():
    x, y = random_cases(0, (60, 60))
    return frame(np.exp(x / 3), y, c=["u", "v", "w"] * 40)


def test_estimates_and_errors_are_those_of_glm(fitted):
    table = fitted.tables["logistic_coefficients"].select("variable", "estimate", "se")
    ours = {
        IN_R.get(name, name or "(Intercept)").replace("=", ""): rest for name, *rest in table.rows()
    }
    assert ours == {name: pytest.approx(pair, rel=1e-6) for name, pair in R["estimates"].items()}


def test_a_saved_model_takes_raw_columns(fitted, credit, tmp_path):
    fitted.model.save(tmp_path / "m.json")
    scored = discrim.load(tmp_path / "m.json").predict(credit.head(20))
    assert_allclose(scored["p_good"], R["fitted"], rtol=1e-8)


def test_a_column_is_tested_whole(fitted):
    tests = {name: (chi2, df) for name, chi2, df, _p in fitted.tables["logistic_terms"].rows()}
    for column, df in {"Age": 2, "Time": 4, "Job": 6, "Price": 2}.items():
        assert tests[column] == pytest.approx((R["tests"][column], df))


def test_a_column_in_several_terms_has_no_odds_ratio(fitted):
    table = fitted.tables["logistic_coefficients"].drop_nulls(["variable", "odds_ratio"])
    assert set(table["variable"]) == {"log(Income)", "sqrt(Seniority)", "log(Assets+1)"}
    assert "several_terms" in note_codes(fitted, "logistic_coefficients")


def test_a_spline_is_the_natural_spline_of_r(credit):
    analysis = discrim.analyze(
        credit, "Status", variables="Income", terms="spline(Age)", **LOGISTIC
    )
    income = values(analysis, "logistic_coefficients", "estimate", "se", variable="Income")
    assert_allclose(income[0], R["spline"]["income"], rtol=1e-6)
    assert_allclose(posteriors(analysis, credit.head(20))[:, 1], R["spline"]["fitted"], rtol=1e-8)
    test = values(analysis, "logistic_terms", "chi2", "df", variable="Age")
    assert_allclose(test[0], [R["spline"]["test"], 3], rtol=1e-6)


def test_an_effect_is_what_predict_gives_a_typical_case(fitted, credit):
    columns = [name for name in fitted.model.schema.columns if name != "Job"]
    typical = credit.select(pl.col(columns).median(), Job=pl.lit("fixed"))
    found = {effect.column.name: effect for effect in effects(Facts(fitted.results))}
    assert found.keys() == {*columns, "Job"}
    for name, line in (("Income", 0), ("Age", 0), ("Time", found["Time"].lines.index("Job=fixed"))):
        cases = typical.drop(name).join(pl.DataFrame({name: found[name].values}), how="cross")
        assert_allclose(found[name].probabilities[line].T, posteriors(fitted, cases))
    assert found.keys() <= {text.get_text() for text in fitted.plot("effects").axes[0].texts}


def test_terms_equal_columns_made_by_hand(data):
    by_hand = data.with_columns(
        pl.col("x1").log(), a=pl.col("x2") ** 3, b=pl.col("x2") / pl.col("x3")
    )
    analysis = analyze(data, terms=["log(x1)", "x2^3", "x2/x3"], method="quadratic")
    assert_same_tables(analysis, analyze(by_hand, method="quadratic"), ["manova", "performance"])


@pytest.mark.parametrize(
    ("options", "variables"),
    [
        ({"terms": [" LOG( X1 ) ", "x1"]}, ("x1", "log(x1)", "x2")),
        ({"terms": ["x1*x2", "x2:x1"]}, ("x1", "x2", "x1:x2")),
        ({"terms": "spline(x1, 3)"}, ("x1", "spline(x1)1", "x2")),
        ({"terms": "log(x1)^2"}, ("x1", "log(x1)^2", "x2")),
        ({"terms": "x2/x3", "exclude": "x3"}, ("x1", "x2", "x2/x3")),
        ({"terms": "sqrt(km/h: top)"}, ("x1", "x2", "sqrt(km/h: top)")),
        ({"terms": "x1:km/h: top"}, ("x1", "km/h: top", "x1:km/h: top", "x2")),
    ],
)
def test_the_variables_of_terms(data, options, variables):
    data = data.with_columns((pl.col("x3") + 1).alias("km/h: top"))
    assert analyze(data, variables=["x1", "x2"], **options).model.schema.variables == variables


def test_selection_takes_a_column_with_all_its_terms():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 4))
    data = frame(x, x[:, 0] ** 2 + rng.normal(size=300) > 1)
    analysis = analyze(data, terms=["x1^2", "x2:x3"], stepwise="both", p_enter=0.001, keep="x3")
    assert analysis.model.schema.variables == ("x1", "x1^2", "x2", "x3", "x2:x3")
    assert list(analysis.tables["stepwise"]["variable"]) == ["x1"]


def test_the_base_level_changes_coefficients_and_no_probability(data):
    other = analyze(data, base_level={"c": "W"}, terms="x1:c")
    assert {"c=u", "c=v", "x1:c=u"} < set(other.model.schema.variables)
    assert_allclose(posteriors(other, data), posteriors(analyze(data, terms="x1:c"), data))


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"terms": "log(x11)"}, "names 'x11', which is not a column. Did you mean 'x1'"),
        ({"terms": "exp(x1)"}, "not a term"),
        ({"terms": "x1^0.5"}, "not a term"),
        ({"terms": "__import__('os')"}, "not a column"),
        ({"terms": "x1:" * 400 + "x1"}, "not a term"),
        ({"terms": "x1:x1"}, "twice"),
        ({"terms": "log(c)"}, "holds categories"),
        ({"terms": "x1:group"}, "not a predictor"),
        ({"terms": "spline(two)"}, "too few for a spline"),
        ({"terms": ["spline(x1)", "spline(x1,5)"]}, "one spline"),
        ({"base_level": "c=z"}, "no level 'z'"),
        ({"base_level": "x1=1"}, "not a categorical predictor"),
        ({"base_level": "c"}, "with a level"),
    ],
)
def test_bad_options(data, options, text):
    with pytest.raises(OptionError, match=text):
        analyze(data.with_columns(two=pl.int_range(120) % 2), **options)


@pytest.mark.parametrize(("term", "value"), [("log(x1)", 0), ("sqrt(x1)", -1), ("x2/x1", 0)])
def test_a_value_outside_the_domain(data, term, value):
    bad = data.with_columns(data["x1"].clone().scatter(6, value))
    with pytest.raises(DataError, match=f"data row 7: .* is undefined where 'x1' is {value}"):
        analyze(bad, terms=term)
    analysis = analyze(data[10:], terms=term, test=bad[:10])
    assert values(analysis, "confusion", "count", validation="test").sum() == 9
    scored = analysis.model.predict(bad)
    assert scored["predicted"].is_null().arg_true().to_list() == [6]
    assert scored["note"][6] == f"{term} is undefined"
