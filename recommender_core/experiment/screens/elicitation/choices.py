"""The choices from which a participant's taste is learned."""

import math
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.records import PILOT, Row
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.elicitation.options import choice_rows, pool_too_small
from recommender_core.experiment.screens.elicitation.practice import PracticeScreen
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.experiment.trained_models import CHOICE_MODEL
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION
from recommender_core.files.names import Wording
from recommender_core.models.choice.choice_sets import deal_sets
from recommender_core.models.choice.informative import informative_sets

MAX_BATCH = 10
"""Someone who changes devices repeats the choices that were not sent yet: never more than this."""


class ChoicesSettings(Listening):
    sets: int = Field(10, ge=1, le=200)
    options: int = Field(4, ge=2, le=12)
    select: Literal["random", "informative"] = "random"
    batch: int | None = Field(None, ge=1, le=MAX_BATCH)
    """Sets per request to the server: by default 10, or 1 for informative ones."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}


class ChoicesScreen(Screen[ChoicesSettings]):
    type = "choices"
    settings_model = ChoicesSettings
    host = "elicitation/Choices"
    provides = ("choices",)
    rewords = {name: f"choices.{name}" for name in ("title", "intro", "question")}
    defaults = {
        "choices.title": worded("Your interests", "Ihre Interessen"),
        "choices.intro": worded(
            "Please make {count} choices. Go by your own taste: there are no right or wrong "
            "answers.",
            "Bitte treffen Sie {count} Entscheidungen. Es zählt Ihr Geschmack: Richtig oder falsch "
            "gibt es nicht.",
        ),
        "choices.counter": worded("Choice {number} of {count}", "Auswahl {number} von {count}"),
        "choices.question": worded(
            "Which of these appeals to you most?", "Was davon spricht Sie am meisten an?"
        ),
    }

    @property
    def is_informative(self) -> bool:
        return self.settings.select == "informative"

    @property
    def batch(self) -> int:
        return self.settings.batch or (1 if self.is_informative else MAX_BATCH)

    @property
    def pages(self) -> int:
        return math.ceil(self.settings.sets / self.batch)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset([CHOICE_MODEL] if self.is_informative else [])

    @property
    def items_to_choose_from(self) -> int:
        return self.settings.sets * self.settings.options

    def problems(self, study: Study) -> Iterator[Finding]:
        yield from pool_too_small(study, ELICITATION, 2 * self.settings.options, "options")
        yield from pool_too_small(study, RECOMMENDATION, self.settings.options, "options")

    def describe(self) -> str:
        how = "selected from the choices so far" if self.is_informative else "drawn at random"
        return f"{self.settings.sets} choices among {self.settings.options} items, {how}"

    def prepare(self, turn: Turn) -> None:
        state = turn.state
        state.setdefault("batch", self.batch)
        if self.is_informative:
            if len(state.setdefault("sets", [])) <= turn.page.index * self.batch:
                state["sets"] += self._informative(turn, self.settings.sets - len(state["sets"]))
        elif "sets" not in state:
            piloting = turn.run.person.mode == PILOT
            state["sets"] = self._from_both_pools(turn) if piloting else self._dealt(turn)
        turn.note_drawn(item for options in state["sets"] for item in options)

    def _pool(self, turn: Turn) -> list[str]:
        """Having been told to pick an item could sway a later choice of it."""
        practices = {step.name for step in self.plan.steps_of_type(PracticeScreen.type)}
        drawn = turn.run.memory.items_by_step
        practised = {
            i for name in drawn if step_and_repeat(name)[0] in practices for i in drawn[name]
        }
        pool = turn.study.catalogue.pool(ELICITATION)
        others = [item for item in pool if item not in practised]
        return others if len(others) >= self.settings.options else list(pool)

    def _dealt(self, turn: Turn) -> list[list[str]]:
        return deal_sets(self._pool(turn), self.settings.sets, self.settings.options, turn.rng())

    def _from_both_pools(self, turn: Turn) -> list[list[str]]:
        """Each set stays within a pool, so that evaluation can hold one pool's choices out."""
        rng, catalogue, options = turn.rng(), turn.study.catalogue, self.settings.options
        half = self.settings.sets // 2
        sets = deal_sets(catalogue.pool(RECOMMENDATION), half, options, rng)
        sets += deal_sets(catalogue.pool(ELICITATION), self.settings.sets - half, options, rng)
        return [sets[index] for index in rng.permutation(len(sets))]

    def _informative(self, turn: Turn, left: int) -> list[list[str]]:
        """From the base model in every arm, so that elicitation is not confounded with the arm."""
        model, made = turn.study.models.choice, turn.run.memory.choices
        assert model is not None
        return informative_sets(
            model,
            shown=[options for options, _ in made],
            chosen=[picked for _, picked in made],
            pool=self._pool(turn),
            targets=turn.study.catalogue.pool(RECOMMENDATION),
            count=min(self.batch, left),
            options=self.settings.options,
            rng=turn.rng(str(turn.page.index)),
        )

    def _on_page(self, turn: Turn) -> dict[int, list[str]]:
        """The page's sets by their number."""
        batch = turn.state["batch"]
        before = turn.page.index * batch
        return dict(enumerate(turn.state["sets"][before : before + batch], start=before + 1))

    def view(self, turn: Turn) -> dict[str, Any]:
        sets = self._on_page(turn)
        return {
            "sets": [[turn.item_view(item) for item in options] for options in sets.values()],
            "first": min(sets),
            "total": self.settings.sets,
        }

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        rows, made = [], []
        for number, options in self._on_page(turn).items():
            chosen = form.one_of(f"choice_{number}", options)
            rows += choice_rows(
                "choice", number, options, chosen, form.milliseconds(f"ms_{number}")
            )
            made.append([options, chosen])
        form.check()
        turn.run.memory.choices.extend(made)
        return rows

    def has_next_page(self, turn: Turn) -> bool:
        return max(self._on_page(turn)) < self.settings.sets

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        fields = {}
        for number, options in self._on_page(turn).items():
            fields[f"choice_{number}"] = who.choose(options, turn)
            fields[f"ms_{number}"] = who.milliseconds()
        return fields
