"""Choose dimensions and penalties by Bayesian optimisation, on data that are never evaluated."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import optuna
from scipy.special import logsumexp

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.catalogue import ELICITATION, Catalogue
from recommender_core.files.training_data.choices import NO_OPTION, Choices
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.from_choices import fit_both
from recommender_core.models.fitting.hold_out import FOLDS, known_choices, tuning_users
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.models.fitting.logit import LogitFit, random_start

MIN_CHOICES = 100
MIN_GAIN = 1e-4
"""A trial must lower the loss per choice by this much to count as progress."""
_RANDOM_TRIALS = 10
"""So many trials come before the optimiser starts to guide the search."""
_NEVER_HELD_OUT = -1
_RANGES = {
    "dimensions": optuna.distributions.IntDistribution(2, 64, log=True),
    "embedding_penalty": optuna.distributions.FloatDistribution(1, 50, log=True),
    "intercept_penalty": optuna.distributions.FloatDistribution(0.1, 100, log=True),
    "sharpening": optuna.distributions.FloatDistribution(0, 1),
}
_GROUP_RANGES = {"group_penalty": optuna.distributions.FloatDistribution(0.1, 100, log=True)}


class TuningTrial(NamedTuple):
    """A TuningTrial holds settings that were tried, and their loss."""

    settings: TrainingSettings
    loss: float
    """The loss is the cross-validated negative log-likelihood per choice."""


class TuningData(NamedTuple):
    """TuningData holds the choices that tuning may see, because `evaluate` never scores them."""

    data: ChoiceData
    """Tuning sees all choices of its own users, and the known choices of everybody else."""
    fold: Rows
    """Each choice is held out by this fold, or by none if the number is -1."""
    share: float
    """This share of the users is kept for tuning."""


def tuning_data(data: ChoiceData, catalogue: Catalogue, share: float) -> TuningData:
    """Keep a share of the users for tuning, and divide them into folds.

    A fold holds out the same choices of its users that `evaluate` would. Holding out choices at
    random would reward remembering a user's liking for an item seen before, while a study
    recommends items that the user has not seen.
    """
    choices = data.choices
    is_by_tuning_user = tuning_users(choices.users, share)[choices.user]
    is_known = known_choices(choices, catalogue.pool(ELICITATION)).is_known
    is_scored = is_by_tuning_user & ~is_known
    users, user_number = np.unique(choices.user[is_scored], return_inverse=True)
    if len(users) < FOLDS or is_scored.sum() < MIN_CHOICES:
        message = (
            f"Tuning needs {MIN_CHOICES} held-out choices by {FOLDS} users, and its share has "
            f"{is_scored.sum()} by {len(users)}. Raise --share, collect more, or keep the defaults."
        )
        raise InputError(message, file=data.source)
    fold = np.full(len(choices), _NEVER_HELD_OUT)
    fold[is_scored] = user_number % FOLDS
    is_used = is_by_tuning_user | is_known
    return TuningData(replace(data.subset(is_used), rankings=None), fold[is_used], share)


def search_settings(
    tuning: TuningData, trials: int, patience: int, seed: int
) -> Iterator[TuningTrial]:
    """Yield up to `trials` trials, of which the first has the default settings.

    The search stops early after `patience` guided trials without progress.
    """
    ranges = (_RANGES | _GROUP_RANGES) if tuning.data.groups else _RANGES
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=_RANDOM_TRIALS, multivariate=True
        )
    optimiser = optuna.create_study(sampler=sampler)
    optimiser.enqueue_trial(TrainingSettings().model_dump(include=set(ranges)))
    loss_of_guessing = np.log((tuning.data.choices.options != NO_OPTION).sum(axis=1)).mean()
    best_loss = np.inf
    last_progress = 0
    for number in range(1, trials + 1):
        proposal = optimiser.ask(ranges)
        rounded = {name: float(f"{value:.3g}") for name, value in proposal.params.items()}
        settings = TrainingSettings.model_validate(rounded | {"tuning_share": tuning.share})
        loss = cross_validated_loss(tuning, settings, seed)
        # Without this cap, one wild overfit would flatten the region that matters.
        optimiser.tell(proposal, min(loss, loss_of_guessing))
        yield TuningTrial(settings, loss)
        if loss < best_loss - MIN_GAIN:
            best_loss = loss
            last_progress = number
        if number - max(last_progress, _RANDOM_TRIALS) >= patience:
            return


def cross_validated_loss(tuning: TuningData, settings: TrainingSettings, seed: int) -> float:
    """Return the loss per held-out choice, as the mean of the base and the deconfounded model."""
    choices = tuning.data.choices
    start = random_start(choices, settings, seed)
    total = 0.0
    for number in range(FOLDS):
        fits = fit_both(tuning.data.subset(tuning.fold != number), settings, start)
        fits = fits.sharpened(settings.sharpening)
        held_out = choices.subset(tuning.fold == number)
        base_loss = _summed_loss(fits.base, fits.sign, held_out)
        deconfounded_loss = _summed_loss(fits.deconfounded, fits.sign, held_out)
        total += (base_loss + deconfounded_loss) / 2
    return total / int(np.count_nonzero(tuning.fold != _NEVER_HELD_OUT))


def _summed_loss(fit: LogitFit, sign: Floats, choices: Choices) -> float:
    """Return the negative log-likelihood of these choices under the fit."""
    factors = fit.factors
    embeddings = fit.embeddings[choices.user]
    utilities_by_option = [
        np.einsum("sk,sk->s", embeddings, factors.vectors[items])
        + factors.intercepts[items]
        + sign[choices.user] * factors.group_effects[items]
        for items in choices.options.T
    ]
    utilities = np.array(utilities_by_option).T
    log_totals = logsumexp(np.where(choices.options == NO_OPTION, -np.inf, utilities), axis=1)
    return float(log_totals.sum() - utilities[choices.options == choices.chosen[:, None]].sum())
