"""The anchoring slope: how far a rating moves per point shown, at the same true prediction.

Given the prediction, the value shown is random, so a poor model does not bias the slope.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.panel import regress
from recommender_core.analysis.statistics.terms import TOLERANCE, independent_columns
from recommender_core.experiment.anchors import ACCURATE

PERSON_COLUMNS = ["participant", "display", "ratings", "slope", "se"]
_FITTED = ["slope", "se", "p", "information", "residual_variance"]


def _altered(anchored: pd.DataFrame) -> NDArray[np.bool_]:
    """Rounding alone sets an accurate prediction apart from the value shown: no evidence."""
    return (anchored["condition"] != ACCURATE).to_numpy()


def pooled_slope(anchored: pd.DataFrame, *, robust: bool = False) -> dict[str, float]:
    """Within people, with errors clustered by person. `robust` adds the small-sample test."""
    fit = regress(anchored, "rating", [("predicted",), ("shown",)], {}, "fixed")
    table = fit.with_robust_tests() if robust else fit.coefficients
    row = table.set_index("term").loc["shown"].rename({"estimate": "slope"})
    if np.isnan(row["se"]) or not _altered(anchored).any():
        raise NotEstimable("the shown values do not vary apart from the predictions")
    return {"n": fit.people, "ratings": fit.observations, **row.to_dict()}


def personal_slopes(anchored: pd.DataFrame) -> pd.DataFrame:
    """One least-squares fit per person, in the order of their codes.

    It needs more ratings than coefficients, and one beside an altered prediction. The squared
    standard error is `residual_variance` over `information`.
    """
    x = np.column_stack([np.ones(len(anchored)), anchored["predicted"], anchored["shown"]])
    y = anchored["rating"].to_numpy()
    altered = _altered(anchored)
    rows = []
    for (code, display), own in sorted(anchored.groupby(PERSON_COLUMNS[:2]).indices.items()):
        fitted = _fit(y[own], x[own]) if altered[own].any() else {}
        rows.append({"participant": code, "display": display, "ratings": len(own)} | fitted)
    table = pd.DataFrame(rows, columns=[*PERSON_COLUMNS[:3], *_FITTED])
    return table.astype(dict.fromkeys(_FITTED, float))


def _fit(y: NDArray[np.float64], x: NDArray[np.float64]) -> dict[str, float]:
    """The last column's coefficient."""
    kept = independent_columns(x)
    df = len(y) - len(kept)
    if kept[-1] != x.shape[1] - 1 or df < 1:
        return {}
    x = x[:, kept]
    estimates = np.linalg.lstsq(x, y)[0]
    information = 1 / np.linalg.inv(x.T @ x)[-1, -1]
    variance = np.sum((y - x @ estimates) ** 2) / df
    slope = estimates[-1]
    if variance < TOLERANCE**2:  # Such as one rating throughout: t would be 0 / 0.
        slope = round(slope, 9) + 0
        return dict(zip(_FITTED, (slope, 0, float(slope == 0), information, 0), strict=True))
    se = np.sqrt(variance / information)
    p = 2 * special.stdtr(df, -abs(slope / se))
    return dict(zip(_FITTED, (slope, se, p, information, variance), strict=True))
