"""Gather the lists of recommendations that the included people were shown."""

from collections import defaultdict

import numpy as np
import pandas as pd

from recommender_core.analysis.observations import (
    PLACE,
    REPLACED,
    computed_measures,
    included_rows,
    look_up,
    repeat_numbers,
)
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import RECOMMENDER
from recommender_core.experiment.screens.parts.shelves import SHELF
from recommender_core.models.recommenders.declarations import answers_read
from recommender_core.models.recommenders.manipulation_check import QUALITIES, RecommendedList
from recommender_core.models.recommenders.registry import placebo_chain

REACTIONS = ("liked", "disliked", "rating", "shown", "opened", "seconds_seen")
"""A list may have these measures for each of its items."""
LIST_ORDER = ["person", "at", "list", "drawing", "position"]
"""These columns sort the items as they were shown."""
_LIST = ["person", "step", "list"]
"""These columns identify one list."""
_ListKey = tuple[int, str, int]


def shown_items(sample: Sample) -> pd.DataFrame:
    """Return one row per item in a list of an included person, replaced lists included.

    `replaced` is 1 if the person changed the list by a control. `picked` is 1 for the item that was
    picked, or for each item of the list that was picked. `shelf` is the number of the item's shelf.
    Both are empty in a replaced list. Each of REACTIONS has what the person did with the item on
    that page.
    """
    stored = sample.export.recommendations
    rows = included_rows(sample, stored[stored["role"].isin(("top", REPLACED))])
    is_final = rows["role"] == "top"
    choices = sample.export.choices
    item_picks = included_rows(sample, choices[choices["task"] == "pick"]).assign(list=1)
    measures = computed_measures(sample)

    def values_of(measure: str, keys: list[str]) -> pd.Series:
        return look_up(rows, measures[measures["measure"] == measure], keys, "value")

    picked = look_up(rows, item_picks, PLACE, "chosen").fillna(values_of("picked", _LIST))
    rows = rows.assign(
        repeat=repeat_numbers(sample, rows),
        replaced=(~is_final).astype(int),
        picked=picked.where(is_final),
        shelf=values_of(SHELF, PLACE).where(is_final),
        **{name: values_of(name, PLACE) for name in REACTIONS},
    )
    return rows.sort_values(LIST_ORDER, ignore_index=True)


def empty_lists(sample: Sample) -> pd.DataFrame:
    """Return a row like those of `shown_items`, but without an item, for each list that had none.

    The export has no row of its own for such a list. A final one has a length of 0, and a replaced
    one leaves a gap among its page's drawings.
    """
    items = sample.compute_once(shown_items)
    lengths = computed_measures(sample)
    lengths = lengths[lengths["measure"] == "length"]
    page = ["participant", *_LIST, "at", "round"]
    rows = [lengths.loc[lengths["value"] == 0, page].assign(replaced=0, drawing=np.nan)]
    drawn = items.drop_duplicates([*_LIST, "drawing"]).dropna(subset="drawing")
    before = drawn.groupby(_LIST)["drawing"].shift(fill_value=0)
    after_gap = drawn.assign(missing=drawn["drawing"] - before - 1).query("missing > 0")
    gaps = after_gap.loc[after_gap.index.repeat(after_gap["missing"])]
    drawings = gaps["drawing"] - 1 - gaps.groupby(level=0).cumcount()
    rows.append(gaps[page].assign(replaced=1, drawing=drawings.to_numpy()))
    empty = pd.concat(rows, ignore_index=True)
    return empty.assign(repeat=repeat_numbers(sample, empty), item="")


def lists_shown(sample: Sample, in_round: int | None = None) -> list[RecommendedList]:
    """Return each page's final lists, or those of one round, for the manipulation check.

    A page with the shelves of several arms is no arm's list, and is left out. Nor does a list with
    shelves or with several batches count for the overlap, because the stored ranks do not say what
    another arm would have put on it.
    """
    items = sample.compute_once(shown_items)
    items = items[items["replaced"] == 0]
    if in_round:
        items = items[items["round"] == in_round]
    items = items[items.groupby(_LIST)[RECOMMENDER].transform("nunique") == 1]
    has_one_batch = items.groupby(_LIST)["drawing"].transform("nunique") < 2
    ranks = _ranks_by_arm(sample, items[items["shelf"].isna() & has_one_batch])
    qualities = sample.compute_once(_qualities)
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
    """Return how each arm ranks the items of each list, which the server stored beside it.

    An arm that follows answers, such as controls, has no ranks for someone who was never asked.
    It went by its defaults there, and nobody knows what that person would have made of it.
    """
    ranks: dict[_ListKey, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    scores = items[PLACE].merge(included_rows(sample, sample.export.scores))
    answers = sample.export.answers
    specs = sample.plan.recommenders
    for arm in specs:
        if questions := set().union(*(answers_read(specs[n]) for n in placebo_chain(arm, specs))):
            asked = answers["participant"][answers["question"].isin(questions)]
            scores = scores[(scores[RECOMMENDER] != arm) | scores["participant"].isin(asked)]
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
