"""Ask for ratings beside a true, perturbed or artificial prediction, and then beside none.

The design is that of Adomavicius, Bockstedt, Curley and Zhang (2014).
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, get_args

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import (
    ANCHOR,
    CONTROL,
    HIGH_PERTURBED,
    LOW_PERTURBED,
    Anchor,
    AnchorDealer,
    lopsided_anchors,
)
from recommender_core.experiment.content.displays import Drawing
from recommender_core.experiment.content.texts import bilingual
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.narrator import TASK, Facts, Narrator, Unremarkable
from recommender_core.experiment.plan.plan import Measure, Plan
from recommender_core.experiment.prose import (
    sentence,
    spelled,
)
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.parts.cards import ItemSettings
from recommender_core.experiment.screens.parts.predictions import (
    DISPLAY_TEXTS,
    PREDICTIONS,
    PredictionSettings,
    anchor_in_words,
    display_doubts,
    display_problems,
    draw_prediction,
    predict_ratings,
    predicted_measure,
    remember_anchors,
    shown_measure,
)
from recommender_core.experiment.screens.parts.rating_pages import (
    RatingPagesScreen,
    split_into_pages,
)
from recommender_core.experiment.screens.screen import ItemUse
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.steps import Activity
from recommender_core.experiment.trained_models import RATING_MODEL
from recommender_core.files.settings import Wording
from recommender_core.models.rating.settings import AnchorName, AnchorSettings, RatingTask


class AnchorsSettings(AnchorSettings, PredictionSettings, ItemSettings):
    """These are the settings of an `anchors` step. AnchorSettings has each condition's count."""

    title: Wording = {}
    intro: Wording = {}

    follows_factor = ("display",)
    activity = Activity("complete", "rating task with predictions")
    judges_each_item = True

    @property
    def disclosures(self) -> list[str]:
        return [PREDICTIONS] if self.anchored > self.accurate else []

    def needs(self, plan: Plan) -> frozenset[str]:
        return frozenset(["ratings", RATING_MODEL])

    def describe(self, n: Narrator) -> Facts:
        t = n.tense
        task = f"{t.rate} {n.some_items(self.anchored + self.control, 'further')}"
        facts: Facts = {TASK: task}
        if self.anchored:
            facts["order"] = (
                f"The first {spelled(self.anchored)} {t.come} in random order, each beside what "
                f"{t.is_} presented as the system's prediction of the participant's rating."
            )
            facts |= self.display_facts(n)
        for name in self.conditions:
            count = getattr(self, name)
            shown = anchor_in_words(name, self.high_range, self.low_range, self.perturbation)
            where = ", at the end" if name == CONTROL else ""
            verb = t.is_ if count == 1 else t.are
            facts[ANCHOR, name] = sentence(f"{n.some_items(count)} {verb} rated {shown}{where}")
        if self.high_perturbed or self.low_perturbed:
            facts["room"] = (
                f"For raising or lowering a prediction, {n.items} {t.are} chosen, where possible, "
                f"whose altered value {t.stays} on the scale."
            )
        facts["per_page"] = Unremarkable(f"A page {t.holds} up to {n.some_items(self.per_page)}.")
        return facts | self.item_facts(n)


class AnchorsScreen(RatingPagesScreen[AnchorsSettings]):
    """An AnchorsScreen shows the anchored items first, and the controls on pages of their own.

    Its state holds the `anchors` of all pages, and the `drawings` of the current one.
    """

    type = "anchors"
    settings_model = AnchorsSettings
    host = "rating_displays/MoreRatings"
    text_settings = {"title": "ratings.predicted.title", "intro": "ratings.predicted.intro"}
    editable_midway = ("half_width", "threshold", "decimals")
    defaults = DISPLAY_TEXTS | {
        "ratings.predicted.title": bilingual("More ratings", "Weitere Bewertungen"),
        "ratings.predicted.intro": bilingual(
            "From your ratings so far, a recommender system has predicted how you will like each "
            "of these. Please give your own rating.",
            "Aus Ihren bisherigen Bewertungen hat ein Empfehlungssystem vorhergesagt, wie Ihnen "
            "diese Einträge gefallen werden. Bitte geben Sie Ihre eigene Bewertung ab.",
        ),
        "ratings.last.title": bilingual("The last ratings", "Die letzten Bewertungen"),
        "ratings.last.intro": bilingual(
            "Please give your own rating of each.", "Bitte geben Sie jeweils Ihre Bewertung ab."
        ),
    }

    @cached_property
    def task(self) -> RatingTask:
        return rating_task(self.plan)

    @cached_property
    def _dealer(self) -> AnchorDealer:
        settings = self.settings
        return AnchorDealer(
            scale=self.task.scale,
            high_range=settings.high_range,
            low_range=settings.low_range,
            perturbation=settings.perturbation,
            decimals=settings.decimals,
        )

    # On the page.

    @cached_property
    def _page_slices(self) -> list[slice]:
        anchored, per_page = self.settings.anchored, self.settings.per_page
        controls = split_into_pages(anchored, anchored + self.settings.control, per_page)
        return split_into_pages(0, anchored, per_page) + controls

    @property
    def pages(self) -> int:
        return len(self._page_slices)

    def prepare(self, visit: PageVisit) -> None:
        """Deal the anchors before the first page, and draw the displays before each page."""
        if "anchors" not in visit.state:
            self._deal(visit)
        visit.state["drawings"] = [self._draw(entry, visit) for entry in self.entries(visit)]

    def _deal(self, visit: PageVisit) -> None:
        """Pick the step's items among those that the person has not rated, and anchor them."""
        memory, model = visit.run.memory, visit.study.models.rating
        assert model is not None
        rated = visit.run.items_rated | set(memory.anchored_items)
        unrated = [item for item in visit.study.catalogue.ids if item not in rated]
        predictions = predict_ratings(model, memory.ratings, unrated)
        counts = {name: getattr(self.settings, name) for name in get_args(AnchorName)}
        anchors = self._dealer.deal_by_count(predictions, counts, visit.rng())
        remember_anchors(visit, anchors)
        memory.anchored_items.extend(anchor.item for anchor in anchors)

    def _draw(self, entry: Anchor, visit: PageVisit) -> list[Any] | None:
        if entry.shown is None:
            return None
        # repr keeps -0.0 and 0.0 apart, since they may be drawn differently.
        key = visit.texts.language, repr(entry.shown)
        is_repeatable = visit.study.displays[self.settings.display].is_repeatable
        if key not in self._drawing_cache or not is_repeatable:
            self._drawing_cache[key] = draw_prediction(entry.shown, visit, self.task, self.settings)
        return list(self._drawing_cache[key])

    @cached_property
    def _drawing_cache(self) -> dict[tuple[str, str], Drawing]:
        """The drawings so far, by language and value. Values are rounded, so they recur often."""
        return {}

    def text_section(self, visit: PageVisit) -> str:
        is_anchored = self._page_slices[visit.page.index].start < self.settings.anchored
        return "predicted" if is_anchored else "last"

    def entries(self, visit: PageVisit) -> list[Anchor]:
        on_page = visit.state["anchors"][self._page_slices[visit.page.index]]
        return [Anchor(*stored) for stored in on_page]

    def drawings(self, visit: PageVisit) -> Sequence[Drawing | None]:
        return [Drawing(*stored) if stored else None for stored in visit.state["drawings"]]

    # When the study is loaded and checked.

    @property
    def item_use(self) -> ItemUse:
        return ItemUse(shown=self.settings.anchored + self.settings.control, avoids="rated")

    @property
    def displays(self) -> list[str]:
        return [self.settings.display]

    def _by_anchor(self, measure: Measure) -> Measure:
        """Return a copy of a measure of items, which says that their anchors vary."""
        conditions = self.settings.conditions
        factor = self.plan.factors.get(ANCHOR)
        if factor and not set(conditions) <= set(factor.levels):
            # The study uses the name for a factor of its own, which keeps its meaning.
            return measure.model_copy(update={"set_by": None})
        # Items are perturbed only where the scale has room. The others are dealt at random.
        perturbed = [name for name in conditions if name in (HIGH_PERTURBED, LOW_PERTURBED)]
        selected_by = dict.fromkeys(perturbed, predicted_measure(self.name).name)
        varied = {ANCHOR: conditions}
        return measure.model_copy(update={"varied": varied, "selected_by": selected_by})

    def measures(self, study: Study) -> Iterator[Measure]:
        name = self.name
        of_item = partial(Measure, step=name, per_item=True)
        measures = [of_item(name=f"{name}.rating", meaning="The person's rating")]
        if self.settings.anchored:
            measures.append(shown_measure(name, self.settings.conditions))
        measures.append(predicted_measure(name))
        measures.append(
            of_item(name=f"{name}.drift", meaning="The rating minus the model's true prediction")
        )
        for measure in measures:
            yield self._by_anchor(measure.model_copy(update={"source": "ratings"}))

    def playback_measures(self, study: Study) -> list[Measure]:
        return [self._by_anchor(measure) for measure in super().playback_measures(study)]

    def problems(self, study: Study) -> Iterator[Finding]:
        yield from self._dealer.range_problems()
        yield from self._dealer.perturbation_problems()
        yield from display_problems(study, self.task, self.settings)

    def doubts(self, study: Study) -> Iterator[Finding]:
        """Warn of anchors that do not suit the scale or the data, as after a change of either."""
        settings, model = self.settings, study.models.rating
        middle = sum(self.task.scale) / 2
        eighth = (self.task.maximum - self.task.minimum) / 8
        if not sum(settings.low_range) / 2 < middle < sum(settings.high_range) / 2:
            low = f"[{middle - 3 * eighth:g}, {middle - eighth:g}]"
            high = f"[{middle + eighth:g}, {middle + 3 * eighth:g}]"
            cause = f"Both ranges lie on one side of the scale's middle, {middle:g}"
            yield "", f"{cause}. The paper's would be low_range = {low}, high_range = {high}."
        elif model:
            warning = lopsided_anchors(settings, float(model.means.mean()))
            if warning:
                cure = "Move `high_range` and `low_range` to either side of that mean."
                yield "", f"{warning} {cure}"
        yield from display_doubts(self.task, settings)
