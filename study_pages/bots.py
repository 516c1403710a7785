"""Play any study with oTree's bots. They try invalid answers on each screen, and then valid ones.

`otree test STUDY` runs them once for each of three cases.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from otree.bots.bot import PlayerBot, Submission, SubmissionMustFail, expect

from recommender_core.experiment.records import ACTIVE, COMPLETED, FAILED_COMPREHENSION, NO_CONSENT
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.question import QuestionOnPage
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.visit import PageVisit
from study_pages.storage import load_run
from study_pages.versions.choosing import procedure_in_mode
from study_pages.versions.on_disk import served_study

ONE_STRATUM = "one stratum"
"""All bots give the same single choices, so as many bots as there are cells meet every cell."""
EVERY_GROUP = "every group"
"""The bots take turns over the options, and every other bot slips once in the practice."""
LEAVING = "leaving"
"""Every other bot declines consent, and the rest fail the comprehension check if there is one."""

_OPTIONAL_FIELDS = ("confirm", "openings")


class BotRespondent(Respondent):
    """A BotRespondent answers as the test's case demands. `number` is its place in the session."""

    def __init__(self, case: str, number: int, run: Run) -> None:
        super().__init__(run.rng(f"bot {run.token}"))
        self.case = case
        self.number = number

    def consents(self) -> bool:
        return self.case != LEAVING or self.number % 2 == 0

    def understands(self, attempt: int, attempts: int) -> bool:
        if self.case == EVERY_GROUP:
            slips = self.number % 2 == 1 and attempt == 1 and attempts > 1
            return not slips
        return self.case == ONE_STRATUM

    def answer(self, asked: QuestionOnPage, visit: PageVisit) -> str:
        question = asked.question
        if question.type != "choice" or question.is_attention_check:
            return super().answer(asked, visit)
        options = question.eligible_options
        if self.case == ONE_STRATUM:
            return options[0]
        return options[self.number % len(options)]


class StudyBot(PlayerBot):
    """A StudyBot submits pages until its participant has left the study.

    Steps come in any order, so the first app's bot plays the pages of all apps.
    """

    cases = [ONE_STRATUM, EVERY_GROUP, LEAVING]

    def current_run(self) -> Run:
        run = load_run(self.participant.id)
        assert run is not None
        return run

    def respondent_for(self, run: Run) -> BotRespondent:
        return BotRespondent(str(self.case), self.participant.id_in_session, run)

    def play_round(self) -> Iterator[Submission]:
        run = self.current_run()
        while run.person.status == ACTIVE:
            procedure = procedure_in_mode(served_study(run.person.study), run.person.mode)
            screen, visit = procedure.at(run)
            app, page_name = screen.host.split("/")
            page = getattr(import_module(app), page_name)
            respondent = self.respondent_for(run)
            valid = procedure.simulate(run, respondent)
            if self.case == ONE_STRATUM and not self.participant.is_browser_bot:
                for invalid in _invalid_answers(screen, visit, respondent):
                    yield SubmissionMustFail(page, valid | invalid)
                    expect(self.current_run(), run)  # A refused page must change nothing.
            yield Submission(page, valid)
            run = self.current_run()


class ExitBot(StudyBot):
    """An ExitBot checks that its participant has left by the right exit, and sees their code."""

    def play_round(self) -> Iterator[Submission]:
        run = self.current_run()
        person = run.person
        if not self.respondent_for(run).consents():
            expect(person.status, NO_CONSENT)
        elif self.case == LEAVING and person.comprehension_attempts:
            expect(person.status, FAILED_COMPREHENSION)
        else:
            expect(person.status, COMPLETED)
        if person.completion_code:
            expect(person.completion_code, "in", self.html)
        return iter(())


def _invalid_answers(
    screen: Screen[Any], visit: PageVisit, respondent: Respondent
) -> Iterator[dict[str, str]]:
    """Yield two changes that spoil a valid form: a required answer left out, and one of nonsense.

    A page that requires nothing yields none. Only the screen's own fields count: what any page
    adds, such as the time out of focus, is optional, since a browser without scripts omits it.
    """
    optional = set(_OPTIONAL_FIELDS)
    if isinstance(screen, ScreenWithQuestions):
        for asked in screen.questions_on_page(visit):
            question = asked.question
            may_be_empty = question.type == "multiple" and question.allows_ticks(0)
            if question.optional or question.type == "text" or may_be_empty:
                optional.add(asked.field)
    fields = screen.simulate(visit, respondent)
    required = [field for field in fields if field not in optional and not field.startswith("ms_")]
    if required:
        yield {required[0]: ""}
        yield {required[-1]: "NaN"}
