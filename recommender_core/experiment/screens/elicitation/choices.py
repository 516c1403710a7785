"""Learn the participant's taste from choices, each of one item among several."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.prose import (
    so_many,
    spelled,
)
from recommender_core.experiment.records import PILOT, Row
from recommender_core.experiment.screens.elicitation.practice import PracticeScreen
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.form import Form, Invalid
from recommender_core.experiment.screens.parts.picks import (
    choice_rows,
    pool_problems,
    question_facts,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import ItemUse, Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity
from recommender_core.experiment.trained_models import CHOICE_MODEL
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION
from recommender_core.files.settings import Wording
from recommender_core.models.choice.informative import informative_sets
from recommender_core.models.random_draws import deal_sets

MAX_BATCH = 10
"""A page holds all its sets' cards at once, so it must not have too many."""


class ChoicesSettings(ItemSettings):
    """These are the settings of a `choices` step."""

    sets: int = Field(10, ge=1, le=200)
    options: int = Field(4, ge=2, le=12)
    select: Literal["random", "informative"] = "random"
    batch: int | None = Field(None, ge=1, le=MAX_BATCH)
    """So many sets come as one page: by default 10, or 1 for informative ones."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}

    activity = Activity("complete", "series of choices")

    @property
    def provides(self) -> tuple[str, ...]:
        return ("choices",)

    @property
    def is_informative(self) -> bool:
        """Whether each set is selected from the choices so far, rather than drawn at random."""
        return self.select == "informative"

    @property
    def sets_per_page(self) -> int:
        if self.batch:
            return self.batch
        return 1 if self.is_informative else MAX_BATCH

    def needs(self, plan: Plan) -> frozenset[str]:
        return frozenset([CHOICE_MODEL] if self.is_informative else [])

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        sets = so_many(self.sets, "set")
        facts: Facts = {
            TASK: f"{t.choose} one {n.item} from {'each of ' if self.sets > 1 else ''}{sets} of "
            f"{spelled(self.options)}",
            **question_facts(n, "choices.question", self.question),
            "select": f"The sets {t.are} drawn at random.",
        }
        if self.is_informative:
            batch = self.sets_per_page
            how_many = "one at a time" if batch == 1 else f"{spelled(batch)} at a time"
            facts["select"] = (
                f"The sets {t.are} selected {how_many} to be most informative about the "
                "participant's taste, given their choices so far."
            )
        return facts | self.item_facts(n)


class ChoicesScreen(Screen[ChoicesSettings]):
    """A ChoicesScreen sends a batch of sets as one page, which the browser shows one at a time.

    Each choice is stored by an action as it is made, and the page's last one with the form. The
    state holds the `sets` drawn so far, the size of a `batch`, and the page's `saved` fields.
    """

    type = "choices"
    settings_model = ChoicesSettings
    host = "elicitation/Choices"
    text_settings = {name: f"choices.{name}" for name in ("title", "intro", "question")}
    defaults = {
        "choices.title": bilingual("Your interests", "Ihre Interessen"),
        "choices.intro": bilingual(
            "Please make {count} choices. Go by your own taste: there are no right or wrong "
            "answers.",
            "Bitte treffen Sie {count} Entscheidungen. Es zählt Ihr Geschmack: Richtig oder falsch "
            "gibt es nicht.",
        ),
        "choices.counter": bilingual("Choice {number} of {count}", "Auswahl {number} von {count}"),
        "choices.question": bilingual(
            "Which of these appeals to you most?", "Was davon spricht Sie am meisten an?"
        ),
    }

    # Drawing the sets.

    @property
    def pages(self) -> int:
        return math.ceil(self.settings.sets / self.settings.sets_per_page)

    def prepare(self, visit: PageVisit) -> None:
        """Draw all random sets at once, or the informative sets of this page."""
        state, settings = visit.state, self.settings
        state.setdefault("batch", settings.sets_per_page)
        if settings.is_informative:
            sets = state.setdefault("sets", [])
            if len(sets) <= visit.page.index * settings.sets_per_page:
                count = min(settings.sets_per_page, settings.sets - len(sets))
                sets.extend(self._informative_sets(visit, count))
        elif "sets" not in state:
            is_pilot = visit.run.person.mode == PILOT
            state["sets"] = self._pilot_sets(visit) if is_pilot else self._random_sets(visit)
        visit.note_drawn(item for options in state["sets"] for item in options)

    def _pool(self, visit: PageVisit) -> list[str]:
        """Return the elicitation pool, without the items of a practice round if it can spare them.

        Having been told to pick an item could sway a later choice of it.
        """
        practice_steps = {step.name for step in self.plan.steps_of_type(PracticeScreen.type)}
        practised = set()
        for placed_name, items in visit.run.memory.items_by_step.items():
            step, _ = step_and_repeat(placed_name)
            if step in practice_steps:
                practised.update(items)
        pool = visit.study.catalogue.pool(ELICITATION)
        others = [item for item in pool if item not in practised]
        return others if len(others) >= self.settings.options else list(pool)

    def _random_sets(self, visit: PageVisit) -> list[list[str]]:
        return deal_sets(self._pool(visit), self.settings.sets, self.settings.options, visit.rng())

    def _pilot_sets(self, visit: PageVisit) -> list[list[str]]:
        """Draw half the sets from each pool, since the model must learn about both.

        Each set stays within a pool, so that evaluation can hold one pool's choices out.
        """
        catalogue, options = visit.study.catalogue, self.settings.options
        rng = visit.rng()
        half = self.settings.sets // 2
        sets = deal_sets(catalogue.pool(RECOMMENDATION), half, options, rng)
        sets += deal_sets(catalogue.pool(ELICITATION), self.settings.sets - half, options, rng)
        return [sets[index] for index in rng.permutation(len(sets))]

    def _informative_sets(self, visit: PageVisit, count: int) -> list[list[str]]:
        """Select the sets whose answers should tell the most about this person.

        Every arm uses the base model for this, so that elicitation is not confounded with the arm.
        """
        model = visit.study.models.choice
        assert model is not None
        choices = visit.run.memory.choices
        return informative_sets(
            model,
            shown=[options for options, _ in choices],
            chosen=[chosen for _, chosen in choices],
            pool=self._pool(visit),
            targets=visit.study.catalogue.pool(RECOMMENDATION),
            count=count,
            options=self.settings.options,
            rng=visit.rng(str(visit.page.index)),
        )

    # On the page.

    def _sets_on_page(self, visit: PageVisit) -> dict[int, list[str]]:
        """Return the page's sets by their number, which counts from 1 through the step."""
        batch = visit.state["batch"]
        before = visit.page.index * batch
        return dict(enumerate(visit.state["sets"][before : before + batch], start=before + 1))

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return [item for options in self._sets_on_page(visit).values() for item in options]

    def _open_sets(self, visit: PageVisit) -> dict[int, list[str]]:
        """Return those of the page's sets whose choice is not stored yet."""
        saved = self.saved_values(visit)
        sets = self._sets_on_page(visit).items()
        return {number: options for number, options in sets if f"choice_{number}" not in saved}

    def view(self, visit: PageVisit) -> dict[str, Any]:
        sets = self._open_sets(visit)
        views = self.item_views(visit)
        return {
            "sets": [[views[item] for item in options] for options in sets.values()],
            "first": min(sets),
            "total": self.settings.sets,
        }

    @property
    def takes_actions(self) -> bool:
        return min(self.settings.sets, self.settings.sets_per_page) > 1

    def saved_values(self, visit: PageVisit) -> dict[str, str]:
        return visit.state.get("saved", {})

    def react(self, visit: PageVisit, action: Action) -> list[Row]:
        """Store the choice in the first open set. Its value is OPTION:MILLISECONDS."""
        (number, options), *later = self._open_sets(visit).items()
        if action.kind != "choose" or action.field != f"choice_{number}" or not later:
            raise Refused
        option, _, milliseconds = action.value.rpartition(":")
        fields = {action.field: option, f"ms_{number}": milliseconds}
        try:
            rows = self._store_choices(visit, {number: options}, Form(fields))
        except Invalid:
            raise Refused from None
        visit.state["saved"] = self.saved_values(visit) | fields
        _, chosen = visit.run.memory.choices[-1]
        return [*rows, action.row("choose", item=chosen, value=number)]

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        rows = self._store_choices(visit, self._open_sets(visit), form)
        visit.state.pop("saved", None)
        return rows

    def _store_choices(
        self, visit: PageVisit, sets: Mapping[int, list[str]], form: Form
    ) -> list[Row]:
        rows: list[Row] = []
        choices = []
        for number, options in sets.items():
            chosen = form.one_of(f"choice_{number}", options)
            milliseconds = form.milliseconds(f"ms_{number}")
            rows += choice_rows("choice", number, options, chosen, milliseconds)
            choices.append([options, chosen])
        form.check()
        visit.run.memory.choices.extend(choices)
        return rows

    def has_next_page(self, visit: PageVisit) -> bool:
        return max(self._sets_on_page(visit)) < self.settings.sets

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        fields = {}
        for number, options in self._open_sets(visit).items():
            fields[f"choice_{number}"] = respondent.choose(options, visit)
            fields[f"ms_{number}"] = respondent.milliseconds()
        return fields

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        return ItemUse(to_choose_from=self.settings.sets * self.settings.options)

    def problems(self, study: Study) -> Iterator[Finding]:
        yield from pool_problems(study, ELICITATION, 2 * self.settings.options, "options")
        yield from pool_problems(study, RECOMMENDATION, self.settings.options, "options")
