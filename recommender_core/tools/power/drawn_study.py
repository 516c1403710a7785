"""One simulated study without its screens: fresh people and values, on the rows of a walk."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses import Observations
from recommender_core.analysis.statistics.hypotheses.observations import column_for
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.screens.recommendations.picking import NO_YES
from recommender_core.tools.power.arrivals import are_included, assign
from recommender_core.tools.power.walk import Rows, Walk
from recommender_core.tools.simulation.occasions import (
    Floats,
    Indices,
    Occasions,
    carried_over,
    numbered,
)
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.quantities import PickedNumber
from recommender_core.tools.simulation.rater import draw_ratings, draw_slopes

Columns = Mapping[str, NDArray[Any]]


class DrawnStudy:
    """`size` people arrive. Any smaller study is the first so many of them."""

    def __init__(
        self, population: Population, walk: Walk, size: int, rng: np.random.Generator
    ) -> None:
        self._population, self._recorded = population, population.recorded
        self._walk, self._rng = walk, rng
        arrived = population.arrive(size, rng)
        cells = assign(population, arrived, rng)
        self._included = np.flatnonzero(are_included(population, arrived))
        self._people = arrived.take(self._included)
        self._donors = self._donors_for(cells[self._included])
        self._values: dict[str, tuple[Occasions, Columns]] = {}
        for name, rows in walk.sources.items():
            quantity, occasions = self._recorded.behind(name), rows.lent(self._donors).at
            assert quantity is not None
            drawn = population.draw(quantity, self._people, occasions, rng)
            self._values[name] = occasions, drawn.values
        self._tested = {h.name: self._rows_of(h) for h in self._recorded.hypotheses}
        self._by_person: pd.DataFrame | None = None
        self._ratings = self._later_ratings(walk.later_ratings) if walk.later_ratings else None

    def included(self, size: int) -> int:
        return int(np.searchsorted(self._included, size))

    def observations(self, hypothesis: Hypothesis, size: int) -> Observations:
        rows = _first(self._tested[hypothesis.name], self.included(size))
        return replace(self._walk.tested[hypothesis.name][0], rows=rows)

    def for_the_papers(self, nobody: Sample, size: int) -> tuple[Sample, pd.DataFrame | None]:
        """What the papers' own tests read: a row per included person, and their later ratings."""
        if self._by_person is None:
            self._by_person = self._personal_values(nobody)
        sample, count = copy(nobody), self.included(size)
        sample.included = self._by_person.iloc[:count]
        return sample, None if self._ratings is None else _first(self._ratings, count)

    def _donors_for(self, cells: NDArray[Any]) -> Indices:
        """For each person, someone who walked in the same cell, and if possible of their group."""
        walk, groups = self._walk, self._population.study.plan.groups
        own = self._people.options[groups.question] if groups else np.full(len(cells), "", object)
        donors, key = np.zeros(len(cells), np.intp), numbered([cells, own])
        for kind, first in zip(*np.unique(key, return_index=True), strict=True):
            alike = walk.cells == cells[first]
            if (alike & (walk.groups == own[first])).any():
                alike &= walk.groups == own[first]
            donors[key == kind] = self._rng.choice(np.flatnonzero(alike), (key == kind).sum())
        return donors

    def _drawn(self, name: str, at: Occasions, shared: tuple[bool, bool]) -> NDArray[Any]:
        occasions, values = self._values[self._recorded.source_of(name)]
        own = values[self._recorded.measures(name)[0].name]
        return carried_over(own, occasions.keys(*shared), at.keys(*shared))

    def _rows_of(self, hypothesis: Hypothesis) -> pd.DataFrame:
        recorded, (_, walked) = self._recorded, self._walk.tested[hypothesis.name]
        rows = walked.lent(self._donors)
        columns, outcome = dict(rows.columns), hypothesis.outcome
        for name in hypothesis.compare.keys() - recorded.levels.keys():
            columns[column_for(name)] = self._people.options[name][rows.at.person]
        others = {*hypothesis.covariates, hypothesis.through} - hypothesis.compare.keys()
        for name in filter(None, [outcome, *sorted(filter(None, others))]):
            if recorded.source_of(name) in self._values:
                shared = (True, True) if name == outcome else recorded.shared_keys(name, outcome)
                values = self._drawn(name, rows.at, shared)
                if set(recorded.measures(name)[0].options) == set(NO_YES):
                    values = np.where(values == "", np.nan, values == "yes")
                columns["value" if name == outcome else column_for(name)] = values
        quantity = recorded.behind(outcome)
        if (
            isinstance(quantity, PickedNumber)
            and hypothesis.compare.keys() <= recorded.leave_lists_alone
        ):
            columns["value"] = self._picked(quantity, walked, rows)
        return _frame(columns)

    def _picked(self, quantity: PickedNumber, walked: Rows, rows: Rows) -> Floats:
        """The donors' picks, less what differs by chance between cells, plus the effects."""
        factors = [f for f in walked.at.levels if f in self._population.study.plan.factors]
        shaping = [f for f in factors if f not in self._recorded.leave_lists_alone]
        values = walked.columns["value"].astype(float)
        given = np.isfinite(values)  # Whoever picked nothing has no value, and lends none.
        values, picked = values[given], walked.at.take(given)

        def mean_by(names: list[str], at: Occasions) -> Floats:
            source, target = ([o.step, *(o.levels[f] for f in names)] for o in (picked, at))
            return carried_over(values, source, target)

        shift = self._population.shifts(quantity, self._people, rows.at)[""]
        expected = mean_by(shaping, rows.at)
        if quantity.is_share:
            yes = self._rng.random(len(shift)) < expected + shift
            return np.where(np.isnan(rows.columns["value"]), np.nan, yes)
        sd = (values - mean_by(factors, picked)).std()
        return rows.columns["value"] - mean_by(factors, rows.at) + expected + shift * sd

    def _personal_values(self, nobody: Sample) -> pd.DataFrame:
        people, analysis = self._people, self._population.study.plan.analysis
        person, nothing = np.arange(len(people)), np.full(len(people), "", object)
        everybody = Occasions(person, nothing, np.zeros_like(person), nothing, {})
        columns: dict[str, Any] = {"participant": person}
        named = zip(
            [*nobody.outcomes, *nobody.covariates],
            [*analysis.outcomes, *analysis.covariates],
            strict=True,
        )
        for column, name in named:
            if self._recorded.source_of(name) in self._values:
                columns[column] = self._drawn(name, everybody, (False, False))
        if nobody.group and nobody.plan.groups:
            columns[nobody.group] = people.options[nobody.plan.groups.question]
        return _frame(columns | {**people.levels})

    def _later_ratings(self, walked: Rows) -> pd.DataFrame:
        """Tastes and anchors do not depend on the display, so any rater can be the donor."""
        population, raters = self._population, np.unique(walked.at.person)
        anyone = self._rng.choice(raters, len(self._donors))
        columns = walked.lent(np.where(np.isin(self._donors, raters), anyone, -1)).columns
        slopes = draw_slopes(self._people, population.scenario, self._rng)[columns["person"]]
        liking, whim, shown = columns["liking"], columns["whim"], columns["shown"]
        rating = draw_ratings(liking, whim, population.task, self._rng, shown, slopes)
        return _frame(columns | {"participant": columns["person"], "rating": rating})


def _first(rows: pd.DataFrame, people: int) -> pd.DataFrame:
    return rows.iloc[: np.searchsorted(rows["person"].to_numpy(), people)]


def _frame(columns: Columns) -> pd.DataFrame:
    """Text stays of type object, as the export's reader leaves it."""
    return pd.DataFrame({name: pd.Series(v, dtype=v.dtype) for name, v in columns.items()})
