"""Model one pick from each set of options (McFadden 1974), with terms for their positions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender_core.analysis.statistics import NotEstimable
from recommender_core.analysis.statistics.cr2 import Sandwich, combined_codes
from recommender_core.analysis.statistics.hypotheses.cell_models import (
    NEARLY_CERTAIN,
    SEPARATION,
    fit_by_newton,
)
from recommender_core.analysis.statistics.hypotheses.coded_rows import (
    CodedRows,
    describe_cell,
    indicators,
    varies_within,
)
from recommender_core.analysis.statistics.hypotheses.estimates import (
    CellMeans,
    variance_of_rare_answers,
)


@dataclass(frozen=True)
class ChoiceSets:
    """ChoiceSets groups the rows of picks into the sets of options that were shown together.

    Each row is an option, and each array here has a value for every row.
    """

    sample: CodedRows

    @property
    def set(self) -> np.ndarray:
        """Return the code of each option's set."""
        return self.sample.choice_set

    @cached_property
    def picked(self) -> np.ndarray:
        """Return 1 for each option that was picked, and 0 for the others."""
        return self.sample.rows["value"].to_numpy(float)

    @cached_property
    def size(self) -> np.ndarray:
        """Return the size of each option's set."""
        return np.bincount(self.set)[self.set]

    @cached_property
    def place(self) -> np.ndarray:
        """Return each option's place in its set, counted from 0."""
        order = np.lexsort((self.sample.rows["position"].to_numpy(float), self.set))
        place = np.empty(len(order), int)
        place[order] = np.arange(len(order)) - np.searchsorted(self.set[order], self.set[order])
        return place

    @cached_property
    def option_factors(self) -> list[str]:
        """Return the factors that tell the options of a set apart."""
        return [name for name, code in self.sample.codes.items() if varies_within(code, self.set)]

    @cached_property
    def alike(self) -> np.ndarray:
        """Count for each option the options of its set that are in its cell, itself included."""
        group = combined_codes(self.set, self.sample.cell)
        return np.bincount(group)[group]

    def total(self, values: np.ndarray) -> np.ndarray:
        """Return for each option the sum of the values over its set."""
        return np.bincount(self.set, values)[self.set]

    def where(self, keep: np.ndarray) -> "ChoiceSets":
        """Return the options that `keep` marks, which must make up whole sets."""
        if not keep.any():
            raise NotEstimable("Nobody picked from a set that shows what is compared.")
        return self if keep.all() else ChoiceSets(self.sample.where(keep))

    def position_terms(self, shift: int = 0) -> np.ndarray:
        """Return a column for being first and, if a set has over two options, one for later steps.

        `shift` rotates each set's options by so many places.
        """
        place = (self.place + shift) % self.size
        terms = np.column_stack([place == 0, np.maximum(place - 1, 0)]).astype(float)
        return terms if self.size.max() > 2 else terms[:, :1]

    def predict(
        self, design: np.ndarray, coefficients: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each option's probability, and the gradient of its logarithm."""
        utility = design @ coefficients
        best = np.full(self.set.max() + 1, -np.inf)
        np.maximum.at(best, self.set, utility)
        odds = np.exp(utility - best[self.set])
        chance = np.maximum(odds / self.total(odds), NEARLY_CERTAIN)
        expected = np.column_stack([self.total(column * chance) for column in design.T])
        return chance, design - expected


def fit_conditional_logit(sets: ChoiceSets) -> CellMeans:
    """Fit the model, and return the share of each cell that was shown.

    A cell's share is how often one of its options is picked, averaged over the positions. It is
    per option, or a level would win merely by filling more of a set's places. The position terms
    are the first coefficients.
    """
    sample = sets.sample
    shown, cell = np.unique(sample.cell, return_inverse=True)
    for index in shown:
        if sample.people_in(sample.cell == index) < 2:
            where = describe_cell(sample.cells[index])
            raise NotEstimable(f"There is only one person in {where}; a cell needs two.")
    membership = indicators(cell)
    terms = [membership]
    options = indicators(sample.cell_of(sets.option_factors))[:, 1:]
    for covariate in sample.covariates.T:
        if varies_within(covariate, sets.set):
            terms.append(covariate[:, None])
        else:  # What is the same for a whole set can only change the taste for its options.
            terms.append(covariate[:, None] * options)
    design = np.hstack([sets.position_terms(), *terms])

    def step(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chance, centred = sets.predict(design, coefficients)
        return chance, centred * np.sqrt(chance)[:, None], (sets.picked - chance) / np.sqrt(chance)

    coefficients = fit_by_newton(step, np.zeros(design.shape[1]))
    chance, weighted, residuals = step(coefficients)
    # A set counts once for a cell, however many of its options are in that cell.
    counts = np.bincount(cell, 1 / sets.alike)
    observed = sets.picked @ membership / counts
    options_per_set = np.bincount(cell) / counts
    predicts_every_pick = np.abs(sets.picked - chance).max() < 1e-4
    picks_vary_in_a_cell = (observed * (1 - observed)).max() > 1e-4
    if predicts_every_pick and picks_vary_in_a_cell:
        raise NotEstimable(SEPARATION)

    shares = np.zeros(len(shown))
    gradients = np.zeros((len(shown), len(coefficients)))
    for shift in range(sets.size.max()):
        rotated = np.hstack([sets.position_terms(shift), *terms])
        chance, centred = sets.predict(rotated, coefficients)
        weight = np.where(shift < sets.size, chance, 0.0) / sets.size / sets.alike
        shares += weight @ membership / counts
        gradients += membership.T @ (centred * weight[:, None]) / counts[:, None]
    return CellMeans(
        cells=[sample.cells[index] for index in shown],
        means=shares,
        gradients=gradients,
        coefficients=coefficients,
        sandwich=Sandwich(weighted, residuals, sample.person, sample.stratum),
        counts=counts,
        # It counts twice, because what one option gains, the other loses.
        added_variance=2 * variance_of_rare_answers(observed, counts) / options_per_set**2,
    )
