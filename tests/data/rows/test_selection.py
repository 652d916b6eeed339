"""Filters and test sets give what separate tables give."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
import xlsxwriter
from helpers import assert_same_tables, confusion, values

import discrim
from discrim.data.columns.saved import schema_to_dict
from discrim.errors import DataError, OptionError

N = 300
RNG = np.random.default_rng(0)
Y = RNG.choice(3, N, p=[0.6, 0.3, 0.1])
DATA = pl.DataFrame(
    {
        "g": np.array(["a", "b", "c"])[Y],
        "x": (RNG.normal(size=N) + Y).round(4),
        "z": RNG.normal(size=N).round(4),
        "c": RNG.choice(["u", "v"], N),
        "year": RNG.integers(2021, 2025, N),
    }
)
OPTIONS = {"group": "g", "exclude": "year"}
RESULTS = ["groups", "means", "manova", "performance", "confusion"]
LATE = pl.col("year") == 2024


def cases(analysis):
    return dict(
        analysis.to_dict()["tables"]["cases"][at].values()
        for at in range(len(analysis.tables["cases"]))
    )


def said(analysis, code):
    return " ".join(values(analysis, "notes", "text", code=code))


def test_where_is_the_analysis_of_those_rows():
    found = discrim.analyze(DATA, where="year < 2024 and g <> 'c'", **OPTIONS)
    part = DATA.filter(~LATE, pl.col("g") != "c")
    assert_same_tables(found, discrim.analyze(part, **OPTIONS), RESULTS)
    counts = cases(found)
    assert (counts["read"], counts["used"], counts["no_group"]) == (N, len(part), 0)
    assert counts["filtered"] == N - len(part)


def test_test_rows_teach_the_model_nothing():
    late = LATE & (pl.int_range(N) % 2 == 0)
    other = DATA.with_columns(
        x=pl.when(late).then(None).otherwise(pl.col("x") + 40 * LATE),
        c=pl.when(late).then(pl.lit("new")).otherwise("c"),
    )
    first, second = (discrim.analyze(d, test_where="year = 2024", **OPTIONS) for d in (DATA, other))
    assert schema_to_dict(first.model.schema) == schema_to_dict(second.model.schema)
    expected = discrim.analyze(DATA.filter(~LATE), test=DATA.filter(LATE), **OPTIONS)
    assert_same_tables(first, expected, RESULTS)
    late_rows = len(DATA.filter(LATE))
    assert (cases(first)["test"], cases(first)["read"]) == (late_rows, N)
    assert f"{late_rows} of {late_rows} cases" in said(first, "test_cases")
    assert "test=" not in first.summary()


@pytest.mark.parametrize("share", [0.1, 0.3, 0.95])
def test_the_share_is_that_of_each_group(share):
    data = pl.concat([DATA] * 3).with_columns(pl.col("z") + np.arange(3 * N) / N)
    tested = confusion(discrim.analyze(data, test_size=share, **OPTIONS), "test").sum(axis=1)
    np.testing.assert_allclose(tested, share * 3 * np.bincount(Y), atol=0.5)


def test_the_share_depends_on_the_seed_alone():
    def means(**options):
        analysis = discrim.analyze(DATA, "g", test_size=0.3, **options)
        return values(analysis, "means", "mean", variable="x").tolist()

    assert means() == pytest.approx(means(method="logistic", variables="x"), abs=1e-14)
    assert means() != pytest.approx(means(seed=1))


@pytest.mark.parametrize("crossed", [False, True])
def test_a_subject_is_never_parted(crossed):
    subject = np.arange(N) // 5
    groups = Y % 2 if crossed else subject % 2
    # Powers of two: the training total tells how many rows of each subject it holds.
    data = DATA.select(
        "x", g=groups, patient_id=subject, mark=6.0 ** (subject % 15) * (subject < 15)
    )
    analysis = discrim.analyze(data, "g", test_size=0.3)
    total = values(analysis, "means", "mean", variable="mark")[:2] @ values(
        analysis, "groups", "count"
    )
    assert set(np.base_repr(round(total), 6)) == {"0", "5"}
    assert cases(analysis)["test"] == 90


def test_the_cases_of_a_counted_row_are_drawn_one_by_one():
    data = (
        DATA.group_by("g", "c", "year")
        .len("n")
        .sort("g", "c", "year")
        .with_columns(pl.col("n") * 100)
    )
    analysis = discrim.analyze(data, "g", weights="n", test_size=0.25)
    counts = cases(analysis)
    assert counts["used"] + counts["test"] == counts["read"] == 100 * N
    tested = confusion(analysis, "test").sum(axis=1)
    assert tested.sum() == counts["test"]
    np.testing.assert_allclose(tested, 25 * np.bincount(Y), rtol=0.1)


@pytest.mark.parametrize("split", [{"test_size": 0.3}, {"test_where": "year = 2024"}])
def test_streamed_and_on_dask(write, stream, split):
    options = OPTIONS | split | {"where": "z > -1 or c = 'u'"}
    expected = discrim.analyze(DATA, **options)
    partitions = dd.from_pandas(DATA.to_pandas(), npartitions=3)
    assert_same_tables(discrim.analyze(partitions, **options), expected, ["cases", *RESULTS])
    stream(1500)
    found = discrim.analyze(write(DATA.write_csv()), **options)
    assert_same_tables(found, expected, ["cases", *RESULTS])


def test_a_study_takes_both_conditions():
    options = OPTIONS | {"methods": "linear", "fractions": 1, "repeats": 2}
    found = discrim.compare(DATA, where="year > 2021", test_where="year = 2024", **options)
    part = DATA.filter(pl.col("year").is_in([2022, 2023]))
    assert found.repeats.equals(discrim.compare(part, test=DATA.filter(LATE), **options).repeats)


def test_where_reaches_a_test_file_that_has_its_columns():
    train, test = DATA[:200], DATA[200:]

    def tested(test, **options):
        analysis = discrim.analyze(train, test=test, where="year < 2024", **OPTIONS, **options)
        return confusion(analysis, "test").sum()

    assert tested(test) == len(test.filter(~LATE))
    assert tested(test.drop("year")) == len(test)
    assert tested(test, test_where="year = 2024") == len(test.filter(LATE))


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "both.xlsx") as book:
        DATA[:200].write_excel(book, "Train")
        DATA[200:].write_excel(book, "Test")
    return path


def test_the_test_file_has_its_own_sheet(workbook):
    expected = discrim.analyze(DATA[:200], test=DATA[200:], **OPTIONS)
    for test in (workbook, None):
        found = discrim.analyze(workbook, sheet="Train", test=test, test_sheet="Test", **OPTIONS)
        assert_same_tables(found, expected, RESULTS)
    with pytest.raises(DataError, match=r"is the training set.*test_sheet"):
        discrim.analyze(workbook, sheet="Train", test=workbook, **OPTIONS)


def test_the_test_file_has_its_own_dialect(write):
    expected = discrim.analyze(DATA[:200], test=DATA[200:], **OPTIONS)
    train = write("Title\n" + DATA[:200].write_csv(separator="~", decimal_comma=True), "train.csv")
    options = OPTIONS | {"separator": "~", "decimal": ",", "header_row": 2}
    plain = write(DATA[200:].write_csv(), "plain.csv")
    alike = write("Title\n" + DATA[200:].write_csv(separator="~", decimal_comma=True), "alike.csv")
    other = write(DATA[200:].write_csv(separator="^"), "other.csv")
    for test in ({"test": plain}, {"test": alike}, {"test": other, "test_separator": "^"}):
        assert_same_tables(discrim.analyze(train, **options, **test), expected, RESULTS)


def test_a_copy_in_single_precision_is_the_training_set():
    with pytest.raises(DataError, match="is the training set"):
        discrim.analyze(DATA, test=DATA.cast({pl.Float64: pl.Float32}), **OPTIONS)


def test_shared_rows_are_counted(write, stream):
    with pytest.raises(DataError, match="is the training set"):
        discrim.analyze(DATA, test=write(DATA.reverse().drop("year").write_csv()), **OPTIONS)
    assert not said(discrim.analyze(DATA[:200], test=DATA[200:], **OPTIONS), "shared_cases")
    stream(1500)
    analysis = discrim.analyze(write(DATA[:200].write_csv()), test=DATA[170:], **OPTIONS)
    assert "30 of 130" in " ".join(analysis.summary().split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "year > 2030"}, "No row of DataFrame that has a group meets"),
        ({"test_where": "year > 2030"}, "chooses no case"),
        ({"test_where": "year > 2000"}, "leaves no case to fit"),
        ({"where": "year < 2024", "test_where": "year = 2024"}, "keep the test cases too"),
        ({"test_size": 0.0001}, "chooses no case"),
        ({"test_size": 0.3, "test": DATA}, "not both"),
        ({"test_decimal": ","}, "needs a test file"),
    ],
)
def test_bad_selections(options, message):
    with pytest.raises(OptionError, match=message):
        discrim.analyze(DATA, **OPTIONS, **options)


@pytest.mark.parametrize("share", [0.1, 0.6])
def test_a_random_test_set_leaves_a_fair_sample_of_many_training_rows(share):
    rng = np.random.default_rng(0)
    data = pl.DataFrame({"g": rng.integers(0, 2, 60_000), "x": rng.normal(size=60_000)})
    analysis = discrim.analyze(data, "g", test_size=share)
    assert len(analysis.results.sample.y) == pytest.approx(10_000, rel=0.05)
