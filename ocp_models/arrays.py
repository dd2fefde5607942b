"""Names for the array types that signatures use."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Arrays = Mapping[str, NDArray[Any]]
"""A fitted model as it is stored: named arrays of numbers or text, never of Python objects."""
