"""Pick the coefficients of a regression that are of interest, and give them robust tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.clustered_regression import Effects, Regression
from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.robust import F_COLUMNS, T_COLUMNS
from recommender_core.papers.anchoring.results.anchoring import Anchoring

AVERAGE = "average"
BETWEEN_DISPLAYS = "between_displays"
_OVERALL_COLUMNS = ["test", "estimate", *T_COLUMNS[:-1], "df", *F_COLUMNS]


@dataclass(frozen=True)
class AnchoringRegression:
    """An AnchoringRegression names one of the paper's regressions."""

    anchoring: Anchoring
    only: str | None = None
    """This is "high" or "low" for a model of those anchors alone."""
    two_by_two: bool = False
    """If this is set, the displays enter as numeric or not, and precise or not."""

    def fit(self, effects: Effects = "pooled", without: Sequence[str] = ()) -> Regression:
        """Fit the regression. `without` names covariates to leave out."""
        if self.two_by_two:
            return self.anchoring.regress_two_by_two(effects, without)
        return self.anchoring.regress_on_display(effects, self.only, without)


@dataclass(frozen=True)
class CoefficientTests:
    """CoefficientTests holds a fitted regression with the robust tests of its terms."""

    fit: Regression
    table: pd.DataFrame
    focal: list[str]
    """These terms say how anchors and displays act. The others are controls."""
    untested: list[str]
    """These terms rest on too few people for any test."""
    overall: pd.DataFrame
    """This tests the effect of `high` averaged over the displays, and whether they differ."""


def fit_and_test(model: AnchoringRegression, without: Sequence[str] = ()) -> CoefficientTests:
    """Fit a regression and test its terms. `without` names covariates to leave out.

    The comparisons of the displays with the baseline are one family for Holm's correction.
    """
    fit = model.fit(without=without)
    table = fit.with_robust_tests()
    terms = table["term"]
    rare_controls = [term for term in fit.rare if not term.startswith("display[")]
    is_untested = terms.isin([*rare_controls, *fit.lone])
    table.loc[is_untested, table.columns.difference(["term", "estimate", "df"])] = np.nan
    if model.only:
        compares_displays = terms.str.startswith("display[")
    else:
        compares_displays = terms.str.endswith(":high")
    is_focal = compares_displays | (terms == "high")
    table["p_robust_holm"] = table["p_robust"].where(is_focal)
    if not model.two_by_two:
        corrected = holm(table["p_robust"].where(compares_displays))
        table["p_robust_holm"] = corrected.fillna(table["p_robust_holm"])
    overall = _overall_tests(model, fit, terms[compares_displays].tolist())
    focal, untested = terms[is_focal].tolist(), terms[is_untested].tolist()
    return CoefficientTests(fit, table, focal, untested, overall)


def _overall_tests(
    model: AnchoringRegression, fit: Regression, display_terms: list[str]
) -> pd.DataFrame:
    """Test across the displays, given the terms that compare them with the baseline."""
    rows: list[Mapping[str, object]] = []
    if display_terms and {"high", *display_terms}.isdisjoint(fit.aliased):
        if not model.only:
            # Each interaction enters the average with the share of displays to which it applies.
            share = 1 / 2 if model.two_by_two else 1 / (len(display_terms) + 1)
            weights = {"high": 1.0} | dict.fromkeys(display_terms, share)
            rows.append({"test": AVERAGE} | fit.robust_sum(weights))
        if not model.two_by_two:
            joint = fit.robust_joint(display_terms)
            rows.append({"test": BETWEEN_DISPLAYS, "df": len(display_terms)} | joint)
    return pd.DataFrame(rows, columns=_OVERALL_COLUMNS)
