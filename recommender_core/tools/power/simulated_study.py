"""Simulate one study without its screens: fresh people and values, on the templates' rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.analysis.statistics.hypotheses.observations import Observations, column_for
from recommender_core.experiment.plan.assignment import PlaceCounter, draw_least_filled_cell
from recommender_core.experiment.plan.cells import cell_name, cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.records import ACTIVE, COMPLETED, Participant, timestamp
from recommender_core.experiment.screens.parts.picks import NO_YES
from recommender_core.files.arrays import Mask
from recommender_core.papers.anchoring.simulated import choose_template_raters, redraw_ratings
from recommender_core.tools.power.copied_values import CHANCE, draw_by_chance
from recommender_core.tools.power.templates import TemplateRows, Templates
from recommender_core.tools.simulation.plantable import (
    DECIDED_BY_HABITS,
    DECIDED_BY_TASTES,
    kind_of_step_measure,
)
from recommender_core.tools.simulation.population import People, Population
from recommender_core.tools.simulation.quantities import ITEM
from recommender_core.tools.simulation.session import arrival_times
from recommender_core.tools.simulation.study_quantities import StudyQuantities
from recommender_core.tools.simulation.value_index import (
    Indices,
    LabelArray,
    MatchOn,
    ValueIndex,
    look_up,
)

SimulatedColumns = Mapping[str, NDArray[Any]]


class SimulatedStudy:
    """A SimulatedStudy holds the data of `size` arrivals.

    A smaller study is the first so many of them, which is why its methods take a size too.
    """

    def __init__(
        self, population: Population, templates: Templates, size: int, rng: np.random.Generator
    ) -> None:
        self._population = population
        self._quantities = population.quantities
        self._templates = templates
        self._rng = rng
        arrivals = population.draw_people(size, rng)
        cells = _assign_cells(population, arrivals, rng)
        self._included = np.flatnonzero(_is_included(population, arrivals))
        leaves = _leaves_before_task(arrivals) | population.drops_out(arrivals)
        self._finished = np.flatnonzero(~leaves)
        self.people = arrivals.take(self._included)
        """The people who are included in the analysis, in order of arrival."""
        self._template_people = self._choose_template_people(cells[self._included])
        for question, answers in templates.steering_answers.items():
            self.people.options[question] = answers[self._template_people]
        self._drawn: dict[str, tuple[ValueIndex, SimulatedColumns]] = {}
        for name, rows in templates.to_draw.items():
            quantity = self._quantities.quantity_for(name)
            assert quantity is not None
            index = rows.copied_from(self._template_people).index
            drawn = population.draw_values(quantity, self.people, index, rng)
            self._drawn[name] = index, drawn.values
        self._rows_by_hypothesis: dict[str, pd.DataFrame] = {}

    def count_included(self, size: int) -> int:
        """Return how many of the first `size` arrivals are included in the analysis."""
        return int(np.searchsorted(self._included, size))

    def count_finished(self, size: int) -> int:
        """Return how many of the first `size` arrivals finish, whether included or not."""
        return int(np.searchsorted(self._finished, size))

    def observations(self, hypothesis: Hypothesis, size: int) -> Observations:
        """Return what a hypothesis is tested on, once `size` people have arrived."""
        if hypothesis.name not in self._rows_by_hypothesis:
            self._rows_by_hypothesis[hypothesis.name] = self._rows_for(hypothesis)
        rows = self._up_to(size, self._rows_by_hypothesis[hypothesis.name])
        return replace(self._templates.observations[hypothesis.name], rows=rows)

    def later_ratings(self, size: int) -> pd.DataFrame | None:
        """Return the ratings after the initial ones, if the templates have any."""
        return None if self._later_ratings is None else self._up_to(size, self._later_ratings)

    def has_drawn(self, name: str) -> bool:
        """Return whether a measure was drawn afresh, and not just copied from the templates."""
        return self._quantities.drawn_name(name) in self._drawn

    def values_at(self, name: str, index: ValueIndex, match_on: MatchOn) -> NDArray[Any]:
        """Return a drawn measure's value for each entry of `index`, or the mean if several fit."""
        own_index, values = self._drawn[self._quantities.drawn_name(name)]
        measure = self._quantities.measures_named(name)[0]
        return look_up(values[measure.name], own_index.keys(match_on), index.keys(match_on))

    def _up_to(self, size: int, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of the first `size` arrivals."""
        return rows.iloc[: np.searchsorted(rows["person"].to_numpy(), self.count_included(size))]

    def _choose_template_people(self, cells: LabelArray) -> Indices:
        """Draw for each person a template person of their cell."""
        chosen = np.zeros(len(cells), np.intp)
        for cell in dict.fromkeys(cells.tolist()):
            members = np.flatnonzero(cells == cell)
            fitting = np.flatnonzero(self._templates.cells == cell)
            chosen[members] = self._rng.choice(fitting, len(members))
        return chosen

    def _rows_for(self, hypothesis: Hypothesis) -> pd.DataFrame:
        """Return the templates' rows for a hypothesis, with this study's people and values."""
        quantities, templates = self._quantities, self._templates
        outcome = hypothesis.outcome
        rows = templates.to_test[hypothesis.name].copied_from(self._template_people)
        columns = dict(rows.columns)
        if hypothesis.name in templates.copied:
            if CHANCE in columns:
                observations = templates.observations[hypothesis.name]
                columns["value"] = draw_by_chance(columns, observations, self._rng)
            # How much an item is liked lasts from person to person, and widens the test's error.
            if quantities.about(outcome) == ITEM and not _is_about_a_list(outcome, quantities):
                columns["item"] = self._dealt_anew(templates.to_test[hypothesis.name], rows)
            return frame_of(columns)
        for question in hypothesis.compare.keys() - quantities.factor_levels.keys():
            columns[column_for(question)] = self.people.options[question][rows.index.person]
        same_place = MatchOn(repeat=True, round=True, subject=True)
        columns["value"] = self._as_tested(outcome, rows.index, same_place)
        for name in sorted(set(hypothesis.predictors) - set(hypothesis.compare)):
            if self.has_drawn(name):
                match_on = quantities.match_on(name, outcome)
                columns[column_for(name)] = self._as_tested(name, rows.index, match_on)
        return frame_of(columns)

    def _dealt_anew(self, originals: TemplateRows, copies: TemplateRows) -> Indices:
        """Return other items for the copied rows, from among those that their cell is shown.

        Copies of one person would repeat that person's chance values beside the same items. The
        test would take that for a difference between items, which no sample size overcomes.
        """
        items = np.asarray(copies.columns["item"].codes, np.intp)
        all_items = np.asarray(originals.columns["item"].codes, np.intp)
        cell_of_template = pd.factorize(self._templates.cells)[0]
        cells = cell_of_template[self._template_people][copies.index.person]
        turn = self._rng.integers(2**31, size=len(self.people))[copies.index.person]
        dealt = items.copy()
        for cell in np.unique(cells):
            shown = np.unique(all_items[cell_of_template[originals.index.person] == cell])
            rows = cells == cell
            # All of a person's items move on by as many places, and so stay alike or distinct.
            places = np.searchsorted(shown, items[rows]) + turn[rows]
            dealt[rows] = self._rng.permutation(shown)[places % len(shown)]
        return dealt

    def _as_tested(self, name: str, index: ValueIndex, match_on: MatchOn) -> NDArray[Any]:
        """Return `values_at`, but with the answers no and yes as 0 and 1."""
        values = self.values_at(name, index, match_on)
        if set(self._quantities.measures_named(name)[0].options) == set(NO_YES):
            return np.where(values == "", np.nan, values == "yes")
        return values

    @cached_property
    def _later_ratings(self) -> pd.DataFrame | None:
        """Draw everyone's ratings of a template rater's items, beside that rater's anchors."""
        template_rows = self._templates.later_ratings
        if template_rows is None:
            return None
        raters = np.unique(template_rows.index.person)
        chosen = choose_template_raters(raters, self._template_people, self._rng)
        slopes = self._population.draw_anchoring_slopes(self.people, self._rng)
        copied = template_rows.copied_from(chosen).columns
        return frame_of(redraw_ratings(copied, slopes, self._population.rating_task, self._rng))


def _is_about_a_list(name: str, quantities: StudyQuantities) -> bool:
    """Return whether a measure is what people do with the items that a recommender chose."""
    kind = kind_of_step_measure(name, quantities)
    source = quantities.measures_named(name)[0].source
    return source == "measures" and kind in (*DECIDED_BY_TASTES, *DECIDED_BY_HABITS)


def frame_of(columns: SimulatedColumns) -> pd.DataFrame:
    """Return the columns as a table in which text has the type `object`, as in an export."""
    length = len(next(iter(columns.values())))
    index = pd.RangeIndex(length)
    typed = {
        name: pd.Series(values, index, object, copy=False) if values.dtype == object else values
        for name, values in columns.items()
    }
    return pd.DataFrame(typed, index, copy=False)


def _assign_cells(population: Population, people: People, rng: np.random.Generator) -> LabelArray:
    """Assign people by the live study's rule. Set `people.levels`, and return the cells' names.

    Whoever will finish counts as finished at once, and a dropout is last seen on arrival.
    """
    plan, factors = population.study.plan, population.study.factors
    count = len(people)
    cells = {cell_name(cell): cell for cell in cells_of(factors)}
    would_drop_out = {}
    for name, cell in cells.items():
        levels = {factor: np.full(count, level, object) for factor, level in cell.items()}
        would_drop_out[name] = population.drops_out(replace(people, levels=levels))
    # The answer to a test is not drawn for these people, so it cannot stratify them.
    strata = [question for question in plan.assignment.strata if question in people.options]
    strata_answers = [people.options[question] for question in strata]
    places = PlaceCounter(plan.assignment.stale_after_minutes)
    orders = list(plan.orders)
    times = arrival_times(population.scenario, count, rng)
    # Whoever leaves before assignment keeps the first cell, and is not included anyway.
    names = np.full(count, next(iter(cells)), object)
    for number in np.flatnonzero(~_leaves_before_task(people)).tolist():
        stratum = "/".join(answers[number] for answers in strata_answers)
        held = places.held(stratum, times[number])
        name = cell_name(draw_least_filled_cell(factors, held, rng, orders))
        names[number] = name
        person = Participant(participant=str(number), stratum=stratum, cell=name, status=COMPLETED)
        if would_drop_out[name][number]:
            person.status = ACTIVE
            person.last_seen_at = timestamp(times[number])
        places.note(person)
    people.levels = {
        factor: np.array([cells[name][factor] for name in names], object) for factor in factors
    }
    return names


def _is_included(population: Population, people: People) -> Mask:
    """Return whether each person passes all the rules of analysis/inclusion.py."""
    included = ~(_leaves_before_task(people) | population.drops_out(people))
    included &= ~people.fails_attention
    groups = population.study.plan.groups
    if groups:
        included &= np.isin(people.options[groups.question], groups.labels)
    return included


def _leaves_before_task(people: People) -> Mask:
    return people.refuses_consent | people.is_screened_out | people.fails_comprehension
