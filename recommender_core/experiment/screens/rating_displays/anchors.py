"""Ratings beside a true, perturbed or artificial prediction, and then controls with none.

After Adomavicius, Bockstedt, Curley and Zhang (2014).
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import Anchor, lopsided_anchors, plan_anchors
from recommender_core.experiment.content.displays import Drawing
from recommender_core.experiment.content.texts import worded
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.listening import Listening
from recommender_core.experiment.screens.rating_displays import showing
from recommender_core.experiment.screens.rating_pages import RatingPagesScreen, slices
from recommender_core.experiment.screens.turn import Turn
from recommender_core.experiment.trained_models import RATING_MODEL
from recommender_core.files.names import Wording
from recommender_core.models.rating.model import RatingModel
from recommender_core.models.rating.settings import AnchorSettings, RatingTask


class AnchorsSettings(AnchorSettings, showing.ShowingSettings, Listening):
    title: Wording = {}
    intro: Wording = {}


class AnchorsScreen(RatingPagesScreen[AnchorsSettings]):
    type = "anchors"
    settings_model = AnchorsSettings
    host = "rating_displays/MoreRatings"
    follows_factor = ("display",)
    rewords = {"title": "ratings.predicted.title", "intro": "ratings.predicted.intro"}
    cosmetic = ("half_width", "threshold", "decimals")
    defaults = showing.DISPLAY_TEXTS | {
        "ratings.predicted.title": worded("More ratings", "Weitere Bewertungen"),
        "ratings.predicted.intro": worded(
            "From your ratings so far, a recommender system has predicted how you will like each "
            "of these. Please give your own rating.",
            "Aus Ihren bisherigen Bewertungen hat ein Empfehlungssystem vorhergesagt, wie Ihnen "
            "diese Einträge gefallen werden. Bitte geben Sie Ihre eigene Bewertung ab.",
        ),
        "ratings.last.title": worded("The last ratings", "Die letzten Bewertungen"),
        "ratings.last.intro": worded(
            "Please give your own rating of each.", "Bitte geben Sie jeweils Ihre Bewertung ab."
        ),
    }

    @cached_property
    def task(self) -> RatingTask:
        return rating_task(self.plan)

    @cached_property
    def _slices(self) -> list[slice]:
        anchored, per_page = self.settings.anchored, self.settings.per_page
        controls = slices(anchored, anchored + self.settings.control, per_page)
        return slices(0, anchored, per_page) + controls

    @property
    def pages(self) -> int:
        return len(self._slices)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset(["ratings", RATING_MODEL])

    @property
    def displays(self) -> list[str]:
        return [self.settings.display]

    @property
    def disclosures(self) -> list[str]:
        return ["debrief.predictions"] if self.settings.anchored > self.settings.accurate else []

    @property
    def items_shown(self) -> int:
        return self.settings.anchored + self.settings.control

    @property
    def items_avoid(self) -> str | None:
        return "rated"

    def problems(self, study: Study) -> Iterator[Finding]:
        settings, scale = self.settings, showing.scale_in_words(self.task)
        lowest, highest = self.task.scale
        for key in ("high_range", "low_range"):
            low, high = getattr(settings, key)
            if not lowest <= low <= high <= highest:
                yield key, f"Write [low, high] within {scale}."
        if settings.high_range[0] < settings.low_range[1]:
            yield "high_range", "It must lie above `low_range`."
        if settings.perturbation >= highest - lowest:
            yield "perturbation", f"Choose a shift smaller than {scale}."
        yield from showing.display_problems(study, self.task, settings)

    def doubts(self, study: Study) -> Iterator[Finding]:
        """As when the scale or the data were changed, and the anchors were not."""
        settings, model = self.settings, study.models.rating
        middle, eighth = sum(self.task.scale) / 2, (self.task.maximum - self.task.minimum) / 8
        if not sum(settings.low_range) / 2 < middle < sum(settings.high_range) / 2:
            low = f"[{middle - 3 * eighth:g}, {middle - eighth:g}]"
            high = f"[{middle + eighth:g}, {middle + 3 * eighth:g}]"
            cause = f"Both ranges lie on one side of the scale's middle, {middle:g}"
            yield "", f"{cause}. The paper's would be low_range = {low}, high_range = {high}."
        elif model and (cause := lopsided_anchors(settings, float(model.means.mean())) or ""):
            yield "", f"{cause} Move `high_range` and `low_range` to either side of that mean."
        yield from showing.display_doubts(self.task, settings)

    def describe(self) -> str:
        settings = self.settings
        return (
            f"ratings of {settings.anchored} items beside a prediction "
            f"({settings.high_artificial + settings.low_artificial} drawn at random, "
            f"{settings.high_perturbed + settings.low_perturbed} moved by "
            f"{settings.perturbation:g}, {settings.accurate} unaltered), and of "
            f"{settings.control} with none"
        )

    def part(self, turn: Turn) -> str:
        return (
            "predicted" if self._slices[turn.page.index].start < self.settings.anchored else "last"
        )

    def plan_for(
        self,
        ratings: Mapping[str, float],
        unrated: Sequence[str],
        model: RatingModel,
        rng: np.random.Generator,
    ) -> list[Anchor]:
        predicted = model.predict(ratings, unrated).round(6).tolist()
        predictions = dict(zip(unrated, predicted, strict=True))
        return plan_anchors(
            predictions, self.settings, self.task.scale, self.settings.decimals, rng
        )

    def prepare(self, turn: Turn) -> None:
        run, model = turn.run, turn.study.models.rating
        assert model is not None
        if "anchors" not in turn.state:
            rated = {*run.items_rated, *run.memory.anchored_items}
            unrated = [item for item in turn.study.catalogue.ids if item not in rated]
            planned = self.plan_for(run.memory.ratings, unrated, model, turn.rng())
            turn.state["anchors"] = [list(anchor) for anchor in planned]
            turn.note_drawn(anchor.item for anchor in planned)
            run.memory.anchored_items.extend(anchor.item for anchor in planned)
            run.memory.anchors_dealt[turn.name] = sorted({anchor.condition for anchor in planned})
            run.person.anchors_unmet += sum(anchor.unmet for anchor in planned)
        # Drawn now and kept, so that what is stored is what was shown, whatever is edited.
        turn.state["drawings"] = [
            None
            if entry.shown is None
            else list(showing.draw(entry.shown, turn, self.task, self.settings))
            for entry in self.entries(turn)
        ]

    def entries(self, turn: Turn) -> list[Anchor]:
        return [Anchor(*stored) for stored in turn.state["anchors"][self._slices[turn.page.index]]]

    def drawings(self, turn: Turn) -> Sequence[Drawing | None]:
        return [stored and Drawing(*stored) for stored in turn.state["drawings"]]
