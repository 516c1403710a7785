"""How strongly ratings follow the value shown: per person, pooled, and partially pooled."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels.stats.meta_analysis import combine_effects

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.papers.anchoring.slopes import personal_slopes, pooled_slope

LEVEL = 0.05
MIN_PEOPLE = 3
MIN_PER_DISPLAY = 10
USED, INSIGNIFICANT, NEGATIVE, TOO_STEEP, UNKNOWN = STATUSES = (
    "used",
    "not significant",
    "below 0",
    "1 or above",
    "cannot be estimated",
)
_COLUMNS = ["slope", "se", "p", "information", "residual_variance", "display", "ratings"]
_TINY = 1e-9


class Pooled(NamedTuple):
    participants: int
    alpha: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    p: float = np.nan


def usable_slopes(anchored: pd.DataFrame) -> pd.DataFrame:
    """By participant: their own slope, and whether the paper's rule can use it."""
    slopes = personal_slopes(anchored).set_index("participant")
    slope = slopes["slope"]
    rules = [slope.isna(), slopes["p"] > LEVEL, slope < 0, slope >= 1]
    status = np.select(rules, [UNKNOWN, INSIGNIFICANT, NEGATIVE, TOO_STEEP], USED)
    return slopes[_COLUMNS].assign(status=status)


def pooled(anchored: pd.DataFrame, slopes: pd.DataFrame) -> Pooled:
    """The slope that `recstudy analyse` reports, for those in `slopes` who have one."""
    known = slopes["slope"].dropna().index
    if len(known) < MIN_PEOPLE:
        return Pooled(len(known))
    rows = anchored[anchored["participant"].isin(known)]
    try:
        fit = pooled_slope(rows.assign(person=rows["participant"]))
    except NotEstimable:
        return Pooled(len(known))
    return Pooled(len(known), *(fit[name] for name in ("slope", "ci_low", "ci_high", "p")))


def shrunken(
    slopes: pd.DataFrame, overall: Pooled, by_display: Mapping[str, Pooled]
) -> tuple[pd.Series, float]:
    """Each slope drawn toward its display's by empirical Bayes, and the SD between people.

    Without significant anchoring in the sample as a whole, every slope is 0.
    """
    if not overall.ci_low > 0:
        return pd.Series(0.0, slopes.index), np.nan
    large = {n: p.alpha for n, p in by_display.items() if p.participants >= MIN_PER_DISPLAY}
    prior = slopes["display"].map(large).astype(float).fillna(overall.alpha)
    deviation = (slopes["slope"] - prior).dropna()
    # One person's few ratings say little about their noise, so it is pooled.
    noise = max(slopes["residual_variance"].mean(), _TINY) / slopes["information"].dropna()
    with np.errstate(all="ignore"):
        between = combine_effects(deviation.to_numpy(), noise.to_numpy(), method_re="dl").tau2
    between = max(float(between), 0.0)
    own = (deviation * between / (between + noise)).reindex(slopes.index, fill_value=0.0)
    return (prior + own).clip(0, 1), between**0.5
