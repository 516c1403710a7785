"""Folding in many users at once, and the penalty that makes their embeddings the right length."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.model import Factors, Floats
from recommender_core.models.choice.settings import (
    MAX_PENALTY,
    MIN_FOLD_IN_PENALTY,
    TrainingSettings,
)
from recommender_core.models.fitting.logit import LogitFit, fit_logit

_SAMPLE = 300
_LENGTH_TOLERANCE = 0.02
_MAX_TRIALS = 12
_USUAL_SLOPE = -0.55
"""Of the logarithm of the length, by that of the penalty. Only the first correction uses it."""
NEGLIGIBLE_LENGTH = 0.05
"""Embeddings this short change no ranking: the penalty has removed all personalisation."""


def places(choices: Choices) -> NDArray[np.intp]:
    """For each choice, how many its user made before it."""
    return pd.Series(choices.user).groupby(choices.user).cumcount().to_numpy()


def first_choices(choices: Choices, users: NDArray[np.intp], sets: int) -> Choices:
    """The first choices of `users`, who are numbered anew in that order."""
    number = np.full(len(choices.users), -1)
    number[users] = np.arange(len(users))
    theirs = choices.subset(number[choices.user] >= 0)
    first = theirs.subset(places(theirs) < sets)
    return replace(first, users=tuple(choices.users[u] for u in users), user=number[first.user])


def fold_in_all(
    factors: Factors, choices: Choices, sign: Floats, penalty: float, start: Floats | None = None
) -> Floats:
    """What the live study's `fold_in` gives each user."""
    k = factors.vectors.shape[1]
    settings = TrainingSettings(dimensions=k, embedding_penalty=penalty)
    embeddings = np.zeros((len(sign), k)) if start is None else start
    return fit_logit(
        choices, settings, LogitFit(factors, embeddings), sign, frozen_items=True
    ).embeddings


def mean_length(embeddings: Floats) -> float:
    return float(np.linalg.norm(embeddings, axis=1).mean())


def matching_penalty(
    fit: LogitFit, choices: Choices, sign: Floats, sets: int, guess: float
) -> float:
    """The penalty with which users' first `sets` choices give their trained mean length."""
    active = np.unique(choices.user)
    users = active[np.linspace(0, len(active) - 1, min(len(active), _SAMPLE)).astype(int)]
    first, embeddings = first_choices(choices, users, sets), None
    wanted = mean_length(fit.embeddings[users])
    if wanted < NEGLIGIBLE_LENGTH:
        return fit.factors.fold_in_penalty
    # The secant method on logarithms, where the curve is nearly straight.
    penalty, slope, before = guess, _USUAL_SLOPE, None
    for _ in range(_MAX_TRIALS):
        embeddings = fold_in_all(fit.factors, first, sign[users], penalty, embeddings)
        excess = np.log(max(mean_length(embeddings), 1e-9) / wanted)
        if before is not None:
            slope = np.clip((excess - before[1]) / np.log(penalty / before[0]), -1, -0.1)
        before = penalty, excess
        step = np.clip(-excess / slope, -2, 2)
        penalty = float(np.clip(penalty * np.exp(step), MIN_FOLD_IN_PENALTY, MAX_PENALTY))
        if abs(excess) < _LENGTH_TOLERANCE or penalty == before[0]:
            break
    return penalty
