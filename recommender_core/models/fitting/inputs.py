"""Hold what fitting starts from: observed choices, and what a study needs of its models."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from recommender_core.files.arrays import Floats, Mask, Rows
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION, Catalogue
from recommender_core.files.training_data.choices import Choices
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.files.training_data.rankings import Rankings
from recommender_core.models.choice.settings import ParitySettings, TrainingSettings


@dataclass(frozen=True, eq=False)
class ChoiceData:
    """ChoiceData holds observed choices, and whatever else is known of the users who made them."""

    choices: Choices
    groups: UserGroups | None = None
    rankings: Rankings | None = None
    source: str = ""
    """The choices came from a file of this name."""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """The notes tell the researcher who was left out, and why."""

    @property
    def sign(self) -> Floats:
        """Return 1 for each user of the first group, -1 for the second, and 0 for all others."""
        return self.groups.sign if self.groups else np.zeros(len(self.choices.users))

    def subset(self, keep: Mask) -> Self:
        """Return a copy with only these choices. Users and items keep their numbers."""
        return replace(self, choices=self.choices.subset(keep))


@dataclass(frozen=True, eq=False)
class ChoiceModelNeeds:
    """ChoiceModelNeeds says how a study will use its choice model, so that training can suit it."""

    catalogue: Catalogue
    sets: int = 10
    """A participant makes so many choices."""
    options: int = 4
    """Each choice set holds so many items."""
    top: int = 5
    """A participant's list holds so many recommendations."""
    training: TrainingSettings = field(default_factory=TrainingSettings)
    fold_in_penalty: float | None = None
    labels: tuple[str, ...] = ()
    """A study with groups has two labels, and any other has none."""
    debiases: bool = False
    """Some participants meet a de-biased recommender."""
    file: Path = Path("model.npz")
    """The model is saved at this path within the study's folder."""
    informative: bool = False
    """The study selects informative choice sets, and not random ones."""
    batch: int = 1
    """Informative sets are selected so many at a time."""
    makes_choices: bool = True
    """The study has a step `choices`. If it has none, `sets` and `options` are the defaults."""
    favourites: int = 0
    """A participant names so many favourites."""
    teaching_lists: int = 0
    """The model learns from a participant's answers to so many lists."""
    react: tuple[str, ...] = ()
    """Those lists offer these reactions. Without any, one item is picked from each."""
    parity: tuple[ParitySettings, ...] = ()
    """The method `parity` needs a fit for each of these."""
    folder: Path = Path()
    """The study's methods.py, which may hold penalties for `parity`, lies in this folder."""

    @property
    def items(self) -> tuple[str, ...]:
        return self.catalogue.ids

    @property
    def is_personal(self) -> bool:
        """Tell whether participants are folded in. If not, only the intercepts are used."""
        return self.makes_choices or bool(self.favourites or self.teaching_lists)

    def with_pools_apart(self) -> Self:
        """Return needs in which no item is both asked about and recommended.

        A test needs this, so that a model earns nothing by recommending what was picked.
        """
        if self.catalogue.pools_given:
            return self
        # A catalogue shares out the items whose pool is empty between the two pools.
        items = [replace(item, pool="") for item in self.catalogue.items]
        return replace(self, catalogue=Catalogue(items))

    @cached_property
    def elicitation(self) -> Rows:
        """Return the rows of the items that choice sets are drawn from."""
        return np.flatnonzero(np.isin(self.items, self.catalogue.pool(ELICITATION)))

    @cached_property
    def recommendation(self) -> Rows:
        """Return the rows of the items that may be recommended."""
        return np.flatnonzero(np.isin(self.items, self.catalogue.pool(RECOMMENDATION)))


@dataclass(frozen=True)
class RatingModelNeeds:
    """RatingModelNeeds says how a study will use its rating model, so that training can suit it."""

    items: tuple[str, ...]
    scale: tuple[float, float]
    ratings: int
    """A participant gives so many ratings before the first prediction."""
    top: int = 5
    """A participant's list holds so many recommendations."""
    file: Path = Path("model.npz")
    """The model is saved at this path within the study's folder."""
