"""Missing marks and codes, and columns with dirty cells."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
import pyreadstat
import pytest
from data.samples import all_cases, load, notes, outcome, reasons
from helpers import values

import discrim
from discrim.data import describe, open_table
from discrim.data.columns.fields import bind
from discrim.data.columns.schema import Column
from discrim.data.values.notation import Notation
from discrim.errors import DataError
from discrim.options.table import Columns

FAULTS = Path(__file__).parent / "faults"
N = 60
RNG = np.random.default_rng(0)
X = RNG.normal(50, 8, size=N).round(1)
GRADES = RNG.integers(1, 6, N)


def frame(**columns):
    return pl.DataFrame({"g": ["a", "b"] * (N // 2), "x": X} | columns, strict=False)


def spoiled(cells, *dirt, every=20):
    """Text if the dirt is."""
    cells = [str(cell) if isinstance(dirt[0], str) else cell for cell in np.asarray(cells).tolist()]
    for turn, row in enumerate(range(3, N, every)):
        cells[row] = dirt[turn % len(dirt)]
    return cells


@pytest.mark.parametrize(
    ("name", "options", "cases", "wilks"),
    [
        ("wild_code", {}, 78, 0.615387),
        ("question_marks", {"incomplete": "drop"}, 105, 0.724742),
        ("unknown_group", {}, 72, 0.677816),
        ("na_is_a_group", {"groups": ["AS", "EU", "NA"]}, 90, 0.401494),
        ("na_is_a_group", {"literal": "NA"}, 90, 0.401494),
        ("na_is_a_group", {"literal": "g=NA"}, 90, 0.401494),
    ],
)
def test_the_cases_are_those_of_the_clean_table(name, options, cases, wilks):
    analysis = discrim.analyze(FAULTS / f"{name}.csv", "g", **options)
    assert values(analysis, "cases", "count", status="used") == cases
    assert values(analysis, "manova", "value")[0] == pytest.approx(wilks, abs=1e-6)


def test_the_summary_says_what_was_taken_as_missing():
    assert "'NA' in g (30)" in discrim.analyze(FAULTS / "na_is_a_group.csv", "g").summary()
    assert "'99999999' in x (2)" in discrim.analyze(FAULTS / "wild_code.csv", "g").summary()


def test_na_among_words_is_a_value_where_the_format_has_nulls():
    data = pl.read_csv(FAULTS / "na_is_a_group.csv")
    assert load(data).schema.groups == ("AS", "EU", "NA")
    assert load(data, missing="NA").schema.groups == ("AS", "EU")
    labelled = load(frame(c=["EU", "NA", "AS"] * 20, v=spoiled(X + GRADES, "NA")))
    assert (labelled.schema.levels("c"), labelled.counts["missing"]) == (("AS", "EU", "NA"), 3)


def test_a_literal_mark_among_numbered_levels_is_encoded(write):
    path = write(frame(k=["1", "2", "NA"] * 20).write_csv())
    assert all_cases(load(path, categorical="k", literal="NA")).x[2, 1:].tolist() == [0, 1]
    assert load(path, "k", literal="NA").cases.y[:3].tolist() == [0, 1, 2]


def test_a_literal_mark_survives_the_marks_of_other_columns(write, tmp_path):
    data = frame(
        x=spoiled(X, "NA", every=40), c=["EU", "NA", "AS"] * 20, k=["1", "2", "2", "?"] * 15
    )
    path = write(data.write_csv())
    analysis = discrim.analyze(path, "g", literal=["NA", "k=?"], categorical="k")
    assert analysis.model.schema.variables == ("x", "c=EU", "c=NA", "k=2", "k=?")
    analysis.model.save(tmp_path / "model.json")
    assert discrim.load(tmp_path / "model.json").predict(path)["note"].count() == 2


@pytest.mark.parametrize(
    "mark", ["?", "null", "нет данных", "缺失", "неизвестно", "未知", "Unknown", "/", "--", "нд"]
)
def test_words_for_missing_among_numbers_and_groups(write, mark):
    data = frame(g=spoiled(["a", "b"] * 30, mark), v=spoiled(GRADES, mark, every=7)[::-1])
    labelled = load(write(data.write_csv()))
    assert (labelled.schema.groups, labelled.counts["no_group"]) == (("a", "b"), 3)
    assert labelled.schema.levels("v") is None


def test_unknown_is_a_level_of_a_predictor():
    assert load(frame(c=["no", "yes", "unknown"] * 20)).schema.levels("c")[1] == "unknown"


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        (spoiled(X, -9999), ("-9999",)),
        (spoiled(X, 998, 999), ("998", "999")),
        (spoiled(GRADES, 99), ("99",)),
        (spoiled(1000 * X, -999), ("-999",)),
        (np.float32(spoiled(X, 999.9)), ("999.9",)),
        (spoiled(np.arange(N) % 11, 77, 88, 99), ("77", "88", "99")),
        (spoiled(20 + GRADES, 88), ()),
        (spoiled(X / 10, 88), ()),
        (spoiled(X, 99), ()),
        (spoiled(1000 * X, 99999), ()),
        (spoiled(1010 + GRADES, 999), ()),
        ([199, 299, 999] * 20, ()),
        (spoiled(np.zeros(N), 999), ()),
    ],
)
def test_codes_far_from_the_other_values(cells, codes):
    labelled = load(frame(v=cells))
    assert labelled.schema.predictors[1].missing == codes
    assert labelled.counts["missing"] == 3 * bool(codes)
    assert load(frame(v=cells), literal=[f"v={code}" for code in codes]).counts["missing"] == 0


@pytest.mark.parametrize(
    "prices", [[19, 29, 49, 999], [0.99, 1.99, 4.99, 99.99], [190, 290, 490, 9999]]
)
def test_a_price_among_others_that_end_in_nine_is_a_value(prices):
    labelled = load(frame(v=np.repeat(prices, N // 4)))
    assert (labelled.counts["used"], all_cases(labelled).x[:, 1].max()) == (N, prices[-1])
    assert "missing_codes" not in notes(labelled)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v", spoiled([10, 25, 50] * 20, 999)),
        ("v", spoiled([0, 25, 50, 100] * 15, 999)),
        ("v", spoiled([0.99, 1.99, 4.99] * 20, 999.0)),
        ("unit_price", spoiled(X, 999)),
        ("Цена", spoiled(GRADES, 999)),
    ],
)
def test_a_far_number_that_may_be_an_amount_must_be_named(write, stream, streamed, name, cells):
    if streamed:
        stream(300)
    path = write(frame(**{name: cells}).write_csv())
    with pytest.raises(DataError, match=f"'{name}=999' to `missing`.* to `literal`"):
        load(path)
    assert load(path, missing=f"{name}=999").counts["missing"] == 3
    assert load(path, literal=f"{name}=999").counts["missing"] == 0
    assert load(path, exclude=name).counts["used"] == N


def test_what_settles_a_far_number_beside_a_few_amounts():
    few = [10, 25, 50] * 20
    assert load(frame(age=spoiled(few, 999))).counts["missing"] == 3
    assert load(frame(v=spoiled(few, 999), u=spoiled(GRADES, 999))).schema.column("v").missing
    for cells in (spoiled(few, 999_999), spoiled(few, -999), spoiled(20 + GRADES, 999)):
        assert load(frame(v=cells)).counts["missing"] == 3


@pytest.mark.parametrize(
    ("cells", "groups", "doubtful"),
    [
        ([1, 2, 3, 4, -8, -3], "1 2 3 4", None),
        ([0, 1, -8], "0 1", None),
        ([1, 2, 3, -3], "1 2 3", None),
        ([1, 2, 3, -1, -2, 99], "1 2 3", None),
        (["happy", "sad", "-8"], "happy sad", None),
        ([-1, 1], "-1 1", None),
        ([-1, 0, 1], "-1 0 1", None),
        ([-2, -1, 0, 1, 2], "-2 -1 0 1 2", None),
        ([4, 6, 8], "4 6 8", None),
        ([19, 29, 999], "19 29 999", None),
        ([-2, -1, 0, 1], "-2 -1 0 1", "-2, -1"),
        ([-2, -1, 1, 2], "-2 -1 1 2", "-2, -1"),
        ([-5, 0, 10], "-5 0 10", "-5"),
        ([1, 2, 9], "1 2 9", "9"),
        ([10, 30, 999], "10 30 999", "999"),
    ],
)
def test_codes_in_the_group_column(cells, groups, doubtful):
    data = frame(g=cells * (N // len(cells)))
    labelled = load(data)
    found = notes(labelled)
    assert labelled.schema.groups == tuple(groups.split())
    assert labelled.counts["no_group"] == N - N // len(cells) * len(groups.split())
    assert ("missing_codes" in found) == (labelled.counts["no_group"] > 0)
    assert f"no answer: {doubtful}." in found.get("doubtful_groups", "no answer: None.")
    literal = load(data, literal=cells)
    assert (len(literal.schema.groups), notes(literal)) == (len(cells), {})


@pytest.mark.parametrize("code", ["-1", "unknown"])
def test_a_group_that_an_option_names_is_no_code(code):
    data = frame(g=["a", "b", code] * (N // 3))
    assert discrim.analyze(data, "g").model.groups == ("a", "b")
    priors = dict.fromkeys(["a", "b", code], 1)
    for named in ({"priors": priors}, {"costs": {(code, "a"): 2}}, {"positive": code}):
        assert code in discrim.analyze(data, "g", **named).model.groups


def test_a_labelled_survey_with_undeclared_codes(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(
        frame(g=[1, 2, 1, 2, -8, 9] * 10, q=spoiled(GRADES, -8, -3), v=-GRADES - 3).to_pandas(),
        path,
        variable_value_labels={"g": {1: "yes", 2: "no", 9: "both", -8: "cannot say"}},
    )
    labelled = load(path)
    assert (labelled.schema.groups, labelled.counts["no_group"]) == (("yes", "no", "both"), 10)
    assert [column.missing for column in labelled.schema.predictors] == [(), ("-3", "-8"), ()]


def test_a_code_is_told_under_a_decimal_comma_and_among_numbered_groups():
    cells = [cell.replace(".", ",") for cell in spoiled(X, "999.9")]
    labelled = load(frame(g=[1, 2, 1, 2, 99] * 12, v=cells))
    assert labelled.schema.groups == ("1", "2")
    assert "'99' in g (12), '999,9' in v (3)" in notes(labelled)["missing_codes"]


def test_a_mark_that_a_model_knows_as_a_level_is_that_level():
    """As in the models of format 1, which took ? for a value."""
    field = bind(Column("c", ("?", "u")), "c", Notation())
    assert field.read(pl.DataFrame({"c": ["u", "?"]})).array.tolist() == [1, 0]


def test_a_guessed_code_is_the_same_everywhere_and_is_remembered(stream, tmp_path):
    path = FAULTS / "wild_code.csv"
    expected = load(path)
    discrim.analyze(path, "g").model.save(tmp_path / "model.json")
    new = pl.DataFrame({"x": [99999999.0, None], "z": [0.5, 0.5]})
    scored = discrim.load(tmp_path / "model.json").predict(new)
    assert scored.row(0) == scored.row(1)
    partitions = dd.from_pandas(pl.read_csv(path).to_pandas(), npartitions=5)
    stream(120)
    for found in (load(partitions), load(path)):
        assert (found.schema, outcome(found)) == (expected.schema, outcome(expected))
        assert notes(found) == notes(expected)


def test_the_overview_follows_the_options():
    table = open_table(frame(v=spoiled(GRADES, 99), k=spoiled(GRADES, 0)))
    *_others, v, k = describe(table, Columns.parse("g", missing="k=0", categorical="k"))
    assert (v.missing, k.missing, k.kind, k.values) == (3, 3, "categorical", tuple("12345"))


def test_negative_codes_that_recur_are_pointed_out():
    survey = frame(q1=spoiled(GRADES, -8, -9), q2=spoiled(GRADES[::-1], -9), scale=GRADES - 3)
    assert (
        "but -9, which surveys use for no answer: q1, q2." in notes(load(survey))["negative_codes"]
    )
    assert "negative_codes" not in notes(load(survey, literal=-9))
    scales = frame(u=GRADES - 3, v=GRADES[::-1] - 3, s=[-1, 1, 1] * 20, t=[-1, 1, 1, 1] * 15)
    assert "negative_codes" not in notes(load(scales))


def test_a_value_that_decides_the_result_is_pointed_out():
    assert "v=5310." in notes(load(frame(v=spoiled(X, 5310, every=N))))["far_value"]
    assert "far_value" not in notes(load(frame(v=np.arange(N) == 7, u=1.0 * (np.arange(N) == 9))))


def test_a_code_that_matches_nothing_is_said():
    data = frame(v=spoiled(GRADES, 9), c=spoiled(["u", "v", "w"] * 20, "refused"))
    found = notes(load(data, missing=["9", "Refused", "x=9", "77", "NA"]))
    assert found["unmatched_codes"].endswith(": x=9, 77.")


def test_codes_apply_to_the_weights():
    with pytest.raises(DataError, match="row 4: the weight in column 'w' is missing"):
        load(frame(w=spoiled(GRADES, 999)), weights="w", missing=999)


def test_codes_apply_to_the_survey_weights():
    data = frame(w=spoiled(GRADES / 3, 999.0))
    for code in (999, "w=999"):
        with pytest.raises(DataError, match=r"row 4: '999' in column 'w' cannot be a survey"):
            discrim.analyze(data, "g", survey_weights="w", missing=code)
    discrim.analyze(data, "g", survey_weights="w", missing=999, literal="w=999")


def test_a_guess_that_costs_the_column_is_told():
    labelled = load(frame(pdays=np.where(np.arange(N) % 4, 999, np.arange(N) % 23)))
    assert list(reasons(labelled)) == ["pdays"]
    assert "'999' in pdays (45)" in notes(labelled)["missing_codes"]


def test_null_beside_one_value_is_its_contrast(write):
    path = write(frame(GSTM1=["null", "null", "present"] * 20).write_csv())
    model = discrim.analyze(path, "g").model
    assert model.schema.levels("GSTM1") == ("null", "present")
    assert model.predict(path)["note"].count() == 0
    assert discrim.analyze(path, "GSTM1").model.schema.groups == ("null", "present")


def test_options_override_what_an_spss_file_says(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(
        frame(v=spoiled(GRADES, 9)).to_pandas(),
        path,
        variable_value_labels={"v": {1: "low", 5: "high"}},
        variable_measure={"v": "nominal"},
        missing_ranges={"v": [9]},
    )
    assert load(path).schema.levels("v") == ("low", "2", "3", "4", "high")
    found = all_cases(load(path, numeric="v", literal="v=9")).x[:, 1]
    assert found.tolist() == spoiled(GRADES, 9)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("partly_text.csv", "row 3: '<LOD' in column 'x' is not a number"),
        ("partly_dates.xlsx", "row 2: '2024-01-05.*' in column 'x' is a date among numbers"),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_tables_that_are_refused(stream, name, message, streamed):
    if streamed:
        stream(200)
        message = message.split(": ")[-1]
    with pytest.raises(DataError, match=message):
        load(FAULTS / name)


@pytest.mark.parametrize("every", [1.4, 2, 4, 8, 30])
def test_the_share_of_dirt_does_not_change_a_measurement(every):
    cells = ["<LOD" if row % every < 1 else str(value) for row, value in enumerate(X)]
    with pytest.raises(DataError, match="'<LOD' in column 'v'"):
        load(frame(v=cells))


def test_grades_with_a_word_are_refused_but_classes_and_codes_are_text():
    with pytest.raises(DataError, match="'refused' in column 'v'"):
        load(frame(v=spoiled(GRADES, "refused", every=4)))
    children = load(frame(v=spoiled(GRADES - 1, "5+", every=4)))
    assert "'5+'" in notes(children)["mixed_column"]
    assert load(frame(v=spoiled(GRADES, "K", every=4))).schema.levels("v") == tuple("12345K")
    tickets = [f"PC {17 * row}" if row % 4 == 0 else str(31 * row) for row in range(N)]
    assert reasons(load(frame(ticket=tickets))) == {"ticket": "text that is mostly unique"}
