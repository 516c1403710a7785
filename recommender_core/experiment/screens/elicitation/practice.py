"""Check comprehension with a choice set in which a named item must be picked."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator
from recommender_core.experiment.prose import (
    so_many,
)
from recommender_core.experiment.records import FAILED_COMPREHENSION, Row
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.picks import choice_rows, pool_problems
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import ItemUse, Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity
from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.settings import Wording
from recommender_core.models.random_draws import sample


class PracticeSettings(ItemSettings):
    """These are the settings of a `practice` step."""

    options: int = Field(4, ge=2, le=12)
    attempts: int = Field(2, ge=1, le=10)
    """Whoever misses the item so often leaves the study."""
    title: Wording = {}
    intro: Wording = {}

    exits = (FAILED_COMPREHENSION,)
    activity = Activity("make", "practice choice")

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        return {
            TASK: f"{t.make} a practice choice, in which they {t.are} told which of "
            f"{n.some_items(self.options)} to pick",
            "attempts": f"The study {t.ends} for anyone who {t.does} not pick it within "
            f"{so_many(self.attempts, 'attempt')}.",
            **self.item_facts(n),
        }


class PracticeScreen(Screen[PracticeSettings]):
    """A PracticeScreen shows the same choice set until the right item is picked or attempts end.

    Its state holds the `options`, the `target` among them, the `tries` so far, and whether the
    last one `passed`.
    """

    type = "practice"
    settings_model = PracticeSettings
    host = "elicitation/Practice"
    text_settings = {"title": "practice.title", "intro": "practice.intro"}
    defaults = {
        "practice.title": bilingual("A practice round", "Eine Übungsrunde"),
        "practice.intro": bilingual(
            "In the next part you will see a few options at a time, and pick one of them. This "
            "round checks that the task is clear: here we tell you which one to pick.",
            "Im nächsten Teil sehen Sie jeweils einige Möglichkeiten und wählen eine davon aus. "
            "Diese Runde prüft, ob die Aufgabe klar ist: Hier sagen wir Ihnen, welche Sie wählen "
            "sollen.",
        ),
        "practice.instruction": bilingual("Please select “{item}”.", "Bitte wählen Sie „{item}“."),
        "practice.retry": bilingual(
            "That was not the one we asked for. Please try again, and select **{item}**.",
            "Das war nicht die genannte Möglichkeit. Bitte versuchen Sie es noch einmal und "
            "wählen Sie **{item}**.",
        ),
    }

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        """Draw the options, and the one that must be picked."""
        if "options" in visit.state:
            return
        rng = visit.rng()
        options = sample(visit.study.catalogue.pool(ELICITATION), self.settings.options, rng)
        visit.state.update(options=options, target=options[rng.integers(len(options))], tries=0)
        visit.note_drawn(options)

    def items_on_page(self, visit: PageVisit) -> list[str]:
        return visit.state["options"]

    def view(self, visit: PageVisit) -> dict[str, Any]:
        options = self.item_views(visit)
        return {
            "options": list(options.values()),
            "target": visit.study.catalogue.title(visit.state["target"], visit.texts.language),
            "retry": visit.state["tries"] > 0,
        }

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store the attempt, and end the study if it was wrong and the last one."""
        state, person = visit.state, visit.run.person
        chosen = form.one_of("choice_1", state["options"])
        milliseconds = form.milliseconds("ms_1")
        form.check()
        state["tries"] += 1
        state["passed"] = chosen == state["target"]
        person.comprehension_attempts = max(person.comprehension_attempts, state["tries"])
        if state["passed"]:
            person.comprehension_passed = True
        elif state["tries"] >= self.settings.attempts:
            person.comprehension_passed = False
            person.status = FAILED_COMPREHENSION
        return choice_rows("practice", state["tries"], state["options"], chosen, milliseconds)

    def may_move_on(self, visit: PageVisit) -> bool:
        return visit.state["passed"]

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        target = visit.state["target"]
        wrong = next(item for item in visit.state["options"] if item != target)
        understood = respondent.understands(visit.state["tries"] + 1, self.settings.attempts)
        return {"choice_1": target if understood else wrong, "ms_1": respondent.milliseconds()}

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        return ItemUse(to_choose_from=self.settings.options)

    def problems(self, study: Study) -> Iterator[Finding]:
        return pool_problems(study, ELICITATION, 2 * self.settings.options, "options")
