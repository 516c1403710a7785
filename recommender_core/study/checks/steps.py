"""Check that, in every cell, each step has what it needs: earlier steps, items and media."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.plan.timeline import PlacedStep
from recommender_core.experiment.records import PILOT
from recommender_core.experiment.screens.parts.playback import seconds_to_play
from recommender_core.experiment.screens.parts.rating_pages import RatingPagesScreen
from recommender_core.experiment.screens.parts.viewing import logs_actions, records_viewing
from recommender_core.experiment.screens.recommendations.item_list import ListScreen
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.steps import EXIT
from recommender_core.experiment.trained_models import MODEL_CLASSES
from recommender_core.files.catalogue import ELICITATION, RECOMMENDATION, Catalogue

_TYPE_THAT_COLLECTS = {"likes": "favourites"}
"""The other things that a step may need are named like the type of step that collects them."""


def screen_findings(
    sequences: list[Sequence], check: Callable[[Screen[Any]], Iterable[Finding]]
) -> Iterator[Finding]:
    """Run a screen's own `check` on every screen, and yield each finding once for its step."""
    seen = set()
    for sequence in sequences:
        section = "pilot" if sequence.mode == PILOT else "steps"
        for screen in sequence.screens:
            for key, message in check(screen):
                if (screen.name, key, message) not in seen:
                    seen.add((screen.name, key, message))
                    yield f"{section}.{screen.name}.{key}".rstrip("."), message


def order_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Report pages with the same name, and steps that come too early or run out of items."""
    page_names = Counter(
        page.name for placed in sequence.placed for page in sequence.pages_of(placed)
    )
    page_names[EXIT] += 1
    for name, count in page_names.items():
        if count > 1:
            yield f"steps.{name}", f"Another page is named `{name}`. Give this step another `name`."

    cells = study.plan.paths_in(sequence.mode)
    cells_by_finding: dict[Finding, list[Cell]] = {}
    for cell in cells:
        for finding in dict.fromkeys(_unmet_needs(sequence.met_in(cell), study.catalogue)):
            cells_by_finding.setdefault(finding, []).append(cell)
    for (place, message), affected in cells_by_finding.items():
        if len(affected) < len(cells):
            levels = ", ".join(f"{factor} = {level}" for factor, level in affected[0].items())
            message = f"With {levels}: {message}"
        yield place, message


def _unmet_needs(
    way: Iterable[tuple[PlacedStep, Screen[Any]]], catalogue: Catalogue
) -> Iterator[Finding]:
    """Follow one participant through these screens, and report what each screen would lack."""
    pool = catalogue.pool(RECOMMENDATION)
    has_one_pool = pool == catalogue.pool(ELICITATION)
    provided: set[str] = set()
    # A screen may avoid the items that a person was shown before, or those that they have rated.
    used = {"shown": 0, "rated": 0}
    supply = {
        "shown": ("recommendation pool", len(pool)),
        "rated": ("catalogue", len(catalogue.ids)),
    }
    for placed, screen in way:
        place = f"steps.{screen.name}"
        for need in sorted(screen.needs - MODEL_CLASSES.keys()):
            if provided.isdisjoint(need.split(" or ")):
                yield place, _too_early_message(screen.name, need)
        items = screen.item_use
        if items.avoids and catalogue.ids:
            source, size = supply[items.avoids]
            needed = used[items.avoids] + items.shown
            if needed > size:
                cause = f"The {source} is too small: it has {size} items, and by this step a person"
                yield place, f"{cause} may need {needed}. Add items, or lower the numbers."
        provided.update(screen.provides)
        if isinstance(screen, ListScreen) and screen.settings.learns_pick(bool(placed.round)):
            provided.add("choices")
        provided.add(f"step {screen.name}")
        used["shown"] += items.shown
        if has_one_pool:
            used["shown"] += items.to_choose_from
        if screen.series == "ratings":
            used["rated"] += items.shown


def _too_early_message(step: str, need: str) -> str:
    if need.startswith("step "):
        return f"The step `{step}` needs the {need} before it. Move one of them."
    cause = f"The step `{step}` needs the person's {need}, and no step before it collects them"
    kinds = need.split(" or ")
    types = " or ".join(f'"{_TYPE_THAT_COLLECTS.get(kind, kind)}"' for kind in kinds)
    return f"{cause}. Put a step of type {types} first."


def nothing_to_play(study: Study, screens: list[Screen[Any]]) -> Iterator[Finding]:
    """Report each step that requires listening although it has no sound or video."""
    for screen in screens:
        if seconds_to_play(screen.settings) and not screen.playback_measures(study):
            cure = "Name files in the column `audio` or `video`, or remove `listen`."
            yield f"steps.{screen.name}.listen", f"This step shows no sound or video. {cure}"


def quality_doubts(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Check that the rules under [quality] can work, and that people are told what is recorded."""
    rules = study.plan.quality
    for language, texts in study.texts.items():
        if rules.record and not texts.text("consent.recorded").strip():
            cause = f"`consent.recorded` is empty in `{language}`"
            cure = "Your own consent text must say that focus and pasting are recorded."
            yield "quality.record", f"{cause}. {cure}"
        recorded = {"actions": logs_actions(study.plan), "viewing": records_viewing(study.plan)}
        for name, is_recorded in recorded.items():
            if is_recorded and not texts.text(f"consent.{name}").strip():
                cure = f"Your own consent text must say that the study records people's {name}."
                yield "quality", f"`consent.{name}` is empty in `{language}`. {cure}"
    if "straight_lining" in rules.exclude:
        most = max(_scale_answers_on_a_page(screen, study) for screen in sequence.screens)
        if most < rules.straight_lining:
            cause = f"No page has more than {most} Likert answers or ratings"
            yield "quality.straight_lining", f"{cause}, so this rule excludes nobody. Lower it."


def _scale_answers_on_a_page(screen: Screen[Any], study: Study) -> int:
    """Return how many ratings or Likert answers one page of this screen asks for."""
    if isinstance(screen, RatingPagesScreen):
        return min(screen.task.per_page, screen.item_use.shown)
    count = 0
    for ask in screen.asks:
        times_asked = max(screen.item_use.shown, 1) if ask.per_item else 1
        count += times_asked * len(study.questionnaires[ask.questionnaire].scored)
    return count
