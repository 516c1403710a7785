"""What the test of a hypothesis found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np


class NotEstimableError(Exception):
    """The data cannot answer the question. The message becomes a result's `cause`."""

    def __init__(self, cause: str, estimate: float = nan) -> None:
        """`estimate` is for a difference that is known, but has no error to test it by."""
        super().__init__(cause)
        self.estimate = estimate


@dataclass(frozen=True)
class Cell:
    """A mean or share for the figure, with a two-sided interval at 1 − alpha."""

    levels: Mapping[str, str]
    estimate: float
    ci_low: float
    ci_high: float
    n: int
    option: str = ""
    """The answer to a single-choice question whose share this is."""


@dataclass(frozen=True)
class Check:
    """A two-sided side result: an effect of order or position, or a path of a mediation."""

    name: str
    description: str
    estimate: float
    se: float
    ci_low: float
    ci_high: float
    p: float
    df: float


@dataclass(frozen=True)
class Result:
    name: str
    model: str
    reason: str
    alpha: float
    method: tuple[str, ...] = ()
    """Sentences that say how the error, the interval and p were computed."""
    n: int = 0
    """People."""
    estimate: float = nan
    se: float = nan
    ci_low: float = nan
    ci_high: float = nan
    confidence: float = nan
    """The two-sided interval's: 1 − alpha, or 1 − 2 alpha to agree with a test of equivalence."""
    p: float = nan
    p_holm: float = nan
    df: float = nan
    bound: float = nan
    """The bound of an equivalence, in the units of the estimate."""
    unit: float = nan
    """A `smallest_effect` of 1, in the units of the estimate."""
    standardised: float = nan
    standardised_name: str = ""
    option: str = ""
    """The answer or list whose share the estimate is about, if `compare` does not say."""
    cells: tuple[Cell, ...] = ()
    checks: tuple[Check, ...] = ()
    caveats: tuple[str, ...] = ()
    cause: str = ""
    """Why there is no test."""
    in_log_seconds: bool = False
    """Whether the estimate is the logarithm of a ratio of times. The cells are in seconds."""
    raw: "Result | None" = None
    """Where any time was logged: the same test with all times in seconds."""

    @property
    def estimable(self) -> bool:
        return not self.cause

    @property
    def ratio(self) -> tuple[float, float, float]:
        """For a time: the ratio of geometric means, and the ends of its interval. Else NaN."""
        if not self.in_log_seconds:
            return nan, nan, nan
        ratio, low, high = np.exp([self.estimate, self.ci_low, self.ci_high]).tolist()
        return ratio, low, high

    @property
    def supported(self) -> bool:
        """Whether the data support what was expected; after `holm`, with its correction."""
        return (self.p if isnan(self.p_holm) else self.p_holm) < self.alpha


def holm(results: Sequence[Result]) -> list[Result]:
    """The results with `p_holm`. A hypothesis that was not estimable still counts as declared.

    The tests in raw seconds are corrected as if they had been declared instead.
    """
    raw = _holm([result.raw or result for result in results])
    return [
        replace(result, raw=in_seconds) if result.raw else result
        for result, in_seconds in zip(_holm(results), raw, strict=True)
    ]


def _holm(results: Sequence[Result]) -> list[Result]:
    p = [result.p if result.estimable else 1.0 for result in results]
    order = sorted(range(len(p)), key=p.__getitem__)
    corrected = list(results)
    highest = 0.0
    for rank, index in enumerate(order):
        highest = max(highest, min(1.0, (len(p) - rank) * p[index]))
        if results[index].estimable:
            corrected[index] = replace(results[index], p_holm=highest)
    return corrected
