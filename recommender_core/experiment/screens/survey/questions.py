"""A page of questionnaires."""

from typing import Annotated

from pydantic import Field

from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.asked import Section
from recommender_core.experiment.screens.asking import AskingScreen
from recommender_core.experiment.screens.contract import Ask, StepContext
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Names, Wording
from recommender_core.files.settings import Settings


class QuestionsSettings(Settings):
    ask: Annotated[Names, Field(min_length=1)]
    """Files in questionnaires/, without .toml."""
    shuffle: bool = False
    """Draw the order of each questionnaire's questions for each person."""
    title: Wording = {}


class QuestionsScreen(AskingScreen[QuestionsSettings]):
    type = "questions"
    settings_model = QuestionsSettings
    defaults = {
        "entry.title": worded("About you", "Angaben zu Ihrer Person"),
        "survey.title": worded("Your views", "Ihre Ansichten"),
    }

    def __init__(self, settings: QuestionsSettings, place: StepContext) -> None:
        super().__init__(settings, place)
        self.host = "consent/AboutYou" if place.untreated else "survey/Questions"
        self.rewords = {"title": "entry.title" if place.untreated else "survey.title"}

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in self.settings.ask]

    def describe(self) -> str:
        order = ", in random order" if self.settings.shuffle else ""
        return f"questions ({', '.join(self.settings.ask)}){order}"

    def questions_of(self, section: Section, turn: Turn) -> list[Question]:
        questions = list(section.questionnaire.questions)
        if not self.settings.shuffle:
            return questions
        return [questions[n] for n in turn.rng(section.name).permutation(len(questions))]
