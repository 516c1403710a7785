"""A choice model from vectors that say which items are alike, alone or with a pilot's choices."""

from dataclasses import replace

import numpy as np

from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.vectors import ItemVectors
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.fitting.choices import train_choice_model
from recommender_core.models.fitting.newcomers import first_choices, fold_in_all
from recommender_core.tools.training.inputs import ChoiceData
from recommender_core.tools.training.needs import ChoiceNeed

_TASTE_SD, _APPEAL_SD = 0.8, 0.5
"""Of utilities, in logits. Vectors come on any scale, and are brought to this one."""
_HALVING_SHOWINGS = 100
"""With so many showings of each item in the pilot, the vectors count half as much."""
_APPEAL_PENALTY = 10.0
_INFORMATION = 0.19
"""p(1 − p): what one showing in a set of four tells about an item's intercept."""


def content_factors(content: ItemVectors, dimensions: int) -> Factors:
    """The vectors' principal components. What all items share changes no choice."""
    centred = content.vectors - content.vectors.mean(axis=0)
    axes, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    vectors = (axes * lengths)[:, :dimensions]
    vectors *= _TASTE_SD / np.sqrt((vectors**2).sum(axis=1).mean())
    intercepts = np.zeros(len(vectors))
    if content.biases is not None and np.ptp(content.biases):
        intercepts = _APPEAL_SD * (content.biases - content.biases.mean()) / content.biases.std()
    return Factors(vectors, intercepts, np.zeros(len(vectors)), fold_in_penalty=1.0)


def model_from_content(content: Factors, need: ChoiceNeed, about: Provenance) -> ChoiceModel:
    return ChoiceModel(need.items, about, content, content, (), content.vectors[:0], 0.0)


def model_with_pilot(
    content: Factors, data: ChoiceData, need: ChoiceNeed, seed: int
) -> ChoiceModel:
    """The pilot's own model with the content's dimensions added, the weaker the larger it is."""
    model = train_choice_model(data, need.training, seed, need.sets)
    choices = data.choices
    showings = np.bincount(choices.options[choices.options != NO_OPTION], minlength=len(need.items))
    base, deconfounded = (
        _joined(factors, content, showings, need.training.intercept_penalty)
        for factors in (model.base, model.deconfounded)
    )
    means = base.vectors[:0]
    if data.groups:
        sign = data.groups.sign
        first = first_choices(choices, np.arange(len(sign)), need.sets)
        embeddings = fold_in_all(base, first, np.zeros_like(sign), need.fold_in_penalty or 1.0)
        means = np.array([embeddings[sign == own].mean(axis=0) for own in (1, -1)])
    return replace(model, base=base, deconfounded=deconfounded, group_means=means)


def _joined(pilot: Factors, content: Factors, showings: np.ndarray, penalty: float) -> Factors:
    weight = _HALVING_SHOWINGS / (_HALVING_SHOWINGS + showings.mean())
    vectors = np.hstack([pilot.vectors / pilot.fold_in_penalty**0.5, weight**0.5 * content.vectors])
    # The penalty draws an item's intercept toward 0. Draw it toward those of like items instead.
    information = _INFORMATION * showings
    reliability = information / (information + penalty)
    traits = np.c_[content.vectors, content.intercepts]
    normal = traits.T @ (traits * reliability[:, None]) * penalty
    normal += _APPEAL_PENALTY * np.eye(traits.shape[1])
    expected = traits @ np.linalg.solve(normal, traits.T @ pilot.intercepts * penalty)
    intercepts = pilot.intercepts + (1 - reliability) * expected
    return Factors(vectors, intercepts, pilot.group_effects, fold_in_penalty=1.0)
