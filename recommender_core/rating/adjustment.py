"""Take an anchor's pull out of a rating afterwards, as in Adomavicius et al. (2014), section 3.1.

Both rules assume submitted = (1 − α) · unbiased + α · shown + noise.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from recommender_core.files.arrays import Floats

_SLACK = 1e-9  # 3.1 − 2.6 is not quite 0.5 in binary.


def _usable_slopes(alpha: ArrayLike) -> Floats:
    """Replace each slope that is unknown or outside [0, 1) by 0, which adjusts nothing."""
    slopes = np.asarray(alpha, dtype=float)
    return np.where((slopes >= 0) & (slopes < 1), slopes, 0.0)


def inverted(submitted: Floats, shown: Floats, alpha: ArrayLike) -> Floats:
    """Return the ratings adjusted by the paper's rule: (submitted − α·shown) / (1 − α).

    `alpha` is one slope, or one for each rating. The rule also multiplies the noise by 1 / (1 − α).
    """
    slopes = _usable_slopes(alpha)
    return (submitted - slopes * shown) / (1 - slopes)


def recentred(submitted: Floats, shown: Floats, expected: Floats, alpha: ArrayLike) -> Floats:
    """Return what would have been submitted had `expected` been shown. The noise stays as it is."""
    return submitted - np.asarray(alpha, dtype=float) * (shown - expected)


@dataclass(frozen=True)
class Variant:
    """A Variant says which adjustments are kept, and how exactly (the end of section 3.2.2)."""

    tolerance: float = 0.0
    """If positive, only a rating further than this from the value shown is adjusted."""
    round_to: float = 0.0
    """If positive, results are rounded to this step, counted from the bottom of the scale."""
    direction: Literal["both", "up", "down"] = "both"
    """Which way an adjustment may move a rating."""

    def apply(
        self, adjusted: Floats, submitted: Floats, shown: Floats, scale: tuple[float, float]
    ) -> Floats:
        """Return each adjusted rating that is kept, cut to the scale, or else the submitted one."""
        change = adjusted - submitted
        allowed_change = {"both": np.abs(change), "up": change, "down": -change}[self.direction]
        is_kept = allowed_change > _SLACK
        if self.tolerance:
            is_kept &= np.abs(submitted - shown) > self.tolerance + _SLACK
        if self.round_to:
            adjusted = scale[0] + np.rint((adjusted - scale[0]) / self.round_to) * self.round_to
        return np.where(is_kept, adjusted.clip(*scale).round(6), submitted)
