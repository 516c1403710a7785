"""One pick from each set of options (McFadden 1974), with terms for the options' positions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from recommender_core.analysis.statistics.hypotheses.fit import CellMeans, variance_of_rare_answers
from recommender_core.analysis.statistics.hypotheses.regression import (
    NEARLY_CERTAIN,
    SEPARATION,
    newton,
)
from recommender_core.analysis.statistics.hypotheses.result import NotEstimableError
from recommender_core.analysis.statistics.hypotheses.sample import (
    CodedRows,
    describe,
    indicators,
    varies,
)
from recommender_core.analysis.statistics.hypotheses.sandwich import Sandwich


@dataclass(frozen=True)
class ChoiceSets:
    sample: CodedRows

    @property
    def set(self) -> np.ndarray:
        return self.sample.choice_set

    @cached_property
    def picked(self) -> np.ndarray:
        return self.sample.rows["value"].to_numpy(float)

    @cached_property
    def size(self) -> np.ndarray:
        return np.bincount(self.set)[self.set]

    @cached_property
    def place(self) -> np.ndarray:
        """From 0, inside each set."""
        order = np.lexsort((self.sample.rows["position"].to_numpy(float), self.set))
        place = np.empty(len(order), int)
        place[order] = np.arange(len(order)) - np.searchsorted(self.set[order], self.set[order])
        return place

    @cached_property
    def option_factors(self) -> list[str]:
        """The factors that tell the options of a set apart."""
        return [name for name, code in self.sample.codes.items() if varies(code, self.set)]

    @cached_property
    def alike(self) -> np.ndarray:
        """For each row, how many options of its set are in its cell."""
        group = pd.factorize(self.set * len(self.sample.cells) + self.sample.cell)[0]
        return np.bincount(group)[group]

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum over its set."""
        return np.bincount(self.set, values)[self.set]

    def where(self, keep: np.ndarray) -> "ChoiceSets":
        if not keep.any():
            raise NotEstimableError("Nobody picked from a set that shows what is compared.")
        return self if keep.all() else ChoiceSets(self.sample.where(keep))

    def position_terms(self, shift: int = 0) -> np.ndarray:
        """Being first, and with more than two options each further step down."""
        place = (self.place + shift) % self.size
        terms = np.column_stack([place == 0, np.maximum(place - 1, 0)]).astype(float)
        return terms if self.size.max() > 2 else terms[:, :1]

    def predict(
        self, design: np.ndarray, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each option's probability, and the gradient of its logarithm."""
        utility = design @ coefficients
        best = np.full(self.set.max() + 1, -np.inf)
        np.maximum.at(best, self.set, utility)
        odds = np.exp(utility - best[self.set])
        chance = np.maximum(odds / self.total(odds), NEARLY_CERTAIN)
        expected = np.column_stack([self.total(column * chance) for column in design.T])
        return chance, design - expected


def conditional_logit(sets: ChoiceSets) -> CellMeans:
    """A cell's share is how often one of its options is picked, averaged over the positions.

    It is per option, or a level would win merely by filling more of a set's places.
    The position terms are the first coefficients. Only the cells that were shown have a share.
    """
    sample = sets.sample
    shown, cell = np.unique(sample.cell, return_inverse=True)
    for index in shown:
        if sample.people_in(sample.cell == index) < 2:
            where = describe(sample.cells[index])
            raise NotEstimableError(f"There is only one person in {where}; a cell needs two.")
    membership = indicators(cell)
    terms = [membership]
    options = indicators(sample.cell_of(sets.option_factors))[:, 1:]
    for covariate in sample.covariates.T:
        # What is the same for a whole set can only change the taste for its options.
        terms.append(covariate[:, None] * (1 if varies(covariate, sets.set) else options))
    design = np.hstack([sets.position_terms(), *terms])

    def step(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chance, centred = sets.predict(design, coefficients)
        return chance, centred * np.sqrt(chance)[:, None], (sets.picked - chance) / np.sqrt(chance)

    coefficients = newton(step, np.zeros(design.shape[1]))
    chance, weighted, residuals = step(coefficients)
    # A set counts once for a cell, however many of its options are in that cell.
    counts = np.bincount(cell, 1 / sets.alike)
    observed = sets.picked @ membership / counts
    options_per_set = np.bincount(cell) / counts
    if np.abs(sets.picked - chance).max() < 1e-4 < (observed * (1 - observed)).max():
        raise NotEstimableError(SEPARATION)

    shares = np.zeros(len(shown))
    gradients = np.zeros((len(shown), len(coefficients)))
    for shift in range(sets.size.max()):
        rotated = np.hstack([sets.position_terms(shift), *terms])
        chance, centred = sets.predict(rotated, coefficients)
        weight = chance * (shift < sets.size) / sets.size / sets.alike
        shares += weight @ membership / counts
        gradients += membership.T @ (centred * weight[:, None]) / counts[:, None]
    return CellMeans(
        cells=[sample.cells[index] for index in shown],
        means=shares,
        gradients=gradients,
        coefficients=coefficients,
        sandwich=Sandwich(weighted, residuals, sample.person, sample.stratum),
        counts=counts,
        # Twice, because what one option gains, the other loses.
        added_variance=2 * variance_of_rare_answers(observed, counts) / options_per_set**2,
    )
