"""Select the choice sets that say most about which of the target items a person will like.

The fold-in's Hessian is the precision of what is known of the person's embedding. Of a few dozen
random sets, the next one is that which leaves the least variance in the targets' utilities: an
A-optimal design, made one set at a time. Searching harder favours the model's errors.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from recommender_core.files.arrays import Counts, Floats, Rows
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import ChoiceModel, Factors

_CANDIDATES = 60


def informative_sets(
    model: ChoiceModel,
    shown: Sequence[Sequence[str]],
    chosen: Sequence[str],
    pool: Sequence[str],
    targets: Sequence[str],
    count: int,
    options: int,
    rng: np.random.Generator,
) -> list[list[str]]:
    """Return the next `count` sets from `pool`, after the picks `chosen` from the sets `shown`.

    `targets` are the items that may be recommended. Only the base model is used, so that all arms
    are asked alike. No item comes again before every other of the pool has been shown.
    """
    if len(pool) < options:
        raise ValueError(f"A set needs {options} items, and the pool has {len(pool)}.")
    selector = _cached_selector(model, tuple(targets))
    pool_rows = _cached_rows(model, tuple(pool))
    earlier = model.rows_of_sets(shown)
    sets = selector.next_sets(earlier, model.rows(chosen), pool_rows, count, options, rng)
    return [[model.items[row] for row in rows] for rows in sets]


class SetSelector:
    """A SetSelector does the work of `informative_sets`, with items named by their rows."""

    def __init__(self, factors: Factors, targets: Rows) -> None:
        self._factors = factors
        # What all targets share changes no ranking.
        centred = factors.vectors[targets] - factors.vectors[targets].mean(axis=0)
        self._target_spread = centred.T @ centred

    def next_sets(
        self,
        earlier: Rows,
        chosen: Rows,
        pool: Rows,
        count: int,
        options: int,
        rng: np.random.Generator,
    ) -> Rows:
        """Return a matrix of `count` sets by `options`, after the picks from the `earlier` sets."""
        factors = self._factors
        embedding = np.zeros(factors.vectors.shape[1])
        precision = factors.fold_in_penalty * np.eye(len(embedding))
        showings = np.bincount(earlier[earlier != NO_OPTION], minlength=len(factors.vectors))
        if len(earlier):
            embedding = fold_in(factors, earlier, chosen)
            precision += _information(_contrasts(factors, earlier, embedding))

        sets = []
        for _ in range(count):
            candidates = _candidate_sets(pool, showings[pool], options, rng)
            contrasts = _contrasts(factors, candidates, embedding)
            best = np.argmax(_variance_removed(contrasts, precision, self._target_spread))
            precision += _information(contrasts[best])
            showings[candidates[best]] += 1
            sets.append(rng.permutation(candidates[best]))
        return np.array(sets)


@lru_cache(maxsize=16)
def _cached_rows(model: ChoiceModel, items: tuple[str, ...]) -> Rows:
    return model.rows(items)


@lru_cache(maxsize=16)
def _cached_selector(model: ChoiceModel, targets: tuple[str, ...]) -> SetSelector:
    return SetSelector(model.base, model.rows(targets))


def _candidate_sets(pool: Rows, showings: Counts, options: int, rng: np.random.Generator) -> Rows:
    """Return random sets of the items that have been shown least often."""
    limit = np.partition(showings, options - 1)[options - 1]
    due = pool[showings < limit]  # These few are behind the others, so every set holds them.
    eligible = pool[showings == limit]
    wanted = options - len(due)
    per_deck = min(len(eligible) // wanted, _CANDIDATES)
    decks = math.ceil(_CANDIDATES / per_deck)
    shuffled = rng.permuted(np.tile(eligible, (decks, 1)), axis=1)
    dealt = shuffled[:, : per_deck * wanted].reshape(-1, wanted)[:_CANDIDATES]
    return np.hstack([np.tile(due, (len(dealt), 1)), dealt])


def _contrasts(factors: Factors, sets: Rows, embedding: Floats) -> Floats:
    """Return for each set a matrix A of options by dimensions, so that AᵀA is its Hessian."""
    vectors = factors.vectors[sets]
    utilities = vectors @ embedding + factors.intercepts[sets]
    utilities[sets == NO_OPTION] = -np.inf
    shares = np.exp(utilities - utilities.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return (vectors - shares[:, None] @ vectors) * np.sqrt(shares)[..., None]


def _information(contrasts: Floats) -> Floats:
    """Return what these sets add to the precision of the embedding."""
    flat = contrasts.reshape(-1, contrasts.shape[-1])
    return flat.T @ flat


def _variance_removed(contrasts: Floats, precision: Floats, spread: Floats) -> Floats:
    """Return how much variance of the targets' utilities each set would remove.

    Woodbury's identity gives this with an inverse that is only as large as the set.
    """
    moved = contrasts @ np.linalg.inv(precision)
    inner = np.eye(contrasts.shape[1]) + moved @ contrasts.mT
    return np.trace(np.linalg.solve(inner, moved @ spread @ moved.mT), axis1=1, axis2=2)
