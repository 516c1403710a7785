"""A plan's main tasks, for what is fitted to them or reports on them."""

from dataclasses import dataclass

from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.elicitation.choices import ChoicesScreen, ChoicesSettings
from recommender_core.experiment.screens.elicitation.ratings import RatingsScreen
from recommender_core.experiment.screens.rating_displays.anchors import AnchorsScreen
from recommender_core.experiment.screens.recommendations.item_list import ListScreen
from recommender_core.experiment.screens.recommendations.ranking import (
    RankingScreen,
    RankingSettings,
)
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.models.choice.settings import DebiasingSettings
from recommender_core.models.rating.settings import AnchorSettings, RatingTask
from recommender_core.models.recommenders.logit import LogitSettings


@dataclass(frozen=True)
class Tasks:
    """Each is the experiment's first such step at its first level, or None."""

    choices: ChoicesSettings | None
    ratings: RatingTask | None
    anchors: AnchorSettings | None
    ranking: RankingSettings | None
    list_length: int | None
    debiasing: dict[str, DebiasingSettings]
    """By the name of each recommender that de-biases, whether or not anybody meets it."""
    recommenders_shown: tuple[str, ...]

    @property
    def top(self) -> int:
        """How many recommendations count as a person's list."""
        return self.list_length or (self.ranking and self.ranking.top) or 5


def tasks_of(plan: Plan) -> Tasks:
    sequence = Sequence(plan, EXPERIMENT)
    choices, ratings = sequence.first(ChoicesScreen), sequence.first(RatingsScreen)
    anchors, ranking = sequence.first(AnchorsScreen), sequence.first(RankingScreen)
    listing = sequence.first(ListScreen)
    return Tasks(
        choices=choices.settings if choices else None,
        ratings=ratings.settings if ratings else None,
        anchors=anchors.settings if anchors else None,
        ranking=ranking.settings if ranking else None,
        list_length=listing.settings.length if listing else None,
        debiasing=_debiasing(plan),
        recommenders_shown=tuple(sequence.recommenders),
    )


def _debiasing(plan: Plan) -> dict[str, DebiasingSettings]:
    found = {}
    for name, spec in plan.recommenders.items():
        settings = LogitSettings.model_validate(spec.settings) if spec.type == "logit" else None
        if settings and settings.strength > 0:
            found[name] = settings.debiasing(plan.recommending)
    return found
