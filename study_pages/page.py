"""Define StudyPage, the base of every page. It shows the current screen and stores the answers.

A request passes through `dispatch` and `inner_dispatch`, and then ends in one of three methods:
`_show` for a GET, `_submit` for a POST, or `_show_last_page` once the person has left the study.
If the page cannot be made, it ends in `_wait` while a plug-in is at work, and else in `_pause`.
"""

import logging
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib import import_module

from otree.bots import browser as browser_bots
from otree.common import BotError
from otree.constants import get_param_truth_value, redisplay_with_errors_http_header
from otree.database import db
from otree.lookup import get_page_lookup
from otree.models import Participant
from otree.views.abstract import Page
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import LAST_PAGE
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.form import Complaint, Invalid
from recommender_core.files.layout import APPS
from study_pages import page_keys, storage
from study_pages.admission import refusal_of_repeat, start_run
from study_pages.balancing import places_held
from study_pages.open_page import (
    PageClock,
    note_unsaved_answers,
    pop_unsaved_notice,
    remember_stored_form,
)
from study_pages.plugin_calls import forget_results, is_waiting, keep_waiting_page, outside_the_lock
from study_pages.responses import RENDERER, adapt_redirects, html_page, unavailable_page
from study_pages.versions.choosing import procedure_for_run
from study_pages.waiting import STILL_WAITING, hold_reply

_UNKNOWN_PARTICIPANT = "This user does not exist in the database. Maybe the database was reset."


class StudyPage(Page):
    """A StudyPage serves whichever screen the participant's run is at.

    The run says where a participant is, and oTree's page index merely follows it. So one page class
    can serve any number of screens, in any order, and no request is spent on a skipped page.
    """

    run: Run
    procedure: Procedure
    clock: PageClock
    posted: dict[str, str]
    """These are the fields of the form that the request brings. A GET has none."""
    timeout_happened = False

    async def dispatch(self) -> None:
        """Find the participant, read the form, and send the reply.

        It replaces oTree's method, which would drop a form for an outdated address unread.
        """
        request = self.request = Request(self.scope, self.receive)
        participant = storage.find_slot(request.path_params["participant_code"])
        if participant is None:
            raise HTTPException(404, _UNKNOWN_PARTICIPANT)
        form = await request.form() if request.method == "POST" else FormData()
        self.posted = _joined_fields(form)
        if request.url.path == participant._url_i_should_be_on():
            self.set_attributes(participant)
            response = await run_in_threadpool(self.inner_dispatch, request)
        else:
            response = self._redirect_from_outdated_address(participant)
        await response(self.scope, self.receive, adapt_redirects(self.scope, self.send))

    def inner_dispatch(self, request: Request) -> Response:
        """Load the participant's run and its version of the study, and decide on the reply."""
        participant = self.participant
        try:
            # Bots, and people who came by one of oTree's own links, have no run yet.
            self.run = storage.load_run(participant.id) or start_run(participant)
        except InputError as error:
            return unavailable_page(f"Participant {participant.code}: {error}")
        self.clock = PageClock(participant, self.run, request)
        note_unsaved_answers(participant, self.run, self.posted)
        if self.run.person.finished_at:
            return self._show_last_page(request)

        try:
            self.procedure = self._procedure_of_run()
        except InputError as error:
            return self._pause(error)
        if self._index_of_current_screen() != self._index_in_pages:
            return self._redirect_to_current_screen()
        # Stimuli are drawn when the page before is stored. If that failed, or had to wait for a
        # plug-in, it is tried again here.
        if not self.procedure.is_prepared(self.run) and not is_waiting(participant.code):
            with outside_the_lock(self.run, self.procedure):
                self.procedure.prepare(self.run, datetime.now(UTC))
            storage.save_page(self.run, [], participant.id)
        if self.run.failure:
            return self._pause(self.run.failure)
        if not self.procedure.is_prepared(self.run):
            return self._wait(request)

        if request.method == "POST":
            return self._submit()
        return page_keys.with_key_cookie(self._show(), participant)

    def _show(
        self,
        form: Mapping[str, str] | None = None,
        complaints: Mapping[str, Complaint] | None = None,
    ) -> Response:
        """Render the current screen. After invalid answers, pass the form and its complaints."""
        self._update_monitor_table()
        has_unsaved_answers = pop_unsaved_notice(self.participant)
        html = RENDERER.screen(self.procedure, self.run, form, complaints, has_unsaved_answers)
        response = html_page(html)
        if complaints:
            response.headers[redisplay_with_errors_http_header] = get_param_truth_value
        self.browser_bot_stuff(response)
        self.clock.start()
        return response

    def _submit(self) -> Response:
        """Store the form and redirect to the next screen, or show this one with its complaints."""
        participant = self.participant
        run = self.run
        form = self._submitted_form()
        if form.get("step") != run.token:
            # The form is for another page. It comes from a double click, another tab or a replay.
            return self._redirect_to_current_screen()
        now = datetime.now(UTC)
        # Someone may have kept the first page open, and taken part in another session meanwhile.
        is_first_page = run.memory.pages_sent == 0
        if is_first_page and (refusal := refusal_of_repeat(participant.session, run.person)):
            return refusal

        def count_places(stratum: str) -> dict[str, float]:
            return places_held(participant.session, self.procedure, now, stratum)

        try:
            with outside_the_lock(run, self.procedure):
                rows = self.procedure.submit(run, form, now, count_places, self.clock.stop())
        except Invalid as invalid:
            if participant._is_bot and not form.get("must_fail"):
                raise BotError(f"{type(self).__name__} refused a bot: {invalid}") from None
            return self._show(form, invalid.complaints)
        self._check_submission_must_fail(participant._is_bot, form)

        storage.save_page(run, rows, participant.id)
        if run.person.finished_at:
            forget_results(participant.id, participant.code)
        elif is_waiting(participant.code) and not participant._is_bot:
            keep_waiting_page(participant.code, RENDERER.waiting(self.procedure, run))
        self.clock.reset()
        remember_stored_form(participant, run, form)
        if run.person.study_changed:
            storage.note_version(self.procedure.study, participant.session_id)
        storage.copy_to_otree(run, participant)
        self._record_page_completion_time()
        return self._redirect_to_current_screen()

    def _show_last_page(self, request: Request) -> Response:
        """Show the debrief and the way back, once the visitor has proven who they are.

        This works even if the study cannot be loaded, so that no edit keeps anyone from their code.
        """
        participant = self.participant
        person = self.run.person
        participant._index_in_pages = _page_indices()[LAST_PAGE]
        if participant._index_in_pages != self._index_in_pages:
            return self._redirect_to_page_the_user_should_be_on()
        try:
            self.procedure = self._procedure_of_run()
            study = self.procedure.study
        except InputError as error:
            logging.getLogger(__name__).error("A last page lacks its study:\n%s", error)
            study = None

        if not page_keys.is_proven(request, person):
            typed_id = self._submitted_form().get("id") if request.method == "POST" else None
            if typed_id is None or not page_keys.is_own_id(typed_id, person):
                return html_page(RENDERER.id_request(person, study, typed_id))
        if request.method == "POST":
            return page_keys.redirect_to_own_page(participant)
        if study is None:
            return html_page(RENDERER.bare_exit(self.run))
        return self._show()

    def _wait(self, request: Request) -> Response:
        """Stop the person's clock, and show the waiting page unless the result comes soon."""
        participant = self.participant
        self.clock.stop()
        if request.method == "POST":
            return self._redirect_to_current_screen()
        hold_reply(request.scope, participant._is_bot)
        html = RENDERER.waiting(self.procedure, self.run)
        return page_keys.with_key_cookie(html_page(html, STILL_WAITING), participant)

    def _pause(self, cause: object) -> Response:
        """Ask the person to try again later. Their answers stay, and their clock stops."""
        self.clock.stop()
        db.commit()  # oTree would roll back the request, for its status.
        return unavailable_page(f"Participant {self.participant.code}: {cause}")

    def _procedure_of_run(self) -> Procedure:
        return procedure_for_run(storage.kept_session(self.participant._session_code), self.run)

    def _submitted_form(self) -> dict[str, str]:
        """Return the posted fields. A browser bot's answers wait on the server, and are added."""
        form = dict(self.posted)
        if self.participant.is_browser_bot:
            queued = browser_bots.pop_enqueued_post_data(participant_code=self.participant.code)
            form |= {name: str(value) for name, value in queued.items()}
        return form

    def _index_of_current_screen(self) -> int:
        """Return oTree's index of the page class that hosts the run's current screen."""
        return _page_indices()[self.procedure.screen(self.run).host]

    def _redirect_to_current_screen(self) -> Response:
        self.clock.leave_out_request()
        self.participant._index_in_pages = self._index_of_current_screen()
        return page_keys.redirect_to_own_page(self.participant)

    def _redirect_from_outdated_address(self, participant: Participant) -> Response:
        """Send someone on who asks for a page that they have left, as by the back button."""
        if run := storage.load_run(participant.id):
            PageClock(participant, run, self.request).leave_out_request()
            note_unsaved_answers(participant, run, self.posted)
        return RedirectResponse(participant._url_i_should_be_on(), status_code=302)

    def set_attributes(self, participant: Participant) -> None:
        """Set what oTree expects of a page, as its own method does.

        This one skips the query for the Player, which is empty and costs a tenth of a request.
        """
        lookup = get_page_lookup(participant._session_code, participant._index_in_pages)
        self.participant = participant
        self._index_in_pages = participant._index_in_pages
        # oTree's page times ask the player only for its app's name, which the class knows too.
        self.player = import_module(lookup.app_name).Player
        self.round_number = participant._round_number = lookup.round_number
        participant._current_app_name = lookup.app_name
        participant._current_page_name = type(self).__name__
        participant._last_request_timestamp = int(time.time())

    def post(self) -> Response:
        """Change nothing. oTree calls `get` and `post` only to "advance slowest participants"."""
        return self._redirect_to_page_the_user_should_be_on()

    get = post


def _joined_fields(form: FormData) -> dict[str, str]:
    """Return a form's fields. Ticked boxes that share a name come as one value, joined by "|"."""
    values: dict[str, list[str]] = {}
    for name, value in form.multi_items():
        if isinstance(value, str):
            values.setdefault(name, []).append(value)
    return {name: "|".join(filter(None, parts)) for name, parts in values.items()}


@cache
def _page_indices() -> dict[str, int]:
    """Return oTree's index of each page class, by names such as "consent/Welcome"."""
    names = []
    for app in APPS:
        names += [f"{app}/{page.__name__}" for page in import_module(app).page_sequence]
    return {name: index for index, name in enumerate(names, start=1)}
