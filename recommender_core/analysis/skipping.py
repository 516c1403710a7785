"""Count how often an outcome was skipped in each cell, and test whether the cells differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommender_core.analysis.hypotheses import applicable_factors
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.design_matrix import Levels
from recommender_core.analysis.statistics.hypotheses.coded_rows import (
    is_present,
    level_combinations,
)
from recommender_core.analysis.statistics.hypotheses.observations import Observations
from recommender_core.analysis.statistics.hypotheses.testing import run_test, with_column_names
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import ROUND


class SkipsInCell(NamedTuple):
    """This counts the people of one cell, the values asked of them, and those that they skipped."""

    levels: Mapping[str, str]
    people: int
    asked: int
    skipped: int


@dataclass(frozen=True)
class Skips:
    """Skips holds the counts of one outcome in every cell."""

    cells: list[SkipsInCell]
    p: float
    """This p tests the claim that some cell or level differs from the rest. It is 1 if none can."""

    @property
    def total(self) -> int:
        return sum(cell.skipped for cell in self.cells)


def skips_of(sample: Sample, hypothesis: Hypothesis, observed: Observations) -> Skips:
    """Count the skips of a hypothesis's outcome at the compared levels.

    `observed` comes from `observations_for`.
    The cells are those of every factor that applies to the outcome, between or within people.
    """
    measure = sample.plan.measures_named(hypothesis.outcome)[0]
    levels: dict[str, Sequence[str]] = dict(with_column_names(hypothesis, observed).compare)
    rows = observed.rows
    if observed.is_trend:  # The skips are counted by round, so here it is a factor again.
        rows = rows.assign(**{ROUND: rows[ROUND].map("{:g}".format)})
    for name, pair in levels.items():
        rows = rows[rows[name].isin(pair)]
    for name, own_levels in applicable_factors(sample, rows, measure).items():
        if len(own_levels) > 1:
            levels.setdefault(name, own_levels)
    skipped = pd.Series(~is_present(rows["value"]), rows.index)
    if measure.type == "pick":  # One pick is asked for per page, and "neither" is none.
        levels = {name: own for name, own in levels.items() if name not in measure.varied}
        picks = observed.rows.groupby(["person", "choice_set"])["value"].transform("sum")
        rows = rows.drop_duplicates(["person", "choice_set"])
        skipped = picks[rows.index] == 0
    return count_skips(rows, skipped, levels)


def count_skips(rows: pd.DataFrame, skipped: pd.Series, levels: Levels) -> Skips:
    """Count the skips per cell, and test each cell and level against the rest.

    `rows` has a row for every value that was asked for, with `person` and the factors.
    """
    cells = []
    for cell in level_combinations(levels):
        inside = _is_in_cell(rows, cell)
        if inside.any():
            people = rows["person"][inside].nunique()
            cells.append(SkipsInCell(cell, people, int(inside.sum()), int(skipped[inside].sum())))
    if not skipped.any():
        return Skips(cells, 1.0)
    p_values = [_p_against_the_rest(rows, skipped, part) for part in _distinct_parts(rows, levels)]
    bonferroni = min(p_values) * len(p_values) if p_values else 1.0
    return Skips(cells, min(1.0, bonferroni))


def _is_in_cell(rows: pd.DataFrame, cell: Mapping[str, str]) -> pd.Series:
    inside = np.full(len(rows), True)
    for factor, level in cell.items():
        inside &= rows[factor].to_numpy() == level
    return pd.Series(inside, rows.index)


def _distinct_parts(rows: pd.DataFrame, levels: Levels) -> Iterator[pd.Series]:
    """Yield a mask of the rows for each level and each cell, but no comparison twice."""
    single_levels = []
    for name, own_levels in levels.items():
        single_levels += [{name: level} for level in own_levels]
    seen = set()
    for cell in [*single_levels, *level_combinations(levels)]:
        inside = _is_in_cell(rows, cell)
        if inside.nunique() == 2 and inside.to_numpy().tobytes() not in seen:
            # A part and its rest are the same comparison.
            seen |= {inside.to_numpy().tobytes(), (~inside).to_numpy().tobytes()}
            yield inside


def _p_against_the_rest(rows: pd.DataFrame, skipped: pd.Series, inside: pd.Series) -> float:
    """Return the p of the difference in the share skipped, with errors clustered by person."""
    sides = {"part": ("inside", "outside")}
    part = inside.map({True: "inside", False: "outside"})
    table = pd.DataFrame({"person": rows["person"], "part": part, "value": skipped.astype(float)})
    result = run_test(
        Hypothesis(name="skipping", outcome="skipped", compare=sides),
        Observations("binary", sides, table),
        details=False,
    )
    return result.p if result.estimable else 1.0
