"""Define the sections of study.toml.

The own settings of a step or a recommender depend on its `type`, and are validated afterwards. The
docstrings here are also the help that editors show, through study.schema.json.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator
from pydantic.json_schema import SkipJsonSchema

from recommender_core.experiment.pilot import Pilot
from recommender_core.experiment.plan.card import Card
from recommender_core.experiment.plan.hypotheses import Hypothesis, MeasureName
from recommender_core.experiment.plan.labels import Label
from recommender_core.experiment.plan.panel import PanelSections
from recommender_core.experiment.plan.plan import (
    Analysis,
    Assignment,
    Factor,
    Groups,
    Passage,
    When,
)
from recommender_core.experiment.plan.quality import Quality
from recommender_core.files.settings import (
    Distinct,
    Language,
    Name,
    Names,
    Option,
    Settings,
    Wording,
)
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.recommenders.declarations import Recommending, Rerank
from recommender_core.models.recommenders.filters import Only

MAX_STEPS = 100
MAX_ROUNDS = 50
MAX_FACTORS = 8
MAX_RECOMMENDERS = 20
MAX_HYPOTHESES = 50


class _WithOwnSettings(Settings):
    """An entry of this kind keeps its unknown keys, which are the settings of its `type`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)


class StepEntry(_WithOwnSettings):
    """An entry of [[steps]] declares one step of the study."""

    type: str
    name: Name | None = None
    """The name is the same as the type by default."""
    when: When = {}


class BlockEntry(Settings):
    """A block repeats its steps: for each level of a within factor, in rounds, or both."""

    for_each: Annotated[Names, Field(min_length=1, max_length=2)] | None = None
    """Name a within factor, or two that are to be crossed."""
    rounds: int | None = Field(None, ge=2, le=MAX_ROUNDS)
    """The steps come so many times in a row. With `for_each`, each level has all the rounds."""
    steps: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_STEPS)


class RecommenderEntry(_WithOwnSettings):
    """An entry of [recommenders] declares one recommender that steps can show."""

    type: str
    only: Only = {}
    """It lists only items with one of these values in each of these columns of items.csv."""
    rerank: Rerank | None = None
    debrief: Wording = {}


class FactorEntry(Factor):
    """An entry of [factors] declares something that the experiment varies."""

    label: Label | None = None
    """Reports call the factor by these words. A level takes one as { name = …, label = … }."""
    level_labels: SkipJsonSchema[dict[str, Label]] = {}

    @model_validator(mode="before")
    @classmethod
    def _take_labels_out_of_levels(cls, factor: Any) -> Any:
        """Read a factor, which is a table or just the list of its levels."""
        if not isinstance(factor, list | dict):
            raise ValueError('List the levels, such as ["short", "long"].')
        table = {"levels": factor} if isinstance(factor, list) else factor
        if not isinstance(table.get("levels"), list):
            return table
        names, labels = [], {}
        for level in table["levels"]:
            if isinstance(level, dict):
                is_text = all(isinstance(value, str) and value.strip() for value in level.values())
                if not is_text or level.keys() - {"label"} != {"name"}:
                    raise ValueError('Write a level as "short" or { name = "short", label = "…" }.')
                if "label" in level:
                    labels[level["name"]] = level["label"]
            names.append(level["name"] if isinstance(level, dict) else level)
        return table | {"levels": names, "level_labels": labels}


class MeasureEntry(Settings):
    """An entry of [measures] is about a score, a question or a step's measure."""

    label: Label | None = None
    """Reports call the measure by these words, such as "perceived quality"."""
    levels: dict[Option, Label] = {}
    """These are the labels of a question's options, or of the levels of `anchor` or `recommender`
    where a step varies them by itself."""

    @model_validator(mode="after")
    def _check_that_it_labels_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError('Add label = "…", or remove this entry.')
        return self


class HypothesisEntry(Hypothesis):
    """An entry of [[hypotheses]] declares one test in advance."""

    label: Label | None = None
    """Reports call the hypothesis by these words."""


class StudyFile(PanelSections):
    """A study.toml declares the design of one study."""

    format: Literal[2]
    title: Annotated[str, Field(min_length=1, max_length=200)] | dict[str, str]
    languages: Annotated[tuple[Language, ...], Field(min_length=1), Distinct] = ("en",)
    item: Label | Annotated[tuple[Label, ...], Field(min_length=2, max_length=2)] = "item"
    """Reports call one item of the catalogue by this noun, such as "film". If its plural is
    irregular, give both, as in ["piece of music", "pieces of music"]."""
    card: Card = Card()
    recommenders: dict[Option, RecommenderEntry] = Field({}, max_length=MAX_RECOMMENDERS)
    recommending: Recommending = Recommending()
    factors: dict[Name, FactorEntry] = Field({}, max_length=MAX_FACTORS)
    steps: list[dict[str, Any]] = Field(min_length=1, max_length=MAX_STEPS)
    debrief: tuple[Passage, ...] = Field((), max_length=MAX_STEPS)
    measures: dict[MeasureName, MeasureEntry] = {}
    hypotheses: tuple[HypothesisEntry, ...] = Field((), max_length=MAX_HYPOTHESES)
    groups: Groups | None = None
    assignment: Assignment = Assignment()
    analysis: Analysis = Analysis()
    quality: Quality = Quality()
    training: TrainingSettings = TrainingSettings()
    pilot: Pilot = Pilot()
