import numpy as np
import polars as pl
import pytest

import discrim


@pytest.fixture(scope="session")
def make_groups():
    def make(groups=("a", "b"), variables=("x", "z"), size=40, gap=1.5, seed=0):
        rng = np.random.default_rng(seed)
        codes = np.arange(len(groups)).repeat(size)
        means = gap * rng.standard_normal((len(groups), len(variables)))
        x = rng.standard_normal((len(codes), len(variables))) + means[codes]
        frame = pl.DataFrame(x, schema=list(variables), orient="row")
        return frame.with_columns(g=pl.Series(groups).gather(codes))

    return make


@pytest.fixture(scope="session")
def penguins(examples):
    return discrim.analyze(examples / "penguins.csv", "species")


@pytest.fixture(scope="session")
def worked_example():
    """Two groups whose Fisher function is -34.5 x + 13.125 z, with the midpoint -48.9375."""
    data = pl.DataFrame({"x": [1, 2, 3, 4, 5], "z": [2, 6, 1, 3, 5], "g": list("aabbb")})
    return discrim.analyze(data, "g", method="fisher")


@pytest.fixture(scope="session")
def study(examples):
    return discrim.compare(examples / "credit.csv", "Status", fractions=[0.1, 0.5, 1], repeats=6)
