"""ListPageScreen is the base of `list` and `compare`: recommendations that people can react to.

The page calls each item by a *number*, which is its place among all the items that the page has
shown so far. So an action still means the same item after the list has been redrawn.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from markupsafe import Markup

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import ACCURATE, CONTROL, Anchor
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.plan import Measure
from recommender_core.experiment.records import Row
from recommender_core.experiment.run import LIKE, Memory
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.parts.actions import Action, Refused
from recommender_core.experiment.screens.parts.cards import card_look
from recommender_core.experiment.screens.parts.form import Form
from recommender_core.experiment.screens.parts.item_notes import NOTE, allow_any_gaps
from recommender_core.experiment.screens.parts.predictions import display_doubts
from recommender_core.experiment.screens.parts.questionnaires import ScreenWithQuestions
from recommender_core.experiment.screens.parts.rating_pages import scale_view
from recommender_core.experiment.screens.parts.reactions import (
    RATE,
    REACT,
    Reaction,
    ReactionSettings,
    as_field_value,
    note_predictions,
    reaction_field,
    reaction_measures,
    reaction_rows,
    read_reaction,
    teach,
)
from recommender_core.experiment.screens.parts.recommended_lists import (
    StoredList,
    can_be_short,
    filters_of_recommenders,
)
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.parts.viewing import (
    OPEN,
    VIEW,
    WATCHED,
    note_opening,
    note_view,
    records_viewing,
    viewing_measures,
    viewing_rows,
)
from recommender_core.experiment.screens.screen import OwnText
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.trained_models import RATING_MODEL
from recommender_core.models.rating.settings import RatingTask
from recommender_core.models.recommenders.filters import Only

Settings = TypeVar("Settings", bound=ReactionSettings)
TOO_FEW = "reactions"
"""A complaint about too few reactions is filed under this name."""


class ListPageScreen(ScreenWithQuestions[Settings]):
    """A ListPageScreen takes reactions to the items of its lists, and records what is in view.

    A subclass draws its lists in `prepare`, calls `store_predictions`, and implements `lists`.
    """

    host = "recommendations/Suggestions"
    editable_midway = ("half_width", "threshold", "decimals")

    def lists(self, visit: PageVisit) -> list[StoredList]:
        """Return the lists that stand on the page now, from left to right."""
        raise NotImplementedError

    def listed_items(self, visit: PageVisit) -> list[str]:
        """Return the items of those lists, each once."""
        return list(dict.fromkeys(item for each in self.lists(visit) for item in each["items"]))

    def numbers(self, visit: PageVisit) -> dict[str, int]:
        """Return the number of each item that the page has shown."""
        shown = dict.fromkeys([*visit.state.get("earlier", ()), *self.listed_items(visit)])
        return {item: number for number, item in enumerate(shown, start=1)}

    def store_predictions(self, visit: PageVisit) -> None:
        """Store each listed item's predicted rating and its drawing, if the step displays them."""
        if self.settings.display:
            note_predictions(visit, self.listed_items(visit), self._task, self.settings)

    @cached_property
    def _task(self) -> RatingTask:
        return rating_task(self.plan)

    @cached_property
    def _reaction_values(self) -> dict[str, Reaction]:
        return self.settings.reaction_values(self.plan)

    @cached_property
    def _records_viewing(self) -> bool:
        return records_viewing(self.plan)

    def _is_watched(self, visit: PageVisit) -> bool:
        """Say whether views are recorded. They are only after a consent page that said so."""
        return self._records_viewing and visit.run.memory.told_of_viewing

    def _can_open_items(self, study: Study) -> bool:
        return card_look(self.settings, study).lines is not None

    def _reactions_needed(self, visit: PageVisit) -> int:
        return min(self.settings.at_least, len(self.listed_items(visit)))

    # Showing the page.

    def items_on_page(self, visit: PageVisit) -> list[str]:
        # A player's field is named after its place, and must outlast a redraw.
        return list(self.numbers(visit)) if visit.study.clips else self.listed_items(visit)

    def view(self, visit: PageVisit) -> dict[str, Any]:
        """Add what the macros of recommendations/reactions.html need."""
        predictions = visit.state.get("predictions", {})
        return (
            super().view(visit)
            | scale_view(self._task, visit.texts)
            | {
                "numbers": self.numbers(visit),
                "react": sorted(self.settings.react),
                "reactions_needed": self._reactions_needed(visit),
                "predictions": {item: Markup(html) for item, (_, html) in predictions.items()},
                "is_watched": self._is_watched(visit),
            }
        )

    # Actions.

    @property
    def takes_actions(self) -> bool:
        return bool(self.settings.react) or self._records_viewing

    def saved_values(self, visit: PageVisit) -> dict[str, str]:
        if not self.settings.react:
            return {}
        reactions, numbers = visit.state.get("reactions", {}), self.numbers(visit)
        return {
            reaction_field(numbers[item]): as_field_value(reactions.get(item))
            for item in self.listed_items(visit)
        }

    def react(self, visit: PageVisit, action: Action) -> list[Row]:
        items = {str(number): item for item, number in self.numbers(visit).items()}
        item = items.get(action.item)
        if item is None:
            raise Refused
        if action.kind == REACT and self.settings.react:
            reaction = self._reaction_values.get(action.value)
            if action.value and reaction is None:
                raise Refused
            return self._set_reaction(visit, item, reaction, action)
        if action.kind == VIEW and self._is_watched(visit):
            return [self._log(visit, action, VIEW, item, note_view(visit, item, action))]
        if action.kind == OPEN and self._is_watched(visit) and self._can_open_items(visit.study):
            note_opening(visit, item)
            return [self._log(visit, action, OPEN, item)]
        raise Refused

    def _set_reaction(
        self, visit: PageVisit, item: str, reaction: Reaction | None, action: Action
    ) -> list[Row]:
        """Set or clear an item's reaction, and log that if it is a change."""
        if visit.state.get("reactions", {}).get(item) == reaction:
            return []
        reactions = visit.state.setdefault("reactions", {})
        if reaction is None:
            del reactions[item]
            return [self._log(visit, action, "unreact", item)]
        reactions[item] = reaction
        if isinstance(reaction, str):
            return [self._log(visit, action, reaction, item)]
        return [self._log(visit, action, RATE, item, reaction)]

    def _log(
        self, visit: PageVisit, action: Action, name: str, item: str, value: float | None = None
    ) -> Row:
        lists = self.lists(visit)
        sides = [side for side, each in enumerate(lists, start=1) if item in each["items"]]
        side = 1 if len(lists) == 1 else sides[0] if len(sides) == 1 else None
        return action.row(name, item=item, list=side, value=value)

    # Accepting the page.

    def read_reactions(self, visit: PageVisit, form: Form) -> dict[str, Reaction]:
        """Return the reactions in the form's fields.

        An empty field takes nothing back, since it may come from a device that is out of date.
        """
        given = {}
        for item, number in self.numbers(visit).items() if self.settings.react else ():
            reaction = read_reaction(form, reaction_field(number), self._reaction_values)
            if reaction is not None:
                given[item] = reaction
        return given

    def store_reactions(self, visit: PageVisit, given: Mapping[str, Reaction]) -> list[Row]:
        """Store those of the form's reactions that no action has brought. Their time is unknown."""
        rows = []
        for item, reaction in given.items():
            rows += self._set_reaction(visit, item, reaction, Action(REACT, ms=None))
        return rows

    def accept(self, visit: PageVisit, form: Form) -> list[Row]:
        """Store the answers, and each item's reaction and viewing. Let the reactions teach."""
        given, needed = self.read_reactions(visit, form), self._reactions_needed(visit)
        if len(given.keys() | visit.state.get("reactions", {})) < needed:
            form.complain(TOO_FEW, "reactions.at_least", count=needed)
        was_watched = form.milliseconds(WATCHED) is not None and self._is_watched(visit)
        rows = super().accept(visit, form)
        if was_watched:
            visit.state.setdefault("seen", {})
        rows += self.store_reactions(visit, given)
        can_be_opened = self._can_open_items(visit.study)
        for side, stored in enumerate(self.lists(visit), start=1):
            listed, replaced = stored["items"], self._met_and_replaced(visit)
            measured = reaction_rows(visit, listed, replaced, self.settings.react)
            measured += viewing_rows(visit, [*listed, *replaced], can_be_opened)
            for row in measured:
                row.list = side
            rows += measured
        self.teach_reactions(visit, visit.run.memory)
        return rows

    def _met_and_replaced(self, visit: PageVisit) -> list[str]:
        """Return the items that came into view or got a reaction, and were then replaced."""
        state = visit.state
        met = state.get("seen", {}).keys() | state.get("reactions", {}).keys()
        met -= set(self.listed_items(visit))
        return [item for item in state.get("earlier", ()) if item in met]

    def items_seen(self, visit: PageVisit) -> Collection[str]:
        """Return the items that came into view. Without a log of views, all count as seen."""
        return visit.state.get("seen", self.listed_items(visit))

    def teach_reactions(self, visit: PageVisit, memory: Memory) -> None:
        """Add the page's reactions so far to this memory. An unseen item is no evidence."""
        if self.settings.learns_reactions:
            passed = self.items_seen(visit) if LIKE in self.settings.react else ()
            teach(memory, visit.state.get("reactions", {}), passed, self._task)

    # Simulating a person.

    def simulate_actions(self, visit: PageVisit, respondent: Respondent) -> Iterator[Action]:
        return timed(self.simulate_browsing(visit, respondent, self.listed_items(visit)))

    def simulate_browsing(
        self, visit: PageVisit, respondent: Respondent, items: Iterable[str]
    ) -> Iterator[Action]:
        """Yield what the person does with these items. Each `ms` is the time that it takes."""
        if not self.takes_actions:
            return
        numbers, is_watched = self.numbers(visit), self._is_watched(visit)
        can_be_opened = is_watched and self._can_open_items(visit.study)
        for item in items:
            number, ms = str(numbers[item]), round(1000 * respondent.seconds_viewing(item, visit))
            if not ms:
                continue
            if is_watched:
                yield Action(VIEW, number, str(ms), ms=ms)
            if can_be_opened and respondent.opens(item, visit):
                yield Action(OPEN, number)
            if self.settings.react and (value := self._simulate_reaction(visit, respondent, item)):
                yield Action(REACT, number, value, ms=0 if is_watched else ms)

    def _simulate_reaction(self, visit: PageVisit, respondent: Respondent, item: str) -> str:
        if RATE not in self.settings.react:
            return respondent.reaction(item, list(self._reaction_values), visit) or ""
        shown, _ = visit.state.get("predictions", {}).get(item, (None, ""))
        entry = Anchor(item, CONTROL if shown is None else ACCURATE, shown or 0.0, shown)
        return as_field_value(respondent.rate(entry, self._task.points, visit))

    def simulate_reactions(self, visit: PageVisit, respondent: Respondent) -> dict[str, str]:
        """Return the fields of as many further reactions as the page demands, and of viewing."""
        given, numbers = visit.state.get("reactions", {}), self.numbers(visit)
        without = [item for item in self.listed_items(visit) if item not in given]
        # Whoever must react to an item that leaves them cold takes the least friendly button.
        coolest = next(reversed(self._reaction_values), "")
        watched = {WATCHED: "0"} if self._is_watched(visit) else {}
        return watched | {
            reaction_field(numbers[item]): self._simulate_reaction(visit, respondent, item)
            or coolest
            for item in without[: max(self._reactions_needed(visit) - len(given), 0)]
        }

    # When the study is loaded and checked.

    @property
    def is_in_rounds(self) -> bool:
        block = self.plan.block_with(self.name)
        return bool(block and block.rounds)

    @cached_property
    def can_be_short(self) -> bool:
        """Whether a person's answers may leave too few items for a list."""
        return can_be_short(self.filters)

    @property
    def filters(self) -> list[Only]:
        """The filters that any of the page's items may have to pass."""
        return filters_of_recommenders(self.recommenders, self.plan)

    @property
    def teaches_itself(self) -> bool:
        """Whether later lists of this step learn from it, so that it may start from nothing."""
        return bool(self.provides) and self.is_in_rounds

    @property
    def needs(self) -> frozenset[str]:
        return super().needs & {RATING_MODEL} if self.teaches_itself else super().needs

    @property
    def displays(self) -> list[str]:
        return [self.settings.display] if self.settings.display else []

    def own_texts(self, written: Mapping[str, Any]) -> dict[str, OwnText]:
        texts = super().own_texts(written)
        texts[NOTE] = allow_any_gaps(texts[NOTE], written)
        return texts

    def measures(self, study: Study) -> Iterator[Measure]:
        yield from reaction_measures(self.name, self.settings)
        if self._records_viewing:
            yield from viewing_measures(self.name, self._can_open_items(study))

    def doubts(self, study: Study) -> Iterator[Finding]:
        settings, by_level = self.settings, self.place.levels_of
        if settings.display:
            yield from display_doubts(self._task, settings)
        for name in settings.idle_display_settings if not by_level.get("display") else ():
            yield name, "It has no effect without a `display`. Remove it."


def timed(actions: Iterable[Action]) -> Iterator[Action]:
    """Turn the time that each simulated action takes into the time since the page was shown."""
    ms = 0
    for action in actions:
        ms += action.ms or 0
        yield action._replace(ms=ms)
