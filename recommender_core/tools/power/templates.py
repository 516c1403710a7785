"""Learn what the real screens show and record, from a few people who go through them.

These are the *template people*. Every simulated study copies their rows: which lists, sides,
items and anchors a person of each cell meets. So a new screen needs no code here.

Where lists respond to a person, or steps depend on their answers, those values belong together. A
hypothesis about them takes all of its values from the same template person.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from recommender_core.analysis.hypotheses import observations_for
from recommender_core.analysis.observations import observations
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.experiment.plan.hypotheses import Hypothesis, recorded_measures
from recommender_core.experiment.plan.plan import ROUND
from recommender_core.experiment.plan.timeline import PlacedStep
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.files.arrays import Floats
from recommender_core.papers.anchoring.simulated import rating_templates
from recommender_core.study import Study
from recommender_core.tools.power.copied_values import least_favourable, with_effect
from recommender_core.tools.power.reach import ProducedEffect, produced_effect
from recommender_core.tools.simulation.effect_sizes import EffectCalculator
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.plantable import why_not_plantable
from recommender_core.tools.simulation.quantities import LIST
from recommender_core.tools.simulation.scenario import Scenario
from recommender_core.tools.simulation.session import simulate_without_effects
from recommender_core.tools.simulation.study_quantities import StudyQuantities, quantities_of
from recommender_core.tools.simulation.tastes import Tastes, tastes_of
from recommender_core.tools.simulation.value_index import Indices, LabelArray, ValueIndex

_PEOPLE_IF_ONLY_ROWS_ARE_COPIED = 240
_PEOPLE_IF_VALUES_ARE_COPIED = 1000
"""Copied values decide the spread, and so the power. So it takes more people to get them right."""
_FEWEST_PEOPLE = 60
_FEWEST_PER_CELL = 4


@dataclass(frozen=True, eq=False)
class TemplateRows:
    """TemplateRows are a long table of some people's values, sorted by person."""

    columns: dict[str, Any]
    """Each is an array. Items and levels are Categoricals, which are far quicker to test."""
    index: ValueIndex

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, timeline: list[PlacedStep], factors: list[str], about: str = ""
    ) -> Self:
        """Read a table with the columns `person`, `step`, `item` and one for each factor.

        `about` is LIST if the values are about whole lists, which their recommenders tell apart.
        """
        frame = frame.sort_values("person", kind="stable")
        columns = {name: frame[name].to_numpy() for name in frame}
        columns |= {name: pd.Categorical(frame[name]) for name in ("item", *factors)}
        return cls(columns, ValueIndex.from_frame(frame, timeline, factors, about == LIST))

    def copied_from(self, template_people: Indices) -> Self:
        """Return the rows of new people, of whom the nth has those of `template_people[n]`."""
        first_rows = np.searchsorted(self.index.person, template_people)
        counts = np.searchsorted(self.index.person, template_people, side="right") - first_rows
        person = np.repeat(np.arange(len(template_people)), counts)
        first_new_rows = counts.cumsum() - counts
        rows = first_rows[person] + np.arange(len(person)) - first_new_rows[person]
        columns = {name: values[rows] for name, values in self.columns.items()}
        index = replace(self.index.take(rows), person=person)
        return type(self)(columns | {"person": person}, index)


@dataclass(frozen=True, eq=False)
class Templates:
    """Templates hold all that the template people met, as plain data for other processes."""

    cells: LabelArray
    """Each template person's cell."""
    steering_answers: Mapping[str, LabelArray]
    """Each template person's first answer to each single choice that steers, or else ""."""
    to_draw: Mapping[str, TemplateRows]
    """The rows of each measure that is drawn afresh. A cause comes before what it moves."""
    to_test: Mapping[str, TemplateRows]
    """The rows on which the report would test each hypothesis."""
    copied: frozenset[str]
    """These hypotheses are tested on copies of those rows, in which their effect is set. The
    others get fresh values."""
    produced: Mapping[str, ProducedEffect]
    """The effect that the template people showed, for each hypothesis that cannot be planted."""
    observations: Mapping[str, Observations]
    """All else that each hypothesis's test needs to know. Their `rows` are empty."""
    later_ratings: TemplateRows | None
    """The ratings that the anchoring paper's tests read, if those apply."""


def count_template_people(study: Study, simulated_people: int) -> int:
    """Return how many template people to take, if so many people will copy their rows."""
    quantities = quantities_of(study)
    copies_values = (
        any(_is_copied(hypothesis, quantities) for hypothesis in quantities.hypotheses)
        or not all(map(quantities.is_drawn, _names_tested(quantities)))
        or study.plan.steps_of_type("anchors")
        or study.plan.branching
    )
    enough = _PEOPLE_IF_VALUES_ARE_COPIED if copies_values else _PEOPLE_IF_ONLY_ROWS_ARE_COPIED
    cells = math.prod(len(levels) for levels in study.factors.values())
    return max(min(enough, simulated_people // 4), _FEWEST_PEOPLE, _FEWEST_PER_CELL * cells)


def collect_templates(study: Study, scenario: Scenario, people: int, seed: int) -> Templates:
    """Take so many people through the screens, with no effect planted, and keep their rows."""
    quantities = quantities_of(study)
    sample = Sample(export_of(study, simulate_without_effects(study, scenario, people, seed)))
    participants = sample.export.participants.set_index("participant")
    participants = participants.loc[sample.included["participant"]]
    factors = list(sample.all_factors)
    timeline = quantities.sequence.placed

    to_draw = {}
    for name in _names_to_draw(quantities, scenario):
        frame = observations(sample, quantities.measures_named(name))
        frame = frame[["person", "step", "item", *factors]]
        to_draw[name] = TemplateRows.from_frame(frame, timeline, factors, quantities.about(name))

    copied = frozenset(h.name for h in quantities.hypotheses if _is_copied(h, quantities))
    to_test, without_rows, produced = {}, {}, {}
    for hypothesis in quantities.hypotheses:
        found = observations_for(sample, hypothesis)
        if why_not_plantable(hypothesis, quantities):
            produced[hypothesis.name] = produced_effect(hypothesis, found)
        if hypothesis.name in copied:
            wanted = _wanted_values(hypothesis, quantities, scenario)
            found = found if wanted is None else with_effect(hypothesis, found, wanted)
        frame = found.rows.drop(columns=["participant", "measure", "list"])
        about = quantities.about(hypothesis.outcome)
        # For a trend, the round is a number.
        levels = [name for name in factors if not (found.is_trend and name == ROUND)]
        to_test[hypothesis.name] = TemplateRows.from_frame(frame, timeline, levels, about)
        without_rows[hypothesis.name] = replace(found, rows=pd.DataFrame())

    likings = partial(_likings_and_noise, tastes_of(study, scenario.rating_sd or 1), participants)
    ratings = rating_templates(sample, rating_task(study.plan), likings)
    return Templates(
        cells=participants["cell"].to_numpy(object),
        steering_answers=_steering_answers(sample, quantities),
        to_draw=to_draw,
        to_test=to_test,
        copied=copied,
        produced=produced,
        observations=without_rows,
        later_ratings=None if ratings is None else TemplateRows.from_frame(ratings, timeline, []),
    )


def _steering_answers(sample: Sample, quantities: StudyQuantities) -> dict[str, LabelArray]:
    found = {}
    for question in sorted(quantities.steering.questions & quantities.single_choices.keys()):
        rows = observations(sample, quantities.measures_named(question))
        first = rows.groupby("person")["value"].first()
        found[question] = first.reindex(range(len(sample.included)), fill_value="").to_numpy(object)
    return found


def _names_tested(quantities: StudyQuantities) -> list[str]:
    """Return the measures that the hypotheses or the papers' tests read."""
    analysis = quantities.study.plan.analysis
    names = [*quantities.named_by_hypotheses, *analysis.outcomes, *analysis.covariates]
    return [name for name in names if quantities.measures_named(name)]


def _is_copied(hypothesis: Hypothesis, quantities: StudyQuantities) -> bool:
    """Return whether a hypothesis's values are copied, as its effect cannot be drawn afresh."""
    if why_not_plantable(hypothesis, quantities) or not quantities.is_drawn(hypothesis.outcome):
        return True
    # A fresh answer would not be the one from which the copied steps and lists followed.
    names = [*recorded_measures(hypothesis, quantities.study.plan)]
    names += hypothesis.compare.keys() - quantities.factor_levels.keys()
    if len(names) > 1 and any(map(quantities.steers, names)):
        return True
    if hypothesis.slope is None or quantities.is_trend(hypothesis):
        return False
    # A share cannot pass 0 or 1, which flattens a slope that is drawn, but not one that is set.
    is_number = quantities.measures_named(hypothesis.outcome)[0].type == "number"
    return not (is_number and quantities.is_drawn(hypothesis.slope))


def _wanted_values(
    hypothesis: Hypothesis, quantities: StudyQuantities, scenario: Scenario
) -> list[float] | None:
    """Return the shift or slope at each of the compared levels, unless the scenario sets none."""
    if not why_not_plantable(hypothesis, quantities):
        calculator = EffectCalculator(quantities, scenario)
        if hypothesis.through:
            size = calculator.hypothesis_size(hypothesis, scenario.effects)
            return least_favourable(hypothesis, size)
        return calculator.level_values(hypothesis, scenario.effects)
    if hypothesis.name not in scenario.power_for:
        return None
    return least_favourable(hypothesis, scenario.power_for[hypothesis.name])


def _names_to_draw(quantities: StudyQuantities, scenario: Scenario) -> list[str]:
    """Return the tested measures that can be drawn, each after the measures that move it."""
    ordered: list[str] = []

    def add_after_its_causes(name: str) -> None:
        for effect in scenario.effects:
            same_quantity = quantities.quantity_for(effect.outcome) is quantities.quantity_for(name)
            shared_steps = quantities.steps_of(effect.outcome) & quantities.steps_of(name)
            if effect.per and quantities.is_drawn(effect.per) and same_quantity and shared_steps:
                add_after_its_causes(effect.per)
        if quantities.drawn_name(name) not in ordered:
            ordered.append(quantities.drawn_name(name))

    for name in _names_tested(quantities):
        if quantities.is_drawn(name):
            add_after_its_causes(name)
    return ordered


def _likings_and_noise(
    tastes: Tastes, participants: pd.DataFrame, rows: pd.DataFrame
) -> tuple[Floats, Floats]:
    """Return how much each row's `person` likes its `item`, and the SD of a rating around that."""
    items = np.array(tastes.rows(rows["item"]))
    seeds, groups = participants["seed"].tolist(), participants["group"].tolist()
    likings = np.zeros(len(rows))
    for person, own_rows in rows.groupby("person").indices.items():
        all_likings = tastes.likings_of(int(seeds[person]), groups[person] or None)
        likings[own_rows] = all_likings[items[own_rows]]
    return likings, tastes.noise_sd[items]
