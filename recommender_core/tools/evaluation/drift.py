"""Follow the same people through a study's rounds under each arm, to see the lists drift apart.

A list shapes the reactions from which the next list is made. So each person goes through the study
itself once per arm, with the same taste and the same random draws.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.cells import Cell, cells_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.walker import walk_through
from recommender_core.experiment.records import EXPERIMENT, Recommendation, Row
from recommender_core.experiment.run import Run
from recommender_core.models.recommenders.participant import EstimatedTaste, Profile
from recommender_core.tools.evaluation.people import ComparedPeople
from recommender_core.tools.evaluation.respondents import PersonWithTaste

MOST_PEOPLE = 200
"""So many people are followed. Each takes a walk through the study for every arm."""
Lists = dict[tuple[str, int], list[list[str]]]
"""Lists holds the items of each list that one person got, by the arm and the round."""


@dataclass(frozen=True, eq=False)
class Drift:
    """A Drift describes the lists that each arm gave the same people in each round."""

    by_person: pd.DataFrame
    """There is a row for each `person`, `recommender` and `round`, and a column for each figure."""
    simulated: bool
    """The people, or at least their reactions, are simulated."""
    is_from_model: bool
    """The reactions follow the study's model, and not the researcher's data."""
    share_of_pool: float
    """On average, an arm lists this share of the pool to one person over all rounds."""


def follow_over_rounds(study: Study, people: ComparedPeople) -> Drift | None:
    """Return the figures of each round's lists, or None if no list is shown in rounds."""
    cells_by_arm = _cells_with_rounds(study)
    if not cells_by_arm:
        return None
    records: list[dict[str, Any]] = []
    items_listed: list[int] = []
    procedure = _RecordingProcedure(study)
    for number in people.sample(MOST_PEOPLE):
        lists: Lists = {}
        # Simulated reactions would not fit a real person's choices.
        known = people.known(number) if people.have_own_opinions else {}
        for arm, cells in cells_by_arm.items():
            # One walk may show several arms. Both groups take turns in the other factors' levels.
            if all(arm != shown for shown, _ in lists):
                cell = cells[number // 2 % len(cells)]
                lists = procedure.lists_of(people.person(number), known, cell) | lists
        records += [
            {"person": number} | each for each in _figures(study, people.person(number), lists)
        ]
        items_listed += _count_items_by_arm(lists)
    if not records:
        return None
    arms = list(cells_by_arm)
    records.sort(key=lambda record: arms.index(record["recommender"]))
    share_of_pool = fmean(items_listed) / len(study.resources.pool)
    is_from_model = not people.have_own_opinions
    simulated = is_from_model or bool(people.held_out and people.held_out.simulated)
    return Drift(pd.DataFrame(records), simulated, is_from_model, share_of_pool)


def _cells_with_rounds(study: Study) -> dict[str, list[Cell]]:
    """Return, for each arm, the cells in which somebody can meet it in a round."""
    plan, outline = study.plan, Outline(study.plan)
    cells_by_arm: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells_of(plan.assigned_in(EXPERIMENT)):
        arms: set[str] = set()
        for path in plan.paths_in(EXPERIMENT):
            if cell.items() <= path.items():
                for placed, settings in outline.met_in(path):
                    arms.update(settings.recommenders(plan) if placed.round else ())
        for arm in arms:
            cells_by_arm[arm].append(cell)
    return {arm: cells_by_arm[arm] for arm in outline.recommenders if arm in cells_by_arm}


class _RecordingProcedure(Procedure):
    """This procedure takes one person at a time through the rounds, and keeps their lists."""

    _known: Mapping[str, Any]
    _lists: Lists

    def lists_of(self, person: PersonWithTaste, known: Mapping[str, Any], cell: Cell) -> Lists:
        """`known` holds the person's real choices or ratings, which replace the simulated ones."""
        self._known, self._lists = known, defaultdict(list)
        for run in walk_through(self, person, seed=person.run_seed, cell=cell):
            run.person.group = person.group  # A study with `parity` need not ask for it.
        return self._lists

    def prepare(self, run: Run, now: datetime) -> None:
        if self._known and self.screen(run).recommenders:
            run.memory.choices = list(self._known.get("choices", run.memory.choices))
            run.memory.ratings = dict(self._known.get("ratings", run.memory.ratings))
            self._known = {}
        super().prepare(run, now)

    def submit(self, run: Run, *arguments: Any, **options: Any) -> list[Row]:
        round_number = self.at(run)[1].page.placed.round
        rows = super().submit(run, *arguments, **options)
        on_page: dict[tuple[str, int | None], list[str]] = defaultdict(list)
        for row in rows if round_number else ():
            if isinstance(row, Recommendation) and row.role == "top" and row.recommender:
                on_page[row.recommender, row.list].append(row.item)
        for (arm, _), items in on_page.items():
            self._lists[arm, round_number].append(items)
        return rows


def _count_items_by_arm(lists: Lists) -> list[int]:
    items_by_arm: dict[str, set[str]] = defaultdict(set)
    for (arm, _), of_round in lists.items():
        items_by_arm[arm].update(*of_round)
    return [len(items) for items in items_by_arm.values()]


def _figures(study: Study, person: PersonWithTaste, lists: Lists) -> Iterator[dict[str, Any]]:
    """Yield the figures of each arm and round for one person, as means over that round's lists."""
    inputs = study.resources
    taste = EstimatedTaste(Profile(group=person.group), inputs)
    listed = {key: sorted(set().union(*each)) for key, each in lists.items()}
    for (arm, round_number), items in listed.items():
        figures: dict[str, Any] = {"recommender": arm, "round": round_number}
        others = [
            set(other) for key, other in listed.items() if key[0] != arm and key[1] == round_number
        ]
        if others:
            figures["overlap"] = fmean(len(other & set(items)) / len(items) for other in others)
        if (stereotypy := taste.stereotypy(items)) is not None:
            figures["stereotypy"] = stereotypy
        qualities = [inputs.list_qualities(each) for each in lists[arm, round_number]]
        figures |= {name: fmean(each[name] for each in qualities) for name in qualities[0]}
        gains = person.gains(items)
        is_known = ~np.isnan(gains)
        figures["gain"] = gains[is_known].mean() if is_known.any() else np.nan
        yield figures | {"known": is_known.mean()}
