"""One simulated participant at the screens."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recommender_core.experiment.anchors import Anchor
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.plan.timeline import PlacedStep, matches
from recommender_core.experiment.records import FAILED_COMPREHENSION
from recommender_core.experiment.screens.asked import Asked
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.recommendations.price_anchors import ANCHOR
from recommender_core.experiment.screens.respondent import Offer, Respondent
from recommender_core.experiment.screens.run import Run
from recommender_core.experiment.screens.turn import Turn
from recommender_core.tools.simulation.occasions import Floats, Occasions
from recommender_core.tools.simulation.population import Population, screening_answer
from recommender_core.tools.simulation.quantities import ITEM, LIST, Quantity
from recommender_core.tools.simulation.rater import draw_ratings, draw_slopes
from recommender_core.tools.simulation.tastes import Tastes
from recommender_core.tools.simulation.tilt import Tilt

_SLIPS_ONCE = 0.03
_OPENS_A_TOOLTIP = 0.4


class SimulatedPerson(Respondent):
    def __init__(
        self,
        population: Population,
        tastes: Tastes,
        tilts: Mapping[str, Tilt],
        run: Run,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(rng)
        self._population, self._recorded = population, population.recorded
        self._tastes, self._tilts, self._run = tastes, tilts, run
        self._self = population.arrive(1, rng)
        groups = population.study.plan.groups
        group = self._self.options[groups.question][0] if groups else None
        self._liking = tastes.of(run.person.seed, group)
        self._values: dict[tuple[str, str, str], Any] = {}
        """By measure, placed step and subject."""
        self._drawn: set[tuple[str, str]] = set()
        """Quantities, each with a placed step."""
        self._slope = 0.0
        self._leaves_after: int | None = None
        self._treated = False

    def leaves(self, screen: Screen[Any], screens: Sequence[str]) -> bool:
        """Whether the person closes the tab here. Call it on reaching each screen."""
        person = self._run.person
        if person.cell is None or FAILED_COMPREHENSION in screen.exits:
            return False
        place = screens.index(person.screen)
        if not self._treated:
            self._treat()
            if self._population.drop_out(self._self)[0]:
                self._leaves_after = int(self.rng.integers(place, len(screens)))
        return self._leaves_after is not None and place >= self._leaves_after

    def _treat(self) -> None:
        self._treated = True
        self._self.levels = {f: np.array([level], object) for f, level in self._run.cell.items()}
        self._slope = draw_slopes(self._self, self._population.scenario, self.rng)[0]

    def consents(self) -> bool:
        return not self._self.refuses[0]

    def understands(self, attempt: int, attempts: int) -> bool:
        may_slip = attempt < attempts
        return not (self._self.confused[0] or (may_slip and self.rng.random() < _SLIPS_ONCE))

    def opened_terms(self, terms: int) -> list[int]:
        return np.flatnonzero(self.rng.random(terms) < _OPENS_A_TOOLTIP).tolist()

    # What follows from tastes.

    def _best_first(self, items: Sequence[str], noise: float, tilt: Floats | int = 0) -> list[str]:
        utility = self._liking[self._tastes.rows(items)] + tilt
        return [items[n] for n in np.argsort(-utility - self.rng.gumbel(0, noise, len(items)))]

    def choose(self, options: Sequence[str], turn: Turn) -> str:
        return self._best_first(options, 1.0)[0]

    def pick(self, items: Sequence[str], turn: Turn, may_decline: bool) -> str | None:
        placed = turn.page.placed
        if may_decline and self._value(f"{placed.step.name}.picked_any", turn) == "no":
            return None
        tilt = self._tilts.get(placed.step.name)
        if tilt is None:
            return self.choose(items, turn)
        occasion = self._occasions(tilt.quantities[0], placed, turn, "")
        effects = [self._population.shifts(q, self._self, occasion)[""][0] for q in tilt.quantities]
        return self._best_first(items, 1.0, tilt.utilities(items, effects))[0]

    def rank(self, items: Sequence[str]) -> list[str]:
        return self._best_first(items, self._population.scenario.ranking_noise)

    def rate(self, entry: Anchor, points: Sequence[float], turn: Turn) -> float:
        row = self._tastes.rows([entry.item])
        liking, whim = self._liking[row], self._tastes.whim[row]
        shown = np.nan if entry.shown is None else entry.shown
        return draw_ratings(liking, whim, self._population.task, self.rng, shown, self._slope)[0]

    # What follows from traits and effects.

    def answer(self, asked: Asked, turn: Turn) -> str:
        question, section, me = asked.question, asked.section, self._self
        if question is self._population.screening and me.ineligible[0]:
            return str(screening_answer(question))
        if question is self._population.check and me.inattentive[0]:
            offered = list(question.options) or asked.points
            return next(answer for answer in offered if answer != str(question.expected))
        quantity = self._recorded.behind(question.name)
        if quantity is None or quantity.comparative:
            return super().answer(asked, turn)
        subject = section.item or ""
        if section.per_list and section.list:
            subject = turn.state["lists"][section.list - 1]["recommender"]
        value = self._value(question.name, turn, subject)
        if isinstance(value, str):
            return value
        return f"{value:.12f}" if question.decimals else _whole_answer(asked, value)

    def prefer(self, lists: Sequence[Offer], turn: Turn, measure: str) -> int:
        return int(np.argmax([self._value(measure, turn, offer.recommender) for offer in lists]))

    def lean(self, asked: Asked, lists: Sequence[Offer], turn: Turn) -> str:
        return _whole_answer(asked, self._value(asked.question.name, turn, lists[1].recommender))

    def pay(self, entry: Anchor, maximum: float, turn: Turn) -> float:
        return min(self._value(f"{turn.page.placed.step.name}.price", turn, entry.item), maximum)

    def milliseconds_to_pick(self, turn: Turn) -> str:
        seconds = self.seconds(turn, "pick_seconds")
        return self.milliseconds() if seconds is None else str(round(1000 * seconds))

    def seconds(self, turn: Turn, measure: str = "seconds") -> float | None:
        """For the whole step; None unless the scenario has a scale for this time."""
        name = f"{turn.page.placed.step.name}.{measure}"
        if name not in self._population.scenario.scales:
            return None
        return float(self._value(name, turn))

    def _value(self, measure: str, turn: Turn, subject: str = "") -> Any:
        key, quantity = (measure, turn.name, subject), self._recorded.behind(measure)
        if key not in self._values:
            assert quantity is not None
            self._draw(quantity, turn.page.placed, turn, subject)
        return self._values[key]

    def _draw(self, quantity: Quantity, placed: PlacedStep, turn: Turn, subject: str = "") -> None:
        """All of a page's values at once."""
        for cause in self._population.causes_of(quantity):
            self._draw_ahead(cause, quantity, placed, turn)
        occasions = self._occasions(quantity, placed, turn, subject)
        drawn = self._population.draw(quantity, self._self, occasions, self.rng)
        self._drawn.add((quantity.name, placed.name))
        for measure, values in drawn.values.items():
            for about, value in zip(occasions.subject, values, strict=True):
                self._values[measure, placed.name, about] = value

    def _draw_ahead(self, name: str, outcome: Quantity, placed: PlacedStep, turn: Turn) -> None:
        """A cause may be asked after its outcome, though not about items that are yet to come."""
        recorded, cause = self._recorded, self._recorded.behind(name)
        assert cause is not None
        by_repeat, _ = recorded.shared_keys(name, outcome.name)
        for other in recorded.sequence.placed:
            is_paired = other.repeat == placed.repeat or not by_repeat
            is_known = other.name == turn.name or not cause.about
            if other.step.name in recorded.steps_of(name) and is_paired and is_known:
                levels = recorded.sequence.levels_at(other, self._run.cell)
                if matches(other.step.when, levels) and (cause.name, other.name) not in self._drawn:
                    self._draw(cause, other, turn)

    def _subjects(self, quantity: Quantity, turn: Turn) -> dict[str, dict[str, str]]:
        """The page's lists or items, each with the levels that are its own."""
        state = turn.state
        if quantity.about == LIST and "lists" in state:
            shown = [listed["recommender"] for listed in state["lists"]]
            return {name: {RECOMMENDER: name} for name in shown}
        if quantity.about == ITEM and "anchors" in state:
            anchors = [Anchor(*stored) for stored in state["anchors"]]
            return {anchor.item: {ANCHOR: anchor.condition} for anchor in anchors}
        if quantity.about == ITEM and "items" in state:
            return {item: {} for item in state["items"]}
        return {"": {}}

    def _occasions(
        self, quantity: Quantity, placed: PlacedStep, turn: Turn, subject: str
    ) -> Occasions:
        levels = self._recorded.sequence.levels_at(placed, self._run.cell)
        subjects = self._subjects(quantity, turn)
        if subject and subject not in subjects:
            subjects = {subject: {}}
        at = {about: levels | own for about, own in subjects.items()}
        return Occasions.on_page(placed.step.name, placed.repeat, at)


def _whole_answer(asked: Asked, value: float) -> str:
    """The answer that counts as this value. A reverse key, applied twice, undoes itself."""
    return f"{asked.section.questionnaire.measured(asked.question, value):.0f}"
