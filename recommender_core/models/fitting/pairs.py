"""Products of user and item vectors, for just the pairs that the choice sets show."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from recommender_core.models.fitting.lbfgs import Singles

# Up to this many cells per option shown, the full matrix is faster.
_DENSE_LIMIT = 12


class DensePairs:
    """Few items: every pair has a cell."""

    def __init__(self, user: NDArray[np.intp], options: NDArray[np.intp], items: int) -> None:
        self._cells = user * items + options

    def products(self, left: Singles, right: Singles) -> Singles:
        """Options by sets."""
        return (left @ right.T).take(self._cells)

    def gradients(self, weights: Singles, left: Singles, right: Singles) -> tuple[Singles, Singles]:
        """Of the weighted sum of the products, by `left` and by `right`."""
        matrix = np.zeros((len(left), len(right)), np.float32)
        np.add.at(matrix.ravel(), self._cells.ravel(), weights.ravel())
        return matrix @ right, matrix.T @ left


class SparsePairs:
    """Many items: only a pair that occurs has a cell."""

    def __init__(self, user: NDArray[np.intp], options: NDArray[np.intp], items: int) -> None:
        self._user, self._options = user, options
        starts = len(options) * np.append(0, np.bincount(user).cumsum())
        empty = np.zeros(options.size, np.float32)
        self._matrix = sparse.csr_array(
            (empty, options.T.ravel(), starts), (len(starts) - 1, items)
        )

    def products(self, left: Singles, right: Singles) -> Singles:
        own = left.take(self._user, axis=0)
        return np.array([np.einsum("sk,sk->s", own, right.take(row, 0)) for row in self._options])

    def gradients(self, weights: Singles, left: Singles, right: Singles) -> tuple[Singles, Singles]:
        self._matrix.data = weights.T.ravel()
        return self._matrix @ right, self._matrix.T @ left


def pairs_of(
    user: NDArray[np.intp], options: NDArray[np.intp], items: int
) -> DensePairs | SparsePairs:
    """`user` is sorted and starts at 0, and `options` are options by sets."""
    dense = (user[-1] + 1) * items <= _DENSE_LIMIT * options.size
    return (DensePairs if dense else SparsePairs)(user, options, items)
