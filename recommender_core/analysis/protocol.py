"""What a study did with its participants, as far as the reports need to know."""

from dataclasses import dataclass

from recommender_core.analysis.sample import Sample
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import EXPERIMENT, FAILED_COMPREHENSION
from recommender_core.experiment.screens.rating_displays.anchors import AnchorsScreen
from recommender_core.experiment.screens.recommendations.ranking import (
    RankingScreen,
    RankingSettings,
)
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.migrations.format_1.settings import RecommendationTask
from recommender_core.models.rating.settings import AnchorSettings, RatingTask
from recommender_core.study.checks.questions import entry_questionnaires
from recommender_core.study.tasks import tasks_of


@dataclass(frozen=True)
class Protocol:
    """A task that the study does not have is None."""

    title: str
    language: str
    untreated: tuple[str, ...]
    """The questionnaires that are asked before assignment."""
    per_item: tuple[str, ...]
    """The questionnaires that are asked about each recommendation."""
    has_comprehension_check: bool
    recommendations: RecommendationTask | None
    ranks_once: RankingSettings | None
    """The ranking, if the study has a single one: a paper's score would pool several."""
    ratings: RatingTask | None
    anchors: AnchorSettings | None
    anchors_once: bool
    baseline_display: str | None


def protocol_of(description: Description) -> Protocol:
    plan, tasks = description.plan, tasks_of(description.plan)
    sequence = Sequence(plan, EXPERIMENT)
    asks = [ask for screen in sequence.screens for ask in screen.asks]
    types = [placed.step.type for placed in sequence.placed]
    listed = None
    if tasks.list_length:
        listed = RecommendationTask(
            top=tasks.list_length,
            rerank_top=tasks.ranking.rerank_top if tasks.ranking else 0,
            rerank_bottom=tasks.ranking.rerank_bottom if tasks.ranking else 0,
        )
    return Protocol(
        title=plan.title,
        language=plan.languages[0],
        untreated=tuple(entry_questionnaires(sequence)),
        per_item=tuple(ask.questionnaire for ask in asks if ask.per_item),
        has_comprehension_check=any(FAILED_COMPREHENSION in s.exits for s in sequence.screens),
        recommendations=listed,
        ranks_once=tasks.ranking if types.count(RankingScreen.type) == 1 else None,
        ratings=tasks.ratings,
        anchors=tasks.anchors,
        anchors_once=types.count(AnchorsScreen.type) == 1,
        baseline_display=plan.analysis.baseline_display,
    )


def post_treatment_covariates(sample: Sample) -> list[str]:
    """Those asked after assignment. Adjusting for what the treatment moved biases its effect."""
    untreated = protocol_of(sample.description).untreated
    early = [
        column
        for column, variable in sample.variables.items()
        if variable.questionnaire_name in untreated and variable.step in (None, *sample.untreated)
    ]
    return [name for name in sample.covariates if name not in early]
