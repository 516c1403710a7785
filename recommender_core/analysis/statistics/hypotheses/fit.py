"""A fitted model, seen as one mean or share per cell, and weighted sums of those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from recommender_core.analysis.statistics.hypotheses.estimate import Estimate, Share
from recommender_core.analysis.statistics.hypotheses.sandwich import Sandwich

FEW_ANSWERS = 5


@dataclass(frozen=True)
class CellMeans:
    cells: Sequence[Mapping[str, str]]
    means: np.ndarray
    gradients: np.ndarray
    """Of each cell's mean, with respect to the coefficients."""
    coefficients: np.ndarray
    sandwich: Sandwich
    counts: np.ndarray
    """The answers in each cell."""
    added_variance: np.ndarray

    def average(self, levels: Mapping[str, str]) -> np.ndarray:
        """Equal weights for the cells that have these levels."""
        inside = np.array([levels.items() <= cell.items() for cell in self.cells])
        return inside / inside.sum()

    def difference(self, compare: Mapping[str, Sequence[str]]) -> np.ndarray:
        """Weights for first level minus second; with two factors, the difference of those."""
        signs = np.ones(len(self.cells))
        for name, (first, second) in compare.items():
            signs *= [(cell[name] == first) - (cell[name] == second) for cell in self.cells]
        return signs * 2 ** len(compare) / np.count_nonzero(signs)

    def estimate(self, weights: np.ndarray) -> Estimate:
        variance = self.sandwich.variance(weights @ self.gradients)
        se = np.sqrt(variance.value + weights**2 @ self.added_variance)
        df = min(variance.df, max(1, len(self.sandwich.stratum) - 1))
        return Estimate(float(weights @ self.means), float(se), df)

    def share(self, weights: np.ndarray, null: float = 0.0) -> Share:
        share = float(np.clip(weights @ self.means, 0, 1))
        variance = self.sandwich.variance(weights @ self.gradients)
        people = len(self.sandwich.stratum)
        if variance.value > 1e-14:
            size = share * (1 - share) / variance.value
        else:
            size = min(people, 1 / (weights**2 @ (1 / self.counts)))
        df = min(variance.df, max(1, people - 1))
        return Share(share - null, float(np.sqrt(variance.value)), df, null, size)

    def coefficient(self, index: int) -> Estimate:
        variance = self.sandwich.variance(np.eye(len(self.coefficients))[index])
        return Estimate(float(self.coefficients[index]), variance.value**0.5, variance.df)


def variance_of_rare_answers(shares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """What to add where a cell has hardly a yes, or hardly a no.

    Residuals are then near 0, and would make a share of 0 in 20 look certain. Such a cell gets
    the variance that it would have with two more of each answer (Agresti and Coull 1998).
    """
    padded = (shares * counts + 2) / (counts + 4)
    rare = np.minimum(shares, 1 - shares) * counts < FEW_ANSWERS - 1e-6
    return rare * (padded * (1 - padded) - shares * (1 - shares)) / counts
