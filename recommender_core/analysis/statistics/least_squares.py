"""Fit a linear model by least squares, and find out which of its columns can be told apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recommender_core.analysis.statistics import NotEstimable

Array = NDArray[Any]
TOLERANCE = 1e-9
"""A quantity counts as zero if it is this much smaller than what it is compared with."""
NEGLIGIBLE = 1e-10
"""An eigenvalue counts as zero if it is this much smaller than the largest one, or than 1."""


@dataclass(frozen=True)
class LeastSquaresFit:
    """A LeastSquaresFit holds a fitted linear model."""

    outcome: Array
    matrix: Array
    coefficients: Array
    residuals: Array
    unscaled_covariance: Array
    """This is the inverse of X'X. Times the error variance, it is the coefficients' covariance."""

    @property
    def df_error(self) -> int:
        return len(self.outcome) - len(self.coefficients)

    @property
    def residual_sum_of_squares(self) -> float:
        return np.dot(self.residuals, self.residuals)

    @property
    def total_sum_of_squares(self) -> float:
        return np.sum((self.outcome - self.outcome.mean()) ** 2)

    @property
    def error_variance(self) -> float:
        return self.residual_sum_of_squares / self.df_error

    def require_error_variance(self) -> None:
        """Raise NotEstimable if the fit leaves no error to test its coefficients against."""
        if self.df_error < 1:
            raise NotEstimable(
                f"{len(self.outcome)} observations are too few for the model's terms"
            )
        if self.residual_sum_of_squares <= TOLERANCE * self.total_sum_of_squares:
            raise NotEstimable("the model fits perfectly, which leaves no error to test against")


def least_squares(outcome: Array, matrix: Array) -> LeastSquaresFit:
    """Fit the outcome on the columns of the matrix, which must be independent."""
    inverse = np.linalg.pinv(matrix)
    coefficients = inverse @ outcome
    residuals = outcome - matrix @ coefficients
    return LeastSquaresFit(outcome, matrix, coefficients, residuals, inverse @ inverse.T)


def solve_normal_equations(outcome: Array, matrix: Array) -> Array:
    """Return only a fit's coefficients, quickly enough for each step of a simulated study's model.

    The columns must be on similar scales. Those that determine each other share their effect.
    """
    root = whitener(matrix)
    return root @ (root.T @ (matrix.T @ outcome))


def independent_columns(matrix: Array) -> list[int]:
    """Return the index of each column that those to its left do not determine, as R's lm does."""
    products = matrix.T @ matrix
    squared_lengths = products.diagonal().copy()
    kept = []
    for column, squared_length in enumerate(squared_lengths):
        unexplained = products[column, column]
        if unexplained > TOLERANCE * squared_length:
            kept.append(column)
            products -= np.outer(products[column], products[column]) / unexplained
    return kept


def without_dependent_columns(matrix: Array) -> Array:
    return matrix[:, independent_columns(matrix)]


def whitener(matrix: Array) -> Array:
    """Return W such that `matrix @ W` has orthonormal columns. W W' then inverts X'X."""
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    kept = values > NEGLIGIBLE * max(values[-1], 1.0)
    return vectors[:, kept] / np.sqrt(values[kept])


def rank(matrix: Array) -> int:
    """Return the number of dimensions that the columns span. They must be on similar scales."""
    return whitener(matrix).shape[1]


def is_constant(values: Any) -> bool:
    """Tell whether the values are all the same apart from rounding, or there are none."""
    values = np.asarray(values, dtype=float)
    return not len(values) or bool(np.ptp(values) <= TOLERANCE * max(1, np.abs(values).max()))
