"""The base of every page: it shows the run's current screen and stores what the core accepts."""

import logging
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache, partial
from importlib import import_module

from otree.bots import browser as browser_bots
from otree.common import BotError
from otree.constants import get_param_truth_value, redisplay_with_errors_http_header
from otree.database import db
from otree.lookup import get_page_lookup
from otree.models import Participant
from otree.views.abstract import Page
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import LAST_PAGE
from recommender_core.experiment.screens.form import Complaint, Invalid
from recommender_core.experiment.screens.run import Run
from recommender_core.files.layout import APPS
from study_pages import proof, resent_pages, storage
from study_pages.enrolment import enrol, mirror
from study_pages.entry import refusal_of_repeat
from study_pages.page_clock import PageClock
from study_pages.places import places_held
from study_pages.redirects import adapting_redirects
from study_pages.responses import RENDERER, html_page, unavailable
from study_pages.versions import procedure_for_run

_UNKNOWN_PARTICIPANT = "This user does not exist in the database. Maybe the database was reset."


@cache
def _page_indices() -> dict[str, int]:
    pages = [f"{a}/{p.__name__}" for a in APPS for p in import_module(a).page_sequence]
    return {page: index for index, page in enumerate(pages, start=1)}


class StudyPage(Page):
    """The run, not oTree's page index, says where a participant is.

    So one page class serves any number of screens, and no request is spent on skipped pages.
    """

    run: Run
    procedure: Procedure
    clock: PageClock
    posted: dict[str, str]
    timeout_happened = False

    async def dispatch(self) -> None:
        """As oTree's, which however drops a form that is sent to an outdated address unread."""
        self.request = request = Request(self.scope, self.receive)
        participant = db.get_or_404(
            Participant, code=request.path_params["participant_code"], msg=_UNKNOWN_PARTICIPANT
        )
        form = await request.form() if request.method == "POST" else {}
        self.posted = {name: value for name, value in form.items() if isinstance(value, str)}
        if request.url.path == participant._url_i_should_be_on():
            self.set_attributes(participant)
            response = await run_in_threadpool(self.inner_dispatch, request)
        else:
            response = self._from_outdated_address(participant)
        await response(self.scope, self.receive, adapting_redirects(self.scope, self.send))

    def _from_outdated_address(self, participant: Participant) -> Response:
        if run := storage.load_run(participant.id):
            PageClock(participant, run, self.request).leave_out_request()
            resent_pages.note_if_unsaved(participant, run, self.posted)
        return RedirectResponse(participant._url_i_should_be_on(), status_code=302)

    def set_attributes(self, participant: Participant) -> None:
        """Without oTree's query for the Player, which is empty and costs a tenth of a request."""
        place = get_page_lookup(participant._session_code, participant._index_in_pages)
        self.participant, self._index_in_pages = participant, participant._index_in_pages
        # oTree's page times ask it only for its app's name, which the class knows too.
        self.player = import_module(place.app_name).Player
        self.round_number = participant._round_number = place.round_number
        participant._current_app_name = place.app_name
        participant._current_page_name = type(self).__name__
        participant._last_request_timestamp = int(time.time())

    def inner_dispatch(self, request: Request) -> Response:
        participant = self.participant
        try:
            self.run = storage.load_run(participant.id) or enrol(participant)
        except InputError as error:
            return unavailable(f"Participant {participant.code}: {error}")
        self.clock = PageClock(participant, self.run, request)
        resent_pages.note_if_unsaved(participant, self.run, self.posted)
        if self.run.person.finished_at:
            return self._after_the_end(request)
        try:
            self.procedure = procedure_for_run(participant.session, self.run)
        except InputError as error:
            return self._pause(error)
        if self._index_of_current_screen() != self._index_in_pages:
            return self._go_to_current_screen()
        if not self.procedure.is_prepared(self.run):
            self.procedure.prepare(self.run, datetime.now(UTC))
            storage.save_page(self.run, [], participant.id)
        if self.run.failure:
            return self._pause(self.run.failure)
        if request.method == "POST":
            return self._submit()
        return proof.with_cookie(self._show(), participant)

    def _pause(self, cause: object) -> Response:
        self.clock.stop()
        return unavailable(f"Participant {self.participant.code}: {cause}")

    def _after_the_end(self, request: Request) -> Response:
        """It needs nothing of the study, so that no edit can keep someone from their code."""
        participant, person = self.participant, self.run.person
        participant._index_in_pages = _page_indices()[LAST_PAGE]
        if participant._index_in_pages != self._index_in_pages:
            return self._redirect_to_page_the_user_should_be_on()
        try:
            self.procedure = procedure_for_run(participant.session, self.run)
            texts = self.procedure.study.texts[person.language]
        except InputError as error:
            logging.getLogger(__name__).error("A last page lacks its study:\n%s", error)
            texts = None
        if not proof.is_proven(request, person):
            typed = self._submitted_values().get("id") if request.method == "POST" else None
            if typed is None or not proof.is_own_id(typed, person):
                return html_page(RENDERER.id_request(person, texts, typed))
        if request.method == "POST":
            return proof.to_own_page(participant)
        return self._show() if texts else html_page(RENDERER.bare_exit(self.run))

    def post(self) -> Response:
        """The admin's "advance slowest participants" ends here: nobody answers for them."""
        return self._redirect_to_page_the_user_should_be_on()

    get = post

    def _index_of_current_screen(self) -> int:
        return _page_indices()[self.procedure.screen(self.run).host]

    def _go_to_current_screen(self) -> Response:
        self.clock.leave_out_request()
        self.participant._index_in_pages = self._index_of_current_screen()
        return proof.to_own_page(self.participant)

    def _show(
        self,
        values: Mapping[str, str] | None = None,
        complaints: Mapping[str, Complaint] | None = None,
    ) -> Response:
        self._update_monitor_table()
        has_unsaved_answers = resent_pages.take_notice(self.participant)
        html = RENDERER.screen(self.procedure, self.run, values, complaints, has_unsaved_answers)
        response = html_page(html)
        if complaints:
            response.headers[redisplay_with_errors_http_header] = get_param_truth_value
        self.browser_bot_stuff(response)
        self.clock.start()
        return response

    def _submitted_values(self) -> dict[str, str]:
        values = dict(self.posted)
        if self.participant.is_browser_bot:
            queued = browser_bots.pop_enqueued_post_data(participant_code=self.participant.code)
            values |= {name: str(value) for name, value in queued.items()}
        return values

    def _submit(self) -> Response:
        participant, run, values = self.participant, self.run, self._submitted_values()
        if values.get("step") != run.token:
            return self._go_to_current_screen()  # A double click, another tab or a replay.
        now, study = datetime.now(UTC), self.procedure.study
        # Someone may have kept this page open, and taken part in a later session meanwhile.
        if not run.pages_sent and (refusal := refusal_of_repeat(participant.session, run.person)):
            return refusal
        held = partial(places_held, participant.session, self.procedure, now)
        try:
            rows = self.procedure.submit(run, values, now, held, self.clock.stop())
        except Invalid as invalid:
            if participant._is_bot and not values.get("must_fail"):
                raise BotError(f"{type(self).__name__} refused a bot: {invalid}") from None
            return self._show(values, invalid.complaints)
        self._check_submission_must_fail(participant._is_bot, values)
        storage.save_page(run, rows, participant.id)
        self.clock.reset()
        resent_pages.note_stored(participant, run, values)
        if run.person.study_changed:
            storage.note_version(study, participant.session_id)
        mirror(run, participant)
        self._record_page_completion_time()
        return self._go_to_current_screen()
