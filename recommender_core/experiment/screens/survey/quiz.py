"""Check comprehension with questions that have right answers. Failing them ends the study."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.prose import (
    sentence,
    so_many,
)
from recommender_core.experiment.records import FAILED_COMPREHENSION, Event, Measurement, Row
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.questionnaires import (
    ScreenWithQuestions,
    answer_rows,
    order_events,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity, Ask, StepSettings
from recommender_core.files.settings import Names, Wording


class QuizSettings(StepSettings):
    """These are the settings of a `quiz` step."""

    ask: Annotated[Names, Field(min_length=1)]
    """In these files of questionnaires/, each question has its right answer as `expected`."""
    attempts: int = Field(2, ge=1, le=10)
    """Whoever has not got all answers right after so many attempts leaves the study."""
    title: Wording = {}
    intro: Wording = {}
    text: Wording = {}
    """This Markdown stands above the questions, so that the instructions can be read again."""

    exits = (FAILED_COMPREHENSION,)
    activity = Activity("take", "comprehension quiz")

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in self.ask]

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        questions = [each.name for name in self.ask for each in n.questionnaires[name].questions]
        facts: Facts = {
            TASK: f"{t.take} a comprehension quiz of {so_many(len(questions), 'question')}",
            "ask": Unremarkable(f"The quiz {t.is_} on {n.topics(self.ask)}."),
            "attempts": f"The study {t.ends} for anyone who {t.does} not answer everything "
            f"correctly within {so_many(self.attempts, 'attempt')}.",
            "quiz.text": Unremarkable(f"No text {t.stands} above the quiz."),
        }
        if text := n.text("quiz.text", self.text):
            facts["quiz.text"] = sentence(
                f"The text above the quiz {n.reads(text, is_markdown=True)}"
            )
        return facts


class QuizScreen(ScreenWithQuestions[QuizSettings]):
    """A QuizScreen repeats its page until all answers are right or the attempts are used up.

    Its state holds, under `mistakes`, the number of wrong answers in each attempt so far.
    """

    type = "quiz"
    settings_model = QuizSettings
    host = "elicitation/Practice"
    template = "survey/Quiz.html"
    text_settings = {name: f"quiz.{name}" for name in ("title", "intro", "text")}
    defaults = {
        "quiz.title": bilingual("Is everything clear?", "Ist alles klar?"),
        "quiz.intro": bilingual(
            "These questions check that the instructions are clear. To go on with the study, you "
            "need to answer all of them correctly.",
            "Diese Fragen prüfen, ob die Anleitung klar ist. Um mit der Studie fortzufahren, "
            "müssen Sie alle richtig beantworten.",
        ),
        "quiz.text": bilingual("", ""),
        "quiz.counter": bilingual("Attempt {number} of {count}", "Versuch {number} von {count}"),
        "quiz.last_attempt": bilingual(
            "This is your last attempt. If an answer is not right, the study ends for you.",
            "Das ist Ihr letzter Versuch. Ist eine Antwort nicht richtig, endet die Studie für "
            "Sie.",
        ),
        "quiz.retry": bilingual(
            "Answers that were not right: {wrong} of {count}. Please read the page again, and "
            "answer once more.",
            "Nicht richtige Antworten: {wrong} von {count}. Bitte lesen Sie die Seite noch einmal "
            "und antworten Sie erneut.",
        ),
    }

    # On the page.

    def prepare(self, visit: PageVisit) -> None:
        visit.state.setdefault("mistakes", [])

    def view(self, visit: PageVisit) -> dict[str, Any]:
        mistakes = visit.state["mistakes"]
        return super().view(visit) | {
            "attempt": len(mistakes) + 1,
            "attempts": self.settings.attempts,
            "wrong": mistakes[-1] if mistakes else 0,
            "count": len(self.questions_on_page(visit)),
        }

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store each wrong answer as an event, and only the final attempt as the answers."""
        answers = self.read_answers(visit, form)
        wrong = [(asked, given) for asked, given in answers if given != asked.question.expected]
        mistakes, person = visit.state["mistakes"], visit.run.person
        mistakes.append(len(wrong))
        person.comprehension_attempts = max(person.comprehension_attempts, len(mistakes))
        rows: list[Row] = []
        for asked, given in wrong:
            answer = f"{given:g}" if isinstance(given, float) else given
            term = f"{asked.question.name}:{answer}"
            event = Event(event="wrong_answer", screen=visit.page.name, term=term, response_ms=0)
            rows.append(event)
        if wrong and len(mistakes) < self.settings.attempts:
            return rows
        person.comprehension_passed = not wrong
        if wrong:
            person.status = FAILED_COMPREHENSION
        for asked, given in answers:
            if given is not None:
                visit.run.memory.answers[asked.question.name] = given
        rows.append(Measurement(measure="attempts", value=len(mistakes)))
        rows.append(Measurement(measure="correct", value=len(answers) - mistakes[0]))
        return rows + answer_rows(answers) + order_events(visit, answers)

    def may_move_on(self, visit: PageVisit) -> bool:
        return visit.state["mistakes"][-1] == 0

    def simulate(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        """Answer rightly, except for one question if the person has not understood."""
        questions = self.questions_on_page(visit)
        fields = {asked.field: str(asked.question.expected) for asked in questions}
        if not respondent.understands(len(visit.state["mistakes"]) + 1, self.settings.attempts):
            missed = questions[respondent.rng.integers(len(questions))]
            offered = missed.question.options or missed.points
            right = fields[missed.field]
            fields[missed.field] = next(answer for answer in offered if answer != right)
        return fields

    # When the study is loaded and checked.

    def measures(self, study: Study) -> Iterator[Measure]:
        meanings = {
            "attempts": "Attempts used in the quiz",
            "correct": "Questions of the quiz that were answered rightly at the first attempt",
        }
        for name, meaning in meanings.items():
            yield Measure(name=f"{self.name}.{name}", step=self.name, meaning=meaning)

    def constant_measures(self, study: Study) -> dict[str, str]:
        if self.settings.attempts > 1:
            return {}
        cause = "only those who pass at their one attempt go on"
        return {measure.name: cause for measure in self.measures(study)}

    def problems(self, study: Study) -> Iterator[Finding]:
        for name in self.settings.ask:
            for question in study.questionnaires[name].questions:
                named = f"`{question.name}` in {name}.toml"
                if question.correct is not None:
                    cure = 'Ask it in a step of type "questions", or write `expected` instead.'
                    yield (
                        "ask",
                        f"{named} has `correct`, which is for tests that end nothing. {cure}",
                    )
                elif question.expected is None:
                    cure = 'Give it `expected`, or ask it in a step of type "questions".'
                    yield "ask", f"{named} has no right answer. {cure}"
                elif question.optional or question.can_screen_out:
                    yield "ask", f"{named} is in a quiz. Remove its `optional` or `screen_out`."
