"""Differences between a linear model's adjusted means."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.anova import least_squares, require_error_variance
from recommender_core.analysis.statistics.effect_sizes import d_interval
from recommender_core.analysis.statistics.robust import RobustFit
from recommender_core.analysis.statistics.terms import (
    DesignMatrix,
    Levels,
    Term,
    independent_columns,
)


class AdjustedMeans:
    """Covariates stand at their means, and the levels of other factors count equally."""

    def __init__(
        self, frame: pd.DataFrame, outcome: str, terms: Sequence[Term], levels: Levels
    ) -> None:
        self._design, self._terms = DesignMatrix(frame, outcome, terms, levels), terms
        matrix = self._design.matrix(terms)
        self._kept = independent_columns(matrix)
        self._aliases = np.linalg.lstsq(matrix[:, self._kept], matrix)[0]
        self._fit = least_squares(self._design.outcome, matrix)
        require_error_variance(self._fit)
        self._robust = RobustFit(self._design.outcome, matrix[:, self._kept])

    def difference(self, first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, float]:
        """First minus second, two-tailed. d is in units of the model's residual SD."""
        weights = self._design.row_at(self._terms, first) - self._design.row_at(self._terms, second)
        if not np.allclose(weights[self._kept] @ self._aliases, weights, atol=1e-6):
            raise NotEstimable("a cell that it needs is empty")
        test = self._fit.t_test(weights[self._kept], use_t=True)
        (low, high), df = test.conf_int()[0], int(self._fit.df_resid)
        difference, se, t = test.effect.item(), test.sd.item(), test.tvalue.item()
        sd = np.sqrt(self._fit.scale)
        d_low, d_high = d_interval(t, df, se / sd)
        return {
            **{"difference": difference, "se": se, "ci_low": low, "ci_high": high},
            **{"t": t, "df": df, "p": test.pvalue.item()},
            **{"d": difference / sd, "d_low": d_low, "d_high": d_high},
            **self._robust.t_test(weights[self._kept]),
        }
