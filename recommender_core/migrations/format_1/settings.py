"""Define format 1 of study.toml.

Stored exports and preregistered fingerprints depend on these classes, so no field, default or limit
of them may change.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from recommender_core.experiment.pilot import Pilot, SurveyPages
from recommender_core.experiment.plan.panel import PanelSections
from recommender_core.experiment.plan.plan import Analysis, Assignment, Groups
from recommender_core.files.settings import Distinct, Language, Names, Settings
from recommender_core.models.choice.settings import DebiasingSettings, TrainingSettings
from recommender_core.models.rating.settings import AnchorSettings, DisplaySettings, RatingTask

BIASED, DEBIASED = "biased", "debiased"
NO_INTERVENTION = "no"
OWN_KEYS = frozenset(
    ("kind", "pages", "choices", "recommendations", "debiasing", "ratings", "anchors", "displays")
)
"""The keys at the top of the file that today's format does not have."""
SHARED_SECTIONS = ("prolific", "panel", "groups", "assignment", "analysis", "training", "pilot")
"""The sections that mean the same in today's format."""
_FACTORS_OF_KIND = {"choice": ("recommender", "intervention"), "rating": ("display",)}
"""The factors that each kind of study may have. The first is required."""


class FactorLevels(Settings):
    """The section [factors] lists the levels of each between-subjects factor."""

    recommender: Annotated[tuple[Literal["biased", "debiased"], ...], Distinct] = ()
    intervention: Names = ()
    display: Names = ()

    def levels(self) -> dict[str, tuple[str, ...]]:
        """Return the levels of the factors that the study has."""
        return {factor: levels for factor, levels in self if levels}


class Pages(Settings):
    """The section [pages] says where each questionnaire is asked."""

    entry: Names = ()
    each_recommendation: Names = ()
    all_recommendations: Names = ()
    survey: SurveyPages = ()


class ChoiceTask(Settings):
    """The section [choices] sets the choice sets, and the practice before them."""

    sets: int = Field(10, ge=1, le=200)
    options: int = Field(4, ge=2, le=12)
    comprehension_attempts: int = Field(2, ge=0, le=10)


class RecommendationTask(Settings):
    """The section [recommendations] sets how many items are listed, and how many are ranked."""

    top: int = Field(5, ge=1, le=30)
    rerank_top: int = Field(5, ge=0, le=15)
    rerank_bottom: int = Field(5, ge=0, le=15)


class StudyConfig(PanelSections):
    """A StudyConfig holds a whole study.toml of format 1."""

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

    @property
    def experiment_questionnaires(self) -> list[str]:
        """Return the questionnaires under [pages], in the order of the pages."""
        pages = self.pages
        survey = [name for page in pages.survey for name in page]
        return [*pages.entry, *pages.each_recommendation, *pages.all_recommendations, *survey]

    @property
    def pilot_questionnaires(self) -> list[str]:
        """Return the questionnaires that the pilot asks, in the order of the pages."""
        survey = [name for page in self.pilot.survey for name in page]
        return [*self.pages.entry, *survey]

    @property
    def explanations(self) -> list[str]:
        """Return the levels of the factor `intervention` at which a text is shown."""
        return [level for level in self.factors.intervention if level != NO_INTERVENTION]
