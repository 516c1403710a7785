"""Taking a participant from page to page."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from recommender_core.errors import InputError
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import cell_name, least_filled
from recommender_core.experiment.plan.plan import Step
from recommender_core.experiment.plan.timeline import ASSIGN, PlacedStep, matches, within_levels
from recommender_core.experiment.procedure.continuity import Continuity
from recommender_core.experiment.records import (
    ACTIVE,
    COMPLETED,
    EXPERIMENT,
    FACTOR_COLUMNS,
    OTHER_VERSION,
    Condition,
    Event,
    Participant,
    Row,
    timestamp,
)
from recommender_core.experiment.run import Memory, Run
from recommender_core.experiment.screens.conduct import conduct_rows, simulated_conduct
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.debrief import way_back
from recommender_core.experiment.screens.debrief.exit import EXIT, ExitScreen
from recommender_core.experiment.screens.form import DECIMAL_MARK, MAX_MILLISECONDS, Form
from recommender_core.experiment.screens.listening import playback_rows, simulated_playback
from recommender_core.experiment.screens.respondent import Respondent
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.screens.turn import Page, Turn
from recommender_core.experiment.trained_models import Models
from recommender_core.models.recommenders import RecommenderError

PlacesHeld = Callable[[str], Mapping[str, float]]
_LAST_PAGE = Page(EXIT, PlacedStep(Step(name=EXIT, type=EXIT)))


class Procedure:
    def __init__(self, study: Study, mode: str | None = None) -> None:
        self.study = study
        self.mode = mode or study.mode
        if self.mode not in study.plan.modes:
            raise InputError("A running pilot needs a study with a model.", file=study.folder)
        self.sequence = Sequence(study.plan, self.mode)
        self.factors = study.plan.assigned_in(self.mode)
        self._models = study.models if self.mode == EXPERIMENT else Models()
        self.fingerprints = study.fingerprint, self._models.fingerprint
        self._continuity = Continuity(self.sequence, study.questionnaires)
        self._exit = ExitScreen(self.sequence)
        self._texts: dict[tuple[Screen[Any], str], Texts] = {}
        self._percent = {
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
            study_fingerprint=self.fingerprints[0],
            model_fingerprint=self.fingerprints[1],
            model_simulated=self._models.simulated,
        )
        run = Run(person, Memory(forced_levels=dict(forced or {}), uses_panel=prolific))
        run.memory.id_parameter = self.study.panel.id_parameter
        self.prepare(run, now)
        return run

    def _page(self, run: Run) -> Page:
        if run.person.status != ACTIVE:
            return _LAST_PAGE
        # Before any answer is sent, the first step may have been renamed without harm.
        pages = self.sequence.pages
        return pages[run.person.screen] if run.memory.pages_sent else next(iter(pages.values()))

    def screen(self, run: Run) -> Screen[Any]:
        return self.at(run)[0]

    def at(self, run: Run) -> tuple[Screen[Any], Turn]:
        """The screen that the person is on, and what it may know of them."""
        page = self._page(run)
        levels = self.sequence.levels_at(page.placed, run.cell)
        screen = (
            self._exit if page is _LAST_PAGE else self.sequence.screen(page.placed.step, levels)
        )
        texts = self._texts_of(screen, run.person.language)
        return screen, Turn(self.study, run, page, levels, texts, self.sequence.asked_again)

    def _texts_of(self, screen: Screen[Any], language: str) -> Texts:
        if (screen, language) not in self._texts:
            texts = self.study.texts[language]
            own = {key: text.key for key, text in screen.own_texts(texts.entries).items()}
            self._texts[screen, language] = texts.reworded(own)
        return self._texts[screen, language]

    def obstacle(self, run: Run) -> str | None:
        """Why an edit to the study keeps this person from going on, if it does."""
        person = run.person
        if person.language not in self.study.texts:
            return f"the language `{person.language}` is gone"
        if person.status != ACTIVE or not (person.study_changed or self.differs_for(person)):
            return None
        return next(self._continuity.obstacles(run, self.study.catalogue.ids), None)

    def differs_for(self, person: Participant) -> bool:
        return (person.study_fingerprint, person.model_fingerprint) != self.fingerprints

    def progress(self, run: Run) -> int:
        """Percent done. Pages of other arms count too, so that it tells nothing of the arm."""
        return self._percent.get(self._page(run).name, 100)

    def is_prepared(self, run: Run) -> bool:
        return run.person.status != ACTIVE or run.memory.prepared_page == run.person.screen

    def prepare(self, run: Run, now: datetime) -> None:
        """Draw the page's stimuli. If a recommender fails, `run.failure` says why until it works.

        The person is paused and keeps their answers. No other arm ever stands in.
        """
        screen, turn = self.at(run)
        turn.enter_repeat()
        run.memory.step_states.setdefault(turn.name, {})
        try:
            screen.prepare(turn)
        except RecommenderError as error:
            run.memory.failure = str(error)
            return
        if run.failure:
            run.memory.failure = None
            run.person.last_seen_at = timestamp(now)  # They were paused, and not idle.
        run.person.study_changed |= self.differs_for(run.person)
        run.memory.prepared_page = run.person.screen

    def simulate(self, run: Run, who: Respondent) -> dict[str, str]:
        """What this respondent's browser would submit. Raises the failure of a paused run."""
        if run.failure:
            raise RecommenderError(run.failure)
        screen, turn = self.at(run)
        conduct = simulated_conduct(turn, who)
        played = simulated_playback(screen.players(turn), screen.listen, who)
        return {"step": run.token} | screen.simulate(turn, who) | played | conduct

    def submit(
        self,
        run: Run,
        values: Mapping[str, str],
        now: datetime,
        places_held: PlacesHeld,
        seconds: float | None = None,
    ) -> list[Row]:
        """Accept the current page and move on, or raise Invalid and leave the run as it was.

        A server gives the `seconds` that the person spent on the page. On a simulated clock nobody
        waits, so they are all the time since the page before.
        """
        (screen, turn), person = self.at(run), run.person
        mark = turn.texts.text("interface.decimal_mark")
        form = Form({**values, DECIMAL_MARK: mark})
        observed = playback_rows(turn, screen.players(turn), screen.listen, form)
        observed += conduct_rows(screen, turn, form)
        rows = [*screen.accept(turn, form), *observed]
        if seconds is None:
            seconds = (now - datetime.fromisoformat(person.last_seen_at)).total_seconds()
        spent = min(max(round(1000 * seconds), 0), MAX_MILLISECONDS)
        rows.append(Event(event="submitted", screen=turn.page.name, response_ms=spent))
        if self.differs_for(person):
            # The analysis scores this page's answers by the keys of the version that took them.
            version, page = self.study.fingerprint, turn.page.name
            rows.append(Event(event=OTHER_VERSION, screen=page, term=version, response_ms=0))
        rows += self._note_step(turn)
        for row in rows:
            row.step = turn.name
        person.last_seen_at = timestamp(now)
        person.study_changed |= self.differs_for(person)
        if person.status == ACTIVE and not run.memory.pages_sent:
            person.consented_at = person.last_seen_at
        run.count_page()
        if person.status == ACTIVE and screen.is_settled(turn):
            rows += self._advance(screen, turn, now, places_held)
        if person.status != ACTIVE:
            self._finish(run)
        run.memory.structure = self._continuity.structure(run.cell)
        for row in rows:
            row.at = timestamp(now)
        return rows

    def _note_step(self, turn: Turn) -> list[Row]:
        """With a step's first page: note that it was reached, and store its within levels."""
        run = turn.run
        if run.memory.last_step == turn.name:
            return []
        run.memory.last_step = turn.name
        levels = within_levels(self.study.plan, turn.page.placed, run.cell)
        return [Condition(factor=factor, level=level) for factor, level in levels.items()]

    def _advance(
        self, screen: Screen[Any], turn: Turn, now: datetime, places_held: PlacesHeld
    ) -> list[Row]:
        run, sequence, placed = turn.run, self.sequence, turn.page.placed
        if screen.has_next_page(turn):
            self._open(run, sequence.pages_of(placed)[turn.page.index + 1], now)
            return []
        run.memory.step_states.pop(turn.name, None)
        rows: list[Row] = []
        for later in sequence.placed[sequence.placed.index(placed) + 1 :]:
            if later.step.type == ASSIGN:
                rows += self._assign(run, places_held)
            levels = sequence.levels_at(later, run.cell)
            if matches(later.step.when, levels) and sequence.screen(later.step, levels).pages:
                self._open(run, sequence.pages_of(later)[0], now)
                return rows
        run.person.status = COMPLETED
        return rows

    def _open(self, run: Run, page: Page, now: datetime) -> None:
        run.person.screen = page.name
        self.prepare(run, now)

    def _finish(self, run: Run) -> None:
        person = run.person
        person.screen = EXIT
        person.finished_at = person.last_seen_at
        run.memory.step_states.clear()
        run.memory.block = None
        if run.memory.uses_panel:
            way_back.settle(run, self.study.panel)

    def _assign(self, run: Run, places_held: PlacesHeld) -> list[Row]:
        person, plan = run.person, self.study.plan
        person.stratum = "/".join(str(run.memory.answers[name]) for name in plan.assignment.strata)
        forced = {f: (level,) for f, level in run.memory.forced_levels.items() if f in self.factors}
        orders = [name for name in plan.orders if name in self.factors]
        held = places_held(person.stratum)
        run.cell.update(least_filled(self.factors | forced, held, run.rng("assignment"), orders))
        person.cell = cell_name(run.cell)
        for factor in run.cell.keys() & FACTOR_COLUMNS:
            setattr(person, factor, run.cell[factor])
        return [Condition(factor=factor, level=level) for factor, level in run.cell.items()]
