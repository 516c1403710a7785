"""Find item vectors from which items go together in users' ratings or clicks.

The vectors are the leading eigenvectors of a sum of matrices XᵀX, where each X is users by items.
The matrix of items by items is never formed, so time and memory follow the number of ratings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from recommender_core.files.arrays import Floats

_NOISE_SHARE = 0.7
"""This share of an item's variance is taken to say nothing about any other item."""
_TOLERANCE = 1e-3
_MANY_ENTRIES = 2_000_000
_ROUGH_TOLERANCE = 0.1
"""Strong dimensions settle first. Telling the weak ones apart would take three times as long."""


class UserItemMatrix(NamedTuple):
    """A UserItemMatrix is one matrix X of users by items, with the traits to control for."""

    matrix: sparse.csr_array
    covariates: Floats
    """Each column is a trait of the users, such as their group. Its effect is removed from X."""


def leading_vectors(parts: Sequence[UserItemMatrix], dimensions: int) -> Floats:
    """Return item vectors, strongest dimension first, whose products approximate the summed XᵀX."""
    item_count = parts[0].matrix.shape[1]
    explained = np.hstack([_explained_by_covariates(part) for part in parts])
    variances = sum(part.matrix.power(2).sum(axis=0, dtype=float) for part in parts)
    noise = _NOISE_SHARE * (variances - (explained**2).sum(axis=1))

    matrices = [(part.matrix, part.matrix.T) for part in parts]

    def multiply(vector: Floats) -> Floats:
        """Multiply the matrix of items by items with a vector."""
        single = vector.astype(np.float32)
        gram = sum(transposed @ (matrix @ single) for matrix, transposed in matrices)
        return gram - explained @ (explained.T @ vector) - noise * vector

    if not noise.any():
        return np.zeros((item_count, 1))
    if item_count <= 4 * dimensions:
        strengths, axes = np.linalg.eigh([multiply(unit) for unit in np.eye(item_count)])
    else:
        operator = LinearOperator((item_count, item_count), multiply, dtype=float)
        start = np.random.default_rng(0).normal(size=item_count)
        is_large = parts[0].matrix.nnz > _MANY_ENTRIES
        tolerance = _ROUGH_TOLERANCE if is_large else _TOLERANCE
        strengths, axes = eigsh(operator, dimensions, which="LA", v0=start, tol=tolerance)
    strengths = strengths[::-1][:dimensions].clip(0)
    # The weakest dimension shows how much chance adds to each.
    chance = strengths[-1] / 2
    return axes[:, ::-1][:, :dimensions] * np.sqrt(strengths - chance)


def _explained_by_covariates(part: UserItemMatrix) -> Floats:
    """Return a matrix E of items by traits, so that E·Eᵀ is the part of XᵀX that they explain."""
    basis, _ = np.linalg.qr(part.covariates)
    return part.matrix.T @ basis.astype(np.float32)
