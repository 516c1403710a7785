"""oTree's bots for any study: they try invalid answers on each screen, and then valid ones."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from otree.bots.bot import PlayerBot, Submission, SubmissionMustFail, expect

from recommender_core.experiment.records import ACTIVE, COMPLETED, FAILED_COMPREHENSION, NO_CONSENT
from recommender_core.experiment.screens.asked import Asked
from recommender_core.experiment.screens.asking import AskingScreen
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.run import Run
from recommender_core.experiment.screens.turn import Turn
from study_pages.enrolment import procedure_for
from study_pages.storage import load_run

ONE_STRATUM, EVERY_GROUP, LEAVING = "one stratum", "every group", "leaving"
_NEVER_REQUIRED = ("confirm", "openings")


class BotRespondent(Respondent):
    def __init__(self, case: str, number: int, run: Run) -> None:
        super().__init__(run.rng(f"bot {run.token}"))
        self.case, self.number = case, number

    def consents(self) -> bool:
        return self.case != LEAVING or self.number % 2 == 0

    def understands(self, attempt: int, attempts: int) -> bool:
        slips = self.number % 2 and attempt == 1 and attempts > 1
        return self.case == ONE_STRATUM or (self.case == EVERY_GROUP and not slips)

    def answer(self, asked: Asked, turn: Turn) -> str:
        question = asked.question
        if question.type != "choice" or question.is_attention_check:
            return super().answer(asked, turn)
        eligible = question.eligible_options
        return eligible[0 if self.case == ONE_STRATUM else self.number % len(eligible)]


class StudyBot(PlayerBot):
    """Within one stratum, as many bots as there are cells meet every cell.

    Steps come in any order, so the first app's bot plays the pages of all apps.
    """

    cases = [ONE_STRATUM, EVERY_GROUP, LEAVING]

    def current_run(self) -> Run:
        run = load_run(self.participant.id)
        assert run is not None
        return run

    def play_round(self) -> Iterator[Submission]:
        while (run := self.current_run()).person.status == ACTIVE:
            procedure = procedure_for(run.person.study, run.person.mode)
            screen, turn = procedure.at(run)
            app, page_name = screen.host.split("/")
            page = getattr(import_module(app), page_name)
            respondent = BotRespondent(str(self.case), self.participant.id_in_session, run)
            valid = procedure.simulate(run, respondent)
            if self.case == ONE_STRATUM and not self.participant.is_browser_bot:
                for invalid in _invalid_answers(screen, turn, respondent):
                    yield SubmissionMustFail(page, valid | invalid)
                    expect(self.current_run(), run)
            yield Submission(page, valid)


class ExitBot(StudyBot):
    def play_round(self) -> Iterator[Submission]:
        run = self.current_run()
        person = run.person
        respondent = BotRespondent(str(self.case), self.participant.id_in_session, run)
        if not respondent.consents():
            expect(person.status, NO_CONSENT)
        elif self.case == LEAVING and person.comprehension_attempts:
            expect(person.status, FAILED_COMPREHENSION)
        else:
            expect(person.status, COMPLETED)
        if person.completion_code:
            expect(person.completion_code, "in", self.html)
        return iter(())


def _invalid_answers(screen: Screen[Any], turn: Turn, who: Respondent) -> Iterator[dict[str, str]]:
    """One required answer left out, and one that is nonsense. A page may require nothing.

    Only the screen's own fields count: what any page adds, such as the time out of focus, is
    optional, since a browser without scripts does not send it.
    """
    asked = screen.asked(turn) if isinstance(screen, AskingScreen) else []
    lenient = [a.field for a in asked if a.question.optional or a.question.type == "text"]
    required = [
        field
        for field in screen.simulate(turn, who)
        if field not in (*_NEVER_REQUIRED, *lenient) and not field.startswith("ms_")
    ]
    if required:
        yield {required[0]: ""}
        yield {required[-1]: "NaN"}
