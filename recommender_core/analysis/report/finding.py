"""Hold one tested hypothesis with its data, and name its parts in the study's own words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import floor, isnan, log10, nan
from typing import NamedTuple

from recommender_core.analysis.hypotheses import (
    declared_observations,
    factor_that_sets_slope,
    hypothesis_results,
)
from recommender_core.analysis.report import apa
from recommender_core.analysis.sample import Sample
from recommender_core.analysis.statistics.hypotheses.observations import (
    Observations,
    column_for,
    compared_column,
)
from recommender_core.analysis.statistics.hypotheses.result import (
    CellResult,
    Result,
    with_holm_correction,
)
from recommender_core.analysis.statistics.hypotheses.testing import run_test
from recommender_core.analysis.variables import Variable
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.labels import Labels, names_an_act
from recommender_core.experiment.prose import capitalised


class MainComparison(NamedTuple):
    """A MainComparison is one of a paper's questions, put to a study that declared none."""

    title: str
    hypothesis: Hypothesis
    observed: Observations


@dataclass(frozen=True)
class Finding:
    """A Finding is what the report's sentences, tables and figures know of one hypothesis."""

    sample: Sample
    hypothesis: Hypothesis
    observed: Observations
    result: Result
    undeclared_title: str = ""
    """A study without hypotheses gets a paper's main comparisons, and these bring a title."""

    @property
    def is_declared(self) -> bool:
        return not self.undeclared_title

    @property
    def labels(self) -> Labels:
        return self.sample.plan.labels

    @property
    def title(self) -> str:
        return capitalised(self.undeclared_title or self.labels.hypothesis(self.hypothesis.name))

    @property
    def anchor(self) -> str:
        """Return the name by which a link leads to the details of this test."""
        return f"hypothesis-{self.hypothesis.name}"

    @property
    def verdict(self) -> str:
        if not self.result.estimable:
            return "not testable"
        word = "supported" if self.is_declared else "significant"
        return word if self.result.supported else f"not {word}"

    # What was estimated.

    @property
    def is_share(self) -> bool:
        return self.observed.type != "number"

    @property
    def is_ratio(self) -> bool:
        """Tell whether the estimate compares geometric means of a time."""
        return self.result.in_log_seconds and not self.hypothesis.slope

    @property
    def is_opposite(self) -> bool:
        """Tell whether the whole interval lies against the direction that was expected."""
        sides = {"greater": self.result.ci_high < 0, "less": self.result.ci_low > 0}
        return sides.get(self.hypothesis.expect, False)

    @property
    def is_association(self) -> bool:
        """Tell whether this is a slope on something that was measured, and not set."""
        is_set = factor_that_sets_slope(self.sample.plan, self.hypothesis)
        return bool(self.hypothesis.slope) and not is_set

    @property
    def slope_is_logged(self) -> bool:
        """Tell whether the slope is on the logarithm of a time."""
        slope = self.hypothesis.slope
        return bool(
            slope and self.hypothesis.log_times and column_for(slope) in self.observed.times
        )

    @property
    def compare(self) -> dict[str, Sequence[str]]:
        """Return the compared levels, by the factors' names in the result and in the rows."""
        return {
            compared_column(name, self.observed.factors): levels
            for name, levels in self.hypothesis.compare.items()
        }

    @property
    def unassigned(self) -> list[str]:
        """Return the compared factors that are people's own answers, such as their gender."""
        return [name for name in self.hypothesis.compare if name in self.labels.questions]

    @property
    def people_asked(self) -> int:
        """Count who met the outcome at the compared levels, whether or not they have all values."""
        rows = self.observed.rows
        for column, levels in self.compare.items():
            rows = rows[rows[column].isin(levels)]
        return int(rows["person"].nunique())

    @property
    def tested_cell(self) -> CellResult:
        """Return the share that a test against chance is about."""
        option, cells = self.result.option, self.result.cells
        return next((c for c in cells if option in (c.option, *c.levels.values())), cells[0])

    @property
    def in_units(self) -> tuple[float, float, float]:
        """Return the estimate and its interval in the units of `smallest_effect`."""
        result = self.result
        if not result.estimable:
            return nan, nan, nan
        unit = result.unit
        return result.estimate / unit, result.ci_low / unit, result.ci_high / unit

    # The words for its parts.

    def number(self, value: float) -> str:
        """Write a mean or a slope with two decimals, or with more if its whole range is small."""
        unit = self.result.unit
        digits = 2 if self.hypothesis.slope else 1  # A slope is mostly a small part of its unit.
        return apa.number(value, 2 if isnan(unit) else max(2, digits - floor(log10(unit))))

    def measure(self, name: str) -> str:
        """Name a measure, and say if it is reverse-keyed, lest an effect be read backwards."""
        words = self.labels.measure(name)
        for measure in self.sample.plan.measures_named(name):
            if measure.question and Variable.of(measure, self.sample.questionnaires).is_reversed:
                return f"{words} (reverse-keyed)"
        return words

    @property
    def outcome(self) -> str:
        """Name what has a value in each cell, as in "trust" or "the share of picks"."""
        name = self.hypothesis.outcome
        if self.observed.type == "number":
            return self.measure(name)
        if self.observed.type == "pick":
            label = self.labels.measures.get(name)
            return f"the share of picks ({label})" if label else "the share of picks"
        if self.observed.type == "binary":
            if names_an_act(words := self.measure(name)):
                return f"the chance of {words.replace('understanding of', 'understanding')}"
            return f"the share of “yes” for {self.measure(name)}"
        if not self.result.option:
            return f"the share of each answer for {self.measure(name)}"
        return f"the share of “{self.option(self.result.option)}” for {self.measure(name)}"

    def option(self, option: str) -> str:
        """Name an answer to the outcome's question."""
        return self.labels.level(self.hypothesis.outcome, option)

    def factor(self, column: str) -> str:
        return self.labels.factor(self.name_of(column))

    def level(self, column: str, level: str) -> str:
        return self.labels.level(self.name_of(column), level)

    def cell(self, levels: Mapping[str, str]) -> str:
        return ", ".join(self.level(column, level) for column, level in levels.items())

    def condition(self, column: str, level: str) -> str:
        """Name a level without its factor beside it, as in "the long list" or "women"."""
        return self.labels.condition(self.name_of(column), level)

    def at(self, column: str, level: str) -> str:
        """Say where a value holds, as in "with the long list" or "among women"."""
        return self.labels.where(self.name_of(column), level)

    def reworded(self, text: str) -> str:
        """Return a message from the statistics with the study's labels in place of its names.

        Such a message writes a measure as `bmi`, in backticks, and a cell as "size = long".
        """
        names = {*self.hypothesis.measures, *self.hypothesis.compare}
        words = {key: self.labels.factor(n) for n in names for key in (n, column_for(n))}

        def in_labels(match: re.Match[str]) -> str:
            name, column, level = match.groups()
            if name:
                return words.get(name, name)
            if level not in self.observed.factors.get(column, ()):
                return match[0]
            return f"{self.factor(column)} = {self.level(column, level)}"

        return re.sub(r"`([^`]+)`|(\w+) = (\w+)", in_labels, text)

    def name_of(self, column: str) -> str:
        """Return the study's name for a factor. A question's column may have a suffix."""
        return dict(zip(self.compare, self.hypothesis.compare, strict=True)).get(column, column)


def declared_findings(sample: Sample) -> list[Finding]:
    """Return a finding for each declared hypothesis. A pilot has none."""
    tests = zip(sample.compute_once(declared_observations), hypothesis_results(sample), strict=True)
    return [Finding(sample, hypothesis, rows, result) for (hypothesis, rows), result in tests]


def undeclared_findings(sample: Sample, comparisons: Sequence[MainComparison]) -> list[Finding]:
    """Test a paper's main comparisons as declared ones are tested, with Holm's correction."""
    results = with_holm_correction([run_test(c.hypothesis, c.observed) for c in comparisons])
    return [
        Finding(sample, hypothesis, observed, result, title)
        for (title, hypothesis, observed), result in zip(comparisons, results, strict=True)
    ]
