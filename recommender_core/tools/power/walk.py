"""What the real screens show and record, learned once from people who go through them.

Power reuses their rows: which lists, sides, items and anchors a person of each cell meets. So a
new screen needs no code here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from recommender_core.analysis.hypotheses import observed
from recommender_core.analysis.observations import observations
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses import Observations
from recommender_core.experiment.anchors import INITIAL
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.papers.anchoring.results.anchoring import manipulations
from recommender_core.study import Study
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.occasions import Indices, Labels, Occasions
from recommender_core.tools.simulation.quantities import LIST, PickedNumber
from recommender_core.tools.simulation.rater import draw_ratings
from recommender_core.tools.simulation.recorded import Recorded, recorded_by
from recommender_core.tools.simulation.scenario import Scenario
from recommender_core.tools.simulation.session import walk_through
from recommender_core.tools.simulation.tastes import tastes_of

PEOPLE_FOR_ROWS, PEOPLE_FOR_RATINGS, PEOPLE_FOR_VALUES = 240, 800, 2000
_PER_CELL = 4
_DRAWS_OF_OPINION = 20


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of the people who walked, sorted by person."""

    columns: dict[str, Any]
    at: Occasions

    @classmethod
    def of(cls, frame: pd.DataFrame, factors: list[str], about: str = "") -> Self:
        frame = frame.sort_values("person", kind="stable")
        columns = {name: frame[name].to_numpy() for name in frame}
        placed = [step_and_repeat(name) for name in columns["step"]]
        occasions = Occasions(
            person=columns["person"].astype(np.intp),
            step=np.array([step for step, _ in placed], object),
            repeat=np.array([repeat for _, repeat in placed], np.intp),
            subject=columns[RECOMMENDER if about == LIST else "item"],
            levels={factor: columns[factor] for factor in factors},
        )
        return cls(columns, occasions)

    def lent(self, donors: Indices) -> Self:
        """For each new person, the rows of their donor."""
        starts = np.searchsorted(self.at.person, donors)
        counts = np.searchsorted(self.at.person, donors, side="right") - starts
        person = np.repeat(np.arange(len(donors)), counts)
        rows = np.arange(len(person)) + np.repeat(starts - counts.cumsum() + counts, counts)
        columns = {name: values[rows] for name, values in self.columns.items()}
        return type(self)(columns | {"person": person}, replace(self.at.take(rows), person=person))


@dataclass(frozen=True, eq=False)
class Walk:
    """Plain data, so that it can be sent to other processes."""

    cells: Labels
    groups: Labels
    sources: Mapping[str, Rows]
    """Of each quantity that is drawn afresh, after those that cause it."""
    tested: Mapping[str, tuple[Observations, Rows]]
    """By hypothesis: what the report tests it on."""
    later_ratings: Rows | None


def names_read(recorded: Recorded) -> list[str]:
    analysis = recorded.study.plan.analysis
    names = [*recorded.named_by_hypotheses, *analysis.outcomes, *analysis.covariates]
    return [name for name in names if recorded.measures(name)]


def is_given_by_screens(name: str, recorded: Recorded) -> bool:
    """Whether power has only the values that the people who walked got."""
    return isinstance(recorded.behind(name), PickedNumber | None)


def people_to_walk(study: Study, drawn: int) -> int:
    """`drawn` is how many people will borrow their rows."""
    recorded = recorded_by(study)
    wanted = PEOPLE_FOR_RATINGS if study.plan.steps_of_type("anchors") else PEOPLE_FOR_ROWS
    if any(is_given_by_screens(name, recorded) for name in names_read(recorded)):
        wanted = PEOPLE_FOR_VALUES
    cells = int(np.prod([len(levels) for levels in study.factors.values()]))
    return max(min(wanted, drawn // 4), 60, _PER_CELL * cells)


def walk(study: Study, scenario: Scenario, people: int, seed: int) -> Walk:
    recorded = recorded_by(study)
    sample = Sample(export_of(study, walk_through(study, scenario, people, seed)))
    included = sample.export.participants.set_index("participant")
    included = included.loc[sample.included["participant"]]
    factors = list(sample.all_factors)
    sources = {
        name: Rows.of(
            observations(sample, recorded.measures(name))[["person", "step", "item", *factors]],
            factors,
            recorded.about(name),
        )
        for name in _sources(recorded, scenario)
    }
    tested = {}
    for hypothesis in recorded.hypotheses:
        found = observed(sample, hypothesis)
        frame = found.rows.drop(columns=["participant", "measure", "list"])
        rows = Rows.of(frame, factors, recorded.about(hypothesis.outcome))
        tested[hypothesis.name] = replace(found, rows=pd.DataFrame()), rows
    ratings = _later_ratings(study, scenario, sample, included) if manipulations(sample) else None
    cells, groups = (included[column].to_numpy(object) for column in ("cell", "group"))
    return Walk(cells, groups, sources, tested, ratings)


def _sources(recorded: Recorded, scenario: Scenario) -> list[str]:
    ordered: dict[str, None] = {}

    def add(name: str) -> None:
        quantity, steps = recorded.behind(name), recorded.steps_of(name)
        for effect in scenario.effects:
            is_own = recorded.behind(effect.outcome) is quantity
            if effect.per and is_own and steps & recorded.steps_of(effect.outcome):
                add(effect.per)
        ordered[recorded.source_of(name)] = None

    for name in names_read(recorded):
        if not is_given_by_screens(name, recorded):
            add(name)
    return list(ordered)


def _later_ratings(study: Study, scenario: Scenario, sample: Sample, people: pd.DataFrame) -> Rows:
    """With each person's liking of each item, from which ratings are drawn afresh."""
    tastes, ratings = tastes_of(study, scenario.rating_sd or 1), sample.export.ratings
    columns = ["participant", "step", "item", "condition", "predicted", "shown", "item_mean"]
    rows = sample.rows_of_included(ratings.loc[ratings["condition"] != INITIAL, columns])
    items, liking = np.array(tastes.rows(rows["item"])), np.zeros(len(rows))
    for person, own in rows.groupby("person").indices.items():
        seed, group = people["seed"].iloc[person], people["group"].iloc[person]
        liking[own] = tastes.of(int(seed), group or None)[items[own]]
    whim, task, rng = tastes.whim[items], rating_task(study.plan), np.random.default_rng(0)
    opinion = np.mean([draw_ratings(liking, whim, task, rng) for _ in range(_DRAWS_OF_OPINION)], 0)
    # Any gap that these few people have by chance would be in every simulated study.
    for manipulation in manipulations(sample):
        outcome = opinion - rows["predicted"].to_numpy() * (manipulation.outcome == "drift")
        high, low = (
            rows["condition"].to_numpy() == c for c in (manipulation.high, manipulation.low)
        )
        if high.any() and low.any():
            liking -= (outcome[high].mean() - outcome[low].mean()) * (1.0 * high - low) / 2
    return Rows.of(rows.drop(columns="participant").assign(liking=liking, whim=whim), [])
