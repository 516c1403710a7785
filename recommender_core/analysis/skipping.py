"""How often an outcome was skipped in each cell, and whether the cells differ in that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from recommender_core.analysis.hypotheses import factors_of, observed
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics import hypotheses
from recommender_core.analysis.statistics.hypotheses.hypotheses import with_columns
from recommender_core.analysis.statistics.hypotheses.sample import combinations, is_present
from recommender_core.experiment.plan.hypotheses import Hypothesis

Levels = Mapping[str, Sequence[str]]


class Count(NamedTuple):
    levels: Mapping[str, str]
    people: int
    asked: int
    skipped: int


@dataclass(frozen=True)
class Skips:
    cells: list[Count]
    p: float
    """For the claim that some cell or level differs from the rest; 1 if none can."""

    @property
    def total(self) -> int:
        return sum(cell.skipped for cell in self.cells)


def skips_of(sample: Sample, hypothesis: Hypothesis) -> Skips:
    """At the compared levels, by every factor, between or within people, that applies there."""
    measure = sample.plan.measures_named(hypothesis.outcome)[0]
    found = observed(sample, hypothesis)
    compare = with_columns(hypothesis, found).compare
    rows = found.rows
    for name, pair in compare.items():
        rows = rows[rows[name].isin(pair)]
    crossed = {name: own for name, own in factors_of(sample, rows, measure) if len(own) > 1}
    levels = {**compare, **crossed, **compare}
    skipped = pd.Series(~is_present(rows["value"]), rows.index)
    if measure.type == "pick":  # One pick is asked for per page, and "neither" is none.
        levels = {name: own for name, own in levels.items() if name not in measure.varied}
        picks = found.rows.groupby(["person", "choice_set"])["value"].transform("sum")
        rows = rows.drop_duplicates(["person", "choice_set"])
        skipped = picks[rows.index] == 0
    return count_skips(rows, skipped, levels)


def count_skips(rows: pd.DataFrame, skipped: pd.Series, levels: Levels) -> Skips:
    """`rows` has `person` and the factors, and a row for every value that was asked for."""
    cells = []
    for cell in combinations(levels):
        inside = _rows_at(rows, cell)
        if inside.any():
            people = rows["person"][inside].nunique()
            cells.append(Count(cell, people, int(inside.sum()), int(skipped[inside].sum())))
    p = [_against_the_rest(rows, skipped, part) for part in _parts(rows, levels) if skipped.any()]
    return Skips(cells, min(1.0, min(p) * len(p)) if p else 1.0)  # Bonferroni's correction.


def _rows_at(rows: pd.DataFrame, cell: Mapping[str, str]) -> pd.Series:
    return (rows[list(cell)] == list(cell.values())).all(axis=1)


def _parts(rows: pd.DataFrame, levels: Levels) -> Iterator[pd.Series]:
    """The rows of each level and of each cell. A part and its rest are the same comparison."""
    single = [{name: level} for name, own in levels.items() for level in own]
    seen = set()
    for cell in [*single, *combinations(levels)]:
        inside = _rows_at(rows, cell)
        if inside.nunique() == 2 and inside.to_numpy().tobytes() not in seen:
            seen |= {inside.to_numpy().tobytes(), (~inside).to_numpy().tobytes()}
            yield inside


def _against_the_rest(rows: pd.DataFrame, skipped: pd.Series, inside: pd.Series) -> float:
    """The p of the difference in the share skipped, with errors clustered by person."""
    sides = {"part": ("inside", "outside")}
    part = inside.map({True: "inside", False: "outside"})
    table = pd.DataFrame({"person": rows["person"], "part": part, "value": skipped.astype(float)})
    result = hypotheses.test(
        Hypothesis(name="skipping", outcome="skipped", compare=sides),
        hypotheses.Observations("binary", sides, table),
        details=False,
    )
    return result.p if result.estimable else 1.0
