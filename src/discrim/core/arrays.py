"""Array types."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def take_variables(values: Floats, variables: Ints, axis: int = -1) -> Floats:
    """`take` for increasing positions, with no copy when they are all there."""
    return values if len(variables) == values.shape[axis] else values.take(variables, axis=axis)
