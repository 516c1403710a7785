"""Measure whether a study's recommenders give people different lists, and in what way.

An "arm" is a recommender that some participants meet. Arms that give people the same list cannot
have different effects. `evaluate` and `check` apply this to simulated lists, and `analyse` to the
lists that participants saw.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.arrays import Floats, Mask
from recommender_core.models.recommenders.declarations import Recommending
from recommender_core.models.recommenders.participant import Profile
from recommender_core.models.recommenders.study_recommenders import Recommenders

QUALITIES = ("popularity", "diversity", "utility", "stereotypy")
IDENTICAL_LIMIT = 1 / 3
OVERLAP_LIMIT = 0.9
"""Two arms barely differ if their share of identical lists or their overlap reaches its limit."""
PERMUTATIONS = 200
"""The level of chance is the mean over so many permutations of the group labels."""
_CURE_FOR_SIMILAR_ARMS = (
    "That dilutes any effect between them. A larger `strength` or `weight`, or a larger pool, may "
    "set them further apart; otherwise plan for more participants."
)
_POPULARITY_MEANINGS = {
    "met": (
        "An item's popularity is how many people met it: the catalogue's column “popularity” or, "
        "without one, the number of people in the training data who rated, used or chose it."
    ),
    "liked": (
        "An item's popularity is the catalogue's column “popularity” or, without one, how well "
        "the model expects it to be liked, which is not how many people met it."
    ),
}
_FIGURE_MEANINGS = (
    "Overlap is the share of a list that another arm also gives that person. Popularity is the "
    "items' mean percentile, and diversity their mean distance, from 0 to 1. Coverage is the "
    "share of the pool that anyone gets. Utility is the base model's prediction."
)
STEREOTYPY_MEANING = (
    "Stereotypy is how much more the person's own group likes the listed items than the two groups "
    "do on average, in the model's units of utility. A list below 0 leans toward the other group."
)
PARITY_MEANING = (
    "Parity is the share of one group's list places that would have to change to match the "
    "other's. People differ, so even a fair arm reaches only the level of chance."
)


@dataclass(frozen=True, eq=False)
class RecommendedList:
    """One arm gave one person this list."""

    person: str
    arm: str
    items: Sequence[str]
    ranks: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Each other arm gives these items these ranks for this person, counted from 1."""
    qualities: Mapping[str, float] = field(default_factory=dict)
    group: str | None = None
    pool_ranks: Floats | None = None
    """The arm's ranks of all the pool's items may be known too. A withheld item has NaN."""


@dataclass(frozen=True)
class ArmOverlap:
    """An ArmOverlap says how alike the lists are that two arms give the same people."""

    first: str
    second: str
    lists: int
    """So many lists were compared."""
    overlap: float
    """On average, this share of one arm's list is also on the other's."""
    identical: float
    """This share of the lists has the same items under both arms, in any order."""


class Parity(NamedTuple):
    """A Parity says how differently an arm treats two groups.

    0 is equal treatment, which a finite sample of people with their own tastes never shows. So
    compare `observed` with `chance`, which is the mean with the group labels permuted.
    """

    observed: float
    chance: float


def explain_popularity(rules: Recommending) -> str:
    """Return a sentence for a report that says what popularity means under these rules."""
    return _POPULARITY_MEANINGS[rules.popularity]


def explain_figures(rules: Recommending) -> str:
    """Return a paragraph for a report that says what the figures of `figures_by_arm` are."""
    return f"{_FIGURE_MEANINGS} {explain_popularity(rules)}"


def lists_for(
    recommenders: Recommenders, profiles: Iterable[Profile], count: int, arms: Sequence[str] = ()
) -> list[RecommendedList]:
    """Return the list of `count` items that each arm gives each of these people.

    By default every recommender is an arm. The people's seeds count up from 0.
    """
    arms = arms or recommenders.names
    row_of = recommenders.inputs.row_of
    lists = []
    for number, profile in enumerate(profiles):
        ranker = recommenders.for_person(profile, seed=number)
        rankings = {arm: ranker.ranking(arm, count) for arm in arms}
        pool_ranks = {arm: ranker.pool_ranks(arm, count) for arm in arms}
        for arm, ranking in rankings.items():
            items = ranking.items[:count]
            rows = [row_of[item] for item in items]
            others = [other for other in rankings if other != arm]
            listed = RecommendedList(
                person=str(number),
                arm=arm,
                items=items,
                ranks={other: pool_ranks[other][rows].astype(int).tolist() for other in others},
                qualities=ranker.qualities(items),
                group=profile.group,
                pool_ranks=pool_ranks[arm],
            )
            lists.append(listed)
    return lists


def pairs_of_arms(lists: Sequence[RecommendedList]) -> list[ArmOverlap]:
    """Return the overlap of each pair of arms, from the lists of both.

    A list counts for a pair only if it has the other arm's ranks.
    """
    shares_by_pair: dict[tuple[str, str], list[float]] = defaultdict(list)
    for listed in lists:
        for other, ranks in listed.ranks.items():
            if other == listed.arm or not len(ranks):
                continue
            pair = (listed.arm, other)
            if (other, listed.arm) in shares_by_pair:
                pair = (other, listed.arm)
            also_listed = [rank for rank in ranks if rank <= len(listed.items)]
            shares_by_pair[pair].append(len(also_listed) / len(ranks))
    return [
        ArmOverlap(first, second, len(shares), fmean(shares), shares.count(1) / len(shares))
        for (first, second), shares in shares_by_pair.items()
    ]


def figures_by_arm(
    lists: Sequence[RecommendedList], pool_size: float, groups: Sequence[str] = ()
) -> dict[str, dict[str, float]]:
    """Return each arm's figures by name, leaving out those that these lists cannot give.

    Parity compares the two `groups`, and other people do not count in it.
    """
    pairs = pairs_of_arms(lists)
    table = {}
    for arm in dict.fromkeys(listed.arm for listed in lists):
        arm_lists = [listed for listed in lists if listed.arm == arm]
        figures: dict[str, float] = {"people": len({listed.person for listed in arm_lists})}
        arm_pairs = [pair for pair in pairs if arm in (pair.first, pair.second)]
        if arm_pairs:
            figures["overlap"] = fmean(pair.overlap for pair in arm_pairs)
            figures["identical"] = max(pair.identical for pair in arm_pairs)
        for quality in QUALITIES:
            measured = [listed for listed in arm_lists if quality in listed.qualities]
            if measured:
                figures[quality] = fmean(listed.qualities[quality] for listed in measured)
        figures["coverage"] = len(set(_items_on(arm_lists))) / pool_size
        table[arm] = figures | _parity_figures(arm_lists, groups)
    return table


def _items_on(lists: Iterable[RecommendedList]) -> list[str]:
    items: list[str] = []
    for listed in lists:
        items += listed.items
    return items


def _parity_figures(lists: Sequence[RecommendedList], groups: Sequence[str]) -> dict[str, float]:
    """Return the figures of parity for one arm's lists, or none unless both groups occur."""
    lists_by_person: dict[str, list[RecommendedList]] = defaultdict(list)
    for listed in lists:
        if listed.group in groups:
            lists_by_person[listed.person].append(listed)
    first_lists = [own_lists[0] for own_lists in lists_by_person.values()]
    in_first_group = np.array([listed.group == groups[0] for listed in first_lists], dtype=bool)
    if len(groups) != 2 or in_first_group.all() or not in_first_group.any():
        return {}
    items_by_person = [_items_on(own_lists) for own_lists in lists_by_person.values()]
    parity = list_parity(items_by_person, in_first_group)
    figures = {"parity": parity.observed, "parity_chance": parity.chance}
    if all(listed.pool_ranks is not None for listed in first_lists):
        ranks = np.array([listed.pool_ranks for listed in first_lists])
        parity = rank_parity(ranks, in_first_group)
        figures |= {"u_par_rank": parity.observed, "u_par_rank_chance": parity.chance}
    return figures


def list_parity(items_by_person: Sequence[Sequence[str]], in_first_group: Mask) -> Parity:
    """Return the share of one group's list places that must change to match the other group's."""
    listed_items = sorted(set().union(*items_by_person))
    column_of = {item: column for column, item in enumerate(listed_items)}
    shares = np.zeros((len(items_by_person), len(listed_items)))
    for row, items in enumerate(items_by_person):
        for item in items:
            shares[row, column_of[item]] += 1 / len(items)
    distances = np.abs(_group_contrasts(in_first_group) @ shares).sum(axis=1) / 2
    return Parity(float(distances[0]), float(distances[1:].mean()))


def rank_parity(ranks: NDArray[np.number], in_first_group: Mask) -> Parity:
    """Return U_Par^rank, equation 2 of Krause et al. (2025), from a matrix of people by items.

    A rank is NaN where the item was withheld from the person, and then counts in no mean.
    """
    first_members = np.where(_group_contrasts(in_first_group) > 0, 1.0, 0.0)
    second_members = 1 - first_members
    known_ranks = np.nan_to_num(ranks)
    is_ranked = ~np.isnan(ranks)
    with np.errstate(invalid="ignore"):  # An item may be withheld from a whole group.
        first_means = first_members @ known_ranks / (first_members @ is_ranked)
        second_means = second_members @ known_ranks / (second_members @ is_ranked)
    distances = np.nanmean(np.abs(first_means - second_means), axis=1)
    return Parity(float(distances[0]), float(distances[1:].mean()))


def _group_contrasts(in_first_group: Mask) -> Floats:
    """Return rows of weights that give the first group's mean less the second's.

    The first row has the true labels, and each further row a permutation of them.
    """
    weights = np.where(in_first_group, 1 / in_first_group.sum(), -1 / (~in_first_group).sum())
    permuted = np.random.default_rng(0).permuted(np.tile(weights, (PERMUTATIONS, 1)), axis=1)
    return np.vstack([weights, permuted])


def warnings_of_similar_arms(pairs: Iterable[ArmOverlap], people: str = "people") -> list[str]:
    """Return a warning for each pair of arms that barely differ, or one for all if many do.

    `people` is what the warning calls those who get the lists.
    """
    similar = [
        pair for pair in pairs if pair.identical >= IDENTICAL_LIMIT or pair.overlap >= OVERLAP_LIMIT
    ]
    if len(similar) > 2:
        shares = [f"`{pair.first}` and `{pair.second}` {pair.identical:.0%}" for pair in similar]
        return [
            f"{len(similar)} pairs of recommenders barely differ. So many {people} get the same "
            f"items from both: {'; '.join(shares)}. {_CURE_FOR_SIMILAR_ARMS}"
        ]
    return [
        f"The recommenders `{pair.first}` and `{pair.second}` barely differ: {pair.identical:.0%} "
        f"of {people} get the same items from both, and the lists share {pair.overlap:.0%} of "
        f"their items on average. {_CURE_FOR_SIMILAR_ARMS}"
        for pair in similar
    ]
