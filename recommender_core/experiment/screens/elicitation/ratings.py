"""Learn the participant's taste from ratings of random items, with no prediction in sight."""

from collections.abc import Iterator
from functools import cached_property

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import INITIAL, Anchor
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.by_level import is_by_level
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.prose import (
    quoted,
)
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.rating_pages import (
    RatingPagesScreen,
    split_into_pages,
)
from recommender_core.experiment.screens.screen import ItemUse
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity
from recommender_core.files.settings import Wording
from recommender_core.models.random_draws import sample
from recommender_core.models.rating.settings import RatingTask


class RatingsSettings(RatingTask, ItemSettings):
    """These are the settings of a `ratings` step. RatingTask has the scale and the counts."""

    title: Wording = {}
    intro: Wording = {}

    activity = Activity("complete", "rating task")
    judges_each_item = True

    @property
    def provides(self) -> tuple[str, ...]:
        return ("ratings",)

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        labels = n.materials.rating_labels if n.materials else ()
        low, high = f"{self.minimum:g}", f"{self.maximum:g}"
        if labels:
            low, high = f"{low} ({quoted(labels[0])})", f"{high} ({quoted(labels[-1])})"
        asked = f"asked whether they already {t.know} each {n.item}."
        return {
            TASK: f"{t.rate} {n.some_items(self.initial, 'randomly drawn')}",
            "scale": f"The scale {t.runs} from {low} to {high} in steps of {self.step:g}.",
            "per_page": Unremarkable(f"A page {t.holds} up to {n.some_items(self.per_page)}."),
            "ask_heard_before": f"Participants {t.are} also {asked}"
            if self.ask_heard_before
            else Unremarkable(f"Participants {t.are} not {asked}"),
            **self.item_facts(n),
        }


class RatingsScreen(RatingPagesScreen[RatingsSettings]):
    """A RatingsScreen draws its `items` into its state, and leaves the pages to its base class."""

    type = "ratings"
    settings_model = RatingsSettings
    host = "elicitation/Ratings"
    text_settings = {"title": "ratings.initial.title", "intro": "ratings.initial.intro"}
    defaults = {
        "ratings.initial.title": bilingual("Your ratings", "Ihre Bewertungen"),
        "ratings.initial.intro": bilingual(
            "Please rate each of these. Go by your own taste: there are no right or wrong answers.",
            "Bitte bewerten Sie jeden Eintrag. Es zählt Ihr Geschmack: Richtig oder falsch gibt es "
            "nicht.",
        ),
        "ratings.heard_before": bilingual("Did you know this already?", "Kannten Sie das schon?"),
        "ratings.yes": bilingual("Yes", "Ja"),
        "ratings.no": bilingual("No", "Nein"),
    }

    # On the page.

    @property
    def task(self) -> RatingTask:
        return self.settings

    @property
    def asks_heard_before(self) -> bool:
        return self.settings.ask_heard_before

    @cached_property
    def _page_slices(self) -> list[slice]:
        return split_into_pages(0, self.settings.initial, self.settings.per_page)

    @property
    def pages(self) -> int:
        return len(self._page_slices)

    def prepare(self, visit: PageVisit) -> None:
        """Draw the items of all pages. They are ones not yet rated, if there are enough."""
        if "items" in visit.state:
            return
        everything = visit.study.catalogue.ids
        rated = visit.run.items_rated
        unrated = [item for item in everything if item not in rated]
        pool = unrated if len(unrated) >= self.settings.initial else everything
        visit.state["items"] = sample(pool, self.settings.initial, visit.rng())
        visit.note_drawn(visit.state["items"])

    def text_section(self, visit: PageVisit) -> str:
        return "initial"

    def entries(self, visit: PageVisit) -> list[Anchor]:
        items = visit.state["items"][self._page_slices[visit.page.index]]
        return [Anchor(item, INITIAL, predicted=0.0, shown=None) for item in items]

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        return ItemUse(shown=self.settings.initial)

    def problems(self, study: Study) -> Iterator[Finding]:
        size, needed = len(study.catalogue.ids), self.settings.initial
        if size < needed:
            cause = f"The catalogue is too small: it has {size} items, and a person rates {needed}"
            yield "initial", f"{cause}. Add items, or lower the numbers."
        if self.settings.scale != rating_task(self.plan).scale:
            yield "minimum", "A study has one rating scale. Give every `ratings` step the same."


def rating_task(plan: Plan) -> RatingTask:
    """Return the study's rating scale and counts, as its first `ratings` step gives them.

    A setting that differs by level keeps its default. Without a `ratings` step, all do.
    """
    steps = plan.steps_of_type(RatingsScreen.type)
    if not steps:
        return RatingTask()
    shared = {
        name: value
        for name, value in steps[0].settings.items()
        if name in RatingTask.model_fields and not is_by_level(value)
    }
    return RatingTask.model_validate(shared)
