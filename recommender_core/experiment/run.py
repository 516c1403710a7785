"""A Run holds everything that is known about one participant between two pages.

It has two halves. `person` is their row in the table `participants`, which is exported. `memory`
is what later pages need to know of earlier ones. It is stored as JSON and never exported.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self, TypedDict

import numpy as np

from recommender_core.experiment.records import Participant
from recommender_core.models.random_draws import generator_for
from recommender_core.models.recommenders.participant import Profile

ChoiceMade = list[Any]
"""A pair: the IDs of the items that were offered, and the ID of the one that was chosen."""
AnswersByName = dict[str, float | str]
# Each item in `Memory.reactions` has one of these.
LIKE = "like"
DISLIKE = "dislike"
FAVOURITE = "favourite"
PASSED = "passed"
"""The item came into view beside a like button, and got no reaction."""
_LEARNED_BY_NAME = ("ratings", "answers", "reactions", "list_ratings")
"""These dictionaries of a Memory are kept apart between a block's repeats, as its choices are."""


class WayBack(TypedDict):
    """A WayBack says how a participant who has left the study returns to their panel."""

    type: str
    """The kind of panel, such as `prolific`."""
    name: str
    """What the last page calls the panel. It may be empty."""
    address: str
    """Where the last page's button leads. It is empty if the panel takes a code instead."""


class BlockState(TypedDict):
    """A BlockState keeps the repeats of a block from learning from each other."""

    block: str
    """The name of the block's first step."""
    repeat: int
    """The repeat that the participant is in, counted from 1."""
    before: dict[str, Any]
    """What they had told the study when they entered the block, by the Memory's field. Choices are
    only ever added, so of those it holds the count."""
    aside: dict[str, Any]
    """What they told the block's finished repeats, by the Memory's field."""


@dataclass
class Memory:
    """A Memory holds what later pages need to know of a participant's earlier ones.

    To add a field, give it a default, so that runs which are already stored still open, and a
    value that JSON can hold.
    """

    # How the participant arrived.

    forced_levels: dict[str, str] = field(default_factory=dict)
    """The levels that a test session or a preview demands, by factor."""
    uses_panel: bool = True
    """Whether the participant is sent back to a panel at the end."""
    id_parameter: str | None = None
    """The parameter of the link that held their ID. None stands for the panel's usual one."""
    told_of_recording: bool = False
    """Whether their consent page said that time out of focus and pasting are recorded."""
    told_of_viewing: bool = False
    """Whether it said that what comes into view, and what is opened, is recorded."""

    # Where they are.

    cell: dict[str, str] = field(default_factory=dict)
    """The assigned level of each between factor and order. It is empty before assignment."""
    branches_taken: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each step that was met, such as `offer.2`, the answers that it went by."""
    pages_sent: int = 0
    """How many submissions have been accepted."""
    fixed_token: str | None = None
    """The current page's token, if it is something other than `pages_sent`."""
    has_basic_page: bool = False
    """Whether the page that is open in their browser is a basic one, until it is submitted.

    A basic page uses the options' own names as their values, cannot ask the participant to check
    their answers, and was not timed. Only `migrations` sets this.
    """
    prepared_page: str | None = None
    """The name of the latest page whose stimuli have been drawn."""
    wants_redraw: bool = False
    """Whether an action has changed what that page should show, and that is not drawn yet."""
    redraws: int = 0
    """How often actions have asked for that. A browser that has another count is out of date."""
    actions_taken: int = 0
    """How many actions have been stored on the current page."""
    last_actions: dict[str, int] = field(default_factory=dict)
    """The count of the last of them from each sender, which is one loading of the page."""
    last_step: str | None = None
    """The latest step of which they have submitted a page, such as `offer.2`."""
    structure: str | None = None
    """A hash of their cell's pages when they last submitted one. It reveals harmful edits."""
    failure: str | None = None
    """Why the current page could not be made. While this is set, the participant is paused."""
    step_states: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What each step that is under way has noted for itself, by the step's name."""
    block: BlockState | None = None
    """The state of the block that they are in, if its repeats are kept apart."""
    way_back: WayBack | None = None
    """How they return to their panel. It is set when they leave the study."""

    # What they have told the study. Recommenders learn from the first five.

    choices: list[ChoiceMade] = field(default_factory=list)
    """Their choices in `choices` steps, and their picks that teach, in the order made."""
    ratings: dict[str, float] = field(default_factory=dict)
    """Their ratings by item, except those beside a prediction in an `anchors` step."""
    list_ratings: dict[str, float] = field(default_factory=dict)
    """Those of the ratings that were reactions to a list, on a scale from -1 to 1."""
    reactions: dict[str, str] = field(default_factory=dict)
    """Their latest reaction that teaches, by item: LIKE, DISLIKE, FAVOURITE or PASSED."""
    answers: AnswersByName = field(default_factory=dict)
    """The latest answer to each question that is not about one item, and the scale scores."""
    scores: dict[str, float] = field(default_factory=dict)
    """The scale scores, with a name of its own for each time that a questionnaire is asked."""
    list_picks: dict[str, str] = field(default_factory=dict)
    """The item that they picked from each step's list."""

    # What they have been shown.

    items_by_step: dict[str, list[str]] = field(default_factory=dict)
    """The items that each step has drawn to show."""
    recommenders_met: list[str] = field(default_factory=list)
    """The recommenders whose output they have seen, in the order met."""
    lists_met: dict[str, list[str]] = field(default_factory=dict)
    """For each step in the order met, the recommender behind each list from left to right."""
    anchored_items: list[str] = field(default_factory=list)
    """The items that `anchors` steps have drawn for them to rate, with the controls."""
    anchors_dealt: dict[str, list[str]] = field(default_factory=dict)
    """The kinds of prediction that each step's items got, such as `accurate`."""

    unknown: dict[str, Any] = field(default_factory=dict)
    """The stored entries that no field above takes. They are saved again unchanged."""

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        """Build a Memory from decoded JSON, whose lists and dictionaries it takes over."""
        memory = cls()
        for key, value in stored.items():
            if key in _FIELD_OF_KEY:
                setattr(memory, _FIELD_OF_KEY[key], value)
            else:
                memory.unknown[key] = value
        if _BLOCK_KEY in memory.step_states:
            memory.step_states = dict(stored["steps"])
            memory.block = stored["steps"][_BLOCK_KEY]
            del memory.step_states[_BLOCK_KEY]
        return memory

    def to_stored(self) -> dict[str, Any]:
        """Return what `from_stored` reads, ready for `json.dumps`."""
        stored = {key: getattr(self, name) for key, name in _FIELD_OF_KEY.items()}
        if self.block:
            stored["steps"] = {**self.step_states, _BLOCK_KEY: self.block}
        return self.unknown | stored

    def learn_favourites(self, items: Iterable[str]) -> None:
        """Note that the participant has named these items as their favourites."""
        self.reactions.update(dict.fromkeys(items, FAVOURITE))

    def forget_answers(self) -> None:
        """Forget all that the participant has told the study."""
        for name in (*_LEARNED_BY_NAME, "choices", "scores", "list_picks", "branches_taken"):
            getattr(self, name).clear()

    def items_with(self, *reactions: str) -> tuple[str, ...]:
        """Return the items that have one of these reactions."""
        return tuple(item for item, reaction in self.reactions.items() if reaction in reactions)

    def enter_repeat(self, block: str | None, repeat: int) -> None:
        """Keep what one repeat of a block has learned from the block's other repeats.

        In a repeat, the choices, ratings, reactions and answers are those from before the block
        and from this repeat. After the block, where `block` is None, they are all there.
        """
        state = self.block
        if state and (state["block"], state["repeat"]) != (block, repeat):
            self._set_repeat_aside(state)
            state["repeat"] = repeat
        if state and state["block"] != block:
            self.choices.extend(state["aside"]["choices"])
            for name in _LEARNED_BY_NAME:
                getattr(self, name).update(state["aside"][name])
            self.block = None
        if block and self.block is None:
            before: dict[str, Any] = {name: dict(getattr(self, name)) for name in _LEARNED_BY_NAME}
            before["choices"] = len(self.choices)
            aside: dict[str, Any] = {"choices": [], "ratings": {}}
            self.block = BlockState(block=block, repeat=repeat, before=before, aside=aside)

    def _set_repeat_aside(self, state: BlockState) -> None:
        """Go back to what was known before the block, and keep the rest for after it."""
        before, aside = state["before"], state["aside"]
        aside["choices"].extend(self.choices[before["choices"] :])
        del self.choices[before["choices"] :]
        for name in _LEARNED_BY_NAME:
            earlier = aside.get(name, {})
            aside[name] = earlier | getattr(self, name)
            setattr(self, name, dict(before.get(name, {})))
            if name == "reactions":  # Passing an item over does not undo a like in another repeat.
                aside[name] |= {i: each for i, each in earlier.items() if aside[name][i] == PASSED}


_BLOCK_KEY = "the block"
"""The JSON holds `Memory.block` among the steps' states, under a name that no step can have."""
_OTHER_KEYS = {
    "forced_levels": "forced",
    "uses_panel": "prolific",
    "pages_sent": "sent",
    "fixed_token": "token",
    "prepared_page": "prepared",
    "last_step": "noted",
    "step_states": "steps",
    "items_by_step": "drawn",
    "recommenders_met": "met",
    "lists_met": "lists",
    "anchored_items": "anchored",
    "anchors_dealt": "dealt",
}
"""The fields whose key in the JSON is not their name. Databases hold these keys, so they stay."""
_FIELD_OF_KEY = {
    _OTHER_KEYS.get(name, name): name
    for name in Memory.__dataclass_fields__
    if name not in ("block", "unknown")
}


@dataclass
class Run:
    """A Run is one participant's way through a study."""

    person: Participant
    memory: Memory = field(default_factory=Memory)

    def rng(self, purpose: str) -> np.random.Generator:
        """Return a generator that gives the same draws for this participant and purpose."""
        return generator_for(self.person.seed, purpose)

    @property
    def cell(self) -> dict[str, str]:
        """The assigned level of each between factor and order. It is empty before assignment."""
        return self.memory.cell

    @property
    def failure(self) -> str | None:
        """The reason why the participant is paused, if they are."""
        return self.memory.failure

    @property
    def token(self) -> str:
        """The word that a submission must carry. It changes each time, so none counts twice."""
        return self.memory.fixed_token or str(self.memory.pages_sent)

    def count_page(self) -> None:
        """Note that a submission was accepted, and forget what held for its page alone."""
        self.memory.pages_sent += 1
        self.memory.fixed_token = None
        self.memory.has_basic_page = False
        self.memory.actions_taken = 0
        self.memory.last_actions = {}

    @property
    def items_drawn(self) -> set[str]:
        """The items that any step has drawn to show."""
        return set().union(*self.memory.items_by_step.values())

    @property
    def items_rated(self) -> set[str]:
        """The items that have been rated to teach the recommenders, in any repeat of a block."""
        rated = set(self.memory.ratings)
        if self.memory.block:
            rated.update(self.memory.block["aside"]["ratings"])
        return rated

    @property
    def own_items(self) -> set[str]:
        """The items that were chosen, rated or reacted to.

        What was picked from a list or reacted to in another repeat of a block is left out. That is
        an outcome which the study compares with this repeat's, so it must not shape this one.
        """
        memory = self.memory
        own = {item for _, item in memory.choices}
        own.update(memory.ratings, memory.anchored_items)
        own.update(memory.items_with(LIKE, DISLIKE, FAVOURITE))
        if memory.block:
            aside = memory.block["aside"]
            own |= {item for _, item in aside["choices"]} - set(memory.list_picks.values())
            own |= aside["ratings"].keys() - aside.get("list_ratings", {}).keys()
        return own

    @property
    def profile(self) -> Profile:
        """A copy of all that a recommender may know of the participant."""
        memory = self.memory
        return Profile(
            choices=tuple((tuple(offered), chosen) for offered, chosen in memory.choices),
            ratings=dict(memory.ratings),
            answers=dict(memory.answers),
            group=self.person.group,
            likes=memory.items_with(LIKE, FAVOURITE),
            dislikes=memory.items_with(DISLIKE),
            favourites=memory.items_with(FAVOURITE),
            passed=memory.items_with(PASSED),
            list_ratings=dict(memory.list_ratings),
        )
