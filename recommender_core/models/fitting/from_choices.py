"""Train a choice model from observed choices. Start reading at `train_choice_model`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recommender_core.files.arrays import Counts, Floats, Rows
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.methods import UserEmbeddings
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.choice.settings import MIN_FOLD_IN_PENALTY, TrainingSettings
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.models.fitting.logit import LogitFit, fit_logit, random_start
from recommender_core.models.fitting.newcomers import find_fold_in_penalty


@dataclass(frozen=True, eq=False)
class BothFits:
    """BothFits holds the base model and the deconfounded model, fitted to the same choices."""

    base: LogitFit
    deconfounded: LogitFit
    """Without groups this is the base model."""
    sign: Floats
    """Each user's group is 1, -1, or 0 for neither."""

    def sharpened(self, amount: float) -> "BothFits":
        return BothFits(self.base.sharpened(amount), self.deconfounded.sharpened(amount), self.sign)

    def embeddings_of(self, users: Rows) -> UserEmbeddings:
        return UserEmbeddings(
            self.base.embeddings[users], self.deconfounded.embeddings[users], self.sign[users]
        )


def train_choice_model(
    data: ChoiceData, settings: TrainingSettings, seed: int = 0, fold_in_sets: int = 10
) -> ChoiceModel:
    """Train a model for a study whose participants each make `fold_in_sets` choices."""
    fits = fit_both(data, settings, random_start(data.choices, settings, seed))
    fits = with_fold_in_penalties(fits.sharpened(settings.sharpening), data, fold_in_sets)
    return model_from_fits(fits, data, settings.model_dump() | {"seed": seed})


def fit_both(data: ChoiceData, settings: TrainingSettings, start: LogitFit) -> BothFits:
    """Fit the base model from `start`, and then the deconfounded model from the base model."""
    base = fit_logit(data.choices, settings, start)
    deconfounded = fit_logit(data.choices, settings, base, data.sign) if data.groups else base
    return BothFits(base, deconfounded, data.sign)


def with_fold_in_penalties(fits: BothFits, data: ChoiceData, sets: int) -> BothFits:
    """Return the fits with the fold-in penalties that suit a newcomer who makes `sets` choices."""

    def with_penalty(fit: LogitFit, sign: Floats, guess: float) -> LogitFit:
        penalty = find_fold_in_penalty(fit, data.choices, sign, sets, guess)
        return fit._replace(factors=replace(fit.factors, fold_in_penalty=penalty))

    # Fewer choices need a penalty that is weaker, about in proportion.
    share = min(1, sets * len(np.unique(data.choices.user)) / len(data.choices))
    guess = max(fits.base.factors.fold_in_penalty * share**0.85, MIN_FOLD_IN_PENALTY)
    base = with_penalty(fits.base, np.zeros_like(fits.sign), guess)
    if data.groups is None:
        return BothFits(base, base, fits.sign)
    deconfounded = with_penalty(fits.deconfounded, fits.sign, base.factors.fold_in_penalty)
    return BothFits(base, deconfounded, fits.sign)


def model_from_fits(fits: BothFits, data: ChoiceData, settings: dict[str, Any]) -> ChoiceModel:
    """Return a model with the items' side of the fits. It keeps only means of the users' side."""
    users = fits.embeddings_of(np.unique(data.choices.user))
    group_means = users.base[:0]
    mean_sign = 0.0
    if data.groups:
        group_means = np.array([users.base[users.sign == sign].mean(axis=0) for sign in (1, -1)])
        mean_sign = float(users.sign[users.sign != 0].mean())
    provenance = Provenance(
        simulated=data.simulated,
        source=data.source,
        users=len(users.sign),
        observations=len(data.choices),
        settings=settings,
    )
    return ChoiceModel(
        items=data.choices.items,
        provenance=provenance,
        base=fits.base.factors,
        deconfounded=fits.deconfounded.factors,
        groups=data.groups.labels if data.groups else (),
        group_means=group_means,
        mean_sign=mean_sign,
        met_by=count_people_who_chose(data.choices),
    )


def count_people_who_chose(choices: Choices) -> Counts:
    """Return how many people picked each item at least once, which is its popularity.

    How many were shown it says nothing, since a study deals its items evenly.
    """
    item_count = len(choices.items)
    distinct_pairs = np.unique(choices.user * item_count + choices.chosen)
    return np.bincount(distinct_pairs % item_count, minlength=item_count)
