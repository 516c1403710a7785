"""Define the result of the test of a hypothesis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics import multiplicity


@dataclass(frozen=True)
class CellResult:
    """A CellResult is a mean or a share for the figure, with a two-sided interval at 1 − alpha."""

    levels: Mapping[str, str]
    estimate: float
    ci_low: float
    ci_high: float
    n: int
    option: str = ""
    """For a single-choice question, this names the answer whose share is estimated."""


@dataclass(frozen=True)
class SlopeResult:
    """A SlopeResult is the fitted line at some levels. Times are logarithms if tested as such."""

    levels: Mapping[str, str]
    estimate: float
    ci_low: float
    ci_high: float
    n: int
    centre: tuple[float, float]
    """The line passes through this point: the mean of the number, and that of the outcome."""


@dataclass(frozen=True)
class PairResult:
    """A PairResult is one of the two-sided comparisons that follow an omnibus test."""

    compare: Mapping[str, tuple[str, str]]
    """This has two levels of each compared factor, as a hypothesis about that pair would."""
    estimate: float
    se: float
    ci_low: float
    ci_high: float
    df: float
    p: float
    p_holm: float
    """This is corrected for the other pairs of the same omnibus test."""
    standardised: float


@dataclass(frozen=True)
class Check:
    """A Check is a further two-sided test: of order, of position, or of a path of a mediation."""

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
    """A Result holds what the test of one hypothesis found. Without a test it has a `cause`."""

    name: str
    model: str
    reason: str
    """This sentence says why the model was chosen."""
    alpha: float
    method: tuple[str, ...] = ()
    """These sentences say how the error, the interval and p were computed."""
    n: int = 0
    """This counts the people whose values were used."""
    estimate: float = nan
    se: float = nan
    ci_low: float = nan
    ci_high: float = nan
    confidence: float = nan
    """The interval's level is 1 − alpha, or 1 − 2 alpha to agree with a test of equivalence."""
    p: float = nan
    p_holm: float = nan
    df: float = nan
    F: float = nan
    """An omnibus test has this and its `pairs`, in place of an estimate and its interval."""
    df_effect: float = nan
    """These are the first degrees of freedom of F, and `df` are the second."""
    bound: float = nan
    """This is the bound of an equivalence, in the units of the estimate."""
    unit: float = nan
    """This is a `smallest_effect` of 1, in the units of the estimate."""
    standardised: float = nan
    standardised_name: str = ""
    """The standardised effect is Cohen's "d" for a number, and Cohen's "h" for a share. For a slope
    it is "β": the change per SD, in SDs of a number or as a difference of shares."""
    option: str = ""
    """This names the answer or list whose share is estimated, if `compare` does not."""
    cells: tuple[CellResult, ...] = ()
    slopes: tuple[SlopeResult, ...] = ()
    """A test of a slope has these in place of `cells`, one per combination of compared levels."""
    pairs: tuple[PairResult, ...] = ()
    checks: tuple[Check, ...] = ()
    caveats: tuple[str, ...] = ()
    cause: str = ""
    """This says why there is no test, and is empty if there is one."""
    familiar_name: str = ""
    """If the test is exactly one from the textbooks, such as "Welch's t-test", this names it."""
    in_log_seconds: bool = False
    """If this is set, the estimate is the log of a ratio of times. The cells are in seconds."""
    raw: "Result | None" = None
    """If any time was logged, this is the same test with all times in seconds."""

    @property
    def estimable(self) -> bool:
        return not self.cause

    @property
    def ratio(self) -> tuple[float, float, float]:
        """Return a time's ratio of geometric means and the ends of its interval, or else NaNs."""
        if not self.in_log_seconds:
            return nan, nan, nan
        ratio, low, high = np.exp([self.estimate, self.ci_low, self.ci_high]).tolist()
        return ratio, low, high

    @property
    def supported(self) -> bool:
        """Tell whether the data support what was expected, by Holm's p once there is one."""
        p = self.p if isnan(self.p_holm) else self.p_holm
        return p < self.alpha


def with_holm_correction(results: Sequence[Result]) -> list[Result]:
    """Return the results with `p_holm`. A hypothesis without a test still counts as declared.

    The tests in raw seconds are corrected as if they had been declared instead.
    """
    declared = _with_p_holm(results)
    if not any(result.raw for result in results):
        return declared
    raw = _with_p_holm([result.raw or result for result in results])
    return [
        replace(result, raw=in_seconds) if result.raw else result
        for result, in_seconds in zip(declared, raw, strict=True)
    ]


def _with_p_holm(results: Sequence[Result]) -> list[Result]:
    """Correct one family of results, in which a result without a test counts with a p of 1."""
    p = pd.Series([result.p if result.estimable else 1.0 for result in results], dtype=float)
    return [
        replace(result, p_holm=p_holm) if result.estimable else result
        for result, p_holm in zip(results, multiplicity.holm(p).tolist(), strict=True)
    ]
