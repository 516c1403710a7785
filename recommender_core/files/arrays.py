"""Name the kinds of numpy array that readers return and models work on."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
"""Singles are numbers in single precision, which fitting uses for speed."""
Rows = NDArray[np.intp]
"""Rows are positions in a list of items, users or choices."""
Counts = NDArray[np.intp]
Mask = NDArray[np.bool_]
"""A Mask has one entry for each item, user or choice, which is true if that one is meant."""
