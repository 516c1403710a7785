"""Analysis of variance and covariance, with type II sums of squares."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.regression.linear_model import OLS

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.robust import F_COLUMNS, RobustFit
from recommender_core.analysis.statistics.terms import (
    TOLERANCE,
    DesignMatrix,
    Levels,
    LinearModel,
    Term,
    independent_columns,
)

RESIDUAL = "residual"
COLUMNS = ["term", "sum_sq", "df", "F", "p"]


def least_squares(outcome: Any, matrix: Any) -> Any:
    """statsmodels' fit, on the columns that can be told apart."""
    kept = _independent(matrix)
    model = OLS(outcome, kept, hasconst=False)
    model.df_model, model.df_resid = kept.shape[1], len(kept) - kept.shape[1]
    return model.fit()


def require_error_variance(fit: Any) -> None:
    if fit.df_resid < 1:
        raise NotEstimable(f"{fit.nobs:.0f} observations are too few for the model's terms")
    if fit.ssr <= TOLERANCE * fit.centered_tss:
        raise NotEstimable("the model fits perfectly, which leaves no error to test against")


def anova(frame: pd.DataFrame, outcome: str, terms: Sequence[Term], levels: Levels) -> pd.DataFrame:
    """Each term after all that do not contain it. One that adds nothing has 0 df and no F."""
    design = DesignMatrix(frame, outcome, terms, levels)

    @cache
    def fit(included: frozenset[Term]) -> Any:
        return least_squares(design.outcome, design.matrix([t for t in terms if t in included]))

    full = fit(frozenset(terms))
    require_error_variance(full)
    rows = []
    for term in terms:
        others = frozenset(other for other in terms if not set(term) <= set(other))
        without, with_term = fit(others), fit(others | {term})
        df = int(without.df_resid - with_term.df_resid)
        sum_sq = max(without.ssr - with_term.ssr, 0.0) if df else np.nan
        f = sum_sq / df / full.scale if df else np.nan
        rows.append((":".join(term), sum_sq, df, f, special.fdtrc(df, full.df_resid, f)))
    rows.append((RESIDUAL, full.ssr, int(full.df_resid), np.nan, np.nan))
    return pd.DataFrame(rows, columns=COLUMNS)


def robust_anova(model: LinearModel) -> pd.DataFrame:
    """The hypotheses of `anova`, row by row, tested without assuming equal variances."""
    design = DesignMatrix(*model)
    full = _independent(design.matrix(model.terms))
    fit = RobustFit(design.outcome, full)
    rows = []
    for term in model.terms:
        others = [other for other in model.terms if not set(term) <= set(other)]
        rows.append(fit.f_test(_added_by(design, [term], others).T @ full))
    return pd.DataFrame(rows, columns=F_COLUMNS)


def robust_term_test(model: LinearModel, added: Sequence[Term]) -> dict[str, float]:
    """Whether these terms, taken together, add anything to the model."""
    design = DesignMatrix(*model)
    full = _independent(design.matrix([*model.terms, *added]))
    contrasts = _added_by(design, added, model.terms).T @ full
    return {"df": len(contrasts)} | RobustFit(design.outcome, full).f_test(contrasts)


def _independent(matrix: Any) -> Any:
    return matrix[:, independent_columns(matrix)]


def _added_by(design: DesignMatrix, added: Sequence[Term], others: Sequence[Term]) -> Any:
    """A basis of what `added` can fit and `others` cannot."""
    known = len(independent_columns(design.matrix(others)))
    return np.linalg.qr(_independent(design.matrix([*others, *added])))[0][:, known:]
