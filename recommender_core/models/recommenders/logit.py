"""Define the recommender that learns from a participant's choices, with or without de-biasing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

import numpy as np

from recommender_core.errors import Finding, InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import Name, Settings
from recommender_core.models.choice.methods import UserEmbeddings, find_method
from recommender_core.models.choice.parity import penalty_name, refuse_own_method_of_this_name
from recommender_core.models.choice.settings import (
    MAX_PENALTY,
    MIN_FOLD_IN_PENALTY,
    PARITY,
    Centre,
    DebiasingSettings,
    ParitySettings,
)
from recommender_core.models.own_code import RecommenderError
from recommender_core.models.recommenders.answer_settings import (
    FromAnswer,
    known_number,
    number_or_answer,
)
from recommender_core.models.recommenders.declarations import Recommending
from recommender_core.models.recommenders.participant import EstimatedTaste
from recommender_core.models.recommenders.scorer import Scorer
from recommender_core.models.recommenders.shared_inputs import SharedInputs

_Penalty = Annotated[float | FromAnswer, number_or_answer(float, MIN_FOLD_IN_PENALTY, MAX_PENALTY)]
_PARITY_TAKES_NO_ANSWER = (
    "`parity` is trained for one value of this, so it cannot take an answer. Write a number. To "
    "let people choose, declare one recommender per value, and give the step "
    'recommender = { answer = "QUESTION" }.'
)


class Debias(Settings):
    """De-biasing removes what the participant's group contributes to the scores."""

    method: Name = "deconfounding"
    """This is projection, subtraction, deconfounding, parity, or a function in methods.py."""
    centre: Centre | None = None
    """The default is the centre under [recommending], which is the population."""
    strength: Annotated[float | FromAnswer, number_or_answer(float, 0, 10)] = 1.0
    """0 is the base model and 1 the method. More than 1 overshoots.

    With `parity` it is the weight of the penalty in training instead, and never overshoots.
    """
    penalty: str | None = None
    """`parity` can train against your own torch function, which is named as "methods.py:NAME"."""


class LogitSettings(Settings):
    """This recommender estimates a participant's taste from their choices and reactions."""

    debias: Debias | None = None
    fold_in_penalty: _Penalty | None = None
    """A higher penalty personalises less. The default is the one found in training."""

    @property
    def strength(self) -> float | FromAnswer:
        """Return the strength of the de-biasing, which is 0 if there is none."""
        return self.debias.strength if self.debias else 0.0

    @property
    def can_debias(self) -> bool:
        """Tell whether the strength is above 0, or is an answer that may be."""
        return self.strength != 0

    @property
    def known_penalty(self) -> float | None:
        """Return the fold-in's penalty, or None for the default or an answer not yet filled in."""
        return None if isinstance(self.fold_in_penalty, FromAnswer) else self.fold_in_penalty

    @property
    def parity(self) -> ParitySettings | None:
        """Return what `parity` must be trained for, or None if the recommender does not use it."""
        if self.debias is None or self.debias.method != PARITY or self.strength == 0:
            return None
        if isinstance(self.strength, FromAnswer):  # `check_settings` refuses this.
            return None
        return ParitySettings(
            strength=self.strength,
            penalty=self.debias.penalty,
            fold_in_penalty=self.known_penalty,
        )

    def debiasing(self, rules: Recommending) -> DebiasingSettings:
        """Return what the de-biasing method is given, with the study's centre as the default."""
        debias = self.debias or Debias()
        centre = debias.centre or rules.centre
        return DebiasingSettings(
            method=debias.method, centre=centre, fold_in_penalty=self.known_penalty
        )


class Logit(Scorer):
    """Logit folds choices and reactions into the choice model, and ranks by predicted utility.

    It follows Krause, Göritz and Gratz (2025): equation 6, and equations 9 to 13 for de-biasing.
    The method `parity` is this project's own.
    """

    settings_model = LogitSettings
    settings: LogitSettings
    reads = frozenset({"choices", "likes"})

    def __init__(self, settings: LogitSettings, inputs: SharedInputs) -> None:
        super().__init__(settings, inputs)
        self._method_settings = settings.debiasing(inputs.rules)
        self._parity = settings.parity
        if self._method_settings.method != PARITY:
            self._method = find_method(self._method_settings.method, inputs.folder)

    def with_settings(self, settings: LogitSettings) -> Self:
        scorer = super().with_settings(settings)
        scorer._method_settings = settings.debiasing(self.inputs.rules)
        return scorer

    @classmethod
    def needs(cls, settings: LogitSettings) -> set[str]:
        if settings.can_debias:
            return {"choices", "choice_model", "groups"}
        return {"choices", "choice_model"}

    @classmethod
    def check_settings(
        cls, settings: LogitSettings, catalogue: Catalogue, folder: Path
    ) -> Iterator[Finding]:
        debias = settings.debias
        if debias is None:
            return
        is_parity = debias.method == PARITY
        if is_parity and debias.centre:
            yield "debias.centre", "The method `parity` has no centre. Remove this."
        if debias.penalty is not None and not is_parity:
            yield "debias.penalty", 'A penalty needs method = "parity". Write that, or remove this.'
        if is_parity:
            trained_for = {
                "debias.strength": debias.strength,
                "fold_in_penalty": settings.fold_in_penalty,
            }
            for key, value in trained_for.items():
                if isinstance(value, FromAnswer):
                    yield key, _PARITY_TAKES_NO_ANSWER
        key = "debias.method"
        try:
            if not is_parity:
                find_method(debias.method, folder)
            elif debias.penalty is None:
                refuse_own_method_of_this_name(folder)
            else:
                key = "debias.penalty"
                penalty_name(debias.penalty, folder)
        except RecommenderError as failure:  # The fault is in methods.py, so name its line too.
            yield key, str(failure.located_in(folder))
        except InputError as error:
            yield key, error.message

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        if self._parity:  # Its strength took effect in training.
            return taste.parity_scores(self._parity)
        strength = known_number(self.settings.strength)
        base = taste.base_scores(self.settings.known_penalty)
        if strength == 0:
            return base
        debiased = self._debiased_scores(taste)
        if strength == 1:
            return debiased
        return base + strength * (debiased - base)

    def _debiased_scores(self, taste: EstimatedTaste) -> Floats:
        """Call the de-biasing method, which takes many users, with this participant alone."""
        penalty = self.settings.known_penalty
        users = UserEmbeddings(
            base=np.array([taste.embedding(penalty)]),
            deconfounded=np.array([taste.embedding(penalty, deconfounded=True)]),
            sign=np.array([taste.group_sign]),
        )
        scores_by_user = self._method(self.inputs.pool_model, users, self._method_settings)
        return scores_by_user[0].copy()
