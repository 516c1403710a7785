"""Whether the rules under [quality] can work, and whether people are told what is recorded."""

from collections.abc import Iterator
from typing import Any

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.contract import Screen
from recommender_core.experiment.screens.rating_pages import RatingPagesScreen
from recommender_core.experiment.screens.sequence import Sequence


def quality_doubts(study: Study, sequence: Sequence) -> Iterator[Finding]:
    rules = study.plan.quality
    for language, texts in study.texts.items() if rules.record else ():
        if not texts.text("consent.recorded").strip():
            cause = f"`consent.recorded` is empty in `{language}`"
            cure = "Your own consent text must say that focus and pasting are recorded."
            yield "quality.record", f"{cause}. {cure}"
    longest = max(_answers_on_a_page(screen, study) for screen in sequence.screens)
    if "straight_lining" in rules.exclude and longest < rules.straight_lining:
        cause = f"No page has more than {longest} Likert answers or ratings"
        yield "quality.straight_lining", f"{cause}, so this rule excludes nobody. Lower it."


def _answers_on_a_page(screen: Screen[Any], study: Study) -> int:
    if isinstance(screen, RatingPagesScreen):
        return min(screen.task.per_page, screen.items_shown)
    return sum(
        len(study.questionnaires[name].scored) * (max(screen.items_shown, 1) if per_item else 1)
        for name, per_item in screen.asks
    )
