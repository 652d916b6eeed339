"""Everyday jobs beside the script that a pandas user would write for them."""

import pickle
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import discrim
from benchmarks.harness import CREDIT, gaussian_groups, python, race

PEER_PREDICT = """
import pickle, sys, pandas
model = pickle.load(open(sys.argv[1], "rb"))
cases = pandas.read_csv(sys.argv[2])
probabilities = model.predict_proba(cases[model.feature_names_in_])
cases["predicted"] = model.classes_[probabilities.argmax(axis=1)]
cases[[f"p_{group}" for group in model.classes_]] = probabilities
cases.to_csv(sys.argv[3], index=False)
"""


def as_frame(n, p, g):
    x, y = gaussian_groups(n, p, g)
    return pd.DataFrame(x.round(4)).add_prefix("x").assign(group=y)


def same_accuracy(analysis, accuracy):
    return abs(analysis.tables["performance"]["accuracy"].iloc[-1] - accuracy) < 0.01


def predict_command(folder, n):
    data, cases = as_frame(n, 20, 3), folder / "cases.csv"
    pl.from_pandas(data).write_csv(cases)
    discrim.analyze(data, "group", save=folder / "model.json")
    peer = LinearDiscriminantAnalysis().fit(data.drop(columns="group"), data["group"])
    (folder / "model.pickle").write_bytes(pickle.dumps(peer))
    outputs = folder / "ours.csv", folder / "theirs.csv"

    def agree(*_printed):
        ours, theirs = (pl.read_csv(path, columns=["p_0"]).to_numpy() for path in outputs)
        return np.abs(ours - theirs).max() < 0.01

    return race(
        f"`discrim predict`, CSV of {n:,} x 20, whole process",
        python("-m", "discrim", "predict", folder / "model.json", cases, "--out", outputs[0]),
        {
            "pandas and scikit-learn": python(
                "-c", PEER_PREDICT, folder / "model.pickle", cases, outputs[1]
            )
        },
        2,
        agree,
    )


def workbook(folder):
    path = folder / "cases.xlsx"
    pl.from_pandas(as_frame(30_000, 24, 2)).write_excel(path)

    def peer():
        x = pd.read_excel(path)
        y = x.pop("group")
        return cross_val_score(LinearDiscriminantAnalysis(solver="lsqr"), x, y).mean()

    return race(
        "Linear analysis of a workbook, 30,000 x 24",
        lambda: discrim.analyze(path, "group").tables["performance"]["accuracy"][-1],
        {"pandas (openpyxl) and scikit-learn, 5 folds": peer},
        2,
        lambda ours, theirs: abs(ours - theirs) < 0.01,
    )


def logistic(task, data, group):
    def peer():
        """What the analysis gives too: the fit, a test of each column, and ten folds."""
        x = pd.get_dummies(data.drop(columns=group), drop_first=True, dtype=float)
        y = pd.factorize(data[group])[0]
        design = sm.add_constant(x)
        sm.Logit(y, design).fit(disp=False).summary()
        for column in data.columns.drop(group):
            others = [name for name in design if name.partition("_")[0] != column]
            sm.Logit(y, design[others].to_numpy(), check_rank=False).fit(disp=False)
        model = LogisticRegression(C=np.inf, solver="newton-cholesky")
        return cross_val_score(model, ((x - x.mean()) / x.std()).to_numpy(), y, cv=10).mean()

    return race(
        f"Logistic analysis, {task}",
        lambda: discrim.analyze(data, group, method="logistic"),
        {"statsmodels and scikit-learn": peer},
        2,
        same_accuracy,
    )


def quadratic(data):
    x, y = data.drop(columns="group").to_numpy(), data["group"].to_numpy()
    peer = QuadraticDiscriminantAnalysis(solver="eigen")
    return race(
        "Quadratic analysis, 200,000 x 50, 5 groups",
        lambda: discrim.analyze(data, "group", method="quadratic"),
        {"scikit-learn, 10-fold accuracy only": lambda: cross_val_score(peer, x, y, cv=10).mean()},
        2,
        same_accuracy,
    )


def run():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        yield predict_command(Path(name), 1000)
        yield predict_command(Path(name), 1_000_000)
        yield workbook(Path(name))
    yield logistic("the credit example", pd.read_csv(CREDIT).dropna(), "Status")
    yield logistic("200,000 x 20", as_frame(200_000, 20, 2), "group")
    yield quadratic(as_frame(200_000, 50, 5))
