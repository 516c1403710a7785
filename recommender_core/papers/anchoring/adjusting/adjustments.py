"""Estimate how strongly ratings follow the value shown, and adjust the ratings for it.

All parameters come from the anchored ratings alone. The slopes themselves are fitted by
`papers/anchoring/slopes.py`, so they are those that `recstudy analyse` reports.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.meta_analysis import combine_effects

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.files.arrays import Floats
from recommender_core.papers.anchoring.slopes import personal_slopes, pooled_slope
from recommender_core.rating.adjustment import Variant, inverted, recentred

# The kinds of training data.
UNBIASED = "unbiased"
BIASED = "biased"
GLOBAL = "global"
PER_USER = "per_user"
RECENTRED = "recentred"
ADJUSTMENTS = (GLOBAL, PER_USER, RECENTRED)

# Whether the paper's rule can use a person's own slope, and if not, why.
USED = "used"
INSIGNIFICANT = "not significant"
NEGATIVE = "below 0"
TOO_STEEP = "1 or above"
UNKNOWN = "cannot be estimated"
SLOPE_STATUSES = (USED, INSIGNIFICANT, NEGATIVE, TOO_STEEP, UNKNOWN)

MIN_PEOPLE = 3
_MIN_PEOPLE_PER_DISPLAY = 10
_SIGNIFICANCE_LEVEL = 0.05
_SLOPE_COLUMNS = ["slope", "se", "p", "information", "residual_variance", "display", "ratings"]
_SMALLEST_VARIANCE = 1e-9


class PooledSlope(NamedTuple):
    """A PooledSlope is the anchoring slope α of some people, or NaN if it cannot be estimated."""

    participants: int
    alpha: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    p: float = np.nan


@dataclass(frozen=True, eq=False)
class Adjuster:
    """An Adjuster holds anchored ratings and their slopes, and adjusts the one by the other."""

    anchored: pd.DataFrame
    """The ratings, with the columns participant, display, condition, predicted, shown, rating."""
    scale: tuple[float, float]
    slopes: pd.DataFrame
    """Each participant's own slope, its `status`, and their `shrunken_slope`."""
    overall: PooledSlope
    by_display: dict[str, PooledSlope]
    alpha: float
    """The α of the global adjustment, as it was given or estimated."""
    sd_between: float
    """The estimated SD of people's true slopes within a display."""

    @classmethod
    def fit(
        cls, anchored: pd.DataFrame, scale: tuple[float, float], alpha: float | None = None
    ) -> Self:
        """Estimate the slopes. A given `alpha` replaces the estimate in the global adjustment."""
        slopes = _personal_slopes_with_status(anchored)
        overall = _pool_slope(anchored, slopes)
        by_display = {name: _pool_slope(anchored, rows) for name, rows in slopes.groupby("display")}
        slopes["shrunken_slope"], sd_between = _shrink_slopes(slopes, overall, by_display)
        alpha = overall.alpha if alpha is None else alpha
        return cls(anchored, scale, slopes, overall, by_display, alpha, sd_between)

    def ratings(self, variant: Variant) -> dict[str, Floats]:
        """Return the anchored ratings as they were submitted, and after each adjustment."""
        submitted, shown = self._column("rating"), self._column("shown")
        usable_slopes = self.slopes["slope"].where(self.slopes["status"] == USED)
        shrunken_slopes = self._for_each_rating(self.slopes["shrunken_slope"])
        moved = recentred(submitted, shown, self._expected_ratings(), shrunken_slopes)
        return {
            BIASED: submitted,
            GLOBAL: self.by_papers_rule(self.alpha, variant),
            PER_USER: self.by_papers_rule(self._for_each_rating(usable_slopes), variant),
            RECENTRED: variant.apply(moved, submitted, shown, self.scale),
        }

    def by_papers_rule(self, alpha: ArrayLike, variant: Variant) -> Floats:
        """Return the ratings adjusted by the paper's rule, with one α or one for each rating."""
        submitted, shown = self._column("rating"), self._column("shown")
        return variant.apply(inverted(submitted, shown, alpha), submitted, shown, self.scale)

    def _expected_ratings(self) -> Floats:
        """Return the unbiased rating that goes with each prediction, in this sample.

        The model may have been trained on other people, or on simulated ones. One line through
        all ratings averages away the noise that the paper's rule adds to each.
        """
        predicted = self._column("predicted")
        if not 0 < self.overall.alpha < 1:
            return predicted
        unbiased = inverted(self._column("rating"), self._column("shown"), self.overall.alpha)
        design = np.column_stack([np.ones(len(predicted)), predicted])
        return (design @ np.linalg.lstsq(design, unbiased)[0]).clip(*self.scale)

    def _column(self, name: str) -> Floats:
        return self.anchored[name].to_numpy(float)

    def _for_each_rating(self, by_participant: pd.Series) -> Floats:
        return by_participant.reindex(self.anchored["participant"]).to_numpy(float)


def _personal_slopes_with_status(anchored: pd.DataFrame) -> pd.DataFrame:
    """Return each participant's own slope, and whether the paper's rule can use it."""
    slopes = personal_slopes(anchored).set_index("participant")
    faults = {
        UNKNOWN: slopes["slope"].isna(),
        INSIGNIFICANT: slopes["p"] > _SIGNIFICANCE_LEVEL,
        NEGATIVE: slopes["slope"] < 0,
        TOO_STEEP: slopes["slope"] >= 1,
    }
    status = np.select(list(faults.values()), list(faults), default=USED)
    return slopes[_SLOPE_COLUMNS].assign(status=status)


def _pool_slope(anchored: pd.DataFrame, slopes: pd.DataFrame) -> PooledSlope:
    """Return the common slope of those participants in `slopes` who have one of their own."""
    known = slopes["slope"].dropna().index
    if len(known) < MIN_PEOPLE:
        return PooledSlope(len(known))
    rows = anchored[anchored["participant"].isin(known)]
    try:
        fit = pooled_slope(rows.assign(person=rows["participant"]))
    except NotEstimable:
        return PooledSlope(len(known))
    return PooledSlope(len(known), fit["slope"], fit["ci_low"], fit["ci_high"], fit["p"])


def _shrink_slopes(
    slopes: pd.DataFrame, overall: PooledSlope, by_display: Mapping[str, PooledSlope]
) -> tuple[pd.Series, float]:
    """Draw each slope toward its display's by empirical Bayes. Also return the SD between people.

    That SD is DerSimonian and Laird's. Without significant anchoring in the sample as a whole,
    every slope is 0.
    """
    if not overall.ci_low > 0:
        return pd.Series(0.0, slopes.index), np.nan
    display_slopes = {
        display: pooled.alpha
        for display, pooled in by_display.items()
        if pooled.participants >= _MIN_PEOPLE_PER_DISPLAY
    }
    prior = slopes["display"].map(display_slopes).astype(float).fillna(overall.alpha)
    deviation = (slopes["slope"] - prior).dropna()
    # One person's few ratings say little about their noise, so it is pooled.
    residual_variance = max(slopes["residual_variance"].mean(), _SMALLEST_VARIANCE)
    error_variance = residual_variance / slopes["information"].dropna()
    with np.errstate(all="ignore"):
        combined = combine_effects(deviation.to_numpy(), error_variance.to_numpy(), method_re="dl")
    true_variance = max(float(combined.tau2), 0.0)
    kept = deviation * true_variance / (true_variance + error_variance)
    return (prior + kept.reindex(slopes.index, fill_value=0.0)).clip(0, 1), true_variance**0.5
