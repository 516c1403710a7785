"""The multinomial-logit recommender, with or without de-biasing."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import Field

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.names import Name
from recommender_core.files.settings import Settings
from recommender_core.models.choice.methods import Users, find_method
from recommender_core.models.choice.model import Floats
from recommender_core.models.choice.settings import (
    MAX_PENALTY,
    MIN_FOLD_IN_PENALTY,
    Centre,
    DebiasingSettings,
)
from recommender_core.models.recommenders.contract import RecommenderError
from recommender_core.models.recommenders.declarations import Recommending
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.plugin_files import explained
from recommender_core.models.recommenders.resources import Resources
from recommender_core.models.recommenders.scorer import Finding, Scorer


class Debias(Settings):
    method: Name = "deconfounding"
    """Built in, or a function in the study's methods.py."""
    centre: Centre | None = None
    """By default that of [recommending], which is the population."""
    strength: float = Field(1.0, ge=0, le=10)
    """0 is the base model and 1 the method. More than 1 overshoots."""


class LogitSettings(Settings):
    debias: Debias | None = None
    fold_in_penalty: float | None = Field(None, ge=MIN_FOLD_IN_PENALTY, le=MAX_PENALTY)
    """By default the one found in training."""

    @property
    def strength(self) -> float:
        return self.debias.strength if self.debias else 0.0

    def debiasing(self, rules: Recommending) -> DebiasingSettings:
        """What the de-biasing method is given, with the study's centre if this arm names none."""
        debias = self.debias or Debias()
        centre = debias.centre or rules.centre
        return DebiasingSettings(
            method=debias.method, centre=centre, fold_in_penalty=self.fold_in_penalty
        )


class Logit(Scorer):
    """Folds the person's choices into the choice model, and ranks by predicted utility.

    Krause, Göritz and Gratz (2025): equation 6, and equations 9 to 13 for de-biasing.
    """

    settings_model = LogitSettings
    settings: LogitSettings
    reads = frozenset({"choices"})

    def __init__(self, settings: LogitSettings, resources: Resources) -> None:
        super().__init__(settings, resources)
        self._method_settings = settings.debiasing(resources.rules)
        self._method = find_method(self._method_settings.method, resources.folder)

    @classmethod
    def needs(cls, settings: LogitSettings) -> set[str]:
        if settings.strength > 0:
            return {"choices", "choice_model", "groups"}
        return {"choices", "choice_model"}

    @classmethod
    def findings(
        cls, settings: LogitSettings, catalogue: Catalogue, folder: Path
    ) -> Iterator[Finding]:
        if settings.debias is None:
            return
        try:
            find_method(settings.debias.method, folder)
        except (InputError, SystemExit) as error:
            if isinstance(error, InputError) and error.file == folder / "study.toml":
                yield "debias.method", error.message
            else:
                yield "debias.method", str(_in_own_method(error, folder).located_in(folder))

    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        strength = self.settings.strength
        base = person.base_scores(self.settings.fold_in_penalty)
        if strength == 0:
            return base
        debiased = self._debiased_scores(person)
        return debiased if strength == 1 else base + strength * (debiased - base)

    def _debiased_scores(self, person: PersonModel) -> Floats:
        penalty = self.settings.fold_in_penalty
        user = Users(
            base=np.array([person.embedding(penalty)]),
            deconfounded=np.array([person.embedding(penalty, deconfounded=True)]),
            sign=np.array([person.sign]),
        )
        try:
            return self._method(self.resources.pool_model, user, self._method_settings)[0].copy()
        except (InputError, SystemExit) as error:
            raise _in_own_method(error, self.resources.folder) from error


def _in_own_method(error: InputError | SystemExit, folder: Path) -> RecommenderError:
    """With the line of methods.py, where its code has raised or exited."""
    if isinstance(error, SystemExit):
        return explained(error, folder / "methods.py")
    if error.__context__ is not None:
        return explained(error.__context__, folder / "methods.py")
    return RecommenderError(error.message, file=error.file, place=error.place)
