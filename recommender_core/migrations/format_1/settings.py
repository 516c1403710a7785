"""Format 1 of study.toml. Released exports and fingerprints hold these classes: do not edit."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recommender_core.experiment.plan.panel import PanelSections
from recommender_core.experiment.plan.plan import Analysis, Assignment, Groups
from recommender_core.files.names import Distinct, Language, Names
from recommender_core.files.settings import Settings
from recommender_core.models.choice.settings import DebiasingSettings, TrainingSettings
from recommender_core.models.rating.settings import AnchorSettings, DisplaySettings, RatingTask
from recommender_core.study.settings_file.pilot import Pilot, SurveyPages

BIASED, DEBIASED = "biased", "debiased"
NO_INTERVENTION = "no"


class FactorLevels(Settings):
    """The levels of each between-subjects factor."""

    recommender: Annotated[tuple[Literal["biased", "debiased"], ...], Distinct] = ()
    intervention: Names = ()
    display: Names = ()

    def levels(self) -> dict[str, tuple[str, ...]]:
        return {factor: levels for factor, levels in self if levels}


class Pages(Settings):
    """Where each questionnaire is asked."""

    entry: Names = ()
    each_recommendation: Names = ()
    all_recommendations: Names = ()
    survey: SurveyPages = ()


class ChoiceTask(Settings):
    sets: int = Field(10, ge=1, le=200)
    options: int = Field(4, ge=2, le=12)
    comprehension_attempts: int = Field(2, ge=0, le=10)


class RecommendationTask(Settings):
    top: int = Field(5, ge=1, le=30)
    rerank_top: int = Field(5, ge=0, le=15)
    rerank_bottom: int = Field(5, ge=0, le=15)


class StudyConfig(PanelSections):
    format: Literal[1]
    title: str = Field(min_length=1, max_length=200)
    kind: Literal["choice", "rating"]
    languages: Annotated[tuple[Language, ...], Field(min_length=1), Distinct]
    factors: FactorLevels
    assignment: Assignment = Assignment()
    groups: Groups | None = None
    pages: Pages = Pages()
    choices: ChoiceTask = ChoiceTask()
    recommendations: RecommendationTask = RecommendationTask()
    debiasing: DebiasingSettings = DebiasingSettings()
    training: TrainingSettings = TrainingSettings()
    ratings: RatingTask = RatingTask()
    anchors: AnchorSettings = AnchorSettings()
    displays: DisplaySettings = DisplaySettings()
    pilot: Pilot = Pilot()
    analysis: Analysis = Analysis()

    @model_validator(mode="after")
    def _factors_suit_the_kind(self) -> Self:
        required, *optional = _FACTORS_OF_KIND[self.kind]
        levels = self.factors.levels()
        if required not in levels:
            raise ValueError(f'A study of kind "{self.kind}" needs `{required}` under [factors].')
        if foreign := levels.keys() - {required, *optional}:
            raise ValueError(f'Remove the factor `{min(foreign)}`: kind "{self.kind}" has none.')
        return self

    def questionnaires_in(self, pilot: bool) -> list[str]:
        pages = self.pages
        if pilot:
            placed = [pages.entry, *self.pilot.survey]
        else:
            placed = [pages.entry, pages.each_recommendation, pages.all_recommendations]
            placed += pages.survey
        return [name for page in placed for name in page]

    @property
    def explanations(self) -> list[str]:
        return [level for level in self.factors.intervention if level != NO_INTERVENTION]


_FACTORS_OF_KIND = {"choice": ("recommender", "intervention"), "rating": ("display",)}
