"""Who is trained on, who is scored, and who is kept for tuning."""

import hashlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.models.fitting.newcomers import places

Mask = NDArray[np.bool_]
FOLDS = 3
MAX_SCORED_PER_GROUP = 500
"""More would add little to a mean over repetitions, and cost time by users × items."""
_BY_POOL = 0.9


class Known(NamedTuple):
    """The choices that a model may know of a validation user. They are never scored."""

    sets: Mask
    by_pool: bool


def known_choices(choices: Choices, elicitation_pool: Collection[str]) -> Known:
    """The elicitation pool's sets or, if sets were not drawn by pool, each user's first half."""
    pool = set(elicitation_pool)
    inside = np.array([item in pool for item in choices.items])[choices.options]
    padding = choices.options == NO_OPTION
    within, without = (inside | padding).all(axis=1), (~inside | padding).all(axis=1)
    if within.any() and without.any() and (within | without).mean() >= _BY_POOL:
        return Known(within, by_pool=True)
    return Known(places(choices) < np.bincount(choices.user)[choices.user] // 2, by_pool=False)


def tuning_users(users: Sequence[str], share: float) -> Mask:
    """Decided by each ID alone, so that seeds, row order and added users change nothing."""
    digests = (hashlib.sha256(user.encode()).digest() for user in users)
    return np.array([int.from_bytes(digest[:4]) < share * 2**32 for digest in digests])


def validation_users(
    sign: NDArray[np.float64], eligible: Mask, seed: int, repetition: int
) -> NDArray[np.intp]:
    """A random third of each group, so that both parts of every split hold both groups.

    Three repetitions in a row go once round the same shuffled users. Everyone is then scored about
    equally often, and a mean over repetitions hardly depends on the seed.
    """
    shuffle, fold = divmod(repetition, FOLDS)
    rng, drawn = np.random.default_rng([seed, shuffle]), []
    for own in np.unique(sign):
        size = (sign == own).sum()
        candidates = rng.permutation(np.flatnonzero((sign == own) & eligible))
        start, end = size * fold // FOLDS, size * (fold + 1) // FOLDS
        drawn.append(np.roll(candidates, -start)[: min(end - start, MAX_SCORED_PER_GROUP)])
    return np.sort(np.concatenate(drawn))
