"""The base of every recommender."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import Settings
from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.resources import Resources

Finding = tuple[str, str]
"""A key of the recommender's settings, and what is wrong with it."""


class NoSettings(Settings):
    """This recommender has no settings."""


class Scorer(ABC):
    settings_model: ClassVar[type[Settings]] = NoSettings
    reads: ClassVar[frozenset[str]] = frozenset()
    """Which of the person's "choices" and "ratings" the scores can depend on."""

    def __init__(self, settings: Any, resources: Resources) -> None:
        self.settings = settings
        self.resources = resources

    @classmethod
    def needs(cls, settings: Any) -> set[str]:
        """What the person must have given, and the models that the study must have."""
        return set()

    @classmethod
    def findings(cls, settings: Any, catalogue: Catalogue, folder: Path) -> Iterator[Finding]:
        """Faults that the settings' types cannot show."""
        return iter(())

    @abstractmethod
    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        """One number per item of the pool. Higher is better."""
