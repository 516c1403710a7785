"""Define what every type of recommender must provide."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from recommender_core.errors import Finding
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import Settings
from recommender_core.models.recommenders.participant import EstimatedTaste, Reason
from recommender_core.models.recommenders.shared_inputs import SharedInputs

NewGenerator = Callable[[], np.random.Generator]
"""Each call returns a generator that gives the same draws."""


class NoSettings(Settings):
    """This recommender has no settings."""


class Scorer(ABC):
    """A Scorer gives each item a score for one participant. Each type of recommender is one.

    A subclass must define `scores`, and all else is optional. It need not sort the items, leave
    any out or re-rank them, because `ParticipantRanker` does that. One scorer serves all
    participants, so it must keep nothing about any of them.
    """

    settings_model: ClassVar[type[Settings]] = NoSettings
    """This class declares the keys that the recommender takes in study.toml."""
    reads: ClassVar[frozenset[str]] = frozenset()
    """List which of a participant's "choices", "ratings" and "likes" the scores can depend on."""

    def __init__(self, settings: Any, inputs: SharedInputs) -> None:
        self.settings = settings
        self.inputs = inputs

    def with_settings(self, settings: Any) -> Self:
        """Return a copy for one participant, whose answers are filled into these settings."""
        scorer = copy.copy(self)
        scorer.settings = settings
        return scorer

    @classmethod
    def needs(cls, settings: Any) -> set[str]:
        """Return what the study must provide. `registry.needs` lists the possible words."""
        return set()

    @classmethod
    def check_settings(cls, settings: Any, catalogue: Catalogue, folder: Path) -> Iterator[Finding]:
        """Yield the key and a message for each fault that the settings' types cannot show."""
        return iter(())

    @abstractmethod
    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        """Return one number for each item of `self.inputs.pool`. Higher is better.

        Draw random numbers only from `rng`, so that the participant's seed reproduces the list.
        """

    def scores_without_each(
        self, reasons: Sequence[Reason], taste: EstimatedTaste, new_rng: NewGenerator
    ) -> Floats:
        """Return a row of scores for each of these answers, as if it had not been given."""
        # Every call gets the same random draws, so that only what was left out differs.
        return np.array([self.scores(taste.without(reason), new_rng()) for reason in reasons])
