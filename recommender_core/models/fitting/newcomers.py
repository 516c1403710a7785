"""Fold in many new users at once, and find the penalty that gives them the right length.

A participant makes fewer choices than a training user did. Under the training penalty their
embedding would be too short, and their list too impersonal.
"""

from dataclasses import replace

import numpy as np

from recommender_core.files.arrays import Counts, Floats, Rows
from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.model import Factors
from recommender_core.models.choice.settings import (
    MAX_PENALTY,
    MIN_FOLD_IN_PENALTY,
    TrainingSettings,
)
from recommender_core.models.fitting.logit import LogitFit, fit_logit

_USERS_SAMPLED = 300
_LENGTH_TOLERANCE = 0.02
_MAX_TRIALS = 12
_USUAL_SLOPE = -0.55
"""The logarithm of the length usually falls so fast with that of the penalty."""
NEGLIGIBLE_LENGTH = 0.05
"""Embeddings this short change no ranking: the penalty has removed all personalisation."""


def count_earlier_choices(choices: Choices) -> Counts:
    """Return for each choice how many choices its user made before it."""
    by_user = np.argsort(choices.user, kind="stable")
    sorted_users = choices.user[by_user]
    first_of_user = np.searchsorted(sorted_users, sorted_users)
    counts = np.empty(len(choices), dtype=np.intp)
    counts[by_user] = np.arange(len(choices)) - first_of_user
    return counts


def first_choices(choices: Choices, users: Rows, sets: int) -> Choices:
    """Return the first `sets` choices of each of the `users`, who are renumbered in that order."""
    new_number = np.full(len(choices.users), -1)
    new_number[users] = np.arange(len(users))
    theirs = choices.subset(new_number[choices.user] >= 0)
    first = theirs.subset(count_earlier_choices(theirs) < sets)
    ids = tuple(choices.users[user] for user in users)
    return replace(first, users=ids, user=new_number[first.user])


def fold_in_all(
    factors: Factors, choices: Choices, sign: Floats, penalty: float, start: Floats | None = None
) -> Floats:
    """Return the embedding that the live study's `fold_in` would give each user.

    Embeddings to `start` from only save time.
    """
    dimensions = factors.vectors.shape[1]
    settings = TrainingSettings(dimensions=dimensions, embedding_penalty=penalty)
    if start is None:
        start = np.zeros((len(sign), dimensions))
    return fit_logit(
        choices, settings, LogitFit(factors, start), sign, frozen_items=True
    ).embeddings


def mean_length(embeddings: Floats) -> float:
    return float(np.linalg.norm(embeddings, axis=1).mean())


def find_fold_in_penalty(
    fit: LogitFit, choices: Choices, sign: Floats, sets: int, guess: float
) -> float:
    """Return the penalty with which users' first `sets` choices give their trained mean length."""
    everyone = np.unique(choices.user)
    sample_size = min(len(everyone), _USERS_SAMPLED)
    users = everyone[np.linspace(0, len(everyone) - 1, sample_size).astype(int)]
    trained_length = mean_length(fit.embeddings[users])
    if trained_length < NEGLIGIBLE_LENGTH:
        return fit.factors.fold_in_penalty
    first = first_choices(choices, users, sets)

    # This is the secant method on logarithms, where the curve is nearly straight.
    penalty = guess
    slope = _USUAL_SLOPE
    embeddings = None
    last_penalty = None
    last_excess = 0.0
    for _ in range(_MAX_TRIALS):
        embeddings = fold_in_all(fit.factors, first, sign[users], penalty, embeddings)
        excess = np.log(max(mean_length(embeddings), 1e-9) / trained_length)
        if last_penalty is not None:
            slope = np.clip((excess - last_excess) / np.log(penalty / last_penalty), -1, -0.1)
        last_penalty = penalty
        last_excess = excess
        step = np.clip(-excess / slope, -2, 2)
        penalty = float(np.clip(penalty * np.exp(step), MIN_FOLD_IN_PENALTY, MAX_PENALTY))
        if abs(excess) < _LENGTH_TOLERANCE or penalty == last_penalty:
            break
    return penalty
