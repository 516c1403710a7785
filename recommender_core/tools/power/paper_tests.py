"""Put a simulated study into the form in which the papers' own tests read a real one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.analysis.paper import p_values_of_papers
from recommender_core.analysis.sample import Sample
from recommender_core.papers.registry import PAPERS
from recommender_core.study import Study
from recommender_core.tools.power.simulated_study import SimulatedStudy, frame_of
from recommender_core.tools.simulation.export_file import export_of
from recommender_core.tools.simulation.value_index import MatchOn, ValueIndex


class PaperTests:
    """PaperTests run the tests of those papers that apply to a study, on simulated people."""

    def __init__(self, study: Study) -> None:
        self._empty_sample = Sample(export_of(study, []))
        self.names = list(p_values_of_papers(self._empty_sample, PAPERS))
        """The names of the tests, which depend on the design alone. There may be none."""

    def p_values(self, simulated: SimulatedStudy, sizes: Sequence[int]) -> list[dict[str, float]]:
        """Return, for each of these numbers of arrivals, the p-value of each test."""
        if not self.names:
            return [{} for _ in sizes]
        return [p_values_of_papers(sample, PAPERS) for sample in self.samples(simulated, sizes)]

    def samples(self, simulated: SimulatedStudy, sizes: Sequence[int]) -> Iterator[Sample]:
        """Yield the study's sample as it is once each of these numbers of people has arrived."""
        people = self._table_of_people(simulated)
        for size in sizes:
            included = people.iloc[: simulated.count_included(size)]
            yield self._empty_sample.with_people(included, simulated.later_ratings(size))

    def _table_of_people(self, simulated: SimulatedStudy) -> pd.DataFrame:
        """Return a row for each included person, with their scores, group and levels."""
        sample, people = self._empty_sample, simulated.people
        columns: dict[str, Any] = {"participant": np.arange(len(people))}
        names = [*sample.plan.analysis.outcomes, *sample.plan.analysis.covariates]
        everyone = ValueIndex.one_per_person(len(people))
        by_person_alone = MatchOn(repeat=False, round=False, subject=False)
        for column, name in zip([*sample.outcomes, *sample.covariates], names, strict=True):
            if simulated.has_drawn(name):
                columns[column] = simulated.values_at(name, everyone, by_person_alone)
        if sample.group and sample.plan.groups:
            columns[sample.group] = people.options[sample.plan.groups.question]
        return frame_of({**columns, **people.levels})
