"""Collecting each distinct page of a study, and saying who sees it."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from recommender_core.experiment.plan.assignment import Cell, cells_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.records import ACTIVE
from recommender_core.experiment.screens.debrief.exit import EXIT
from recommender_core.experiment.screens.debrief.way_back import settle_as_example
from recommender_core.experiment.screens.run import Run
from recommender_core.tools.preview.excerpts import Excerpt, excerpt_of, parsed
from recommender_core.tools.preview.walking import cells_to_walk, other_versions, walk

_CLOSED = {
    "missing_id": "the link has no ID",
    "took_part": "took part before",
    "started": "took part before, and came back",
    "full": "all places are taken",
    "not_open": "the study is not open",
}


@dataclass
class Shot:
    page: Any
    note: str = ""
    """Which version of its step it is."""
    step: str = ""
    index: int = 0
    """Of the page within its step."""
    task: str = ""
    """What a participant does there."""
    cut: int = 0
    """How many more items on the page are asked about in the same words."""
    levels: list[Cell] = field(default_factory=list)
    seen_by: str = ""
    """The conditions that see it; empty when all do."""


def screens_in(procedure: Procedure, renderer: Renderer, language: str) -> list[Shot]:
    """In the study's order. Pages that differ only in their items stand once."""
    collector = _Collector(procedure, renderer, language)
    for cell in cells_to_walk(procedure):
        collector.add_way(cell)
    steps = [*(step.name for step in procedure.sequence.steps), EXIT]
    factors = {name: factor.levels for name, factor in procedure.study.plan.factors.items()}
    for shot in collector.shots.values():
        shot.seen_by = conditions_in_words(shot.levels, factors)
    return sorted(collector.shots.values(), key=lambda shot: (steps.index(shot.step), shot.index))


def notices_in(procedure: Procedure, renderer: Renderer, language: str) -> list[Shot]:
    texts = procedure.study.texts[language]
    return [
        Shot(parsed(renderer.notice(texts, reason, panel=procedure.study.panel)), note)
        for reason, note in _CLOSED.items()
    ]


def conditions_in_words(met: Sequence[Cell], factors: Mapping[str, Sequence[str]]) -> str:
    """By factor where that is exact, and otherwise cell by cell."""
    names = [name for name in factors if name in met[0]]
    cells = dict.fromkeys(tuple(levels[name] for name in names) for levels in met)
    present = {n: [level for level in factors[n] if any(m[n] == level for m in met)] for n in names}
    if len(cells) == len(cells_of(present)):
        partial = [name for name in names if len(present[name]) < len(factors[name])]
        return ", ".join(f"{name} = {' or '.join(present[name])}" for name in partial)
    return "; ".join(", ".join(map(" = ".join, zip(names, cell, strict=True))) for cell in cells)


class _Collector:
    def __init__(self, procedure: Procedure, renderer: Renderer, language: str) -> None:
        self.procedure, self.renderer, self.language = procedure, renderer, language
        self.shots: dict[object, Shot] = {}
        self._excerpts: dict[str, Excerpt] = {}

    def add_way(self, cell: Cell) -> None:
        said: dict[str, set[str]] = {}
        for run in walk(self.procedure, self.language, cell):
            screen, turn = self.procedure.at(run)
            task = screen.describe() if run.person.status == ACTIVE else ""
            so_far = said.setdefault(turn.name, set())
            for note, version in self._versions(run):
                excerpt = self._excerpt(version)
                if turn.page.index and excerpt.wording <= so_far:
                    continue
                so_far |= excerpt.wording
                displays = tuple(screen.displays) if excerpt.page.find(class_="drawing") else ()
                key = screen.name, task, displays, excerpt.wording, excerpt.particulars
                shot = Shot(excerpt.page, note, screen.name, turn.page.index, task, excerpt.cut)
                self.shots.setdefault(key, shot).levels.append(dict(turn.levels))

    def _versions(self, run: Run) -> list[tuple[str, Run]]:
        others = list(other_versions(self.procedure, run))
        is_worded_by_group = any(note.startswith("worded") for note, _ in others)
        return others if is_worded_by_group else [("", run), *others]

    def _excerpt(self, run: Run) -> Excerpt:
        shown = deepcopy(run)
        shown.memory["token"] = "0"  # It is in the page, and differs between the arms.
        if shown.person.status != ACTIVE:
            settle_as_example(shown, self.procedure.study.panel)
        html = self.renderer.screen(self.procedure, shown)
        if html not in self._excerpts:
            catalogue = self.procedure.study.catalogue
            titles = [catalogue.title(item, self.language) for item in run.items_drawn]
            self._excerpts[html] = excerpt_of(html, titles)
        return self._excerpts[html]
