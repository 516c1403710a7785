"""Collect the distinct pages of a study, cut each down to its wording, and say who sees it.

An ethics board needs each wording once. So pages that differ only in their items stand once, and
so do the questions that a page repeats for each of its items.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bs4 import BeautifulSoup, Tag

from recommender_core.experiment.narrator import TASK, Narrator, Unremarkable
from recommender_core.experiment.plan.cells import Cell, cells_of
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.experiment.prose import PRESENT
from recommender_core.experiment.records import ACTIVE
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.debrief.exit import EXIT
from recommender_core.experiment.screens.parts.way_back import set_example_way_back
from recommender_core.experiment.screens.screen import Screen
from recommender_core.tools.preview.example_participant import (
    cells_to_show,
    example_runs,
    versions_of_page,
)

_FACTS_ON_THE_LOOK = ("layout", "card.facts", "card.lines", "card.cover", "badge")
_NO_ANSWER = "no answer"
_REASONS_TO_TURN_AWAY = {
    "missing_id": "the link has no ID",
    "took_part": "took part before",
    "started": "took part before, and came back",
    "full": "all places are taken",
    "not_open": "the study is not open",
}


@dataclass
class PreviewPage:
    """A PreviewPage is one page as the preview shows it."""

    html: Any
    """The page, as BeautifulSoup has parsed it."""
    note: str = ""
    """Which version of the page it is, such as "after a wrong answer"."""
    step: str = ""
    index: int = 0
    """The page's position within its step, from 0."""
    task: str = ""
    """What a participant does there."""
    repeats_cut: int = 0
    """How many more items the page asks about in the same words."""
    levels: list[Cell] = field(default_factory=list)
    """The levels of each example participant who met the page."""
    seen_by: str = ""
    """The conditions that see the page, in words. It is empty if all do."""


class _Excerpt(NamedTuple):
    """An _Excerpt is a page without its repeats, and what tells it from other pages."""

    html: Any
    wording: frozenset[str]
    particulars: tuple[str, ...]
    """The page's own images and numbers, which tell it from a page in the same words."""
    repeats_cut: int
    has_drawing: bool


def distinct_pages(procedure: Procedure, renderer: Renderer, language: str) -> list[PreviewPage]:
    """Return the distinct pages of all cells, in the study's order."""
    collector = _PageCollector(procedure, renderer, language)
    paths = cells_to_show(procedure)
    for cell in paths:
        collector.add_pages_of(cell)
    pages = list(collector.pages.values())
    plan = procedure.study.plan
    for page in pages:
        factors = {name: factor.levels for name, factor in plan.factors.items()}
        for name in _answers_that_matter(page.levels, paths, plan):
            factors[name] = (*plan.branches[name].levels, _NO_ANSWER)
        page.seen_by = _conditions_in_words(page.levels, factors)
    steps = [*(step.name for step in procedure.sequence.steps), EXIT]
    return sorted(pages, key=lambda page: (steps.index(page.step), page.index))


def notice_pages(procedure: Procedure, renderer: Renderer, language: str) -> list[PreviewPage]:
    """Return the pages that people see who are turned away at the door."""
    study = procedure.study
    pages = []
    for reason, note in _REASONS_TO_TURN_AWAY.items():
        html = renderer.notice(study, language, reason)
        pages.append(PreviewPage(_parse_and_disarm(html), note))
    return pages


class _PageCollector:
    """A _PageCollector gathers the pages of one language, cell by cell."""

    def __init__(self, procedure: Procedure, renderer: Renderer, language: str) -> None:
        self._procedure = procedure
        self._renderer = renderer
        self._language = language
        self._excerpts_by_html: dict[str, _Excerpt] = {}
        self.pages: dict[object, PreviewPage] = {}
        """The pages so far, by all that tells them apart."""

    def add_pages_of(self, cell: Cell) -> None:
        """Take an example participant through this cell, and keep each page that is new."""
        wording_by_step: dict[str, set[str]] = {}
        answers = {name: cell.get(name, _NO_ANSWER) for name in self._procedure.study.plan.branches}
        for run in example_runs(self._procedure, self._language, cell):
            screen, visit = self._procedure.at(run)
            task = self._task_of(screen) if run.person.status == ACTIVE else ""
            wording_so_far = wording_by_step.setdefault(visit.name, set())
            for note, version in versions_of_page(self._procedure, run):
                excerpt = self._excerpt(version)
                if visit.page.index > 0 and excerpt.wording <= wording_so_far:
                    continue  # A later page of the step says nothing new.
                wording_so_far |= excerpt.wording
                displays = tuple(screen.displays) if excerpt.has_drawing else ()
                key = screen.name, task, displays, excerpt.wording, excerpt.particulars
                if key not in self.pages:
                    self.pages[key] = PreviewPage(
                        excerpt.html, note, screen.name, visit.page.index, task, excerpt.repeats_cut
                    )
                self.pages[key].levels.append({**visit.levels, **answers})

    def _task_of(self, screen: Screen[Any]) -> str:
        """Say what people do in a step, and how it draws its items if that is not as usual."""
        study = self._procedure.study
        narrator = Narrator(study.plan, PRESENT, study.questionnaires, materials=None)
        facts = screen.settings.describe(narrator)
        looks = [facts[key] for key in _FACTS_ON_THE_LOOK if key in facts]
        remarkable = [fact for fact in looks if not isinstance(fact, Unremarkable)]
        return " ".join([f"Participants {facts[TASK]}.", *remarkable])

    def _excerpt(self, run: Run) -> _Excerpt:
        """Render the run's current page, and return its excerpt."""
        study = self._procedure.study
        shown = deepcopy(run)
        shown.memory.fixed_token = "0"  # The token is in the page, and differs between the arms.
        if shown.person.status != ACTIVE:
            set_example_way_back(shown, study.panel)
        html = self._renderer.screen(self._procedure, shown)
        if html not in self._excerpts_by_html:
            titles = [study.catalogue.title(item, self._language) for item in run.items_drawn]
            self._excerpts_by_html[html] = _make_excerpt(html, titles)
        return self._excerpts_by_html[html]


def _answers_that_matter(met: Sequence[Cell], paths: Sequence[Cell], plan: Plan) -> list[str]:
    """Return the branching questions that are needed to tell which of the paths meet a page."""

    def paths_like_those_met(questions: Sequence[str]) -> int:
        # A page before the assignment knows no cell.
        names = [*(name for name in plan.between if name in met[0]), *questions]
        seen = {tuple(levels.get(name) for name in names) for levels in met}
        return sum(tuple(path.get(name, _NO_ANSWER) for name in names) in seen for path in paths)

    needed = list(plan.branches)
    for name in reversed(plan.branches):
        others = [other for other in needed if other != name]
        if paths_like_those_met(others) == paths_like_those_met(needed):
            needed = others
    return needed


def _conditions_in_words(met: Sequence[Cell], factors: Mapping[str, Sequence[str]]) -> str:
    """Name the conditions that met a page: by factor where that is exact, or else cell by cell."""
    names = [name for name in factors if name in met[0]]
    cells = dict.fromkeys(tuple(levels[name] for name in names) for levels in met)
    levels_met = {}
    for name in names:
        seen = {levels[name] for levels in met}
        levels_met[name] = [level for level in factors[name] if level in seen]
    if len(cells) == len(cells_of(levels_met)):
        limited = [name for name in names if len(levels_met[name]) < len(factors[name])]
        return ", ".join(f"{name} = {' or '.join(levels_met[name])}" for name in limited)
    descriptions = []
    for cell in cells:
        pairs = zip(names, cell, strict=True)
        descriptions.append(", ".join(f"{name} = {level}" for name, level in pairs))
    return "; ".join(descriptions)


def _make_excerpt(html: str, item_titles: Iterable[str]) -> _Excerpt:
    page = _parse_and_disarm(html)
    titles = re.compile("|".join(map(re.escape, sorted(item_titles, key=len, reverse=True))))
    items = _with_class(page, "item")
    images_of_items = {id(image) for item in items for image in item("img")}
    images = [image["src"] for image in page("img") if id(image) not in images_of_items]
    # Without items, a page's numbers are the study's own, so its whole text tells it apart.
    whole_text = "" if items else page.main.get_text()
    wording = _wording_of(page.main, titles)
    repeats_cut = _cut_repeats(page, titles)
    has_drawing = bool(_with_class(page, "drawing"))
    return _Excerpt(page, wording, (*images, whole_text), repeats_cut, has_drawing)


def _parse_and_disarm(html: str) -> Any:
    """Parse a page, and take out all that runs, plays or leads away."""
    page: Any = BeautifulSoup(html, "html.parser")
    for element in page.find_all():
        classes = element.get("class", ())
        if (
            element.name in ("script", "template")
            or element.has_attr("hidden")
            or "progress" in classes
        ):
            element.extract()
        elif element.name == "button":
            element["type"] = "button"
        elif element.name == "a" and "primary" in classes:
            del element["href"]
        elif element.name in ("audio", "video"):
            element.clear()
            element.attrs = {"controls": ""}
    return page


def _with_class(element: Any, name: str) -> list[Any]:
    """Return the elements of this class within `element`. `find_all(class_=...)` is far slower."""
    return [
        inner
        for inner in element.descendants
        if isinstance(inner, Tag) and name in inner.attrs.get("class", ())
    ]


def _wording_of(element: Tag, titles: re.Pattern[str]) -> frozenset[str]:
    """Return an element's texts, without the items and numbers that differ between people."""
    texts_of_items = {id(text) for item in _with_class(element, "item") for text in item.strings}
    texts_of_items -= {id(text) for note in _with_class(element, "note") for text in note.strings}
    wording = set()
    for text in element.strings:
        if id(text) not in texts_of_items:
            wording.add(re.sub(r"[\d.,]+", "", titles.sub("", text).strip()))
    return frozenset(wording)


def _cut_repeats(page: Any, titles: re.Pattern[str]) -> int:
    """Of neighbours that ask the same about other items, keep the first. Return how many went."""
    holds_a_question: set[int] = set()
    for question in _with_class(page, "question"):
        holds_a_question.update(map(id, (question, *question.parents)))
    holds_an_item = {id(parent) for item in _with_class(page, "item") for parent in item.parents}
    seen: set[tuple[int, frozenset[str]]] = set()
    repeats = []
    for element in page.main.find_all():
        if id(element) in holds_a_question and id(element) in holds_an_item:
            key = id(element.parent), _wording_of(element, titles)
            if key in seen:
                repeats.append(element)
            seen.add(key)
    for element in repeats:
        element.extract()
    return len(repeats)
