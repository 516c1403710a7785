"""The lists of recommendations that people were shown."""

from collections import defaultdict

import pandas as pd

from recommender_core.analysis.observations import (
    PLACE,
    look_up,
    of_included,
    repeat_of,
    worked_out,
)
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.models.recommenders.manipulation import QUALITIES, Listed

_LIST = ["person", "step", "list"]


def shown_items(sample: Sample) -> pd.DataFrame:
    """One row per item in a list of an included person.

    `picked` is 1 for the item that was picked, or for each item of the list that was picked.
    """
    stored = sample.export.recommendations
    rows = of_included(sample, stored[stored["role"] == "top"])
    choices, measures = sample.export.choices, worked_out(sample)
    items = of_included(sample, choices[choices["task"] == "pick"]).assign(list=1)
    lists = measures[measures["measure"] == "picked"]
    picked = look_up(rows, items, PLACE, "chosen").fillna(look_up(rows, lists, _LIST, "value"))
    rows = rows.assign(repeat=repeat_of(rows), picked=picked)
    return rows.sort_values(["person", "at", "list", "position"], ignore_index=True)


def lists_shown(sample: Sample) -> list[Listed]:
    """With the other arms' ranks of the same items, which the server stored beside each list."""
    ranks: dict[tuple, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    items = shown_items(sample)
    scores = items[PLACE].merge(of_included(sample, sample.export.scores))
    for *key, arm, rank in scores[[*_LIST, RECOMMENDER, "rank"]].itertuples(index=False):
        ranks[tuple(key)][arm].append(int(rank))
    qualities: dict[tuple, dict[str, float]] = defaultdict(dict)
    measures = worked_out(sample)
    measures = measures[measures["measure"].isin(QUALITIES)]
    for *key, name, value in measures[[*_LIST, "measure", "value"]].itertuples(index=False):
        qualities[tuple(key)][name] = value
    members: dict[tuple, list[str]] = defaultdict(list)
    for *key, item in items[[*_LIST, RECOMMENDER, "item"]].itertuples(index=False):
        members[tuple(key)].append(item)
    groups = sample.included[sample.group].tolist() if sample.group else None
    arms = {arm for *_, arm in members}
    lists = []
    for (person, step, number, arm), listed in members.items():
        key = person, step, number
        others = {name: found for name, found in ranks[key].items() if name in arms - {arm}}
        group = groups[person] if groups else None
        lists.append(Listed(str(person), arm, listed, others, qualities[key], group))
    return lists
