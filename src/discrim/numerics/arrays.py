"""Array types, and a few operations that NumPy would do more slowly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_LARGEST_REUSED_BYTES = 24_000_000


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right` for long operands with a small result, during which matmul holds the GIL.

    `dot` releases it, but would copy an operand that is not contiguous.
    """
    contiguous = left.flags.forc and right.flags.forc
    return np.asarray(np.dot(left, right) if contiguous else left @ right)


def is_row_major(x: NDArray[Any]) -> bool:
    return abs(x.strides[-1]) <= abs(x.strides[0])


def take_rows(x: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """`x[rows]`, read in the order in which x lies in memory."""
    return x.take(rows, axis=0) if is_row_major(x) else x.T[:, rows].T


def take_variables(values: Floats, variables: Ints, axis: int = -1) -> Floats:
    """`take` for increasing positions, with no copy when they are all there."""
    return values if len(variables) == values.shape[axis] else values.take(variables, axis=axis)


def reuse_freed_memory() -> None:
    """Keep glibc from returning each temporary to the system, which can take a third of the time.

    It holds on to blocks up to the size of the largest that it has freed: see mallopt(3).
    """
    np.empty(_LARGEST_REUSED_BYTES, dtype=np.uint8)


def sort_weighted(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each row of the (p, m) values in order, and the running totals of their (m,) weights."""
    if (weights == weights[0]).all():  # Several times faster than `argsort`.
        return np.sort(values), np.broadcast_to(weights.cumsum(), values.shape)
    order = values.argsort()
    return np.take_along_axis(values, order, -1), weights[order].cumsum(axis=-1)


def search_rows(ordered: Floats, targets: Floats) -> Ints:
    """`searchsorted` of each row's own targets."""
    places = np.empty(targets.shape, dtype=np.intp)
    for place, row, own in zip(places, ordered, targets, strict=True):
        place[:] = row.searchsorted(own)
    return places
