"""The three adjustments, with their parameters estimated from the anchored ratings alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recommender_core.papers.anchoring.adjusting.slopes import (
    USED,
    Pooled,
    pooled,
    shrunken,
    usable_slopes,
)
from recommender_core.rating.adjustment import Floats, Variant, inverted, recentred

UNBIASED, BIASED, GLOBAL, PER_USER, RECENTRED = TRAINING_DATA = (
    "unbiased",
    "biased",
    "global",
    "per_user",
    "recentred",
)
ADJUSTMENTS = (GLOBAL, PER_USER, RECENTRED)


@dataclass(frozen=True, eq=False)
class Adjuster:
    anchored: pd.DataFrame
    """With participant, display, condition, predicted, shown and rating."""
    scale: tuple[float, float]
    slopes: pd.DataFrame
    overall: Pooled
    by_display: dict[str, Pooled]
    alpha: float
    """The global α: as given, or as estimated."""
    sd_between: float

    @classmethod
    def fit(
        cls, anchored: pd.DataFrame, scale: tuple[float, float], alpha: float | None = None
    ) -> Self:
        slopes = usable_slopes(anchored)
        overall = pooled(anchored, slopes)
        by_display = {name: pooled(anchored, group) for name, group in slopes.groupby("display")}
        slopes["shrunken_slope"], sd_between = shrunken(slopes, overall, by_display)
        alpha = overall.alpha if alpha is None else alpha
        return cls(anchored, scale, slopes, overall, by_display, alpha, sd_between)

    def ratings(self, variant: Variant) -> dict[str, Floats]:
        """The anchored ratings as submitted, and after each adjustment."""
        submitted, shown = self._column("rating"), self._column("shown")
        significant = self.slopes["slope"].where(self.slopes["status"] == USED)
        pull = self._by_row(self.slopes["shrunken_slope"])
        moved = recentred(submitted, shown, self._expected(), pull)
        return {
            BIASED: submitted,
            GLOBAL: self.inverted(self.alpha, variant),
            PER_USER: self.inverted(self._by_row(significant), variant),
            RECENTRED: variant.apply(moved, submitted, shown, self.scale),
        }

    def inverted(self, alpha: ArrayLike, variant: Variant) -> Floats:
        submitted, shown = self._column("rating"), self._column("shown")
        return variant.apply(inverted(submitted, shown, alpha), submitted, shown, self.scale)

    def _expected(self) -> Floats:
        """The unbiased rating that goes with each prediction, in this sample.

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

    def _by_row(self, by_person: pd.Series) -> Floats:
        return by_person.reindex(self.anchored["participant"]).to_numpy(float)
