"""Robust variances that hold their level in small and unequal groups.

The estimator is CR2 (Bell and McCaffrey 2002), which is HC2 where each person has one row. The
degrees of freedom are theirs inside each between-subjects cell, and Welch's across those cells.
So two groups give Welch's test, and two levels within people give the paired t test, as long as
the model has no other factor and no covariate, and each person has one value per level.

statsmodels has neither CR2 nor these degrees of freedom.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

NEGLIGIBLE = 1e-10
SMALL_LEVERAGE = 0.05


@dataclass(frozen=True)
class Variance:
    value: float
    df: float


def satterthwaite(total: float, parts: list[Variance]) -> Variance:
    spread = sum(part.value**2 / part.df for part in parts if part.value > 0)
    return Variance(total, max(1.0, total**2 / spread) if spread else np.inf)


def whitener(information: np.ndarray) -> np.ndarray:
    """W such that W @ W.T is the pseudo-inverse."""
    values, vectors = np.linalg.eigh(information)
    kept = values > NEGLIGIBLE * max(values[-1], 1.0)
    return vectors[:, kept] / np.sqrt(values[kept])


class Clusters:
    """One way to group the rows of an orthonormal design."""

    def __init__(self, basis: np.ndarray, cluster: np.ndarray) -> None:
        self.basis = basis
        self.cluster = cluster
        rows = np.arange(len(cluster))
        self.sum = csr_array((np.ones(len(cluster)), (cluster, rows)))
        self.leverage = self.sum @ np.einsum("ij,ij->i", basis, basis)

    def adjusted(self, weights: np.ndarray) -> np.ndarray:
        """(I − H)^(−1/2) @ weights, with each cluster's own block H of the hat matrix."""
        if len(self.leverage) == len(weights):
            return weights * _inverse_root(1 - self.leverage[self.cluster])
        # Leverages add up to the number of terms, so all but a few clusters have a small one.
        # For those the binomial series is exact after a few steps, and is taken for all at once.
        small = self.leverage < SMALL_LEVERAGE
        term = weights * small[self.cluster]
        adjusted = term.copy()
        step = 0
        while np.abs(term).max() > NEGLIGIBLE * np.abs(weights).max():
            step += 1
            projected = self.sum @ (self.basis * term[:, None])
            term = np.einsum("ij,ij->i", self.basis, projected[self.cluster]) * (1 - 0.5 / step)
            adjusted += term
        for cluster in np.flatnonzero(~small):
            rows = self.sum.indices[self.sum.indptr[cluster] : self.sum.indptr[cluster + 1]]
            vectors, singular, _ = np.linalg.svd(self.basis[rows], full_matrices=False)
            stretch = _inverse_root(1 - singular**2) - 1
            adjusted[rows] = weights[rows] + vectors @ (stretch * (weights[rows] @ vectors))
        return adjusted

    def variance(
        self, weights: np.ndarray, residuals: np.ndarray, stratum: np.ndarray | None = None
    ) -> Variance:
        adjusted = self.adjusted(weights)
        scores = self.sum @ (adjusted * residuals)
        lengths = self.sum @ adjusted**2
        projected = self.sum @ (self.basis * adjusted[:, None])
        explained = np.einsum("ij,ij->i", projected, projected)
        if stratum is None:
            stratum = np.zeros(len(scores), int)
        parts = []
        for members in (stratum == s for s in np.unique(stratum)):
            own = lengths[members] - explained[members]
            shared = projected[members].T @ projected[members]
            squares = (own**2).sum() + (shared**2).sum() - (explained[members] ** 2).sum()
            df = own.sum() ** 2 / squares if squares > 0 else 1.0
            parts.append(Variance(float((scores[members] ** 2).sum()), max(1.0, float(df))))
        return satterthwaite(sum(part.value for part in parts), parts)


def _inverse_root(values: np.ndarray) -> np.ndarray:
    """0 for what the model fits exactly, which leaves no residual to scale."""
    return (values > NEGLIGIBLE) / np.sqrt(np.maximum(values, NEGLIGIBLE))


class Sandwich:
    """The errors of a least-squares fit, or of the last such step of a logit."""

    def __init__(
        self,
        design: np.ndarray,
        residuals: np.ndarray,
        person: np.ndarray,
        stratum: np.ndarray,
        item: np.ndarray | None = None,
    ) -> None:
        self.whitener = whitener(design.T @ design)
        self.basis = design @ self.whitener
        self.residuals = residuals
        self.stratum = stratum
        self.people = Clusters(self.basis, person)
        self.crossed = []
        if item is not None:
            pair = pd.factorize(person * (item.max() + 1) + item)[0]
            self.crossed = [Clusters(self.basis, item), Clusters(self.basis, pair)]

    def variance(self, gradient: np.ndarray) -> Variance:
        """Of the function of the coefficients that has this gradient."""
        weights = self.basis @ (gradient @ self.whitener)
        people = self.people.variance(weights, self.residuals, self.stratum)
        if not self.crossed:
            return people
        # Two-way clustering (Cameron, Gelbach and Miller 2011). Items can only add variance.
        items, pairs = (clusters.variance(weights, self.residuals) for clusters in self.crossed)
        if items.value <= pairs.value:
            return people
        return satterthwaite(people.value + items.value - pairs.value, [people, items, pairs])
