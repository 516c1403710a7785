"""A Procedure takes participants from page to page.

Its caller keeps each participant's Run. It calls `start` once, and then `submit` for each page,
which returns the rows to store and prepares the next page. While a page is open, `act` takes what
the participant does on it.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from recommender_core.errors import InputError
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import draw_least_filled_cell
from recommender_core.experiment.plan.cells import cell_name
from recommender_core.experiment.plan.plan import Step
from recommender_core.experiment.plan.timeline import (
    ASSIGN,
    PlacedStep,
    block_of,
    within_levels,
)
from recommender_core.experiment.procedure.continuity import Continuity
from recommender_core.experiment.records import (
    ACTIVE,
    COMPLETED,
    EXPERIMENT,
    FACTOR_COLUMNS,
    KEPT_OF_SCREENED_OUT,
    OTHER_VERSION,
    SCREENED_OUT,
    Condition,
    Event,
    Participant,
    Row,
    timestamp,
)
from recommender_core.experiment.run import Memory, Run
from recommender_core.experiment.screens.debrief.exit import ExitScreen
from recommender_core.experiment.screens.parts.actions import Action
from recommender_core.experiment.screens.parts.focus_and_pasting import (
    focus_and_pasting_rows,
    simulate_focus,
)
from recommender_core.experiment.screens.parts.form import MAX_MILLISECONDS, Form
from recommender_core.experiment.screens.parts.playback import (
    playback_rows,
    seconds_to_play,
    simulate_playback,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.parts.way_back import set_way_back
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.screens.visit import Page, PageVisit
from recommender_core.experiment.steps import EXIT
from recommender_core.experiment.trained_models import Models
from recommender_core.models.own_code import PluginPending, RecommenderError

PlacesHeld = Callable[[str], Mapping[str, float]]
"""Given a stratum, such a function says how many people are expected to finish in each cell."""
_LAST_PAGE = Page(EXIT, PlacedStep(Step(name=EXIT, type=EXIT)))


class Procedure:
    """A Procedure serves one version of one study. It keeps nothing of any participant."""

    def __init__(self, study: Study, mode: str | None = None) -> None:
        """`mode` names the pilot or the experiment. By default it is the one that would run."""
        self.study = study
        self.mode = mode or study.mode
        if self.mode not in study.plan.modes:
            raise InputError("A running pilot needs a study with a model.", file=study.folder)
        self.sequence = Sequence(study.plan, self.mode)
        self.factors = study.plan.assigned_in(self.mode)
        """The levels of each factor that participants are assigned to."""
        self._models = study.models if self.mode == EXPERIMENT else Models()
        self.fingerprints = study.fingerprint, self._models.fingerprint
        self._continuity = Continuity(self.sequence, study.questionnaires)
        self._exit_screen = ExitScreen(self.sequence)
        self._texts: dict[tuple[Screen[Any], str], Texts] = {}
        self._percent_done = {
            name: round(100 * place / len(self.sequence.pages))
            for place, name in enumerate(self.sequence.pages)
        }

    def start(
        self,
        *,
        participant: str,
        session: str,
        session_kind: str,
        language: str,
        seed: int,
        now: datetime,
        forced: Mapping[str, str] | None = None,
        prolific: bool = True,
    ) -> Run:
        """Return the run of a new participant, who stands on the first page.

        `seed` decides all that is drawn for them, and `forced` fixes levels in place of a draw.
        `prolific` says whether they come from a panel, which need not be Prolific.
        """
        person = Participant(
            participant=participant,
            study=self.study.name,
            session=session,
            session_kind=session_kind,
            mode=self.mode,
            language=language,
            seed=seed,
            screen=next(iter(self.sequence.pages)),
            stratum="",
            panel=self.study.panel.type if prolific else None,
            arrived_at=timestamp(now),
            last_seen_at=timestamp(now),
            study_fingerprint=self.study.fingerprint,
            model_fingerprint=self._models.fingerprint,
            model_simulated=self._models.simulated,
        )
        memory = Memory(
            forced_levels=dict(forced or {}),
            uses_panel=prolific,
            id_parameter=self.study.panel.id_parameter,
        )
        run = Run(person, memory)
        self.prepare(run, now)
        return run

    # Where a participant is.

    def at(self, run: Run) -> tuple[Screen[Any], PageVisit]:
        """Return the screen that the participant is on, and the visit to pass to its methods."""
        page = self._current_page(run)
        levels = self._levels_at(page.placed, run)
        if page is _LAST_PAGE:
            screen: Screen[Any] = self._exit_screen
        else:
            screen = self.sequence.screen(page.placed.step, levels)
        texts = self._texts_of(screen, run.person.language)
        return screen, PageVisit(self.study, run, page, levels, texts, self.sequence.asked_again)

    def screen(self, run: Run) -> Screen[Any]:
        """Return the screen that the participant is on."""
        return self.at(run)[0]

    def progress(self, run: Run) -> int:
        """Return the percentage done. Other arms' pages count too, so that it reveals no arm."""
        return self._percent_done.get(self._current_page(run).name, 100)

    def _levels_at(self, placed: PlacedStep, run: Run) -> dict[str, str]:
        return self.sequence.levels_at(placed, run.cell | self._branches_at(placed, run))

    def _branches_at(self, placed: PlacedStep, run: Run) -> dict[str, str]:
        """Return the answers by which a step branches. They stand still once it has been opened."""
        if placed.name in run.memory.branches_taken:
            return run.memory.branches_taken[placed.name]
        branches = self.study.plan.branches.items()
        answers = {name: run.memory.answers.get(name, each.default) for name, each in branches}
        return {name: str(answer) for name, answer in answers.items() if answer is not None}

    def _current_page(self, run: Run) -> Page:
        if run.person.status != ACTIVE:
            return _LAST_PAGE
        if not run.memory.pages_sent:
            # Before any answer is sent, the first step may have been renamed without harm.
            return next(iter(self.sequence.pages.values()))
        return self.sequence.pages[run.person.screen]

    def _texts_of(self, screen: Screen[Any], language: str) -> Texts:
        """Return a language's texts, with the step's own wording in place of the defaults."""
        if (screen, language) not in self._texts:
            texts = self.study.texts[language]
            own = {key: text.key for key, text in screen.own_texts(texts.entries).items()}
            self._texts[screen, language] = texts.reworded(own)
        return self._texts[screen, language]

    # Edits to the study.

    def differs_for(self, person: Participant) -> bool:
        """Say whether the study or its model is another than the one this person began with."""
        return (person.study_fingerprint, person.model_fingerprint) != self.fingerprints

    def obstacle(self, run: Run) -> str | None:
        """Return why an edit to the study keeps this participant from going on, if it does."""
        person = run.person
        if person.language not in self.study.texts:
            return f"the language `{person.language}` is gone"
        if person.status != ACTIVE or not (person.study_changed or self.differs_for(person)):
            return None
        return next(self._continuity.obstacles(run, self.study.catalogue.ids), None)

    # Before a page is shown.

    def is_prepared(self, run: Run) -> bool:
        """Say whether the current page can be shown, or must be prepared first."""
        if run.person.status != ACTIVE:
            return True
        return run.memory.prepared_page == run.person.screen and not run.memory.wants_redraw

    def prepare(self, run: Run, now: datetime) -> None:
        """Draw the page's stimuli. If a recommender fails, `run.failure` says why until it works.

        The person is then paused and keeps their answers. No other arm ever stands in. While a
        plug-in is still at work, the page just stays unprepared.
        """
        screen, visit = self.at(run)
        person, memory = run.person, run.memory
        self._enter_repeat(run, visit.page.placed)
        memory.step_states.setdefault(visit.name, {})
        try:
            self.draw_stimuli(screen, visit)
        except PluginPending:
            memory.failure = None
            return
        except RecommenderError as error:
            memory.failure = str(error)
            return
        if memory.failure:
            person.last_seen_at = timestamp(now)  # They were paused, and not idle.
        memory.failure = None
        person.study_changed |= self.differs_for(person)
        memory.prepared_page = person.screen
        memory.wants_redraw = False

    def draw_stimuli(self, screen: Screen[Any], visit: PageVisit) -> None:
        """Let the screen draw what its page shows. A subclass that shows no page may skip that."""
        screen.prepare(visit)

    def _enter_repeat(self, run: Run, placed: PlacedStep) -> None:
        """Let the run know only what this repeat of a block may learn from."""
        plan = self.study.plan
        block = None
        if placed.for_each and plan.recommending.separate_repeats:
            block = block_of(plan, placed.step.name)
        run.memory.enter_repeat(block, placed.for_each_repeat)

    # While a page is open.

    def act(self, run: Run, action: Action, now: datetime) -> list[Row]:
        """Take one action, and return the rows to store. Raise Refused and leave the run as it was.

        The page may have to be prepared again afterwards.
        """
        screen, visit = self.at(run)
        rows = screen.react(visit, action)
        run.person.study_changed |= self.differs_for(run.person)
        _mark_step(rows, visit)
        for row in rows:
            row.at = timestamp(now)
        return rows

    def act_out(self, run: Run, respondent: Respondent, now: datetime) -> list[Row]:
        """Take this respondent's actions on the page, and return the rows. Then call `simulate`."""
        if run.failure:
            raise RecommenderError(run.failure)
        screen, visit = self.at(run)
        rows = []
        for action in screen.simulate_actions(visit, respondent):
            rows += self.act(run, action, now)
            if not self.is_prepared(run):
                self.prepare(run, now)
            if run.failure:
                raise RecommenderError(run.failure)
        return rows

    # When a page is submitted.

    def simulate(self, run: Run, respondent: Respondent) -> dict[str, str]:
        """Return the fields that this respondent would submit. Raise a paused run's failure."""
        if run.failure:
            raise RecommenderError(run.failure)
        screen, visit = self.at(run)
        focus = simulate_focus(visit, respondent)
        listen = seconds_to_play(screen.settings)
        played = simulate_playback(screen.players(visit), listen, respondent)
        return {"step": run.token} | screen.simulate(visit, respondent) | played | focus

    def submit(
        self,
        run: Run,
        values: Mapping[str, str],
        now: datetime,
        places_held: PlacesHeld,
        seconds: float | None = None,
    ) -> list[Row]:
        """Accept the current page, move on, and return the rows to store.

        If the page is refused, this raises Invalid and leaves the run as it was. A server gives
        the `seconds` that the person spent on the page. On a simulated clock nobody waits, so they
        are all the time since the page before.
        """
        screen, visit = self.at(run)
        person, memory = run.person, run.memory
        form = Form(values, decimal_mark=visit.texts.text("interface.decimal_mark"))
        waited_ms = form.milliseconds("ms_waited") or 0  # For a list that was being redrawn.
        rows = self._read_page(screen, visit, form)
        if seconds is None:
            seconds = (now - datetime.fromisoformat(person.last_seen_at)).total_seconds()
        rows += self._submission_events(visit, seconds - waited_ms / 1000)
        if memory.last_step != visit.name:
            # This is the step's first page, with which its within levels are stored.
            memory.last_step = visit.name
            rows += _condition_rows(within_levels(self.study.plan, visit.page.placed, run.cell))
        _mark_step(rows, visit)

        time = timestamp(now)
        person.last_seen_at = time
        person.study_changed |= self.differs_for(person)
        if person.status == ACTIVE and not memory.pages_sent:
            person.consented_at = time
        run.count_page()

        if person.status == ACTIVE and screen.may_move_on(visit):
            rows += self._move_on(screen, visit, now, places_held)
        if person.status != ACTIVE:
            self._finish(run)
        if person.status == SCREENED_OUT:
            memory.forget_answers()
            rows = [row for row in rows if isinstance(row, KEPT_OF_SCREENED_OUT)]
        memory.structure = self._continuity.structure(run.cell)
        for row in rows:
            row.at = time
        return rows

    def _read_page(self, screen: Screen[Any], visit: PageVisit, form: Form) -> list[Row]:
        """Return the rows of the screen itself, and those that any page may have."""
        # These fields are read first, since the screen checks the form.
        listen = seconds_to_play(screen.settings)
        observed = playback_rows(visit, screen.players(visit), listen, form)
        observed += focus_and_pasting_rows(screen, visit, form)
        return [*screen.accept(visit, form), *observed]

    def _submission_events(self, visit: PageVisit, seconds: float) -> list[Row]:
        """Return the event with a page's time, and another if an edited version took the page."""
        page = visit.page.name
        milliseconds = min(max(round(1000 * seconds), 0), MAX_MILLISECONDS)
        events: list[Row] = [Event(event="submitted", screen=page, response_ms=milliseconds)]
        if self.differs_for(visit.run.person):
            # The analysis scores this page's answers by the keys of the version that took them.
            version = self.study.fingerprint
            events.append(Event(event=OTHER_VERSION, screen=page, term=version, response_ms=0))
        return events

    def _move_on(
        self, screen: Screen[Any], visit: PageVisit, now: datetime, places_held: PlacesHeld
    ) -> list[Row]:
        """Open the participant's next page. Return their cell's rows if they pass assignment."""
        run, sequence = visit.run, self.sequence
        placed = visit.page.placed
        if screen.has_next_page(visit):
            self._open(run, sequence.pages_of(placed)[visit.page.index + 1], now)
            return []
        run.memory.step_states.pop(visit.name, None)
        rows: list[Row] = []
        for later in sequence.placed[sequence.placed.index(placed) + 1 :]:
            if later.step.type == ASSIGN:
                rows += self._assign(run, places_held)
            if self.study.plan.branches:
                # An answer that one repeat of a block has set aside must not branch the next.
                self._enter_repeat(run, later)
            levels = self._levels_at(later, run)
            is_met = sequence.outline.is_met(later.step, levels)
            if is_met and sequence.screen(later.step, levels).pages:
                self._open(run, sequence.pages_of(later)[0], now)
                return rows
        run.person.status = COMPLETED
        return rows

    def _open(self, run: Run, page: Page, now: datetime) -> None:
        run.person.screen = page.name
        if self.study.plan.branches:
            run.memory.branches_taken[page.placed.name] = self._branches_at(page.placed, run)
        self.prepare(run, now)

    def _assign(self, run: Run, places_held: PlacesHeld) -> list[Row]:
        """Put the participant into one of the least-filled cells of their stratum."""
        person, memory = run.person, run.memory
        plan = self.study.plan
        person.stratum = "/".join(str(memory.answers[name]) for name in plan.assignment.strata)
        open_levels = dict(self.factors)
        for factor, level in memory.forced_levels.items():
            if factor in open_levels:
                open_levels[factor] = (level,)
        orders = [name for name in plan.orders if name in self.factors]
        held = places_held(person.stratum)
        memory.cell.update(draw_least_filled_cell(open_levels, held, run.rng("assignment"), orders))
        person.cell = cell_name(memory.cell)
        for factor in memory.cell.keys() & FACTOR_COLUMNS:
            setattr(person, factor, memory.cell[factor])
        return _condition_rows(memory.cell)

    def _finish(self, run: Run) -> None:
        """Put a participant who has completed or been sent away on the last page."""
        run.person.screen = EXIT
        run.person.finished_at = run.person.last_seen_at
        run.memory.step_states.clear()
        run.memory.block = None
        if run.memory.uses_panel:
            set_way_back(run, self.study.panel)


def _mark_step(rows: list[Row], visit: PageVisit) -> None:
    for row in rows:
        row.step = visit.name
        row.round = visit.page.placed.round or None


def _condition_rows(levels: Mapping[str, str]) -> list[Row]:
    return [Condition(factor=factor, level=level) for factor, level in levels.items()]
