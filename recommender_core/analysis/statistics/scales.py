"""Judge whether a study's scales are reliable, and whether they measure different things.

A scale is a table with a row per person and a column per item, with reverse keys applied.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.factor_analysis import (
    FactorModel,
    FitIndices,
    factor_analysis,
)
from recommender_core.analysis.statistics.least_squares import is_constant

_IMPROPER = (
    "The factor analysis has an impossible solution (a negative variance, or factors that "
    "correlate beyond 1). Do not rely on it."
)


@dataclass(frozen=True)
class Assessment:
    """An Assessment holds the reliability and the validity of a study's scales.

    A figure that the data cannot give is NaN, and `caveats` says why.
    """

    scales: pd.DataFrame
    """This has the columns scale, items, n, alpha, omega and ave (average variance extracted)."""
    pairs: pd.DataFrame
    """This has the columns first, second, n, correlation (of scores), factor_correlation, htmt."""
    loadings: pd.DataFrame
    """This has the columns scale, item and loading (standardised), and no row without a model."""
    fit: FitIndices | None
    n: int
    """This counts the people in the factor model."""
    caveats: tuple[str, ...]


def assess(scales: Mapping[str, pd.DataFrame]) -> Assessment:
    """Assess the scales, which are given by name. Their index says who each row's person is.

    Every figure comes from the people who answered all the items that it needs.
    """
    scales = {name: items.astype(float).dropna() for name, items in scales.items()}
    caveats: list[str] = []
    table = pd.DataFrame(
        [_reliability_row(name, items, caveats) for name, items in scales.items()],
        columns=["scale", "items", "n", "alpha", "omega"],
    )
    pairs = pd.DataFrame(
        [(a, b, *_relation_between(scales[a], scales[b])) for a, b in combinations(scales, 2)],
        columns=["first", "second", "n", "correlation", "htmt"],
    )
    pairs.insert(4, "factor_correlation", np.nan)
    loadings = pd.DataFrame(columns=["scale", "item", "loading"])
    fit = None
    people = 0
    modelled = {name: items for name, items in scales.items() if items.shape[1] > 1}
    if modelled:
        together = pd.concat(modelled, axis=1, join="inner", names=["scale", "item"])
        people = len(together)
        factor = pd.factorize(together.columns.get_level_values("scale"))[0]
        try:
            model = _factor_model(together, factor)
        except NotEstimable as error:
            caveats.append(f"No confirmatory factor analysis. {error}")
        else:
            fit = model.fit
            loadings = together.columns.to_frame(index=False).assign(loading=model.loadings)
            for (i, first), (j, second) in combinations(enumerate(modelled), 2):
                row = (pairs["first"] == first) & (pairs["second"] == second)
                pairs.loc[row, "factor_correlation"] = model.correlations[i, j]
            if not model.is_proper:
                caveats.append(_IMPROPER)
    explained = (loadings["loading"].astype(float) ** 2).groupby(loadings["scale"]).mean()
    table["ave"] = explained.reindex(table["scale"]).to_numpy()
    return Assessment(table, pairs, loadings, fit, people, tuple(caveats))


def cronbach_alpha(items: pd.DataFrame) -> tuple[float, float, float]:
    """Return Cronbach's alpha with Feldt's 95% interval, from those who answered every item."""
    items = items.dropna()
    n, k = items.shape
    if k < 2:
        raise NotEstimable("the scale has only one item")
    if n < 3:
        raise NotEstimable("fewer than three included participants answered every item")
    total = items.sum(axis=1)
    if is_constant(total):
        raise NotEstimable("everyone has the same score")
    alpha = k / (k - 1) * (1 - items.var().sum() / total.var())
    low, high = 1 - (1 - alpha) * special.fdtri(n - 1, (n - 1) * (k - 1), [0.975, 0.025])
    return alpha, low, high


def mcdonald_omega(items: pd.DataFrame) -> float:
    """Return McDonald's omega of the items' sum, from a model with one factor."""
    if items.shape[1] < 3:
        raise NotEstimable("It needs three items.")
    model = _factor_model(items, np.zeros(items.shape[1], int))
    if not model.is_proper:
        raise NotEstimable("Its factor model gives an item a negative variance.")
    sd = items.std().to_numpy()
    common = (model.loadings @ sd) ** 2
    return float(common / (common + (1 - model.loadings**2) @ sd**2))


def item_rest_correlation(items: pd.DataFrame, item: str) -> float:
    """Return the correlation of an item with the sum of the others.

    A negative one often means that a reverse key is missing, or is set without need.
    """
    values = items.dropna().to_numpy(float)
    column = list(items).index(item)
    own, rest = values[:, column], np.delete(values, column, axis=1).sum(axis=1)
    if is_constant(own) or is_constant(rest):
        return np.nan
    return float(np.corrcoef(own, rest)[0, 1])


def _factor_model(items: pd.DataFrame, factor: np.ndarray) -> FactorModel:
    if len(items) > 1 and (items.nunique() < 2).any():
        raise NotEstimable("Everybody gave the same answer to an item.")
    return factor_analysis(items.corr().to_numpy(), factor, len(items))


def _reliability_row(name: str, items: pd.DataFrame, caveats: list[str]) -> tuple:
    """Return a scale's name, items, people, alpha and omega. Add a caveat if it has no omega."""
    people, count = items.shape
    try:
        alpha, _, _ = cronbach_alpha(items)
    except NotEstimable:
        alpha = np.nan
    try:
        omega = mcdonald_omega(items)
    except NotEstimable as error:
        caveats.append(f"No omega for `{name}`. {error}")
        omega = np.nan
    return name, count, people, alpha, omega


def _relation_between(first: pd.DataFrame, second: pd.DataFrame) -> tuple[int, float, float]:
    """Return the people who have both scales, their scores' correlation, and the HTMT.

    The HTMT is the heterotrait-monotrait ratio of Henseler et al. (2015).
    """
    first, second = first.align(second, join="inner", axis=0)
    scores = pd.DataFrame({"first": first.mean(axis=1), "second": second.mean(axis=1)})
    correlation = scores.corr().iloc[0, 1]
    count = first.shape[1]
    if min(count, second.shape[1]) < 2:
        return len(first), correlation, np.nan
    items = pd.concat([first, second], axis=1).corr().abs().to_numpy()
    blocks = items[:count, :count], items[count:, count:]
    within = np.prod([block[np.triu_indices_from(block, 1)].mean() for block in blocks])
    htmt = items[:count, count:].mean() / np.sqrt(within) if within > 0 else np.nan
    return len(first), correlation, htmt
