"""Trains the biased and the deconfounded model on the same choices."""

from dataclasses import dataclass, replace

import numpy as np

from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.methods import Users
from recommender_core.models.choice.model import ChoiceModel, Counts, Floats
from recommender_core.models.choice.settings import MIN_FOLD_IN_PENALTY, TrainingSettings
from recommender_core.models.fitting.logit import LogitFit, fit_logit, random_start
from recommender_core.models.fitting.newcomers import matching_penalty
from recommender_core.tools.training.inputs import ChoiceData


@dataclass(frozen=True, eq=False)
class Fits:
    base: LogitFit
    deconfounded: LogitFit
    """Without groups it is the base model."""
    sign: Floats

    def sharpened(self, amount: float) -> "Fits":
        return Fits(self.base.sharpened(amount), self.deconfounded.sharpened(amount), self.sign)

    def users(self, rows: np.ndarray) -> Users:
        return Users(
            self.base.embeddings[rows], self.deconfounded.embeddings[rows], self.sign[rows]
        )


def fit_both(data: ChoiceData, settings: TrainingSettings, start: LogitFit) -> Fits:
    base = fit_logit(data.choices, settings, start)
    if data.groups is None:
        return Fits(base, base, np.zeros(len(data.choices.users)))
    return Fits(base, fit_logit(data.choices, settings, base, data.groups.sign), data.groups.sign)


def with_fold_in_penalties(fits: Fits, data: ChoiceData, sets: int) -> Fits:
    def matched(fit: LogitFit, sign: Floats, guess: float) -> LogitFit:
        penalty = matching_penalty(fit, data.choices, sign, sets, guess)
        return fit._replace(factors=replace(fit.factors, fold_in_penalty=penalty))

    # Fewer choices need a penalty that is weaker, about in proportion.
    share = min(1, sets * len(np.unique(data.choices.user)) / len(data.choices))
    guess = max(fits.base.factors.fold_in_penalty * share**0.85, MIN_FOLD_IN_PENALTY)
    base = matched(fits.base, np.zeros_like(fits.sign), guess)
    if data.groups is None:
        return Fits(base, base, fits.sign)
    return Fits(
        base, matched(fits.deconfounded, fits.sign, base.factors.fold_in_penalty), fits.sign
    )


def people_who_chose(choices: Choices) -> Counts:
    """Each item's popularity: how many people picked it at least once.

    How many were shown it says nothing, since a study deals its items evenly.
    """
    items = len(choices.items)
    distinct_pairs = np.unique(choices.user * items + choices.chosen)
    return np.bincount(distinct_pairs % items, minlength=items)


def model_of(fits: Fits, data: ChoiceData, settings: dict) -> ChoiceModel:
    users = fits.users(np.unique(data.choices.user))
    labels = data.groups.labels if data.groups else ()
    means, mean_sign = users.base[:0], 0.0
    if labels:
        means = np.array([users.base[users.sign == own].mean(axis=0) for own in (1, -1)])
        mean_sign = float(users.sign[users.sign != 0].mean())
    provenance = Provenance(
        simulated=data.simulated,
        source=data.source,
        users=len(users.sign),
        observations=len(data.choices),
        settings=settings,
    )
    base, deconfounded = fits.base.factors, fits.deconfounded.factors
    items, met_by = data.choices.items, people_who_chose(data.choices)
    return ChoiceModel(items, provenance, base, deconfounded, labels, means, mean_sign, met_by)


def train_choice_model(
    data: ChoiceData, settings: TrainingSettings, seed: int = 0, fold_in_sets: int = 10
) -> ChoiceModel:
    """`fold_in_sets` is the number of choices that a participant of the live study makes."""
    fits = fit_both(data, settings, random_start(data.choices, settings, seed))
    fits = with_fold_in_penalties(fits.sharpened(settings.sharpening), data, fold_in_sets)
    return model_of(fits, data, settings.model_dump() | {"seed": seed})
