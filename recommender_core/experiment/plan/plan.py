"""Define the Plan, which holds a study's design as plain data.

The server, the bots, the preview, the simulator, the power analysis and the report all read it.
Every export carries its plan, so these classes are also a storage format: a field may be added
with a default, but none may be renamed or removed.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, ValidationInfo, field_validator

from recommender_core.experiment.plan.card import Card
from recommender_core.experiment.plan.cells import Cell, cells_of, order_factor, williams_square
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.labels import Labels
from recommender_core.experiment.plan.quality import Quality
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.files.settings import (
    Distinct,
    Name,
    Names,
    Option,
    Options,
    Settings,
    Wording,
)
from recommender_core.models.recommenders.declarations import RecommenderSpec, Recommending

RECOMMENDER = "recommender"
"""The levels of the factor with this name are the names of recommenders."""
ROUND = "round"
"""In a study with rounds, this within factor has the levels "1", "2" and so on, in that order."""
When = dict[Name, Annotated[Options, Field(min_length=1)]]
"""A `when` lists, for some factors or questions, the levels at which a step or passage applies."""

_SHORTEST_SECONDS = {
    "seconds": 0.1,
    "pick_seconds": 0.1,
    "seconds_played": 1.0,
    "seconds_seen": 0.5,
}
"""These measures are times. 0 has no logarithm, so a shorter time counts as this long. Nobody
reacts within a tenth of a second, but many never play a clip, and those people should not lie far
from all the others."""


class Factor(Settings):
    """A Factor is something that the experiment varies, between or within participants."""

    levels: Annotated[Options, Field(min_length=1)]
    within: bool = False
    """If true, each participant meets every level. Otherwise each is assigned to one."""


class Branch(Factor):
    """A Branch is a single-choice question that a `when` or a `by` names.

    Its options decide what a person meets, as a factor's levels do, but nobody is assigned to them.
    """

    asked_in: str = ""
    """This step is the first to ask the question."""
    asked_at: tuple[Cell, ...] = ({},)
    """The question is asked of those who have all the levels and answers of any one of these."""
    optional: bool = False
    default: Option | None = None
    """This option holds for whoever has given no answer."""

    def possible_answers(self, levels: Mapping[str, str]) -> list[str | None]:
        """Return the answers that someone with these levels can have. None stands for none."""
        if not any(asked.items() <= levels.items() for asked in self.asked_at):
            return [self.default]
        return [*self.levels, None] if self.optional and not self.default else [*self.levels]


class Step(Settings):
    """A Step is one use of a screen, such as a page of questions or a list of recommendations."""

    name: Name
    """The name is unique in the study. It keys the step's state, random stream, texts and rows."""
    type: str
    """The type names the screen that runs the step."""
    settings: dict[str, JsonValue] = {}
    """The settings stand as they were declared, perhaps `by` level. The screen validates them."""
    when: When = {}
    """The step comes only at these levels. If none are named, it comes for everybody."""


class Block(Settings):
    """A Block repeats its steps: for each level of within factors, in rounds, or both."""

    for_each: Names = ()
    """The block runs once for each level of a within factor, or each pair from two."""
    rounds: int = 0
    """Each of those runs has so many rounds, in fixed order. A block without rounds has 0."""
    steps: tuple[Step, ...]


class Measure(Settings):
    """A Measure is a value that a step records, and that a hypothesis can be about."""

    name: str
    """The name is that of a scored questionnaire or a question, or has the form STEP.MEASURE."""
    step: str
    type: Literal["number", "choice", "pick"] = "number"
    """A `choice` is one of fixed options, and a `pick` is one of the items or lists shown."""
    source: Literal["answers", "events", "choices", "measures", "ratings", "recommendations"] = (
        "measures"
    )
    """The values stand in the export's table of this name, or are worked out from it."""
    per_item: bool = False
    """If true, there is one value for each item that the step shows."""
    per_list: bool = False
    """If true, there is one value for each of the lists that a page shows side by side."""
    varied: dict[str, tuple[str, ...]] = {}
    """The step's lists or items differ in these factors, which are given with their levels."""
    set_by: str | None = None
    """The experiment sets this value through one of the `varied` factors, as it sets the rating
    shown through `anchor`. A slope on it then runs across that factor's levels."""
    derived_from: str | None = None
    """The experiment works this value out from the measure of that name, as it works out the
    rating shown from the true prediction. A test of its effect has to adjust for that measure."""
    selected_by: dict[str, str] = {}
    """This maps a level that items do not get at random to the measure that decides which do.
    For example, only items with a low prediction can be `high_perturbed`. A comparison of such a
    level has to adjust for that measure."""
    questionnaire: str | None = None
    question: str | None = None
    """The question is None if the measure is the questionnaire's score."""
    ticked: str | None = None
    """For a `multiple` question, the measure says whether this option of it was ticked."""
    options: tuple[str, ...] = ()
    """A choice has these options. The table `measures` holds an option's index, counted from 0."""
    meaning: str = ""
    """The codebook explains the measure in these words."""


class Passage(Settings):
    """A Passage is one part of the debrief."""

    name: Name
    when: When = {}
    """The passage is shown only at these levels. If none are named, everybody reads it."""
    text: Wording = {}
    """If no text is given here, the language files hold it as `debrief.NAME`."""


class Groups(Settings):
    """The section [groups] names the protected attribute, such as gender."""

    question: Name
    """This question asks for the attribute."""
    labels: Annotated[tuple[Option, Option], Distinct]
    """These two of the question's answers are the groups that are compared."""


class Assignment(Settings):
    """The section [assignment] says how participants are spread over the cells."""

    strata: Names = ()
    """The cells are balanced within each combination of answers to these questions."""
    stale_after_minutes: float = Field(30, gt=0, le=100_000)
    """Someone who has been idle for this long stops counting toward their cell."""
    planned_sample: int | None = Field(None, ge=1, le=1_000_000)
    """So many should finish the experiment, in all cells together and before exclusions."""


class Analysis(Settings):
    """The section [analysis] sets up the statistical models that the two papers used."""

    outcomes: Names = ()
    """The models explain these scores or questions."""
    covariates: Names = ()
    """The models adjust for these scores or questions."""
    baseline_display: Name | None = None
    """The regressions compare the other rating displays with this one."""


class Plan(Settings):
    """A Plan says what a study varies, what its participants do, and what it will test.

    A study runs in one of two *modes*: as the experiment itself, or as a pilot that collects
    training data while a model is missing.
    """

    title: str
    languages: tuple[str, ...]
    """The first language is the default."""
    card: Card = Card()
    factors: dict[str, Factor] = {}
    """The factors' order matters, because a cell's name lists its levels in that order."""
    branches: dict[str, Branch] = {}
    """A `when` or a `by` names these questions. They stand in the order in which they are asked."""
    answer_options: dict[str, tuple[str, ...]] = {}
    """These are the options of those questions, and of any that choose a step's recommender."""
    recommenders: dict[str, RecommenderSpec] = {}
    recommending: Recommending = Recommending()
    """These rules hold for all of the recommenders."""
    steps: tuple[Step | Block, ...]
    pilot: tuple[Step, ...] = ()
    """These steps run in place of `steps` while a model is missing."""
    debrief: tuple[Passage, ...] = ()
    measures: tuple[Measure, ...] = ()
    """The screens of `steps` have declared these measures. The pilot's are not among them."""
    hypotheses: tuple[Hypothesis, ...] = ()
    labels: Labels = Field(Labels(), validate_default=True)
    groups: Groups | None = None
    assignment: Assignment = Assignment()
    analysis: Analysis = Analysis()
    quality: Quality = Quality(record=False)
    """Nothing is recorded unless the plan says so, because the consent text must tell of it."""

    @field_validator("labels")
    @classmethod
    def _fit_labels_to_the_design(cls, labels: Labels, earlier: ValidationInfo) -> Labels:
        return labels.for_design(earlier.data.get("factors", {}), earlier.data.get("measures", ()))

    def changed(self, **fields: Any) -> Self:
        """Return a copy of the plan in which these fields are replaced.

        Use this rather than `model_copy`, which would keep the cached `orders` of the original.
        """
        current = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**(current | fields))

    @property
    def modes(self) -> list[str]:
        """Return the modes in which the study can run."""
        return [EXPERIMENT, PILOT] if self.pilot else [EXPERIMENT]

    def steps_in(self, mode: str) -> tuple[Step | Block, ...]:
        """Return the steps and blocks of the experiment or of the pilot."""
        return self.pilot if mode == PILOT else self.steps

    def steps_of_type(self, step_type: str) -> list[Step]:
        """Return the experiment's steps of this type, including those within blocks."""
        return [step for step in all_steps(self.steps) if step.type == step_type]

    @property
    def between(self) -> dict[str, tuple[str, ...]]:
        """Return the levels of each between-subjects factor."""
        return {name: factor.levels for name, factor in self.factors.items() if not factor.within}

    @property
    def within(self) -> dict[str, tuple[str, ...]]:
        """Return the levels of each within-subject factor."""
        return {name: factor.levels for name, factor in self.factors.items() if factor.within}

    @property
    def has_rounds(self) -> bool:
        """Tell whether a block has rounds. Only then does the factor `round` count them."""
        return any(isinstance(part, Block) and part.rounds for part in self.steps)

    @property
    def branching(self) -> tuple[str, ...]:
        """Return the questions whose answers decide which steps or passages a person meets."""
        return tuple(self.branches)

    def block_with(self, step_name: str) -> Block | None:
        """Return the block that holds this step, or None for a step outside any block."""
        for part in self.steps:
            if isinstance(part, Block) and any(step.name == step_name for step in part.steps):
                return part
        return None

    def factors_for(self, step: Step) -> dict[str, Factor]:
        """Return all that a step's `when` and `by` can name: the factors and the branches.

        Blocks may differ in their number of rounds, so `round` has the levels of the step's own.
        """
        factors: dict[str, Factor] = {**self.factors, **self.branches}
        block = self.block_with(step.name)
        if block and block.rounds:
            factors[ROUND] = round_factor(block.rounds)
        return factors

    @cached_property
    def orders(self) -> dict[str, dict[str, list[Cell]]]:
        """Return the counterbalanced orders of the blocks, by the name of their hidden factor.

        For example, `orders["size_order"]["2"]` lists the levels that a participant with the
        second order meets, one entry for each repeat of the block.
        """
        orders = {}
        for part in self.steps:
            if isinstance(part, Block) and part.for_each:
                levels = {name: self.factors[name].levels for name in part.for_each}
                orders[order_factor(part.for_each)] = williams_square(levels)
        return orders

    def assigned_in(self, mode: str) -> dict[str, tuple[str, ...]]:
        """Return the factors that are assigned at random: the between factors, then the orders."""
        if mode == PILOT:
            return {}
        return self.between | {name: tuple(orders) for name, orders in self.orders.items()}

    def paths_in(self, mode: str) -> list[Cell]:
        """Return every way through the study: each cell, with each set of answers that branch it.

        A path lacks a question that has no default, if people on it skip it or are not asked it.
        """
        paths = cells_of(self.assigned_in(mode))
        for question, branch in self.branches.items():
            paths = [
                path if answer is None else path | {question: answer}
                for path in paths
                for answer in branch.possible_answers(path)
            ]
        return paths

    def measures_named(self, name: str) -> list[Measure]:
        """Return the experiment's measures of this name, one for each step that records it."""
        return measures_named(name, self.measures)


def round_factor(rounds: int) -> Factor:
    """Return the factor `round` for so many rounds."""
    return Factor(levels=tuple(str(number) for number in range(1, rounds + 1)), within=True)


def all_steps(parts: Iterable[Step | Block]) -> Iterator[Step]:
    """Yield each step once, in order, whether it stands alone or in a block."""
    for part in parts:
        if isinstance(part, Block):
            yield from part.steps
        else:
            yield part


def measures_named(name: str, measures: Sequence[Measure]) -> list[Measure]:
    """Return the measures that a hypothesis or a scenario means by this name.

    Several steps may ask the same questionnaire, and `STEP.NAME` then picks one of them. A step's
    own measure wins: `offer.diversity` is never a questionnaire `diversity` in the step `offer`.
    """
    exact = [measure for measure in measures if measure.name == name]
    if exact:
        return exact
    return [measure for measure in measures if f"{measure.step}.{measure.name}" == name]


def shortest_seconds(measure: Measure) -> float | None:
    """Return the floor that a time gets before its logarithm is taken, or None if it is no time."""
    if measure.questionnaire:
        return None
    return _SHORTEST_SECONDS.get(measure.name.removeprefix(f"{measure.step}."))
