"""Questions with right answers: a check of comprehension. Failing it ends the study."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from recommender_core.errors import Finding
from recommender_core.experiment.content.images import image_fault
from recommender_core.experiment.content.markdown import images_in
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import FAILED_COMPREHENSION, Event, Measurement, Row
from recommender_core.experiment.screens.asked import Asked
from recommender_core.experiment.screens.asking import AskingScreen, answer_rows
from recommender_core.experiment.screens.contract import Ask
from recommender_core.experiment.screens.form import Form
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Names, Wording
from recommender_core.files.settings import Settings


class QuizSettings(Settings):
    ask: Annotated[Names, Field(min_length=1)]
    """Files in questionnaires/, in which each question has its right answer as `expected`."""
    attempts: int = Field(2, ge=1, le=10)
    """Whoever has not got all answers right after so many leaves the study."""
    title: Wording = {}
    intro: Wording = {}
    text: Wording = {}
    """Markdown above the questions: the instructions, to be read again."""


class QuizScreen(AskingScreen[QuizSettings]):
    type = "quiz"
    settings_model = QuizSettings
    host = "elicitation/Practice"
    template = "survey/Quiz.html"
    rewords = {name: f"quiz.{name}" for name in ("title", "intro", "text")}
    defaults = {
        "quiz.title": worded("Is everything clear?", "Ist alles klar?"),
        "quiz.intro": worded(
            "These questions check that the instructions are clear. To go on with the study, you "
            "need to answer all of them correctly.",
            "Diese Fragen prüfen, ob die Anleitung klar ist. Um mit der Studie fortzufahren, "
            "müssen Sie alle richtig beantworten.",
        ),
        "quiz.text": worded("", ""),
        "quiz.counter": worded("Attempt {number} of {count}", "Versuch {number} von {count}"),
        "quiz.last_attempt": worded(
            "This is your last attempt. If an answer is not right, the study ends for you.",
            "Das ist Ihr letzter Versuch. Ist eine Antwort nicht richtig, endet die Studie für "
            "Sie.",
        ),
        "quiz.retry": worded(
            "Answers that were not right: {wrong} of {count}. Please read the page again, and "
            "answer once more.",
            "Nicht richtige Antworten: {wrong} von {count}. Bitte lesen Sie die Seite noch einmal "
            "und antworten Sie erneut.",
        ),
    }

    @property
    def asks(self) -> list[Ask]:
        return [Ask(name) for name in self.settings.ask]

    @property
    def exits(self) -> tuple[str, ...]:
        return (FAILED_COMPREHENSION,)

    def measures(self, study: Study) -> Iterator[Measure]:
        meanings = {
            "attempts": "Attempts used in the quiz",
            "correct": "Questions of the quiz that were answered rightly at the first attempt",
        }
        for name, meaning in meanings.items():
            yield Measure(name=f"{self.name}.{name}", step=self.name, meaning=meaning)

    def _images(self, study: Study) -> list[str]:
        keys = self.text_key("text"), "quiz.text"
        texts = (str(each.entries.get(key, "")) for each in study.texts.values() for key in keys)
        return sorted({name for text in texts for name in images_in(text)})

    def files(self, study: Study) -> Iterable[Path]:
        usable = (name for name in self._images(study) if not image_fault(study.folder, name))
        return [Path("images", name) for name in usable]

    def problems(self, study: Study) -> Iterator[Finding]:
        for name in self.settings.ask:
            for question in study.questionnaires[name].questions:
                named = f"`{question.name}` in {name}.toml"
                if question.expected is None:
                    cure = 'Give it `expected`, or ask it in a step of type "questions".'
                    yield "ask", f"{named} has no right answer. {cure}"
                elif question.optional or question.can_screen_out:
                    yield "ask", f"{named} is in a quiz. Remove its `optional` or `screen_out`."
        for name in self._images(study):
            if fault := image_fault(study.folder, name):
                yield "text", fault

    def describe(self) -> str:
        attempts = f"{self.settings.attempts} attempt{'s' * (self.settings.attempts > 1)}"
        return f"a quiz that checks comprehension ({', '.join(self.settings.ask)}; {attempts})"

    def prepare(self, turn: Turn) -> None:
        turn.state.setdefault("mistakes", [])  # How many there were in each attempt.

    def view(self, turn: Turn) -> dict[str, Any]:
        mistakes = turn.state["mistakes"]
        return super().view(turn) | {
            "attempt": len(mistakes) + 1,
            "attempts": self.settings.attempts,
            "wrong": mistakes[-1] if mistakes else 0,
            "count": len(self.asked(turn)),
        }

    def accept(self, turn: Turn, form: Form) -> list[Row]:
        """Each wrong answer is an event. Only the last attempt is stored as the answers."""
        answers = self.read(turn, form)
        wrong = [(asked, given) for asked, given in answers if given != asked.question.expected]
        mistakes, person = turn.state["mistakes"], turn.run.person
        mistakes.append(len(wrong))
        person.comprehension_attempts = max(person.comprehension_attempts, len(mistakes))
        rows: list[Row] = []
        for asked, given in wrong:
            answer = f"{given:g}" if isinstance(given, float) else given
            term = f"{asked.question.name}:{answer}"
            event = Event(event="wrong_answer", screen=turn.page.name, term=term, response_ms=0)
            rows.append(event)
        if wrong and len(mistakes) < self.settings.attempts:
            return rows
        person.comprehension_passed = not wrong
        if wrong:
            person.status = FAILED_COMPREHENSION
        turn.run.memory.answers.update(
            (asked.question.name, a) for asked, a in answers if a is not None
        )
        rows.append(Measurement(measure="attempts", value=len(mistakes)))
        rows.append(Measurement(measure="correct", value=len(answers) - mistakes[0]))
        return rows + answer_rows(answers)

    def is_settled(self, turn: Turn) -> bool:
        return turn.state["mistakes"][-1] == 0

    def simulate(self, turn: Turn, who: Respondent) -> dict[str, str]:
        questions = self.asked(turn)
        fields = {asked.field: str(asked.question.expected) for asked in questions}
        if not who.understands(len(turn.state["mistakes"]) + 1, self.settings.attempts):
            missed = questions[who.rng.integers(len(questions))]
            fields[missed.field] = _wrong_answer(missed)
        return fields


def _wrong_answer(asked: Asked) -> str:
    offered = list(asked.question.options) or asked.points
    return next(answer for answer in offered if answer != str(asked.question.expected))
