"""Estimate the anchoring slope: how far a rating moves per point shown, at the same prediction.

Given the true prediction, the value shown is random, so a poor model does not bias the slope. Both
estimators take `anchored`, which has one row per rating beside a shown value.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.clustered_regression import regress
from recommender_core.analysis.statistics.least_squares import (
    TOLERANCE,
    independent_columns,
    least_squares,
)
from recommender_core.experiment.anchors import ACCURATE

PERSON_COLUMNS = ["participant", "display", "ratings", "slope", "se"]
_FIT_COLUMNS = ["slope", "se", "p", "information", "residual_variance"]


def _has_altered_anchor(anchored: pd.DataFrame) -> NDArray[np.bool_]:
    """Tell which ratings can show a slope. An accurate prediction differs only by its rounding."""
    return (anchored["condition"] != ACCURATE).to_numpy()


def pooled_slope(anchored: pd.DataFrame, *, robust: bool = False) -> dict[str, float]:
    """Return the slope within people, with errors clustered by person.

    `robust` adds the test for small samples.
    """
    fit = regress(anchored, "rating", [("predicted",), ("shown",)], {}, "fixed")
    table = fit.with_robust_tests() if robust else fit.coefficients
    row = table.set_index("term").loc["shown"].rename({"estimate": "slope"})
    if np.isnan(row["se"]) or not _has_altered_anchor(anchored).any():
        raise NotEstimable("the shown values do not vary apart from the predictions")
    return {"n": fit.people, "ratings": fit.observations, **row.to_dict()}


def personal_slopes(anchored: pd.DataFrame) -> pd.DataFrame:
    """Return one least-squares slope per person, in the order of their codes.

    A slope needs more ratings than coefficients, and one beside an altered prediction. Its
    squared standard error is `residual_variance` over `information`.
    """
    x = np.column_stack([np.ones(len(anchored)), anchored["predicted"], anchored["shown"]])
    y = anchored["rating"].to_numpy()
    altered = _has_altered_anchor(anchored)
    rows = []
    rows_by_person = anchored.groupby(["participant", "display"]).indices
    for (code, display), own in sorted(rows_by_person.items()):
        fitted = _fit_last_coefficient(y[own], x[own]) if altered[own].any() else {}
        rows.append({"participant": code, "display": display, "ratings": len(own)} | fitted)
    table = pd.DataFrame(rows, columns=["participant", "display", "ratings", *_FIT_COLUMNS])
    return table.astype(dict.fromkeys(_FIT_COLUMNS, float))


def _fit_last_coefficient(y: NDArray[np.float64], x: NDArray[np.float64]) -> dict[str, float]:
    """Regress y on x, and test the last column's coefficient. Return nothing if there is none."""
    kept = independent_columns(x)
    if kept[-1] != x.shape[1] - 1 or len(y) <= len(kept):
        return {}
    fit = least_squares(y, x[:, kept])
    slope = fit.coefficients[-1]
    information = 1 / fit.unscaled_covariance[-1, -1]
    variance = fit.error_variance
    if variance < TOLERANCE**2:  # The fit is perfect, as with one rating throughout: t is 0 / 0.
        slope = round(slope, 9) + 0  # Adding 0 turns −0.0 into 0.0.
        p = 1.0 if slope == 0 else 0.0
        return dict(zip(_FIT_COLUMNS, (slope, 0, p, information, 0), strict=True))
    se = np.sqrt(variance / information)
    p = 2 * special.stdtr(fit.df_error, -abs(slope / se))
    return dict(zip(_FIT_COLUMNS, (slope, se, p, information, variance), strict=True))
