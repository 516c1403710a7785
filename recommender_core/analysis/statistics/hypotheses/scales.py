"""Whether a study's scales are reliable, and whether they measure different things."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.factor_analysis import (
    FactorModel,
    FitIndices,
    factor_analysis,
)
from recommender_core.analysis.statistics.hypotheses.result import NotEstimableError

IMPROPER = "has an impossible solution (a negative variance, or factors that correlate beyond 1)"


@dataclass(frozen=True)
class Assessment:
    """A figure that the data cannot give is NaN, and `caveats` says why."""

    scales: pd.DataFrame
    """`scale`, `items`, `n`, `alpha`, `omega`, `ave`."""
    pairs: pd.DataFrame
    """`first`, `second`, `n`, `correlation` (of the scores), `factor_correlation`, `htmt`."""
    loadings: pd.DataFrame
    """`scale`, `item`, `loading` (standardised); empty without a factor model."""
    fit: FitIndices | None
    n: int
    """The people in the factor model."""
    caveats: tuple[str, ...]


def assess(scales: Mapping[str, pd.DataFrame]) -> Assessment:
    """Each scale has a column per item, reverse keys applied, and a row per person (the index).

    Every figure comes from the people who answered all the items that it needs.
    """
    scales = {name: items.astype(float).dropna() for name, items in scales.items()}
    caveats: list[str] = []
    table = pd.DataFrame(
        [_reliability(name, items, caveats) for name, items in scales.items()],
        columns=["scale", "items", "n", "alpha", "omega"],
    )
    pairs = pd.DataFrame(
        [(a, b, *_relation(scales[a], scales[b])) for a, b in combinations(scales, 2)],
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
            model = _model(together, factor)
        except NotEstimableError as error:
            caveats.append(f"No confirmatory factor analysis. {error}")
        else:
            fit = model.fit
            loadings = together.columns.to_frame(index=False).assign(loading=model.loadings)
            for (i, first), (j, second) in combinations(enumerate(modelled), 2):
                row = (pairs["first"] == first) & (pairs["second"] == second)
                pairs.loc[row, "factor_correlation"] = model.correlations[i, j]
            if not model.proper:
                caveats.append(f"The factor analysis {IMPROPER}. Do not rely on it.")
    explained = (loadings["loading"].astype(float) ** 2).groupby(loadings["scale"]).mean()
    table["ave"] = explained.reindex(table["scale"]).to_numpy()
    return Assessment(table, pairs, loadings, fit, people, tuple(caveats))


def omega(items: pd.DataFrame) -> float:
    """McDonald's omega of the items' sum, from a model with one factor."""
    if items.shape[1] < 3:
        raise NotEstimableError("It needs three items.")
    model = _model(items, np.zeros(items.shape[1], int))
    if not model.proper:
        raise NotEstimableError("Its factor model gives an item a negative variance.")
    sd = items.std().to_numpy()
    common = (model.loadings @ sd) ** 2
    return float(common / (common + (1 - model.loadings**2) @ sd**2))


def _model(items: pd.DataFrame, factor: np.ndarray) -> FactorModel:
    if len(items) > 1 and (items.nunique() < 2).any():
        raise NotEstimableError("Everybody gave the same answer to an item.")
    return factor_analysis(items.corr().to_numpy(), factor, len(items))


def _reliability(name: str, items: pd.DataFrame, caveats: list[str]) -> tuple:
    people, count = items.shape
    total = items.sum(axis=1).var()
    alpha = np.nan
    if count > 1 and people > 2 and total > 1e-12:
        alpha = count / (count - 1) * (1 - items.var().sum() / total)
    try:
        return name, count, people, alpha, omega(items)
    except NotEstimableError as error:
        caveats.append(f"No omega for `{name}`. {error}")
        return name, count, people, alpha, np.nan


def _relation(first: pd.DataFrame, second: pd.DataFrame) -> tuple[int, float, float]:
    """The scores' correlation, and the heterotrait-monotrait ratio (Henseler et al. 2015)."""
    first, second = first.align(second, join="inner", axis=0)
    scores = pd.DataFrame({"first": first.mean(axis=1), "second": second.mean(axis=1)})
    correlation = scores.corr().iloc[0, 1]
    count = first.shape[1]
    if min(count, second.shape[1]) < 2:
        return len(first), correlation, np.nan
    items = pd.concat([first, second], axis=1).corr().abs().to_numpy()
    blocks = items[:count, :count], items[count:, count:]
    own = np.prod([block[np.triu_indices_from(block, 1)].mean() for block in blocks])
    htmt = items[:count, count:].mean() / np.sqrt(own) if own > 0 else np.nan
    return len(first), correlation, htmt
