"""Inverses of a batch of information matrices, of which some may be singular."""

from typing import NamedTuple

import numpy as np

from discrim.numerics.arrays import Bools, Floats
from discrim.numerics.whitening import invert_lower

# A squared pivot of a correlation matrix below this is mostly rounding.
_SINGULAR = 1e-13


class InverseInformation(NamedTuple):
    root: Floats  # (b, q, q): root @ root' is the inverse, with zeros for absent coefficients
    log_determinant: Floats  # (b,), of the information; -inf where it is singular
    tolerance: float  # the least squared pivot of the correlation matrices


def invert(information: Floats, free: Bools, damping: float = 0.0) -> InverseInformation:
    """Overwrites `information`. It is factored as a correlation matrix, so units do not matter."""
    diagonal = np.einsum("bii->bi", information)
    usable = free & (diagonal > 0)
    variances = np.where(usable, diagonal, 1.0)
    scale = usable / np.sqrt(variances)
    information *= scale[:, :, None]
    information *= scale[:, None, :]
    diagonal[...] = 1.0 + damping
    lower = _cholesky(information)
    pivots = np.einsum("bii->bi", lower) ** 2
    singular = ((pivots < _SINGULAR) | (usable != free)).any(axis=1)
    tolerance = 0.0 if singular.any() else float(pivots.min())
    if not tolerance:
        lower[singular], pivots[singular] = np.eye(free.shape[1]), 1.0
    log_determinant = np.where(singular, -np.inf, np.log(pivots * variances).sum(axis=1))
    inverse = invert_lower(lower)
    inverse *= scale[:, None, :]
    return InverseInformation(inverse.mT, log_determinant, tolerance)


def _cholesky(matrices: Floats) -> Floats:
    """Zeros for a matrix that has no factor."""
    try:
        return np.asarray(np.linalg.cholesky(matrices), dtype=np.float64)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.zeros_like(matrices)
        return np.concatenate([_cholesky(matrix[None]) for matrix in matrices])
