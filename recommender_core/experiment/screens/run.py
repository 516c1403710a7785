"""One participant's way through a study."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recommender_core.experiment.records import Participant
from recommender_core.models.choice.choice_sets import generator_for
from recommender_core.models.recommenders import Profile

PlacesHeld = Callable[[str], Mapping[str, float]]
"""For a stratum: how many are expected to finish, by cell name."""
_BLOCK = "the block"
"""The key of a block's own state among those of the steps. No step can have this name."""


@dataclass
class Run:
    person: Participant
    memory: dict[str, Any] = field(default_factory=dict)
    """What later screens need, as JSON. Read it through the properties below."""

    def __post_init__(self) -> None:
        by_step = ("steps", "drawn", "lists", "list_picks", "dealt")
        for key in ("cell", "ratings", "answers", "scores", *by_step):
            self.memory.setdefault(key, {})
        for key in ("choices", "met"):
            self.memory.setdefault(key, [])

    def rng(self, purpose: str) -> np.random.Generator:
        return generator_for(self.person.seed, purpose)

    @property
    def pages_sent(self) -> int:
        return self.memory.get("sent", 0)

    @property
    def token(self) -> str:
        """Names the page that may be submitted now, so that no page counts twice."""
        return self.memory.get("token") or str(self.pages_sent)

    def count_page(self) -> None:
        self.memory["sent"] = self.pages_sent + 1
        self.memory.pop("token", None)

    @property
    def cell(self) -> dict[str, str]:
        """The assigned level of each between factor and order; empty before assignment."""
        return self.memory["cell"]

    @property
    def states(self) -> dict[str, dict[str, Any]]:
        """Of the steps under way, by name."""
        return self.memory["steps"]

    @property
    def choices(self) -> list[list[Any]]:
        """Pairs of the IDs shown and the ID picked."""
        return self.memory["choices"]

    @property
    def ratings(self) -> dict[str, float]:
        """Those given with no prediction beside them."""
        return self.memory["ratings"]

    @property
    def answers(self) -> dict[str, float | str]:
        """The latest answer to each question that is not about one item, and the scale scores."""
        return self.memory["answers"]

    @property
    def scores(self) -> dict[str, float]:
        """Scale scores, named apart where a questionnaire is asked more than once."""
        return self.memory["scores"]

    @property
    def drawn(self) -> dict[str, list[str]]:
        """The items that each step has drawn to show, by the step's name."""
        return self.memory["drawn"]

    @property
    def items_drawn(self) -> set[str]:
        return {item for items in self.drawn.values() for item in items}

    @property
    def recommenders_met(self) -> list[str]:
        return self.memory["met"]

    @property
    def lists_met(self) -> dict[str, list[str]]:
        """By step, in the order met: the recommender behind each list, from left to right."""
        return self.memory["lists"]

    @property
    def list_picks(self) -> dict[str, str]:
        """By step: the item picked from its list. No recommender learns from these."""
        return self.memory["list_picks"]

    @property
    def anchors_dealt(self) -> dict[str, list[str]]:
        """By step: the kinds of prediction that its items got, such as `accurate`."""
        return self.memory["dealt"]

    @property
    def failure(self) -> str | None:
        """Why the current page could not be made."""
        return self.memory.get("failure")

    @property
    def items_rated(self) -> set[str]:
        """Those rated with no prediction beside them, in any repeat."""
        return {*self.ratings, *self._set_aside["ratings"]}

    @property
    def own_items(self) -> set[str]:
        """All that the person has picked in a choice set or rated, in any repeat."""
        picks = {picked for _, picked in (*self.choices, *self._set_aside["choices"])}
        return {*picks, *self.items_rated, *self.memory.get("anchored", ())}

    @property
    def _set_aside(self) -> dict[str, Any]:
        """What the person told the finished repeats of the block that they are in."""
        return self.states.get(_BLOCK, {}).get("aside", {"choices": [], "ratings": {}})

    def enter_repeat(self, block: str | None, repeat: int) -> None:
        """Keep what one repeat of a block has learned from the block's other repeats.

        In a repeat, `choices`, `ratings` and `answers` hold what came before the block and what
        this repeat has added. After the block, where `block` is None, they hold everything.
        """
        state = self.states.get(_BLOCK)
        if state and (state["block"], state["repeat"]) != (block, repeat):
            self._set_repeat_aside(state)
            state["repeat"] = repeat
        if state and state["block"] != block:
            self.choices.extend(state["aside"]["choices"])
            self.ratings.update(state["aside"]["ratings"])
            self.answers.update(state["aside"]["answers"])
            del self.states[_BLOCK]
        if block and _BLOCK not in self.states:
            self.states[_BLOCK] = {
                "block": block,
                "repeat": repeat,
                "before": {
                    "choices": len(self.choices),
                    "ratings": dict(self.ratings),
                    "answers": dict(self.answers),
                },
                "aside": {"choices": [], "ratings": {}, "answers": {}},
            }

    def _set_repeat_aside(self, state: dict[str, Any]) -> None:
        """Go back to what was known before the block, and keep the rest for after it."""
        before, aside = state["before"], state["aside"]
        aside["choices"] += self.choices[before["choices"] :]
        del self.choices[before["choices"] :]
        for kind in ("ratings", "answers"):
            aside[kind] |= self.memory[kind]
            self.memory[kind] = dict(before[kind])

    @property
    def profile(self) -> Profile:
        return Profile(
            choices=tuple((tuple(shown), picked) for shown, picked in self.choices),
            ratings=dict(self.ratings),
            answers=dict(self.answers),
            group=self.person.group,
        )
