"""A PageVisit is one participant's stay on one page. It is all that a screen knows of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from recommender_core.experiment.content.media import Captions, Clip
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.timeline import PlacedStep
from recommender_core.experiment.run import Run

UNSTORED = "unstored"
"""A step that shows its page again keeps what was entered under this key of its state."""


class MediaPlayer(NamedTuple):
    """A MediaPlayer plays one file of sound or video on a page."""

    clip: Clip
    item: str | None
    """The item that the file belongs to, or None if the page shows the file on its own."""
    number: int
    """Its place among the page's players, from 1."""
    captions: tuple[Captions, ...] = ()

    @property
    def field(self) -> str:
        """The name of the hidden field in which the page notes each play."""
        return f"played_{self.number}"


@dataclass(frozen=True, eq=False)
class Page:
    """A Page is one of the pages of a step. It is the same for all participants."""

    name: str
    placed: PlacedStep
    index: int = 0
    """Its place within its step, from 0."""
    number: int = 1
    """Its place from 1: within its step, or through the study if its screen has a `series`."""


@dataclass(frozen=True, eq=False)
class PageVisit:
    """A PageVisit brings together a study, a participant's run and the page that they are on."""

    study: Study
    run: Run
    page: Page
    levels: Mapping[str, str]
    """The participant's level of each factor on this page, both between and within."""
    texts: Texts
    """The texts in the participant's language, with this step's own wording."""
    asked_again: frozenset[str] = frozenset()
    """The questionnaires that the study asks more than once."""

    @property
    def name(self) -> str:
        """The step's name. Each repeat in a block has its own, such as `offer.2`."""
        return self.page.placed.name

    @property
    def state(self) -> dict[str, Any]:
        """The step's own notes on this participant. They are kept as JSON until the step ends."""
        return self.run.memory.step_states.setdefault(self.name, {})

    def rng(self, purpose: str = "") -> np.random.Generator:
        """Return a generator that gives the same draws for this participant, step and purpose."""
        return self.run.rng(f"{self.name} {purpose}".strip())

    def declared_measures(self) -> set[str]:
        """Return what the step stores in the table `measures` at any of its levels, by name."""
        step = self.page.placed.step.name
        return {
            measure.name.removeprefix(f"{step}.")
            for measure in self.study.plan.measures
            if measure.step == step and measure.source == "measures"
        }

    def redraw(self) -> None:
        """Have the screen's `prepare` called again, and the page's fragment sent anew."""
        self.run.memory.wants_redraw = True
        self.run.memory.redraws += 1

    def note_drawn(self, items: Iterable[str]) -> None:
        """Note that this step shows these items.

        Later steps can then avoid them, and an edit that removes one of them is noticed.
        """
        by_step = self.run.memory.items_by_step
        by_step[self.name] = list(dict.fromkeys([*by_step.get(self.name, []), *items]))

    def items_of_other_steps(self) -> set[str]:
        """Return the items that the steps before this one have drawn to show."""
        items: set[str] = set()
        for step, drawn in self.run.memory.items_by_step.items():
            if step != self.name:
                items.update(drawn)
        return items

    def item_players(self, items_on_page: Sequence[str]) -> list[MediaPlayer]:
        """Return one player for each of these items that has sound or video."""
        players: list[MediaPlayer] = []
        for item in dict.fromkeys(items_on_page):
            clip = self.study.clip_of(item, self.texts.language)
            if clip:
                players.append(MediaPlayer(clip, item, number=len(players) + 1))
        return players
