"""Choice sets that say most about which of the target items a person will like.

The fold-in's Hessian is the precision of what is known of the person's embedding. Of a few dozen
random sets, the next one is that which leaves the least variance in the targets' utilities: an
A-optimal design, made one set at a time. Searching harder favours the model's errors.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import ChoiceModel, Factors, Floats

_CANDIDATES = 60
Rows = NDArray[np.intp]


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
    """The next `count` sets from `pool`, after the picks `chosen` from the sets `shown`.

    Only the base model is used, so that all arms are asked alike. No item comes again before
    every other of the pool has been shown.
    """
    if len(pool) < options:
        raise ValueError(f"A set needs {options} items, and the pool has {len(pool)}.")
    earlier = np.full((len(shown), max(map(len, shown), default=0)), NO_OPTION, dtype=np.intp)
    for row, items in zip(earlier, shown, strict=True):
        row[: len(items)] = model.rows(items)
    selector, pool_rows = _selector(model, tuple(targets)), _rows(model, tuple(pool))
    sets = selector.next_sets(earlier, model.rows(chosen), pool_rows, count, options, rng)
    return [[model.items[row] for row in rows] for rows in sets]


class Selector:
    """Works on rows of the model."""

    def __init__(self, factors: Factors, targets: Rows) -> None:
        self._factors = factors
        # What all targets share changes no ranking.
        centred = factors.vectors[targets] - factors.vectors[targets].mean(axis=0)
        self._spread = centred.T @ centred

    def next_sets(
        self,
        earlier: Rows,
        chosen: Rows,
        pool: Rows,
        count: int,
        options: int,
        rng: np.random.Generator,
    ) -> Rows:
        factors = self._factors
        embedding = np.zeros(factors.vectors.shape[1])
        precision = factors.fold_in_penalty * np.eye(len(embedding))
        showings = np.bincount(earlier[earlier != NO_OPTION], minlength=len(factors.vectors))
        if len(earlier):
            embedding = fold_in(factors, earlier, chosen)
            precision += _information(_contrasts(factors, earlier, embedding))

        sets = []
        for _ in range(count):
            candidates = _candidates(pool, showings[pool], options, rng)
            contrasts = _contrasts(factors, candidates, embedding)
            best = np.argmax(_variance_removed(contrasts, precision, self._spread))
            precision += _information(contrasts[best])
            showings[candidates[best]] += 1
            sets.append(rng.permutation(candidates[best]))
        return np.array(sets)


@lru_cache(maxsize=16)
def _rows(model: ChoiceModel, items: tuple[str, ...]) -> Rows:
    return model.rows(items)


@lru_cache(maxsize=16)
def _selector(model: ChoiceModel, targets: tuple[str, ...]) -> Selector:
    return Selector(model.base, model.rows(targets))


def _candidates(pool: Rows, showings: Rows, options: int, rng: np.random.Generator) -> Rows:
    """Random sets of the items shown least often."""
    limit = np.partition(showings, options - 1)[options - 1]
    due, eligible = pool[showings < limit], pool[showings == limit]
    wanted = options - len(due)
    per_deck = min(len(eligible) // wanted, _CANDIDATES)
    decks = -(-_CANDIDATES // per_deck)
    shuffled = rng.permuted(np.tile(eligible, (decks, 1)), axis=1)
    dealt = shuffled[:, : per_deck * wanted].reshape(-1, wanted)[:_CANDIDATES]
    return np.hstack([np.tile(due, (len(dealt), 1)), dealt])


def _contrasts(factors: Factors, sets: Rows, embedding: Floats) -> Floats:
    """Sets by options by dimensions. A set's A makes AᵀA its term of the Hessian."""
    vectors = factors.vectors[sets]
    utilities = vectors @ embedding + factors.intercepts[sets]
    utilities[sets == NO_OPTION] = -np.inf
    shares = np.exp(utilities - utilities.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return (vectors - shares[:, None] @ vectors) * np.sqrt(shares)[..., None]


def _information(contrasts: Floats) -> Floats:
    flat = contrasts.reshape(-1, contrasts.shape[-1])
    return flat.T @ flat


def _variance_removed(contrasts: Floats, precision: Floats, spread: Floats) -> Floats:
    """For each set, by Woodbury's identity, which needs only an inverse as large as the set."""
    moved = contrasts @ np.linalg.inv(precision)
    inner = np.eye(contrasts.shape[1]) + moved @ contrasts.mT
    return np.trace(np.linalg.solve(inner, moved @ spread @ moved.mT), axis1=1, axis2=2)
