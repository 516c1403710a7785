"""INTERIM, until papers/anchoring/adjusting reads the Outline."""

from types import SimpleNamespace

from recommender_core.experiment.description import Description
from recommender_core.experiment.outline import Outline


def protocol_of(description: Description) -> SimpleNamespace:
    return SimpleNamespace(ratings=Outline(description.plan).first("ratings"))
