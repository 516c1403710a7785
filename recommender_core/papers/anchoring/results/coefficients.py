"""Which coefficients of a regression are of interest, and their robust tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.multiplicity import holm
from recommender_core.analysis.statistics.panel import Effects, Regression
from recommender_core.analysis.statistics.robust import F_COLUMNS, T_COLUMNS
from recommender_core.papers.anchoring.results.anchoring import Anchoring

AVERAGE, BETWEEN_DISPLAYS = "average", "between_displays"
_OVERALL = ["test", "estimate", *T_COLUMNS[:-1], "df", *F_COLUMNS]


@dataclass(frozen=True)
class Model:
    anchoring: Anchoring
    only: str | None = None
    """high or low, for a model of those anchors alone."""
    two_by_two: bool = False

    def fit(self, effects: Effects = "pooled", without: Sequence[str] = ()) -> Regression:
        if self.two_by_two:
            return self.anchoring.two_by_two(effects, without)
        return self.anchoring.by_display(effects, self.only, without)


@dataclass(frozen=True)
class Tested:
    fit: Regression
    table: pd.DataFrame
    focal: list[str]
    """The terms that say how anchors and displays act."""
    untested: list[str]
    """The terms that rest on too few people for any test."""
    overall: pd.DataFrame
    """The effect of `high` averaged over the displays, and whether the displays differ."""


def tested(model: Model, without: Sequence[str] = ()) -> Tested:
    """The comparisons of displays with the baseline are one family for Holm's correction."""
    fit = model.fit(without=without)
    table = fit.with_robust_tests()
    terms = table["term"]
    rare_controls = [term for term in fit.rare if not term.startswith("display[")]
    untested = terms.isin([*rare_controls, *fit.lone])
    table.loc[untested, table.columns.difference(["term", "estimate", "df"])] = np.nan
    differing = terms.str.startswith("display[") if model.only else terms.str.endswith(":high")
    focal = differing | (terms == "high")
    family = differing & (not model.two_by_two)
    corrected = holm(table["p_robust"].where(family))
    table["p_robust_holm"] = corrected.fillna(table["p_robust"].where(focal))
    overall = _overall(model, fit, terms[differing].tolist())
    return Tested(fit, table, terms[focal].tolist(), terms[untested].tolist(), overall)


def _overall(model: Model, fit: Regression, differing: list[str]) -> pd.DataFrame:
    rows: list[Mapping[str, object]] = []
    if differing and not {"high", *differing} & set(fit.aliased):
        if not model.only:
            share = 1 / 2 if model.two_by_two else 1 / (len(differing) + 1)
            weights = {"high": 1.0} | dict.fromkeys(differing, share)
            rows.append({"test": AVERAGE} | fit.robust_sum(weights))
        if not model.two_by_two:
            joint = fit.robust_joint(differing)
            rows.append({"test": BETWEEN_DISPLAYS, "df": len(differing)} | joint)
    return pd.DataFrame(rows, columns=_OVERALL)
