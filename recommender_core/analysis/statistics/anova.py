"""Run an analysis of variance or covariance: its F-tests, its contrasts and its assumptions.

Sums of squares are of type II: each term is tested after all the terms that do not contain it.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd
from scipy import special

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.design_matrix import (
    DesignMatrix,
    Levels,
    LinearModel,
    Term,
)
from recommender_core.analysis.statistics.effect_sizes import d_interval
from recommender_core.analysis.statistics.least_squares import (
    Array,
    LeastSquaresFit,
    independent_columns,
    is_constant,
    least_squares,
    without_dependent_columns,
)
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.robust import F_COLUMNS, RobustFit

COLUMNS = ["term", "sum_sq", "df", "F", "p"]
RESIDUAL = "residual"
"""This names the last row of an ANOVA's table."""
VARIANCES = "equal_variances"
SLOPES = "equal_slopes"
_CHECK_FIGURES = ["sd_smallest", "sd_largest", "F", "df", "df_error", "p"]
_SMALLEST_GROUP = 3


def anova(frame: pd.DataFrame, outcome: str, terms: Sequence[Term], levels: Levels) -> pd.DataFrame:
    """Return the classical F-test of each term. A term that adds nothing has 0 df and no F."""
    design = DesignMatrix(frame, outcome, terms, levels)

    @cache
    def fit_with(included: frozenset[Term]) -> LeastSquaresFit:
        return _fit(design, [term for term in terms if term in included])

    full = fit_with(frozenset(terms))
    full.require_error_variance()
    rows = []
    for term in terms:
        others = frozenset(_terms_not_containing(term, terms))
        without_term = fit_with(others)
        with_term = fit_with(others | {term})
        df = without_term.df_error - with_term.df_error
        sum_sq = f = np.nan
        if df:
            gain = without_term.residual_sum_of_squares - with_term.residual_sum_of_squares
            sum_sq = max(gain, 0.0)
            f = sum_sq / df / full.error_variance
        rows.append((":".join(term), sum_sq, df, f, special.fdtrc(df, full.df_error, f)))
    rows.append((RESIDUAL, full.residual_sum_of_squares, full.df_error, np.nan, np.nan))
    return pd.DataFrame(rows, columns=COLUMNS)


def robust_anova(model: LinearModel) -> pd.DataFrame:
    """Test the same terms as `anova`, row by row, without assuming equal variances."""
    design = DesignMatrix(*model)
    full = without_dependent_columns(design.matrix(model.terms))
    fit = RobustFit(design.outcome, full)
    rows = []
    for term in model.terms:
        others = _terms_not_containing(term, model.terms)
        rows.append(fit.f_test(_basis_added_by(design, [term], others).T @ full))
    return pd.DataFrame(rows, columns=F_COLUMNS)


def robust_term_test(model: LinearModel, added: Sequence[Term]) -> dict[str, float]:
    """Test whether the `added` terms, taken together, add anything to the model."""
    design = DesignMatrix(*model)
    full = without_dependent_columns(design.matrix([*model.terms, *added]))
    contrasts = _basis_added_by(design, added, model.terms).T @ full
    return {"df": len(contrasts)} | RobustFit(design.outcome, full).f_test(contrasts)


class AdjustedMeans:
    """AdjustedMeans compares the means that a linear model predicts for its factors' levels.

    Covariates stand at their means, and the levels of the other factors count equally.
    """

    def __init__(
        self, frame: pd.DataFrame, outcome: str, terms: Sequence[Term], levels: Levels
    ) -> None:
        self._design = DesignMatrix(frame, outcome, terms, levels)
        self._terms = terms
        matrix = self._design.matrix(terms)
        self._kept = independent_columns(matrix)
        independent = matrix[:, self._kept]
        # This writes every column, also one that was dropped, as a sum of the kept ones.
        self._all_from_kept = np.linalg.lstsq(independent, matrix)[0]
        self._fit = least_squares(self._design.outcome, independent)
        self._fit.require_error_variance()
        self._robust = RobustFit(self._design.outcome, independent)

    def difference(self, first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, float]:
        """Return the mean at the `first` levels minus that at the `second`, tested two-tailed.

        The result has the classical and the robust test. d is in units of the residual SD.
        """
        row = self._design.row_at(self._terms, first) - self._design.row_at(self._terms, second)
        weights = row[self._kept]
        if not np.allclose(weights @ self._all_from_kept, row, atol=1e-6):
            raise NotEstimable("a cell that it needs is empty")
        fit, df = self._fit, self._fit.df_error
        difference = weights @ fit.coefficients
        se = np.sqrt(weights @ (fit.unscaled_covariance * fit.error_variance @ weights))
        t = difference / se
        margin = special.stdtrit(df, 0.975) * se
        sd = np.sqrt(fit.error_variance)
        d_low, d_high = d_interval(t, df, se / sd)
        classical = {
            "difference": difference,
            "se": se,
            "ci_low": difference - margin,
            "ci_high": difference + margin,
            "t": t,
            "df": df,
            "p": 2 * special.stdtr(df, -abs(t)),
            "d": difference / sd,
            "d_low": d_low,
            "d_high": d_high,
        }
        return classical | self._robust.t_test(weights)


def assumption_checks(model: LinearModel, factors: list[str]) -> pd.DataFrame:
    """Test what an ANCOVA assumes, with Holm's correction over all the tests.

    Each factor gets a row that tests for equal variances, and each numeric covariate gets one
    that tests whether its slope is the same at all levels of the factors.
    """
    design = DesignMatrix(*model)
    residuals = _fit(design, model.terms).residuals
    rows = []
    for factor in factors:
        test = _test_equal_variances(residuals, model.frame[factor].to_numpy()[design.complete])
        rows.append({"assumption": VARIANCES, "variable": factor, **test})
    covariates = [term[0] for term in model.terms if not model.levels.get(term[0])]
    for covariate in covariates:
        test = robust_term_test(model, [(covariate, factor) for factor in factors])
        rows.append(
            {
                "assumption": SLOPES,
                "variable": covariate,
                "F": test["F_robust"],
                "df": test["df"],
                "df_error": test["df_error_robust"],
                "p": test["p_robust"],
            }
        )
    table = pd.DataFrame(rows, columns=["assumption", "variable", *_CHECK_FIGURES])
    table = table.astype(dict.fromkeys(_CHECK_FIGURES, float))
    return table.assign(p_holm=holm(table["p"]))


def _test_equal_variances(residuals: Array, levels: Array) -> dict[str, float]:
    """Return Brown and Forsythe's test of the residuals by level, or nothing if there is none."""
    groups = [residuals[levels == level] for level in np.unique(levels)]
    groups = [group for group in groups if len(group) >= _SMALLEST_GROUP]
    distances = [abs(group - np.median(group)) for group in groups]
    if len(groups) < 2 or all(map(is_constant, distances)):
        return {}
    # It is a one-way ANOVA of the distances from each level's median. That is written out, because
    # importing scipy.stats would slow every analysis.
    pooled = np.concatenate(distances)
    df, df_error = len(groups) - 1, len(pooled) - len(groups)
    between = sum(len(own) * (own.mean() - pooled.mean()) ** 2 for own in distances)
    f = between / df / (sum(len(own) * own.var() for own in distances) / df_error)
    sds = [group.std(ddof=1) for group in groups]
    test = {"F": f, "df": df, "df_error": df_error, "p": special.fdtrc(df, df_error, f)}
    return {"sd_smallest": min(sds), "sd_largest": max(sds), **test}


def _fit(design: DesignMatrix, terms: Sequence[Term]) -> LeastSquaresFit:
    return least_squares(design.outcome, without_dependent_columns(design.matrix(terms)))


def _terms_not_containing(term: Term, terms: Sequence[Term]) -> list[Term]:
    return [other for other in terms if not set(term) <= set(other)]


def _basis_added_by(design: DesignMatrix, added: Sequence[Term], others: Sequence[Term]) -> Array:
    """Return orthonormal columns that span what `added` can fit and `others` cannot."""
    spanned_by_others = len(independent_columns(design.matrix(others)))
    basis, _ = np.linalg.qr(without_dependent_columns(design.matrix([*others, *added])))
    return basis[:, spanned_by_others:]
