"""A choice set in which a named item must be picked: a check of comprehension."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.records import FAILED_COMPREHENSION, Row
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.elicitation.options import choice_rows, pool_too_small
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.names import Wording
from recommender_core.models.choice.choice_sets import sample


class PracticeSettings(Listening):
    options: int = Field(4, ge=2, le=12)
    attempts: int = Field(2, ge=1, le=10)
    """Whoever misses the item so often leaves the study."""
    title: Wording = {}
    intro: Wording = {}


class PracticeScreen(Screen[PracticeSettings]):
    type = "practice"
    settings_model = PracticeSettings
    host = "elicitation/Practice"
    rewords = {"title": "practice.title", "intro": "practice.intro"}
    defaults = {
        "practice.title": worded("A practice round", "Eine Übungsrunde"),
        "practice.intro": worded(
            "In the next part you will see a few options at a time, and pick one of them. This "
            "round checks that the task is clear: here we tell you which one to pick.",
            "Im nächsten Teil sehen Sie jeweils einige Möglichkeiten und wählen eine davon aus. "
            "Diese Runde prüft, ob die Aufgabe klar ist: Hier sagen wir Ihnen, welche Sie wählen "
            "sollen.",
        ),
        "practice.instruction": worded("Please select “{item}”.", "Bitte wählen Sie „{item}“."),
        "practice.retry": worded(
            "That was not the one we asked for. Please try again, and select **{item}**.",
            "Das war nicht die genannte Möglichkeit. Bitte versuchen Sie es noch einmal und "
            "wählen Sie **{item}**.",
        ),
    }

    @property
    def exits(self) -> tuple[str, ...]:
        return (FAILED_COMPREHENSION,)

    @property
    def items_to_choose_from(self) -> int:
        return self.settings.options

    def problems(self, study: Study) -> Iterator[Finding]:
        return pool_too_small(study, ELICITATION, 2 * self.settings.options, "options")

    def describe(self) -> str:
        return f"a practice choice that checks comprehension ({self.settings.attempts} attempts)"

    def prepare(self, turn: Turn) -> None:
        if "options" not in turn.state:
            rng = turn.rng()
            options = sample(turn.study.catalogue.pool(ELICITATION), self.settings.options, rng)
            turn.state.update(options=options, target=options[rng.integers(len(options))], tries=0)
            turn.note_drawn(options)

    def view(self, turn: Turn) -> dict[str, Any]:
        return {
            "options": [turn.item_view(item) for item in turn.state["options"]],
            "target": turn.item_view(turn.state["target"]).title,
            "retry": turn.state["tries"] > 0,
        }

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        state, person = turn.state, turn.run.person
        chosen = form.one_of("choice_1", state["options"])
        ms = form.milliseconds("ms_1")
        form.check()
        state["tries"] += 1
        state["passed"] = chosen == state["target"]
        person.comprehension_attempts = max(person.comprehension_attempts, state["tries"])
        if state["passed"]:
            person.comprehension_passed = True
        elif state["tries"] >= self.settings.attempts:
            person.comprehension_passed = False
            person.status = FAILED_COMPREHENSION
        return choice_rows("practice", state["tries"], state["options"], chosen, ms)

    def is_settled(self, turn: Turn) -> bool:
        return turn.state["passed"]

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        target = turn.state["target"]
        wrong = next(item for item in turn.state["options"] if item != target)
        understood = who.understands(turn.state["tries"] + 1, self.settings.attempts)
        return {"choice_1": target if understood else wrong, "ms_1": who.milliseconds()}
