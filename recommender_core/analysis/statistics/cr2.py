"""Compute robust variances that hold their level in small and unequal groups.

The estimator is CR2 (Bell and McCaffrey 2002), which is HC2 where each person has one row. A fit
shrinks each cluster's residuals, and CR2 undoes that before it sums their squares. `Clusters` does
this for all of the project's robust tests, which differ only in their degrees of freedom:

- `Sandwich`, for declared hypotheses, takes Bell and McCaffrey's inside each between-subjects
  cell, and Welch's across those cells. So two groups give Welch's test, and two levels within
  people give the paired t-test, as long as the model has no other factor and no covariate, and
  each person has one value per level.
- `robust.RobustFit`, for the papers' models, takes those of R's clubSandwich.

Slopes take CR3, which is HC3 where each person has one row. A few people far out on the number
decide much of a slope, and if their values also scatter more, CR2 finds too many effects.

statsmodels has neither CR2 nor these degrees of freedom.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from recommender_core.analysis.statistics.least_squares import NEGLIGIBLE, Array, whitener

CR2, CR3 = 0.5, 1.0
"""Each estimator multiplies a cluster's residuals by I − H to the power of minus this."""
_SMALL_LEVERAGE = 0.05


@dataclass(frozen=True)
class Variance:
    """A Variance is an estimate's variance, with the degrees of freedom that it rests on."""

    value: float
    df: float


@dataclass(frozen=True)
class Covariance:
    """A Covariance is the covariance matrix of several estimates, with its degrees of freedom."""

    value: Array
    df: float
    expected: Array
    """This is the mean of `value` if all errors are independent and have a variance of 1."""


class Clusters:
    """Clusters groups the rows of a model, such as by person, and adjusts their residuals.

    `basis` is the model's matrix with orthonormal columns. `cluster` numbers each row's cluster
    from 0.
    """

    def __init__(self, basis: Array, cluster: Array, exponent: float = CR2) -> None:
        self.exponent = exponent
        self.basis = basis
        self.cluster = cluster
        rows = len(cluster)
        self._has_one_row_each = cluster.max() + 1 == rows
        self._membership = csc_array((np.ones(rows), cluster, np.arange(rows + 1)))
        self._leverage = self.sums(np.einsum("ij,ij->i", basis, basis))

    def sums(self, values: Array) -> Array:
        """Return the sum of each cluster's rows."""
        if values.ndim == 1:
            return np.bincount(self.cluster, values)
        return self._membership @ values

    def adjusted(self, weights: Array, rows: Array | None = None) -> Array:
        """Return (I − H)^(−exponent) @ weights, where H is each cluster's block of the hat matrix.

        `weights` has a column for each estimate. With `rows`, only those are adjusted; they must
        make up whole clusters.
        """
        if rows is None:
            rows = np.arange(len(weights))
        adjusted = weights.copy()
        for stacked in self._stacked_by_size(rows):
            vectors, singular, _ = np.linalg.svd(self.basis[stacked], full_matrices=False)
            stretch = _inverse_power(1 - singular**2, self.exponent) - 1
            adjusted[stacked] += vectors @ (stretch[..., None] * (vectors.mT @ weights[stacked]))
        return adjusted

    def variance(self, weights: Array, residuals: Array, stratum: Array | None = None) -> Variance:
        """Return the robust variance of the estimate `weights @ outcome`.

        `stratum` is each cluster's between-subjects cell, within which the degrees of freedom
        are computed.
        """
        adjusted = self._adjusted_quickly(weights)
        scores = self.sums(adjusted * residuals)
        lengths = self.sums(adjusted**2)
        projected = self.sums(self.basis * adjusted[:, None])
        explained = np.einsum("ij,ij->i", projected, projected)
        if stratum is None:
            stratum = np.zeros(len(scores), int)
        parts = []
        for label in np.unique(stratum):
            members = stratum == label
            own = lengths[members] - explained[members]
            shared = projected[members].T @ projected[members]
            squares = (own**2).sum() + (shared**2).sum() - (explained[members] ** 2).sum()
            df = own.sum() ** 2 / squares if squares > 0 else 1.0
            parts.append(Variance(float((scores[members] ** 2).sum()), max(1.0, float(df))))
        return _with_satterthwaite_df(sum(part.value for part in parts), parts)

    def covariances(
        self, weights: Array, residuals: Array, stratum: Array | None = None
    ) -> list[Covariance]:
        """Return each stratum's part of the covariance of the estimates `weights.T @ outcome`.

        This is `variance` for several estimates at once, before the strata are added up. CR3 is
        too large on purpose, and a joint test would pay for that once per estimate. So each part
        is scaled to be right on average if all errors are alike, as CR2 is already.
        """
        # With orthonormal weights, the degrees of freedom do not depend on the order of the levels.
        # A contrast of two cells that both answer with one voice has no weights, and is left out.
        # The weights are sums of the basis's columns, so all that follows can work with those sums.
        amounts = self.basis.T @ weights
        vectors, singular, _ = np.linalg.svd(amounts, full_matrices=False)
        orthonormal = vectors[:, singular**2 >= NEGLIGIBLE * singular.max(initial=0) ** 2]
        mixture = orthonormal.T @ amounts
        scores, lengths, projected, explained = self._by_cluster(orthonormal, residuals)
        scores = scores @ mixture
        if stratum is None:
            stratum = np.zeros(len(scores), int)
        expected = lengths - explained
        true_size = self.sums(((self.basis @ orthonormal) ** 2).sum(axis=1))
        parts = []
        for label in np.unique(stratum):
            members = stratum == label if stratum.any() else slice(None)  # A slice copies nothing.
            mean = expected[members].sum(axis=0)
            scale = true_size[members].sum() / mean.trace() if mean.trace() > NEGLIGIBLE else 1.0
            value = scale * scores[members].T @ scores[members]
            df = _joint_df(expected[members], explained[members], projected[members])
            parts.append(Covariance(value, df, scale * mixture.T @ mean @ mixture))
        return parts

    def _by_cluster(self, amounts: Array, residuals: Array) -> tuple[Array, Array, Array, Array]:
        """Return what `variance` calls scores, lengths, projected and explained, as matrices.

        The estimates have the weights `basis @ amounts`. Each result has an entry per cluster.
        """
        if self._has_one_row_each:
            order = np.argsort(self.cluster)
            basis = self.basis[order]
            adjusted = basis @ amounts * _inverse_power(1 - self._leverage, self.exponent)[:, None]
            lengths = np.einsum("ia,ib->iab", adjusted, adjusted)
            projected = np.einsum("ia,ik->iak", adjusted, basis)
            explained = lengths * self._leverage[:, None, None]
            return adjusted * residuals[order, None], lengths, projected, explained
        # With a cluster's rows B, to adjust B @ amounts by BB' is to adjust the amounts by B'B.
        terms = self.basis.shape[1]
        grams = np.zeros((len(self._leverage), terms, terms))
        for stacked in self._stacked_by_size(np.arange(len(self.cluster))):
            blocks = self.basis[stacked]
            grams[self.cluster[stacked[:, 0]]] = blocks.mT @ blocks
        is_small = self._leverage < _SMALL_LEVERAGE
        adjusted = np.tile(amounts, (len(grams), 1, 1))
        term = adjusted * is_small[:, None, None]
        step = 0
        # This is the series of `_adjusted_quickly`.
        while np.abs(term).max(initial=0) > NEGLIGIBLE:
            step += 1
            term = grams @ term * (1 - (1 - self.exponent) / step)
            adjusted += term
        values, vectors = np.linalg.eigh(grams[~is_small])
        stretch = _inverse_power(1 - values, self.exponent)
        adjusted[~is_small] = vectors @ (stretch[..., None] * (vectors.mT @ amounts))
        scores = np.einsum("ik,ika->ia", self.sums(self.basis * residuals[:, None]), adjusted)
        projected = adjusted.mT @ grams
        return scores, projected @ adjusted, projected, projected @ projected.mT

    def _stacked_by_size(self, rows: Array) -> Iterator[Array]:
        """Yield these rows as tables with a line per cluster, so that one call can treat many."""
        rows = rows[np.argsort(self.cluster[rows], kind="stable")]
        sizes = np.bincount(self.cluster)[self.cluster[rows]]
        for size in np.unique(sizes):
            yield rows[sizes == size].reshape(-1, size)

    def _adjusted_quickly(self, weights: Array) -> Array:
        """Return what `adjusted` does for one estimate, fast enough for a power analysis."""
        if self._has_one_row_each:
            return weights * _inverse_power(1 - self._leverage[self.cluster], self.exponent)
        # Leverages add up to the number of terms, so all but a few clusters have a small one.
        # For those the binomial series is exact after a few steps, and is taken for all at once.
        is_small = (self._leverage < _SMALL_LEVERAGE)[self.cluster]
        adjusted = weights.copy()
        term = np.where(is_small, weights, 0.0)
        negligible = NEGLIGIBLE * np.abs(weights).max()
        step = 0
        while np.abs(term).max() > negligible:
            step += 1
            projected = self.sums(self.basis * term[:, None])
            term = np.einsum("ij,ij->i", self.basis, projected[self.cluster])
            term *= 1 - (1 - self.exponent) / step
            adjusted += term
        if is_small.all():
            return adjusted
        return self.adjusted(adjusted[:, None], np.flatnonzero(~is_small))[:, 0]


class Sandwich:
    """A Sandwich gives the robust errors of a least-squares fit, or of a logit's last such step.

    `person` and `item` number each row's person and item from 0. `stratum` is each person's
    between-subjects cell.
    """

    def __init__(
        self,
        design: Array,
        residuals: Array,
        person: Array,
        stratum: Array,
        item: Array | None = None,
        exponent: float = CR2,
    ) -> None:
        self.people = len(stratum)
        self._whitener = whitener(design)
        self._basis = design @ self._whitener
        self._residuals = residuals
        self._stratum = stratum
        self._by_person = Clusters(self._basis, person, exponent)
        self._by_item_and_by_both = None
        if item is not None:
            both = combined_codes(person, item)
            self._by_item_and_by_both = [
                Clusters(self._basis, each, exponent) for each in (item, both)
            ]

    def variance(self, gradient: Array) -> Variance:
        """Return the variance of the function of the coefficients that has this gradient."""
        weights = self._basis @ (gradient @ self._whitener)
        people = self._by_person.variance(weights, self._residuals, self._stratum)
        if self._by_item_and_by_both is None:
            return people
        # This is two-way clustering (Cameron, Gelbach and Miller 2011).
        by_item, by_both = self._by_item_and_by_both
        items = by_item.variance(weights, self._residuals)
        both = by_both.variance(weights, self._residuals)
        # Items can only add variance. Rounding must not decide a tie, since the df depend on it.
        if items.value - both.value <= NEGLIGIBLE * people.value:
            return people
        total = people.value + items.value - both.value
        return _with_satterthwaite_df(total, [people, items, both])

    def covariances(self, gradients: Array) -> tuple[list[Covariance], list[Covariance]]:
        """Return the parts of the covariance of several estimates, given a gradient in each row.

        The first list has the part by person of each between-subjects cell. The second has the
        parts by item and by both, or nothing if the rows are not about items.
        """
        weights = self._basis @ (gradients @ self._whitener).T
        by_item_and_by_both = []
        for clusters in self._by_item_and_by_both or ():
            by_item_and_by_both += clusters.covariances(weights, self._residuals)
        by_person = self._by_person.covariances(weights, self._residuals, self._stratum)
        return by_person, by_item_and_by_both


def combined_codes(first: Array, second: Array) -> Array:
    """Number from 0 the combinations of two codes that occur, and return each row's number."""
    return pd.factorize(first * (second.max() + 1) + second)[0]


def _joint_df(own: Array, explained: Array, projected: Array) -> float:
    """Return the degrees of freedom of a covariance matrix (Pustejovsky and Tipton 2018).

    They are those of a Wishart matrix that would vary as much in total, if all errors were
    independent and alike. For one estimate they are Bell and McCaffrey's. Each array has one
    matrix per cluster, in which each row belongs to an estimate.
    """

    def spread(matrices: Array) -> float:
        traces = np.einsum("...aa->...", matrices)
        products = np.einsum("...ab,...ba->...", matrices, matrices)
        return float(products.sum() + (traces**2).sum())

    clusters, estimates, terms = projected.shape
    # Both ways give the sum over all pairs of clusters. The one with the smaller array is taken.
    if clusters <= terms:
        of_pairs = spread(np.einsum("iak,jbk->ijab", projected, projected, optimize=True))
    else:
        flat = projected.reshape(clusters, -1)
        products = (flat.T @ flat).reshape(estimates, terms, estimates, terms)
        of_pairs = (products * (products + products.transpose(2, 1, 0, 3))).sum()
    total = spread(own) + of_pairs - spread(explained)
    return max(1.0, spread(own.sum(axis=0)) / total) if total > 0 else 1.0


def _with_satterthwaite_df(total: float, parts: list[Variance]) -> Variance:
    """Return a total of several variances, with the Welch–Satterthwaite degrees of freedom."""
    spread = sum(part.value**2 / part.df for part in parts if part.value > 0)
    return Variance(total, max(1.0, total**2 / spread) if spread else np.inf)


def _inverse_power(values: Array, exponent: float) -> Array:
    """Return value^(−exponent), or 0 for what the model fits exactly, which leaves no residual."""
    return np.where(values > NEGLIGIBLE, 1 / np.maximum(values, NEGLIGIBLE) ** exponent, 0.0)
