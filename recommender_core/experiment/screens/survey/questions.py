"""Ask one or more questionnaires on one page."""

from typing import Annotated

from pydantic import Field

from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.screens.parts.question import Section
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.screen import StepContext
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity, Ask, StepSettings
from recommender_core.files.settings import Names, Wording


class QuestionsSettings(StepSettings):
    """These are the settings of a `questions` step."""

    ask: Annotated[Names, Field(min_length=1)]
    """These are the names of files in questionnaires/, without .toml."""
    shuffle: bool = False
    """Draw the order of each questionnaire's questions for each person."""
    title: Wording = {}

    activity = Activity("answer", "page of questions")

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in self.ask]

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        return {
            TASK: f"{t.answer} questions on {n.topics(self.ask)}",
            "shuffle": f"The questions of each questionnaire {t.come} in random order."
            if self.shuffle
            else Unremarkable(f"The questions {t.come} in a fixed order."),
        }


class QuestionsScreen(ScreenWithQuestions[QuestionsSettings]):
    """A QuestionsScreen adds only a title and shuffling to what its base class does."""

    type = "questions"
    settings_model = QuestionsSettings
    defaults = {
        "entry.title": bilingual("About you", "Angaben zu Ihrer Person"),
        "survey.title": bilingual("Your views", "Ihre Ansichten"),
    }

    def __init__(self, settings: QuestionsSettings, place: StepContext) -> None:
        super().__init__(settings, place)
        # Questions before assignment are about the person, and later ones about their views.
        self.host = "consent/AboutYou" if place.untreated else "survey/Questions"
        self.text_settings = {"title": "entry.title" if place.untreated else "survey.title"}

    def questions_of(self, section: Section, visit: PageVisit) -> list[Question]:
        questions = list(section.questionnaire.questions)
        if not self.settings.shuffle:
            return questions
        return [questions[index] for index in visit.rng(section.name).permutation(len(questions))]
