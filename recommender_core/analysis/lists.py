"""Gather the lists of recommendations that the included people were shown."""

from collections import defaultdict

import pandas as pd

from recommender_core.analysis.observations import (
    PLACE,
    computed_measures,
    included_rows,
    look_up,
    repeat_numbers,
)
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.screens.parts.shelves import SHELF
from recommender_core.models.recommenders.manipulation_check import QUALITIES, RecommendedList

_LIST = ["person", "step", "list"]
"""These columns identify one list."""
_ListKey = tuple[int, str, int]


def shown_items(sample: Sample) -> pd.DataFrame:
    """Return one row per item in a list of an included person.

    `picked` is 1 for the item that was picked, or for each item of the list that was picked.
    `shelf` is the number of the item's shelf, and empty in a list without shelves.
    """
    stored = sample.export.recommendations
    rows = included_rows(sample, stored[stored["role"] == "top"])
    choices = sample.export.choices
    item_picks = included_rows(sample, choices[choices["task"] == "pick"]).assign(list=1)
    measures = computed_measures(sample)
    list_picks = measures[measures["measure"] == "picked"]
    picked = look_up(rows, item_picks, PLACE, "chosen")
    picked = picked.fillna(look_up(rows, list_picks, _LIST, "value"))
    shelf = look_up(rows, measures[measures["measure"] == SHELF], PLACE, "value")
    rows = rows.assign(repeat=repeat_numbers(rows), picked=picked, shelf=shelf)
    return rows.sort_values(["person", "at", "list", "position"], ignore_index=True)


def lists_shown(sample: Sample) -> list[RecommendedList]:
    """Return each list that was shown, in the form that the manipulation check takes.

    A page with the shelves of several arms is no arm's list, and is left out. Nor does any list
    with shelves count for the overlap, because the stored ranks do not say what another arm would
    have put on them.
    """
    items = sample.compute_once(shown_items)
    items = items[items.groupby(_LIST)[RECOMMENDER].transform("nunique") == 1]
    ranks = _ranks_by_arm(sample, items[items["shelf"].isna()])
    qualities = _qualities(sample)
    members: dict[tuple[_ListKey, str], list[str]] = defaultdict(list)
    for person, step, number, arm, item in items[[*_LIST, RECOMMENDER, "item"]].to_numpy():
        members[(person, step, number), arm].append(item)
    groups = sample.included[sample.group].tolist() if sample.group else None
    arms_shown = set(items[RECOMMENDER])
    lists = []
    for (key, arm), listed in members.items():
        person = key[0]
        other_ranks = {name: own for name, own in ranks[key].items() if name in arms_shown - {arm}}
        group = groups[person] if groups else None
        lists.append(RecommendedList(str(person), arm, listed, other_ranks, qualities[key], group))
    return lists


def _ranks_by_arm(sample: Sample, items: pd.DataFrame) -> dict[_ListKey, dict[str, list[int]]]:
    """Return how each arm ranks the items of each list, which the server stored beside it."""
    ranks: dict[_ListKey, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    scores = items[PLACE].merge(included_rows(sample, sample.export.scores))
    for person, step, number, arm, rank in scores[[*_LIST, RECOMMENDER, "rank"]].to_numpy():
        ranks[person, step, number][arm].append(int(rank))
    return ranks


def _qualities(sample: Sample) -> dict[_ListKey, dict[str, float]]:
    """Return the figures that the server computed for each list, such as its diversity."""
    qualities: dict[_ListKey, dict[str, float]] = defaultdict(dict)
    measures = computed_measures(sample)
    measures = measures[measures["measure"].isin(QUALITIES)]
    for person, step, number, name, value in measures[[*_LIST, "measure", "value"]].to_numpy():
        qualities[person, step, number][name] = value
    return qualities
