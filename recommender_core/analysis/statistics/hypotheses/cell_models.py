"""Fit linear and logit models that have one term per cell, and one slope per covariate."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.cr2 import Sandwich
from recommender_core.analysis.statistics.hypotheses.coded_rows import (
    CodedRows,
    describe_cell,
    indicators,
)
from recommender_core.analysis.statistics.hypotheses.estimates import (
    CellMeans,
    variance_of_rare_answers,
)
from recommender_core.analysis.statistics.least_squares import (
    rank,
    solve_normal_equations,
)

NEARLY_CERTAIN = 1e-13
"""A probability is kept this far from 0 and from 1."""
SEPARATION = "The model predicts every answer without error (separation), so it has no errors."

NewtonStep = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
"""A NewtonStep turns coefficients into probabilities, a weighted design and Pearson's residuals."""


def cell_design(sample: CodedRows, covariates: np.ndarray) -> np.ndarray:
    """Return a column per cell followed by the covariates, if the data can carry that model."""
    for index, cell in enumerate(sample.cells):
        people = sample.people_in(sample.cell == index)
        if people < 2:
            found = "only one person" if people else "nobody"
            raise NotEstimable(f"There is {found} in {describe_cell(cell)}; a cell needs two.")
    design = np.hstack([indicators(sample.cell), covariates])
    if covariates.size:
        if rank(design) < len(sample.cells) + rank(covariates):
            raise NotEstimable("A covariate follows from the factors, and hides their effect.")
        if rank(design) >= len(design) - 1:
            raise NotEstimable("There are too few people for this many covariates.")
    return design


def fit_linear(sample: CodedRows, values: np.ndarray, covariates: np.ndarray) -> CellMeans:
    """Fit a linear model. With centred covariates, a cell's coefficient is its adjusted mean."""
    design = cell_design(sample, covariates)
    root = np.sqrt(sample.weights)
    design = design * root[:, None]
    values = values * root
    coefficients = solve_normal_equations(values, design)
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


def fit_logit(sample: CodedRows, values: np.ndarray) -> CellMeans:
    """Fit a logit to values of 1 and 0.

    A cell's share is the mean prediction for the whole sample, had it been in that cell.
    """
    covariates = sample.covariates
    design = cell_design(sample, covariates)
    counts = np.bincount(sample.cell)
    observed = sample.means_by(sample.cell, values)
    root = np.sqrt(sample.weights)

    def step(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chance = expit(design @ coefficients).clip(NEARLY_CERTAIN, 1 - NEARLY_CERTAIN)
        sd = np.sqrt(chance * (1 - chance))
        return chance, design * (sd * root)[:, None], (values - chance) / sd * root

    start = np.zeros(design.shape[1])
    start[: len(counts)] = logit(observed.clip(NEARLY_CERTAIN, 1 - NEARLY_CERTAIN))
    coefficients = fit_by_newton(step, start)
    chance, weighted, residuals = step(coefficients)
    predicts_every_answer = np.abs(values - chance).max() < 1e-4
    answers_vary_in_a_cell = np.abs(values - observed[sample.cell]).max() > 1e-4
    if predicts_every_answer and answers_vary_in_a_cell:
        raise NotEstimable(SEPARATION)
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


def fit_by_newton(step: NewtonStep, coefficients: np.ndarray) -> np.ndarray:
    """Return the coefficients of a logit, found by Newton's method from these starting values.

    The search stops when the probabilities settle. In a unanimous cell the coefficient never would.
    """
    previous = np.array(np.inf)
    for _ in range(100):
        chance, weighted, residuals = step(coefficients)
        if np.abs(chance - previous).max() < 1e-9:
            return coefficients
        change = solve_normal_equations(residuals, weighted)
        coefficients = coefficients + change / max(1.0, np.abs(change).max() / 3)
        previous = chance
    raise NotEstimable(SEPARATION)
