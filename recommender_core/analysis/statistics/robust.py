"""Test a linear model's coefficients in a way that holds with unequal variances and few people.

The covariance is CR2 (see `cr2`). One contrast gets Satterthwaite's degrees of freedom, and
several get the approximate Hotelling test, as in R's clubSandwich.
"""

import numpy as np
from scipy import special

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.cr2 import Clusters
from recommender_core.analysis.statistics.least_squares import Array

T_COLUMNS = ["se_robust", "ci_low_robust", "ci_high_robust", "t_robust", "df_robust", "p_robust"]
F_COLUMNS = ["F_robust", "df_error_robust", "p_robust"]
_MIN_RESIDUAL_SHARE = 0.95
"""At least this share of a contrast's variance must show in the residuals."""
_TOO_FEW = "too few participants carry it"


class RobustFit:
    """A RobustFit gives robust t-tests and F-tests of a linear model's coefficients.

    `matrix` must have independent columns. `person` numbers each row's person from 0; without
    it, each row is a person.
    """

    def __init__(self, outcome: Array, matrix: Array, person: Array | None = None) -> None:
        if person is None:
            person = np.arange(len(outcome))
        self._basis, triangle = np.linalg.qr(matrix)
        self._to_basis = np.linalg.inv(triangle).T
        self._coordinates = self._basis.T @ outcome
        self._residuals = outcome - self._basis @ self._coordinates
        self._people = Clusters(self._basis, person)
        self._adjusted_basis = self._people.adjusted(self._basis)

    def t_test(self, weights: Array) -> dict[str, float]:
        """Test one weighted sum of the coefficients, two-tailed. All is NaN if there is no test."""
        try:
            estimates, covariance, df = self._estimate(weights[None])
        except NotEstimable:
            return dict.fromkeys(T_COLUMNS, np.nan)
        estimate = estimates.item()
        se = np.sqrt(covariance.item())
        margin = special.stdtrit(df, 0.975) * se
        t = estimate / se
        p = 2 * special.stdtr(df, -abs(t))
        values = (se, estimate - margin, estimate + margin, t, df, p)
        return dict(zip(T_COLUMNS, values, strict=True))

    def f_test(self, contrasts: Array) -> dict[str, float]:
        """Test that the weighted sums in all rows are zero. All is NaN if there is no test."""
        count = len(contrasts)
        try:
            estimates, covariance, df = self._estimate(contrasts)
        except NotEstimable:
            return dict.fromkeys(F_COLUMNS, np.nan)
        df_error = df - count + 1
        f = estimates @ np.linalg.solve(covariance, estimates) * df_error / (df * count)
        values = (float(f), df_error, special.fdtrc(count, df_error, f))
        return dict(zip(F_COLUMNS, values, strict=True))

    def _estimate(self, contrasts: Array) -> tuple[Array, Array, float]:
        """Return the contrasts' estimates, their covariance, and its degrees of freedom."""
        if not len(contrasts):
            raise NotEstimable("there is nothing to test")
        # Rotate the contrasts so that they are uncorrelated, and have variance 1 if all errors do.
        directions, scale = np.linalg.qr(self._to_basis @ contrasts.T)
        weights = self._adjusted_basis @ directions
        scores = self._people.sums(weights * self._residuals[:, None])
        covariance = scores.T @ scores
        df = self._wishart_df(weights)
        smallest = np.linalg.eigvalsh(covariance)[0]
        if df <= len(contrasts) - 1 or smallest <= 1e-12 * np.mean(self._residuals**2):
            raise NotEstimable(_TOO_FEW)
        return scale.T @ directions.T @ self._coordinates, scale.T @ covariance @ scale, df

    def _wishart_df(self, weights: Array) -> float:
        """Return the df of the Wishart distribution that varies as much as the covariance does.

        The sums are arranged so that no matrix of people by people is needed.
        """
        fitted = self._products_by_person(self._basis, weights)
        expected = weights.T @ weights - np.einsum("ias,iat->st", fitted, fitted)
        sizes, axes = np.linalg.eigh(expected)
        if sizes[0] < _MIN_RESIDUAL_SHARE:  # Someone who is fitted exactly leaves no residual.
            raise NotEstimable(_TOO_FEW)
        standardise = axes / np.sqrt(sizes)
        weights = weights @ standardise
        fitted = fitted @ standardise
        own = self._products_by_person(weights, weights)
        own_fitted = fitted.mT @ fitted
        pairs = np.tensordot(fitted, fitted, (0, 0))
        variance = np.sum(pairs**2) + np.einsum("asbt,atbs", pairs, pairs)
        variance += _wishart_variance(own - own_fitted) - _wishart_variance(own_fitted)
        return len(sizes) * (len(sizes) + 1) / variance

    def _products_by_person(self, left: Array, right: Array) -> Array:
        """Return `left.T @ right` for each person's rows, stacked along the first axis."""
        return np.stack([self._people.sums(left * column[:, None]) for column in right.T], axis=2)


def _wishart_variance(blocks: Array) -> float:
    """Return the sum of trace(B²) + trace(B)² over a stack of symmetric blocks B."""
    return float(np.sum(blocks**2) + np.sum(np.trace(blocks, axis1=1, axis2=2) ** 2))
