"""Leave users out of training, and say which of their answers a model may still know.

`train`, `tune` and `evaluate` all test a model in the way that a study uses it:

1. The users are split into those who are trained on and those who are scored (`UserSplit`).
2. The model gets a few answers of each scored user, as it would of a participant
   (`KnownChoices`, `split_ratings`).
3. It is judged by that user's other answers, which are held out.

Only the drawing of the splits differs. `train` must not waste the few users of a pilot, so it
cross-validates. `evaluate` repeats the paper's protocol, which scores a third of each group.
"""

import hashlib
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from recommender_core.files.arrays import Floats, Mask, Rows
from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.models.fitting.newcomers import count_earlier_choices

FOLDS = 5
"""Cross-validation has so many folds."""
MAX_TRAINED = 20_000
MAX_SCORED = 2000
"""Of more users than these limits, cross-validation takes a sample, which tells enough."""
_THIRDS = 3
_MAX_SCORED_PER_GROUP = 500
"""More would add little to a mean over repetitions, and cost time by users × items."""
_SHARE_WITHIN_ONE_POOL = 0.9
"""Sets count as drawn by pool if at least this share of them do not mix the two pools."""


class UserSplit(NamedTuple):
    """A UserSplit names, by their numbers, the users to train on and the users to score."""

    trained: Rows
    scored: Rows

    def training_choices(self, choices: Choices) -> Mask:
        """Mark the choices that the trained users made."""
        return np.isin(choices.user, self.trained)


def cross_validation_splits(user_count: int, seed: int) -> list[UserSplit]:
    """Return splits that score each user once, or as many as it takes to score MAX_SCORED."""
    folds = np.array_split(np.random.default_rng(seed).permutation(user_count), FOLDS)
    folds_needed = min(FOLDS, math.ceil(MAX_SCORED / len(folds[0])))
    splits = []
    for number in range(folds_needed):
        others = np.concatenate(folds[:number] + folds[number + 1 :])
        splits.append(UserSplit(others[:MAX_TRAINED], folds[number][:MAX_SCORED]))
    return splits


def split_by_group(
    sign: Floats, seed: int, repetition: int = 0, never_scored: Mask | None = None
) -> UserSplit:
    """Return a split that scores a random third of each group, so both parts hold both groups.

    `sign` gives each user's group. Three repetitions in a row go once round the same shuffled
    users. Everyone is then scored about equally often, and a mean over repetitions hardly depends
    on the seed.
    """
    if never_scored is None:
        never_scored = np.zeros(len(sign), dtype=bool)
    shuffle, third = divmod(repetition, _THIRDS)
    rng = np.random.default_rng([seed, shuffle])
    scored_by_group = []
    for group_sign in np.unique(sign):
        is_member = sign == group_sign
        candidates = rng.permutation(np.flatnonzero(is_member & ~never_scored))
        start = is_member.sum() * third // _THIRDS
        end = is_member.sum() * (third + 1) // _THIRDS
        count = min(end - start, _MAX_SCORED_PER_GROUP)
        scored_by_group.append(np.roll(candidates, -start)[:count])
    scored = np.sort(np.concatenate(scored_by_group))
    return UserSplit(np.setdiff1d(np.arange(len(sign)), scored), scored)


def tuning_users(users: Sequence[str], share: float) -> Mask:
    """Mark about this share of the users as kept for `tune`, so that `evaluate` never scores them.

    Each user's ID alone decides, so seeds, the order of rows and added users change nothing.
    """
    digests = [hashlib.sha256(user.encode()).digest() for user in users]
    return np.array([int.from_bytes(digest[:4]) < share * 2**32 for digest in digests])


class KnownChoices(NamedTuple):
    """KnownChoices marks the choices that a model may know of a scored user. The rest judge it."""

    is_known: Mask
    by_pool: bool
    """If sets were not drawn by pool, the first half of each user's choices is known."""

    def of_user(self, choices: Choices, user: int, count: int) -> tuple[Rows, Rows]:
        """Return the rows of the user's first `count` known choices, and of all held-out ones."""
        rows = np.flatnonzero(choices.user == user)
        is_known = self.is_known[rows]
        return rows[is_known][:count], rows[~is_known]


def known_choices(choices: Choices, elicitation_pool: Collection[str]) -> KnownChoices:
    """Mark the elicitation pool's sets or, if sets were not drawn by pool, users' first halves."""
    pool = set(elicitation_pool)
    is_in_pool = np.array([item in pool for item in choices.items])[choices.options]
    is_padding = choices.options == NO_OPTION
    all_inside = (is_in_pool | is_padding).all(axis=1)
    all_outside = (~is_in_pool | is_padding).all(axis=1)
    share_unmixed = (all_inside | all_outside).mean()
    if all_inside.any() and all_outside.any() and share_unmixed >= _SHARE_WITHIN_ONE_POOL:
        return KnownChoices(all_inside, by_pool=True)
    half_of_users_choices = np.bincount(choices.user)[choices.user] // 2
    return KnownChoices(count_earlier_choices(choices) < half_of_users_choices, by_pool=False)


def split_ratings(ratings: Floats, count: int, rng: np.random.Generator) -> tuple[Rows, Rows]:
    """Return `count` random items that a user rated, for the model to know, and then the others.

    `ratings` has one entry per item, which is NaN where the user gave no rating.
    """
    rated = rng.permutation(np.flatnonzero(~np.isnan(ratings)))
    return rated[:count], rated[count:]
