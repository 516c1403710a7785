"""Ratings with no prediction beside them."""

from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import INITIAL, Anchor
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.by_level import is_by_level
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.rating_pages import RatingPagesScreen, slices
from recommender_core.experiment.screens.turn import Turn
from recommender_core.files.names import Wording
from recommender_core.models.choice.choice_sets import sample
from recommender_core.models.rating.settings import RatingTask


class RatingsSettings(RatingTask, Listening):
    title: Wording = {}
    intro: Wording = {}


class RatingsScreen(RatingPagesScreen[RatingsSettings]):
    type = "ratings"
    settings_model = RatingsSettings
    host = "elicitation/Ratings"
    provides = ("ratings",)
    rewords = {"title": "ratings.initial.title", "intro": "ratings.initial.intro"}
    defaults = {
        "ratings.initial.title": worded("Your ratings", "Ihre Bewertungen"),
        "ratings.initial.intro": worded(
            "Please rate each of these. Go by your own taste: there are no right or wrong answers.",
            "Bitte bewerten Sie jeden Eintrag. Es zählt Ihr Geschmack: Richtig oder falsch gibt es "
            "nicht.",
        ),
        "ratings.heard_before": worded("Did you know this already?", "Kannten Sie das schon?"),
        "ratings.yes": worded("Yes", "Ja"),
        "ratings.no": worded("No", "Nein"),
    }

    @property
    def task(self) -> RatingTask:
        return self.settings

    @property
    def asks_heard_before(self) -> bool:
        return self.settings.ask_heard_before

    @property
    def _slices(self) -> list[slice]:
        return slices(0, self.settings.initial, self.settings.per_page)

    @property
    def pages(self) -> int:
        return len(self._slices)

    @property
    def items_shown(self) -> int:
        return self.settings.initial

    def problems(self, study: Study) -> Iterator[Finding]:
        size, needed = len(study.catalogue.ids), self.settings.initial
        if size < needed:
            cause = f"The catalogue is too small: it has {size} items, and a person rates {needed}"
            yield "initial", f"{cause}. Add items, or lower the numbers."
        if self.settings.scale != rating_task(self.plan).scale:
            yield "minimum", "A study has one rating scale. Give every `ratings` step the same."

    def describe(self) -> str:
        task = self.settings
        return f"ratings of {task.initial} random items from {task.minimum:g} to {task.maximum:g}"

    def part(self, turn: Turn) -> str:
        return "initial"

    def prepare(self, turn: Turn) -> None:
        if "items" not in turn.state:
            everything = turn.study.catalogue.ids
            rated = turn.run.items_rated
            unrated = [item for item in everything if item not in rated]
            pool = unrated if len(unrated) >= self.settings.initial else everything
            turn.state["items"] = sample(pool, self.settings.initial, turn.rng())
            turn.note_drawn(turn.state["items"])

    def entries(self, turn: Turn) -> list[Anchor]:
        items = turn.state["items"][self._slices[turn.page.index]]
        return [Anchor(item, INITIAL, 0.0, None) for item in items]


def rating_task(plan: Plan) -> RatingTask:
    """The study's rating scale, and the counts of its first `ratings` step where all share them."""
    for step in plan.steps_of_type(RatingsScreen.type):
        declared = step.settings.items()
        shared = {k: v for k, v in declared if k in RatingTask.model_fields and not is_by_level(v)}
        return RatingTask.model_validate(shared)
    return RatingTask()
