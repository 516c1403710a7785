"""Hold what a model estimates: a mean or share per cell, and the weighted sums of those.

Each kind of estimate has a one-sided test, and the confidence limit that inverts this test. Every
p-value and interval is made of those two, so they cannot disagree.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from recommender_core.analysis.statistics.cr2 import Sandwich
from recommender_core.analysis.statistics.hypotheses.result import Check
from recommender_core.analysis.statistics.least_squares import NEGLIGIBLE

FEW_ANSWERS = 5
"""A cell with fewer than this many of one answer gets a wider error."""


@dataclass(frozen=True)
class Estimate:
    """An Estimate is a value with its standard error, tested by the t distribution."""

    value: float
    se: float
    df: float

    def p_beyond(self, null: float, side: int) -> float:
        """Return p for the claim that the truth is above (side 1) or below (side −1) `null`."""
        return float(stdtr(self.df, -side * (self.value - null) / self.se))

    def interval(self, tail: float) -> tuple[float, float]:
        """Return the interval that leaves the probability `tail` on each side."""
        reach = -float(stdtrit(self.df, tail)) * self.se
        return self.value - reach, self.value + reach

    def p(self, expect: str = "different", bound: float = np.nan) -> float:
        """Return p for what a hypothesis expects. `bound` is that of an equivalence."""
        if expect == "greater":
            return self.p_beyond(0, 1)
        if expect == "less":
            return self.p_beyond(0, -1)
        if expect == "equivalent":
            return max(self.p_beyond(-bound, 1), self.p_beyond(bound, -1))
        return min(1.0, 2 * min(self.p_beyond(0, 1), self.p_beyond(0, -1)))

    def as_check(self, name: str, description: str, alpha: float) -> tuple[Check, ...]:
        """Return this estimate as one Check, or as none if there is no variance to judge it by."""
        if not self.se > 1e-9 * max(abs(self.value), 1e-3):
            return ()
        low, high = self.interval(alpha / 2)
        return (Check(name, description, self.value, self.se, low, high, self.p(), self.df),)


@dataclass(frozen=True)
class Share(Estimate):
    """A Share estimates how far a share lies above its `chance` level.

    It has the score test and Wilson's interval, with t in place of the normal distribution.
    """

    chance: float
    size: float
    """This is the number of independent answers that would be as precise."""

    def p_beyond(self, null: float, side: int) -> float:
        share = float(np.clip(self.chance + null, 1e-12, 1 - 1e-12))
        se = np.sqrt(share * (1 - share) / self.size)
        return float(stdtr(self.df, -side * (self.value - null) / se))

    def interval(self, tail: float) -> tuple[float, float]:
        share = self.value + self.chance
        pull = float(stdtrit(self.df, tail)) ** 2 / self.size
        centre = (share + pull / 2) / (1 + pull)
        reach = max(0.0, pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
        return max(0.0, centre - reach) - self.chance, min(1.0, centre + reach) - self.chance


@dataclass(frozen=True)
class Bootstrapped(Estimate):
    """A Bootstrapped estimate is tested by the percentiles of its draws.

    Their tails are widened from the normal distribution to t (Hesterberg 2015).
    """

    draws: np.ndarray
    """These are the bootstrap's estimates, in ascending order."""

    def _p_of(self, contrary: np.ndarray) -> np.ndarray:
        """Return the one-sided p, given how many draws speak against the claim."""
        return stdtr(self.df, ndtri((contrary + 1) / (len(self.draws) + 1)))

    def p_beyond(self, null: float, side: int) -> float:
        return float(self._p_of((side * (self.draws - null) <= 0).sum()))

    def interval(self, tail: float) -> tuple[float, float]:
        outside = int((self._p_of(np.arange(len(self.draws) // 2)) < tail).sum())
        if not outside:
            return -np.inf, np.inf
        return float(self.draws[outside - 1]), float(self.draws[-outside])


@dataclass(frozen=True)
class CellMeans:
    """CellMeans holds a fitted model as one mean or share per cell, to be weighted and summed."""

    cells: Sequence[Mapping[str, str]]
    means: np.ndarray
    gradients: np.ndarray
    """Each row is the gradient of one cell's mean with respect to the coefficients."""
    coefficients: np.ndarray
    sandwich: Sandwich
    counts: np.ndarray
    """This counts the answers in each cell."""
    added_variance: np.ndarray
    """This is what `variance_of_rare_answers` adds to each cell's variance."""
    added_in_omnibus: np.ndarray | float = 0.0
    """An omnibus test adds at least this much to each cell's variance."""

    def is_compared(self, compare: Mapping[str, Sequence[str]]) -> list[bool]:
        """Mark the cells that have one of the compared levels of each factor."""
        return [all(cell[name] in compare[name] for name in compare) for cell in self.cells]

    def average(self, levels: Mapping[str, str]) -> np.ndarray:
        """Return equal weights for the cells that have these levels."""
        inside = np.array([levels.items() <= cell.items() for cell in self.cells])
        return inside / inside.sum()

    def difference(self, compare: Mapping[str, Sequence[str]]) -> np.ndarray:
        """Return the cells' weights for the first level minus the second.

        With two compared factors, the weights give the difference between two such differences.
        """
        signs = np.ones(len(self.cells))
        for name, (first, second) in compare.items():
            sign_of = {first: 1, second: -1}
            signs *= [sign_of.get(cell[name], 0) for cell in self.cells]
        return signs * 2 ** len(compare) / np.count_nonzero(signs)

    def estimate(self, weights: np.ndarray) -> Estimate:
        """Return the weighted sum of the cells' means."""
        variance = self.sandwich.variance(weights @ self.gradients)
        se = np.sqrt(variance.value + weights**2 @ self.added_variance)
        df: float = max(1, self.sandwich.people - 1)
        # If the cells' answers are all alike, their variance is only rounding, and so are its df.
        if variance.value > NEGLIGIBLE * se**2:
            df = min(variance.df, df)
        return Estimate(float(weights @ self.means), float(se), df)

    def share(self, weights: np.ndarray, null: float = 0.0) -> Share:
        """Return the weighted sum of the cells' shares, less the chance level `null`."""
        share = float(np.clip(weights @ self.means, 0, 1))
        variance = self.sandwich.variance(weights @ self.gradients)
        people = self.sandwich.people
        if variance.value > 1e-14:
            size = share * (1 - share) / variance.value
        else:
            size = min(people, 1 / (weights**2 @ (1 / self.counts)))
        df = min(variance.df, max(1, people - 1))
        return Share(share - null, float(np.sqrt(variance.value)), df, null, size)

    def coefficient(self, index: int) -> Estimate:
        """Return one coefficient of the model, such as the slope of a covariate."""
        variance = self.sandwich.variance(np.eye(len(self.coefficients))[index])
        return Estimate(float(self.coefficients[index]), variance.value**0.5, variance.df)


def variance_of_rare_answers(shares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return the variance to add to each cell that has hardly a yes, or hardly a no.

    Residuals are then near 0, and would make a share of 0 in 20 look certain. Such a cell gets
    the variance that it would have with two more of each answer (Agresti and Coull 1998).
    """
    padded = (shares * counts + 2) / (counts + 4)
    rare = np.minimum(shares, 1 - shares) * counts < FEW_ANSWERS - 1e-6
    return np.where(rare, (padded * (1 - padded) - shares * (1 - shares)) / counts, 0.0)
