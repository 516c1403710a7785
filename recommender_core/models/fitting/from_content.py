"""Make a choice model from vectors that say which items are alike, with or without a pilot."""

from dataclasses import replace

import numpy as np

from recommender_core.files.arrays import Counts
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.vectors import ItemVectors
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.fitting.inputs import ChoiceData, ChoiceModelNeeds
from recommender_core.models.fitting.newcomers import first_choices, fold_in_all

_TASTE_SD = 0.8
_INTERCEPT_SD = 0.5
"""Vectors come on any scale. They are brought to these standard deviations, in logits."""
_HALVING_SHOWINGS = 100
"""With so many showings of each item in the pilot, the vectors count half as much."""
_REGRESSION_PENALTY = 10.0
"""The regression that predicts the intercepts from the vectors has this ridge penalty."""
_INFORMATION_PER_SHOWING = 0.19
"""One showing in a set of four tells p(1 − p), or this much, about an item's intercept."""


def content_factors(content: ItemVectors, dimensions: int) -> Factors:
    """Return the vectors' principal components as the factors of a choice model."""
    centred = content.vectors - content.vectors.mean(axis=0)  # What all share changes no choice.
    axes, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    vectors = (axes * lengths)[:, :dimensions]
    vectors *= _TASTE_SD / np.sqrt((vectors**2).sum(axis=1).mean())
    intercepts = np.zeros(len(vectors))
    if content.biases is not None and np.ptp(content.biases):
        intercepts = _INTERCEPT_SD * (content.biases - content.biases.mean()) / content.biases.std()
    return Factors(vectors, intercepts, np.zeros(len(vectors)), fold_in_penalty=1.0)


def model_from_content(
    content: Factors, needs: ChoiceModelNeeds, provenance: Provenance
) -> ChoiceModel:
    """Return a model that knows only which items are alike."""
    return ChoiceModel.without_groups(needs.items, provenance, content)


def model_with_pilot(
    content: Factors, data: ChoiceData, needs: ChoiceModelNeeds, seed: int
) -> ChoiceModel:
    """Train a model on a pilot's choices, and add the content's dimensions to it.

    The larger the pilot is, the less the content counts.
    """
    model = train_choice_model(data, needs.training, seed, needs.sets)
    choices = data.choices
    shown = choices.options[choices.options != NO_OPTION]
    showings = np.bincount(shown, minlength=len(needs.items))
    penalty = needs.training.intercept_penalty
    base = _join_factors(model.base, content, showings, penalty)
    deconfounded = _join_factors(model.deconfounded, content, showings, penalty)
    group_means = base.vectors[:0]
    if data.groups:
        first = first_choices(choices, np.arange(len(data.sign)), needs.sets)
        fold_in_penalty = needs.fold_in_penalty or base.fold_in_penalty
        embeddings = fold_in_all(base, first, np.zeros_like(data.sign), fold_in_penalty)
        group_means = np.array([embeddings[data.sign == sign].mean(axis=0) for sign in (1, -1)])
    return replace(model, base=base, deconfounded=deconfounded, group_means=group_means)


def _join_factors(
    pilot: Factors, content: Factors, showings: Counts, intercept_penalty: float
) -> Factors:
    """Return factors with the pilot's dimensions followed by the content's."""
    weight = _HALVING_SHOWINGS / (_HALVING_SHOWINGS + showings.mean())
    vectors = np.hstack([pilot.vectors / pilot.fold_in_penalty**0.5, weight**0.5 * content.vectors])
    # The penalty draws an item's intercept toward 0. Draw it toward those of like items instead.
    information = _INFORMATION_PER_SHOWING * showings
    reliability = information / (information + intercept_penalty)
    traits = np.c_[content.vectors, content.intercepts]
    normal_matrix = traits.T @ (traits * reliability[:, None]) * intercept_penalty
    normal_matrix += _REGRESSION_PENALTY * np.eye(traits.shape[1])
    slopes = np.linalg.solve(normal_matrix, traits.T @ pilot.intercepts * intercept_penalty)
    intercepts = pilot.intercepts + (1 - reliability) * (traits @ slopes)
    return Factors(vectors, intercepts, pilot.group_effects, fold_in_penalty=1.0)
