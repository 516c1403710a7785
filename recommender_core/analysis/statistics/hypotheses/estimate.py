"""Estimates, each with a one-sided test and the confidence limit that inverts it.

Every p and interval is made of those two, so they cannot disagree.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from recommender_core.analysis.statistics.hypotheses.result import Check


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float
    df: float

    def p_beyond(self, null: float, side: int) -> float:
        """For the claim that the truth is above (side 1) or below (side −1) the null."""
        return float(stdtr(self.df, -side * (self.value - null) / self.se))

    def interval(self, tail: float) -> tuple[float, float]:
        reach = -float(stdtrit(self.df, tail)) * self.se
        return self.value - reach, self.value + reach

    def p(self, expect: str = "different", bound: float = np.nan) -> float:
        if expect == "greater":
            return self.p_beyond(0, 1)
        if expect == "less":
            return self.p_beyond(0, -1)
        if expect == "equivalent":
            return max(self.p_beyond(-bound, 1), self.p_beyond(bound, -1))
        return min(1.0, 2 * min(self.p_beyond(0, 1), self.p_beyond(0, -1)))

    def as_check(self, name: str, description: str, alpha: float) -> tuple[Check, ...]:
        """Nothing if there is no variance to judge it by."""
        if not self.se > 1e-9 * max(abs(self.value), 1e-3):
            return ()
        low, high = self.interval(alpha / 2)
        return (Check(name, description, self.value, self.se, low, high, self.p(), self.df),)


@dataclass(frozen=True)
class Share(Estimate):
    """A share less its chance level: the score test and Wilson's interval, with t and `size`."""

    chance: float
    size: float
    """The number of independent answers that would be as precise."""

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
    """The percentile method, with tails widened from the normal to t (Hesterberg 2015)."""

    draws: np.ndarray
    """Sorted."""

    def _p_of(self, contrary: np.ndarray) -> np.ndarray:
        return stdtr(self.df, ndtri((contrary + 1) / (len(self.draws) + 1)))

    def p_beyond(self, null: float, side: int) -> float:
        return float(self._p_of((side * (self.draws - null) <= 0).sum()))

    def interval(self, tail: float) -> tuple[float, float]:
        outside = int((self._p_of(np.arange(len(self.draws) // 2)) < tail).sum())
        if not outside:
            return -np.inf, np.inf
        return float(self.draws[outside - 1]), float(self.draws[-outside])
