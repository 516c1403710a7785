"""Checks of what an ANCOVA assumes: equal variances, and one slope per covariate."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from recommender_core.analysis.statistics.anova import least_squares, robust_term_test
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.terms import DesignMatrix, LinearModel, is_constant

VARIANCES, SLOPES = "equal_variances", "equal_slopes"
_COLUMNS = ["assumption", "variable", "sd_smallest", "sd_largest", "F", "df", "df_error", "p"]
_FEWEST = 3


def assumption_checks(model: LinearModel, factors: list[str]) -> pd.DataFrame:
    """One row per factor and per numeric covariate, with Holm's correction over all of them."""
    design = DesignMatrix(*model)
    residuals = least_squares(design.outcome, design.matrix(model.terms)).resid
    rows: list[Mapping[str, object]] = [
        {"assumption": VARIANCES, "variable": factor}
        | _equal_variances(residuals, model.frame[factor].to_numpy()[design.complete])
        for factor in factors
    ]
    for covariate in (term[0] for term in model.terms if not model.levels.get(term[0])):
        slopes = [(covariate, factor) for factor in factors]
        test = robust_term_test(model, slopes)
        row = {"F": test["F_robust"], "df": test["df"], "df_error": test["df_error_robust"]}
        rows.append({"assumption": SLOPES, "variable": covariate, "p": test["p_robust"]} | row)
    table = pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[2:], float))
    return table.assign(p_holm=holm(table["p"]))


def _equal_variances(residuals: np.ndarray, levels: np.ndarray) -> dict[str, float]:
    """Brown and Forsythe's test."""
    groups = [residuals[levels == level] for level in np.unique(levels)]
    groups = [group for group in groups if len(group) >= _FEWEST]
    if len(groups) < 2 or all(is_constant(abs(g - np.median(g))) for g in groups):
        return {}
    test = stats.levene(*groups, center="median")
    sds = [group.std(ddof=1) for group in groups]
    return {
        "sd_smallest": min(sds),
        "sd_largest": max(sds),
        "F": test.statistic,
        "df": len(groups) - 1,
        "df_error": sum(map(len, groups)) - len(groups),
        "p": test.pvalue,
    }
