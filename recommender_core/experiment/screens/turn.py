"""A run, as one page of one step sees it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from recommender_core.experiment.content.media import Clip
from recommender_core.experiment.content.texts import Texts
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.timeline import PlacedStep, block_of
from recommender_core.experiment.run import Run


class Player(NamedTuple):
    clip: Clip
    item: str | None
    field: str
    """Where the page notes its plays."""


class ItemView(NamedTuple):
    id: str
    title: str
    description: str
    image: str
    player: Player | None = None


@dataclass(frozen=True, eq=False)
class Page:
    name: str
    placed: PlacedStep
    index: int = 0
    """From 0 within its step."""
    number: int = 1
    """From 1 within its step, or through the study if its screen belongs to a series."""


@dataclass(frozen=True, eq=False)
class Turn:
    study: Study
    run: Run
    page: Page
    levels: Mapping[str, str]
    """Between and within."""
    texts: Texts
    """In the person's language, with this step's own wording."""
    asked_again: frozenset[str] = frozenset()
    """The questionnaires that the study asks more than once."""
    players: dict[tuple[str, str | None], Player] = field(default_factory=dict)
    """Those that the screen's view has asked for."""

    @property
    def name(self) -> str:
        """The step's; each repeat in a block has its own."""
        return self.page.placed.name

    @property
    def state(self) -> dict[str, Any]:
        """This step's own, as JSON. It is kept until the step is over."""
        return self.run.memory.step_states.setdefault(self.name, {})

    def rng(self, purpose: str = "") -> np.random.Generator:
        return self.run.rng(f"{self.name} {purpose}".strip())

    def enter_repeat(self) -> None:
        """Before a page is prepared: let the run know only what this repeat may learn from."""
        plan, placed = self.study.plan, self.page.placed
        block = None
        if placed.repeat and plan.recommending.separate_repeats:
            block = block_of(plan, placed.step.name)
        self.run.memory.enter_repeat(block, placed.repeat)

    def note_drawn(self, items: Iterable[str]) -> None:
        """Say which items this step shows, for later steps and for a study that is edited."""
        earlier = self.run.memory.items_by_step.get(self.name, [])
        self.run.memory.items_by_step[self.name] = list(dict.fromkeys([*earlier, *items]))

    def item_view(self, item: str) -> ItemView:
        catalogue, language = self.study.catalogue, self.texts.language
        title, description = catalogue.title(item, language), catalogue.description(item, language)
        clip = self.study.clip_of(item, language)
        player = self.player(clip.name, item) if clip else None
        return ItemView(item, title, description or "", catalogue.image(item) or "", player)

    def player(self, clip: str, item: str | None = None) -> Player:
        made = Player(self.study.clips[clip], item, f"played_{len(self.players) + 1}")
        return self.players.setdefault((clip, item), made)
