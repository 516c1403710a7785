"""Chooses dimensions and penalties by Bayesian optimisation, on data that are never evaluated."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import optuna
from numpy.typing import NDArray
from scipy.special import logsumexp

from recommender_core.errors import InputError
from recommender_core.files.catalogue import ELICITATION, Catalogue
from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.models.choice.model import Floats
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.choices import fit_both
from recommender_core.models.fitting.logit import LogitFit, random_start
from recommender_core.models.fitting.splits import known_choices, tuning_users
from recommender_core.tools.training.inputs import ChoiceData

FOLDS = 5
MIN_CHOICES = 100
MIN_GAIN = 1e-4
"""A trial must lower the loss per choice by this much to count as progress."""
_RANDOM_TRIALS = 10
_SPACE = {
    "dimensions": optuna.distributions.IntDistribution(2, 64, log=True),
    "embedding_penalty": optuna.distributions.FloatDistribution(1, 50, log=True),
    "intercept_penalty": optuna.distributions.FloatDistribution(0.1, 100, log=True),
    "sharpening": optuna.distributions.FloatDistribution(0, 1),
}
_GROUP_SPACE = {"group_penalty": optuna.distributions.FloatDistribution(0.1, 100, log=True)}


class TuningTrial(NamedTuple):
    settings: TrainingSettings
    loss: float
    """The cross-validated negative log-likelihood per choice."""


class TuningData(NamedTuple):
    data: ChoiceData
    """What `evaluate` never scores: the tuning users' choices, and everyone's known choices."""
    fold: NDArray[np.intp]
    """For each choice, the fold that holds it out, or -1."""
    share: float


def tuning_data(data: ChoiceData, catalogue: Catalogue, share: float) -> TuningData:
    """A fold holds out what `evaluate` would of its users.

    Holding out choices at random would reward remembering a user's liking for an item seen before,
    while a study recommends items that the user has not seen.
    """
    choices = data.choices
    kept = tuning_users(choices.users, share)[choices.user]
    known = known_choices(choices, catalogue.pool(ELICITATION)).sets
    scored = kept & ~known
    users, number = np.unique(choices.user[scored], return_inverse=True)
    if len(users) < FOLDS or scored.sum() < MIN_CHOICES:
        message = (
            f"Tuning needs {MIN_CHOICES} held-out choices by {FOLDS} users, and its share has "
            f"{scored.sum()} by {len(users)}. Raise --share, collect more, or keep the defaults."
        )
        raise InputError(message, file=data.source)
    fold = np.full(len(choices), -1)
    fold[scored] = number % FOLDS
    apart = replace(data, choices=choices.subset(kept | known), rankings=None)
    return TuningData(apart, fold[kept | known], share)


def cross_validated_loss(apart: TuningData, settings: TrainingSettings, seed: int) -> float:
    """With groups, the mean of the two models' losses."""
    choices, total = apart.data.choices, 0.0
    start = random_start(choices, settings, seed)
    for number in range(FOLDS):
        rest = replace(apart.data, choices=choices.subset(apart.fold != number))
        fits = fit_both(rest, settings, start).sharpened(settings.sharpening)
        held_out = choices.subset(apart.fold == number)
        total += sum(_loss(fit, fits.sign, held_out) for fit in (fits.base, fits.deconfounded)) / 2
    return total / int((apart.fold >= 0).sum())


def _loss(fit: LogitFit, sign: Floats, choices: Choices) -> float:
    factors, embeddings = fit.factors, fit.embeddings[choices.user]
    utilities = np.array(
        [
            np.einsum("sk,sk->s", embeddings, factors.vectors[items])
            + factors.intercepts[items]
            + sign[choices.user] * factors.group_effects[items]
            for items in choices.options.T
        ]
    ).T
    totals = logsumexp(np.where(choices.options == NO_OPTION, -np.inf, utilities), axis=1)
    return float(totals.sum() - utilities[choices.options == choices.chosen[:, None]].sum())


def search(apart: TuningData, trials: int, patience: int, seed: int) -> Iterator[TuningTrial]:
    """The first trial has the defaults. Stops after `patience` guided trials without progress."""
    data, share = apart.data, apart.share
    space = _SPACE | (_GROUP_SPACE if data.groups else {})
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=_RANDOM_TRIALS, multivariate=True
        )
    study = optuna.create_study(sampler=sampler)
    study.enqueue_trial(TrainingSettings().model_dump(include=set(space)))
    guessing = np.log((data.choices.options != NO_OPTION).sum(axis=1)).mean()
    best, last_progress = np.inf, 0
    for number in range(1, trials + 1):
        asked = study.ask(space)
        rounded = {name: float(f"{value:.3g}") for name, value in asked.params.items()}
        settings = TrainingSettings.model_validate(rounded | {"tuning_share": share})
        loss = cross_validated_loss(apart, settings, seed)
        # Uncapped, one wild overfit would flatten the region that matters.
        study.tell(asked, min(loss, guessing))
        yield TuningTrial(settings, loss)
        if loss < best - MIN_GAIN:
            best, last_progress = loss, number
        if number - max(last_progress, _RANDOM_TRIALS) >= patience:
            return
