"""A study's design as plain data. Server, bots, preview, simulator, power and report all read it.

Every export carries its plan, so these classes are a storage format: a field may be added with a
default, and none may go.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue

from recommender_core.experiment.plan.counterbalancing import order_factor, williams_square
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.quality import Quality
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.files.names import Distinct, Name, Names, Option, Options, Wording
from recommender_core.files.settings import Settings
from recommender_core.models.recommenders.declarations import (
    UNSTATED_RULES,
    RecommenderSpec,
    Recommending,
)

RECOMMENDER = "recommender"
"""The factor whose levels name recommenders."""
When = dict[Name, Annotated[Options, Field(min_length=1)]]
"""For each of some factors, the levels at which something applies."""


class Factor(Settings):
    levels: Annotated[Options, Field(min_length=1)]
    within: bool = False


class Step(Settings):
    """One use of a screen."""

    name: Name
    """Unique: it keys the step's state, random stream, texts and rows."""
    type: str
    settings: dict[str, JsonValue] = {}
    """As declared, perhaps `by` level. The screen validates them."""
    when: When = {}


class Block(Settings):
    """Steps that come once per level of a within factor, or per pair of levels of two."""

    for_each: Names
    steps: tuple[Step, ...]


class Measure(Settings):
    """A value that a step records."""

    name: str
    """A scored questionnaire, a question, or STEP.MEASURE."""
    step: str
    type: Literal["number", "choice", "pick"] = "number"
    source: Literal["answers", "events", "choices", "measures"] = "measures"
    """The table that holds it."""
    per_item: bool = False
    per_list: bool = False
    """One value for each of the lists that a page shows side by side."""
    varied: dict[str, tuple[str, ...]] = {}
    """What differs between the step's lists or items, as factors with their levels."""
    questionnaire: str | None = None
    question: str | None = None
    """None for a questionnaire's score."""
    options: tuple[str, ...] = ()
    """Of a choice. The table `measures` holds the place of one, counted from 0."""
    meaning: str = ""


class Passage(Settings):
    """A part of the debrief. Without `text`, the language files hold it as `debrief.NAME`."""

    name: Name
    when: When = {}
    text: Wording = {}


class Groups(Settings):
    """The protected attribute: the question that asks it, and the two answers compared."""

    question: Name
    labels: Annotated[tuple[Option, Option], Distinct]


class Assignment(Settings):
    strata: Names = ()
    stale_after_minutes: float = Field(30, gt=0, le=100_000)
    planned_sample: int | None = Field(None, ge=1, le=1_000_000)
    """How many should finish the experiment, in all cells together and before exclusions."""


class Analysis(Settings):
    """The papers' own models: scores or questions, by name."""

    outcomes: Names = ()
    covariates: Names = ()
    baseline_display: Name | None = None


class Plan(Settings):
    title: str
    languages: tuple[str, ...]
    factors: dict[str, Factor] = {}
    """In order: it names the cells."""
    recommenders: dict[str, RecommenderSpec] = {}
    recommending: Recommending = UNSTATED_RULES
    steps: tuple[Step | Block, ...]
    pilot: tuple[Step, ...] = ()
    """What runs instead while a model is missing."""
    debrief: tuple[Passage, ...] = ()
    measures: tuple[Measure, ...] = ()
    """Of `steps`, as their screens declared them."""
    hypotheses: tuple[Hypothesis, ...] = ()
    groups: Groups | None = None
    assignment: Assignment = Assignment()
    analysis: Analysis = Analysis()
    quality: Quality = Quality(record=False)
    """Format 1 records nothing, since its consent texts do not tell of it."""

    def changed(self, **fields: Any) -> Self:
        """Unlike `model_copy`, it takes nothing along that was worked out from the old fields."""
        return type(self)(
            **{name: getattr(self, name) for name in type(self).model_fields} | fields
        )

    @property
    def modes(self) -> list[str]:
        return [EXPERIMENT, PILOT] if self.pilot else [EXPERIMENT]

    def steps_in(self, mode: str) -> tuple[Step | Block, ...]:
        return self.pilot if mode == PILOT else self.steps

    def steps_of_type(self, step_type: str) -> list[Step]:
        return [step for step in flat(self.steps) if step.type == step_type]

    @property
    def between(self) -> dict[str, tuple[str, ...]]:
        return {name: factor.levels for name, factor in self.factors.items() if not factor.within}

    @property
    def within(self) -> dict[str, tuple[str, ...]]:
        return {name: factor.levels for name, factor in self.factors.items() if factor.within}

    @cached_property
    def orders(self) -> dict[str, dict[str, list[dict[str, str]]]]:
        """For each block's hidden order factor: by level, the within levels of each repeat."""
        blocks = [part for part in self.steps if isinstance(part, Block)]
        return {
            order_factor(block.for_each): williams_square(
                {name: self.factors[name].levels for name in block.for_each}
            )
            for block in blocks
        }

    def assigned_in(self, mode: str) -> dict[str, tuple[str, ...]]:
        """What chance decides for each person: the between factors, and then the orders."""
        if mode == PILOT:
            return {}
        return self.between | {name: tuple(rows) for name, rows in self.orders.items()}

    def measures_named(self, name: str) -> list[Measure]:
        """The experiment's measures of this name, one for each step that records it."""
        return measures_named(name, self.measures)


def measures_named(name: str, measures: Sequence[Measure]) -> list[Measure]:
    """What a hypothesis or a scenario means by a name. `STEP.NAME` picks one step's measure.

    A step's own measure wins: `offer.diversity` is never a questionnaire `diversity`.
    """
    named = [measure for measure in measures if measure.name == name]
    return named or [measure for measure in measures if f"{measure.step}.{measure.name}" == name]


def flat(parts: Iterable[Step | Block]) -> Iterator[Step]:
    for part in parts:
        yield from part.steps if isinstance(part, Block) else [part]
