"""Linear and logit models with one term per cell, and a common slope per covariate."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from recommender_core.analysis.statistics.hypotheses.fit import CellMeans, variance_of_rare_answers
from recommender_core.analysis.statistics.hypotheses.result import NotEstimableError
from recommender_core.analysis.statistics.hypotheses.sample import CodedRows, describe, indicators
from recommender_core.analysis.statistics.hypotheses.sandwich import Sandwich, whitener

NEARLY_CERTAIN = 1e-13
SEPARATION = "The model predicts every answer without error (separation), so it has no errors."

Step = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""From coefficients to probabilities, the weighted design and Pearson's residuals."""


def design_of(sample: CodedRows, covariates: np.ndarray) -> np.ndarray:
    for index, cell in enumerate(sample.cells):
        people = sample.people_in(sample.cell == index)
        if people < 2:
            found = "only one person" if people else "nobody"
            raise NotEstimableError(f"There is {found} in {describe(cell)}; a cell needs two.")
    design = np.hstack([indicators(sample.cell), covariates])
    if covariates.size:
        if rank(design) < len(sample.cells) + rank(covariates):
            raise NotEstimableError("A covariate follows from the factors, and hides their effect.")
        if rank(design) >= len(design) - 1:
            raise NotEstimableError("There are too few people for this many covariates.")
    return design


def rank(matrix: np.ndarray) -> int:
    return whitener(matrix.T @ matrix).shape[1]


def least_squares(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    root = whitener(design.T @ design)
    return root @ (root.T @ (design.T @ values))


def linear(sample: CodedRows, values: np.ndarray, covariates: np.ndarray) -> CellMeans:
    """Covariates are centred, so a cell's coefficient is its adjusted mean."""
    design = design_of(sample, covariates)
    root = np.sqrt(sample.weights)
    design, values = design * root[:, None], values * root
    coefficients = least_squares(design, values)
    residuals = values - design @ coefficients
    cells = len(sample.cells)
    return CellMeans(
        cells=sample.cells,
        means=coefficients[:cells],
        gradients=np.eye(cells, design.shape[1]),
        coefficients=coefficients,
        sandwich=Sandwich(design, residuals, sample.person, sample.stratum, sample.item),
        counts=np.bincount(sample.cell),
        added_variance=np.zeros(cells),
    )


def logistic(sample: CodedRows, values: np.ndarray) -> CellMeans:
    """A cell's share is the mean prediction for the whole sample, had it been in that cell."""
    covariates = sample.covariates
    design = design_of(sample, covariates)
    counts = np.bincount(sample.cell)
    observed = sample.means_by(sample.cell, values)
    root = np.sqrt(sample.weights)

    def step(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chance = expit(design @ coefficients).clip(NEARLY_CERTAIN, 1 - NEARLY_CERTAIN)
        sd = np.sqrt(chance * (1 - chance))
        return chance, design * (sd * root)[:, None], (values - chance) / sd * root

    start = np.zeros(design.shape[1])
    start[: len(counts)] = logit(observed.clip(NEARLY_CERTAIN, 1 - NEARLY_CERTAIN))
    coefficients = newton(step, start)
    chance, weighted, residuals = step(coefficients)
    if np.abs(values - chance).max() < 1e-4 < np.abs(values - observed[sample.cell]).max():
        raise NotEstimableError(SEPARATION)
    predicted = expit(coefficients[: len(counts), None] + covariates @ coefficients[len(counts) :])
    slopes = predicted * (1 - predicted) / len(values)
    return CellMeans(
        cells=sample.cells,
        means=predicted.mean(axis=1),
        gradients=np.hstack([np.diag(slopes.sum(axis=1)), slopes @ covariates]),
        coefficients=coefficients,
        sandwich=Sandwich(weighted, residuals, sample.person, sample.stratum, sample.item),
        counts=counts,
        added_variance=variance_of_rare_answers(observed, counts),
    )


def newton(step: Step, coefficients: np.ndarray) -> np.ndarray:
    """Stops when the probabilities do: in a unanimous cell the coefficient never would."""
    previous = np.array(np.inf)
    for _ in range(100):
        chance, weighted, residuals = step(coefficients)
        if np.abs(chance - previous).max() < 1e-9:
            return coefficients
        change = least_squares(weighted, residuals)
        coefficients = coefficients + change / max(1.0, np.abs(change).max() / 3)
        previous = chance
    raise NotEstimableError(SEPARATION)
