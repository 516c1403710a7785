"""Define what a study writes for a `list` step, and say what those settings do."""

from typing import Literal, Self

from pydantic import Field, model_validator

from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import RECOMMENDER, Plan
from recommender_core.experiment.prose import continued, so_many
from recommender_core.experiment.screens.parts.item_notes import (
    Note,
    note_facts,
)
from recommender_core.experiment.screens.parts.picks import (
    question_facts,
)
from recommender_core.experiment.screens.parts.playback import seconds_to_play
from recommender_core.experiment.screens.parts.reactions import RATE, ReactionSettings
from recommender_core.experiment.screens.parts.recommended_lists import (
    can_be_short,
    filters_of_recommenders,
    fresh_facts,
    named_or_only_recommender,
    needs_of_recommenders,
    source_facts,
)
from recommender_core.experiment.screens.parts.shelves import (
    MAX_SHELVES,
    RecommenderName,
    Shelf,
    shelf_facts,
)
from recommender_core.experiment.screens.parts.viewing import viewing_facts
from recommender_core.experiment.steps import Activity, Ask
from recommender_core.files.settings import Names, Wording
from recommender_core.models.recommenders.filters import Only

CAROUSELS = "carousels"
MAX_BATCHES = 20
_LAYOUTS_IN_WORDS = {
    "rows": "one below the other",
    "grid": "in a grid",
    "feed": "in a feed, as one column of large cards",
    CAROUSELS: "in a horizontally scrolling row",
}


class ListSettings(ReactionSettings):
    """These are the settings of a `list` step."""

    recommender: RecommenderName = None
    """By default it is the level of the factor `recommender`, or the study's only recommender."""
    length: int = Field(5, ge=1, le=30)
    """The list has so many items, or each of its shelves has."""
    layout: Literal["rows", "grid", "feed", "carousels"] = "rows"
    shelves: tuple[Shelf, ...] = Field((), max_length=MAX_SHELVES)
    """The layout `carousels` has one titled row for each of these. Other layouts have none."""
    fresh: bool = False
    """Leave out every item that an earlier step has shown to the person."""
    note: Note = {}
    """This line goes under each item. Its gaps are {because}, {match} or a catalogue's column."""
    pick: Literal[False, True, "optional"] = False
    """The person picks one item. If "optional", they may pick none."""
    ask_each: Names = ()
    """These questionnaires are asked under each item."""
    ask: Names = ()
    """These questionnaires are asked below the list."""
    title: Wording = {}
    intro: Wording = {}
    question: Wording = {}
    """This question stands above the pick."""
    controls: Names = ()
    """These questionnaires stand beside the list. Changing an answer redraws it."""
    more: int = Field(0, ge=0, le=MAX_BATCHES)
    """A feed gets so many further batches as the person scrolls, each from the profile so far."""

    follows_factor = ("recommender",)
    activity = Activity("see", "list of recommendations")

    @model_validator(mode="after")
    def _check_that_the_list_may_change(self) -> Self:
        if self.more and self.layout != "feed":
            raise ValueError('Only a feed has `more`. Add layout = "feed", or remove it.')
        if self.can_change and self.ask_each:
            raise ValueError(
                "The items of a list with `controls` or `more` come and go, so it cannot have "
                "`ask_each`. Use `react`, or ask in a later step."
            )
        if self.can_change and seconds_to_play(self):
            raise ValueError("A list with `controls` or `more` cannot demand `listen`. Remove one.")
        if self.learn and not (self.react or self.pick):
            raise ValueError("There is nothing to `learn` from. Add `react` or `pick`.")
        return self

    @property
    def can_change(self) -> bool:
        """Whether the list can change while its page is open."""
        return bool(self.controls or self.more)

    @property
    def is_endless(self) -> bool:
        """Whether scrolling brings a feed's next batch. It must not push an answer out of reach."""
        picks_below = self.may_decline or (self.pick and RATE in self.react)
        return not (self.ask or picks_below)

    @property
    def asks(self) -> list[Ask]:
        controls = [Ask(name, is_control=True) for name in self.controls]
        per_item = [Ask(name, per_item=True) for name in self.ask_each]
        return controls + per_item + [Ask(name) for name in self.ask]

    def learns_pick(self, is_in_rounds: bool) -> bool:
        return bool(self.pick) and (is_in_rounds if self.learn is None else self.learn)

    @property
    def provides(self) -> tuple[str, ...]:
        picks = ("choices",) if self.learns_pick(is_in_rounds=False) else ()
        return (*super().provides, *picks)

    @property
    def may_decline(self) -> bool:
        return self.pick == "optional"

    @property
    def shelves_shown(self) -> tuple[Shelf, ...]:
        """The shelves, if the layout has any. So a factor can vary the layout alone."""
        return self.shelves if self.layout == CAROUSELS else ()

    @property
    def most_items(self) -> int:
        """The number of items on the page. A shelf's filter may leave it with fewer."""
        return self.length * max(len(self.shelves_shown), 1 + self.more)

    @property
    def first_items(self) -> int:
        """The number of items before anyone scrolls for more."""
        return self.most_items // (1 + self.more)

    def recommender_of(self, shelf: Shelf, plan: Plan) -> list[str]:
        """Return the shelf's recommender, or nothing if neither it nor the step names one."""
        return named_or_only_recommender(shelf.recommender or self.recommender, plan)

    def recommenders(self, plan: Plan) -> list[str]:
        if not self.shelves_shown:
            return named_or_only_recommender(self.recommender, plan)
        names = (name for shelf in self.shelves for name in self.recommender_of(shelf, plan))
        return list(dict.fromkeys(names))

    def filters(self, plan: Plan) -> list[Only]:
        """Return the filters that any of the page's items may have to pass."""
        of_shelves = [shelf.only for shelf in self.shelves_shown]
        return [*filters_of_recommenders(self.recommenders(plan), plan), *of_shelves]

    def needs(self, plan: Plan) -> frozenset[str]:
        return needs_of_recommenders(self.recommenders(plan), plan) | self.reaction_needs

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        listed = n.some_items(self.length, "recommended")
        shelves = self.shelves_shown
        task = f"{t.see} a list of {listed}"
        layout = f"The {n.items} {t.are} shown {_LAYOUTS_IN_WORDS[self.layout]}."
        if shelves:
            task = f"{t.see} {so_many(len(shelves), 'titled row')} of up to {listed}"
            layout = f"Each row {t.can} be scrolled horizontally."
        with_own_source = [shelf for shelf in shelves if shelf.recommender]
        source = source_facts(n, named_or_only_recommender(self.recommender, n.plan))
        if with_own_source and source:
            where = f"Where a row {t.has} no recommender of its own"
            source = {RECOMMENDER: f"{where}, {continued(source[RECOMMENDER])}"}
        facts: Facts = {
            TASK: task,
            "layout": Unremarkable(layout) if self.layout == "rows" else layout,
            **shelf_facts(n, shelves),
            **({} if shelves and len(with_own_source) == len(shelves) else source),
            **fresh_facts(n, self.fresh),
            **note_facts(n, self.note),
            "pick": Unremarkable(f"Participants {t.are} not asked to pick any."),
        }
        if self.may_decline:
            facts["pick"] = f"Participants {t.can} pick one of the {n.items} or decline them all."
        elif self.pick:
            facts["pick"] = f"Participants {t.have} to pick one of the {n.items}."
        if self.pick:
            facts |= question_facts(n, "recommendations.question", self.question)
        if self.pick and self.learn is not None:
            effect = (
                f"{t.enters} their profile" if self.learn else f"{t.has} no effect on later lists"
            )
            facts["learn_pick"] = f"The pick {effect}."
        elif self.pick and n.plan.has_rounds:
            facts["learn_pick"] = f"In rounds, a pick {t.enters} their profile."
        if self.more:
            batches = so_many(self.more, "further batch", "further batches")
            when = f"As they {t.scroll}" if self.is_endless else "At the press of a button"
            facts["more"] = (
                f"{when}, up to {batches} "
                f"of as many {n.items} {t.are} added, each made from their profile so far."
            )
        facts["controls"] = Unremarkable(f"The list {t.has} no controls.")
        if self.controls:
            facts["controls"] = (
                f"Beside the list, participants {t.can} adjust {n.topics(self.controls)}, and each "
                f"change {t.leads} to the list being made anew. All measures {t.refer} to the last "
                "list."
            )
        if can_be_short(self.filters(n.plan)):
            facts["short"] = (
                f"A participant's filter {t.can} make a list shorter, or leave it empty."
            )
        facts |= self.reaction_facts(n) | viewing_facts(n)
        facts["ask_each"] = n.questions(f"Under each {n.item}", self.ask_each)
        facts["ask"] = n.questions("Below the list", self.ask)
        return facts | self.item_facts(n)
