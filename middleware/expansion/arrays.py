"""Names for the arrays that the steps exchange."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

TINY = 1e-300  # keeps 0 / 0 and 0 · ln 0 at 0 without a branch


def best_first(values: Floats) -> Ints:
    """Positions by falling value along the last axis. Of equal values, the earlier comes first."""
    return (-values).argsort(kind="stable")
