"""Tests of what the linear rule assumes: equal covariances and normal groups."""

from dataclasses import dataclass

import numpy as np

from discrim.numerics.arrays import Floats
from discrim.numerics.cases import Block
from discrim.numerics.moments import block_moments
from discrim.numerics.screening import varies
from discrim.numerics.significance import Chi2Test, FTest
from discrim.numerics.tails import two_sided_normal_tail
from discrim.numerics.whitening import TOLERANCE, factorize

_GRAM_ROWS = 128


@dataclass(frozen=True)
class BoxM:
    m: float
    chi2: Chi2Test
    f: FTest

    def columns(self) -> dict[str, Floats | float]:
        chi2 = {"chi2": self.chi2.chi2, "df": self.chi2.df, "chi2_p": self.chi2.p}
        return {"m": self.m, **chi2, **self.f.columns("f_p")}


def box_m(log_determinants: Floats, pooled_log_determinant: float, counts: Floats, p: int) -> BoxM:
    """M = sum (n_k - 1) (ln det S - ln det S_k), for equal covariances (Box 1949).

    (1 - c1) M is about chi-square on (g - 1) p (p + 1) / 2 degrees of freedom. The F approximation
    also uses c2, and takes one of two forms by the sign of c2 - c1^2.
    """
    dfs, g = counts - 1, len(counts)
    m = max(float((dfs * (pooled_log_determinant - log_determinants)).sum()), 0.0)
    c1 = ((1 / dfs).sum() - 1 / dfs.sum()) * (2 * p * p + 3 * p - 1) / (6 * (p + 1) * (g - 1))
    c2 = ((1 / dfs**2).sum() - 1 / dfs.sum() ** 2) * (p - 1) * (p + 2) / (6 * (g - 1))
    df1 = (g - 1) * p * (p + 1) / 2
    df2 = (df1 + 2) / max(abs(c2 - c1 * c1), 1e-300)
    if c2 >= c1 * c1:
        f = m * (1 - c1 - df1 / df2) / df1
    else:
        bound = df2 / (1 - c1 + 2 / df2)
        f = df2 * m / (df1 * (bound - m)) if m < bound else np.inf
    return BoxM(m, Chi2Test(np.asarray((1 - c1) * m), np.asarray(df1)), FTest.of(f, df1, df2))


@dataclass(frozen=True)
class Mardia:
    skewness: Chi2Test  # n b1 / 6
    kurtosis_z: float

    @property
    def kurtosis_p(self) -> float:
        return float(two_sided_normal_tail(self.kurtosis_z))


def mardia(x: Floats, weights: Floats) -> Mardia | None:
    """Large-sample tests of one group's normality, or None if it is singular (Mardia 1970).

    With z whitened by the covariance of divisor n, b1 = sum (z_i'z_j)^3 / n^2 and b2 = sum
    (z_i'z_i)^2 / n. Then n b1 / 6 is chi-square on p (p + 1) (p + 2) / 6 degrees of freedom, and b2
    is normal with mean p (p + 2) and variance 8 p (p + 2) / n.
    """
    (m, p), n = x.shape, weights.sum()
    if m <= p:
        return None
    moments = block_moments(Block(x, np.zeros(m, np.intp), weights, range(m)), 1, "pooled")
    varying = varies(moments.within_diagonal, moments)
    factor = factorize(moments.within / n, varying)
    if not varying.all() or (factor.tolerance < TOLERANCE).any():
        return None
    z = factor.whitening().apply(x - moments.origin - moments.means)
    kurtosis = weights @ np.square(np.einsum("mp,mp->m", z, z)) / n
    skewness = summed_cubes(z * np.cbrt(weights)[:, None]) / (6 * n)
    return Mardia(
        Chi2Test(np.asarray(skewness), np.asarray(p * (p + 1) * (p + 2) / 6)),
        float((kurtosis - p * (p + 2)) / np.sqrt(8 * p * (p + 2) / n)),
    )


def summed_cubes(z: Floats) -> float:
    """The sum of (z_i . z_j)^3 over all pairs of rows, by the cheaper of two routes."""
    m, p = z.shape
    total = 0.0
    if p * p < 2 * m:  # It equals the sum of the squared third moments.
        for column in z.T:
            total += np.square((z.T * column) @ z).sum()
        return float(total)
    for start in range(0, m, _GRAM_ROWS):
        products = z[start:] @ z[start : start + _GRAM_ROWS].T
        cubes = np.vecdot(np.square(products), products)
        total += 2 * cubes.sum() - cubes[:_GRAM_ROWS].sum()
    return float(total)
