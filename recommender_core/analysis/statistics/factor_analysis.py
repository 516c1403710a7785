"""Run a confirmatory factor analysis by maximum likelihood, as lavaan's `cfa` does it.

Each item loads on one factor, and the factors correlate freely.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from recommender_core.analysis.statistics import NotEstimable

_UNIDENTIFIED = "The factor model has no single best solution; some items hardly correlate."


@dataclass(frozen=True)
class FitIndices:
    """FitIndices holds the usual figures of how well a factor model fits."""

    chi_square: float
    df: int
    p: float
    cfi: float
    tli: float
    rmsea: float
    srmr: float


@dataclass(frozen=True)
class FactorModel:
    """A FactorModel holds the standardised solution of a factor analysis."""

    loadings: np.ndarray
    correlations: np.ndarray
    """This is the matrix of the correlations between the factors."""
    fit: FitIndices

    @property
    def is_proper(self) -> bool:
        """Tell whether every variance is positive and the correlations are possible."""
        return bool(
            np.abs(self.loadings).max() < 1 and np.linalg.eigvalsh(self.correlations)[0] > 0
        )


class _FactorStructure:
    """A _FactorStructure knows which item loads on which factor, and what follows from that.

    Its methods take one vector of parameters: the loadings, the residual variances, and the
    factors' correlations, in that order.
    """

    def __init__(self, factor: np.ndarray) -> None:
        self.factor = factor
        self.items = len(factor)
        self.factors = int(factor.max()) + 1
        self.pairs = np.triu_indices(self.factors, 1)
        self._factors_of_item_pairs = np.ix_(factor, factor)

    def correlations(self, parameters: np.ndarray) -> np.ndarray:
        """Return the matrix of the correlations between the factors."""
        upper = np.zeros((self.factors, self.factors))
        upper[self.pairs] = parameters[2 * self.items :]
        return upper + upper.T + np.eye(self.factors)

    def implied(self, parameters: np.ndarray) -> np.ndarray:
        """Return the covariances between the items that the parameters imply."""
        loadings = parameters[: self.items]
        shared = self.correlations(parameters)[self._factors_of_item_pairs]
        residual = np.diag(parameters[self.items : 2 * self.items])
        return np.outer(loadings, loadings) * shared + residual

    def derivatives(self, parameters: np.ndarray) -> np.ndarray:
        """Return the implied matrix's derivative by each parameter. Each is some u v' + v u'."""
        unit = np.eye(self.items)
        pattern = np.eye(self.factors)[:, self.factor] * parameters[: self.items]
        with_factors = self.correlations(parameters) @ pattern
        left = np.vstack([unit, unit, pattern[self.pairs[0]]])
        right = np.vstack([with_factors[self.factor], unit / 2, pattern[self.pairs[1]]])
        half = left[:, :, None] * right[:, None, :]
        return half + half.transpose(0, 2, 1)

    def starting_values(self, observed: np.ndarray) -> np.ndarray:
        """Return parameters to start from, taken from each scale's first principal component."""
        weights = np.zeros((self.items, self.factors))
        for index in range(self.factors):
            own = self.factor == index
            weights[own, index] = np.linalg.eigh(observed[np.ix_(own, own)])[1][:, -1]
        covariance = weights.T @ observed @ weights
        sd = np.sqrt(np.diag(covariance))
        loadings = 0.85 * weights @ sd
        correlations = covariance / np.outer(sd, sd)
        return np.concatenate([loadings, 1 - loadings**2, correlations[self.pairs]])


def factor_analysis(observed: np.ndarray, factor: np.ndarray, people: int) -> FactorModel:
    """Fit the model to the items' `observed` correlations. `factor` numbers each item's factor."""
    structure = _FactorStructure(factor)
    if people <= structure.items:
        raise NotEstimable("A factor model needs more people than items.")
    if np.linalg.eigvalsh(observed)[0] < 1e-8:
        raise NotEstimable("An item's answers follow exactly from those to other items.")
    parameters = structure.starting_values(observed)
    df = structure.items * (structure.items + 1) // 2 - len(parameters)
    if df < 0 or np.bincount(factor).min() < 2:
        raise NotEstimable("A factor model needs three items, or two for each of two scales.")
    parameters = _fisher_scoring(structure, observed, parameters)
    implied = structure.implied(parameters)
    loadings = parameters[: structure.items] / np.sqrt(np.diag(implied))
    sign = np.where(np.bincount(factor, loadings) < 0, -1, 1)
    return FactorModel(
        loadings=loadings * sign[factor],
        correlations=structure.correlations(parameters) * np.outer(sign, sign),
        fit=_fit_indices(observed, implied, people, df),
    )


def _discrepancy(observed: np.ndarray, implied: np.ndarray) -> float:
    """Return the maximum-likelihood distance between two matrices, which the fit minimises."""
    if np.linalg.eigvalsh(implied)[0] <= 0:
        return np.inf
    ratio = np.linalg.solve(implied, observed)
    return float(np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(ratio))


def _fisher_scoring(
    structure: _FactorStructure, observed: np.ndarray, parameters: np.ndarray
) -> np.ndarray:
    """Improve the parameters until they fit best, halving any step that makes the fit worse."""
    for _ in range(500):
        implied = structure.implied(parameters)
        root = np.linalg.inv(np.linalg.cholesky(implied))
        design = (root @ structure.derivatives(parameters) @ root.T).reshape(len(parameters), -1)
        information = design @ design.T
        if np.linalg.cond(information) > 1e10:
            break
        score = design @ (root @ (observed - implied) @ root.T).ravel()
        step = np.linalg.solve(information, score)
        if step @ score < 1e-13:
            return parameters + step
        current = _discrepancy(observed, implied)
        while _discrepancy(observed, structure.implied(parameters + step)) > current:
            step /= 2
        parameters = parameters + step
    raise NotEstimable(_UNIDENTIFIED)


def _fit_indices(observed: np.ndarray, implied: np.ndarray, people: int, df: int) -> FitIndices:
    """Return the indices of fit. CFI and TLI compare with a model of uncorrelated items."""
    items = len(observed)
    chi_square = people * max(0.0, _discrepancy(observed, implied))
    srmr = float(np.sqrt(np.mean((observed - implied)[np.triu_indices(items)] ** 2)))
    if df == 0:  # Such a model fits any data, so its fit says nothing.
        return FitIndices(chi_square, df, np.nan, np.nan, np.nan, np.nan, np.nan)
    baseline = people * _discrepancy(observed, np.eye(items))
    baseline_df = items * (items - 1) // 2
    excess = max(0.0, chi_square - df)
    return FitIndices(
        chi_square=chi_square,
        df=df,
        p=float(chdtrc(df, chi_square)),
        cfi=1 - excess / max(excess, baseline - baseline_df, 1e-12),
        tli=(baseline / baseline_df - chi_square / df) / (baseline / baseline_df - 1),
        rmsea=float(np.sqrt(excess / (df * people))),
        srmr=srmr,
    )
