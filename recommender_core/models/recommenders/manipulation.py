"""The manipulation check: whether the arms give people different lists, and in what way."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.arms import Recommenders
from recommender_core.models.recommenders.contract import Profile
from recommender_core.models.recommenders.declarations import Recommending
from recommender_core.models.recommenders.parity import list_parity, rank_parity

QUALITIES = ("popularity", "diversity", "utility")
MOST_IDENTICAL = 1 / 3
MOST_OVERLAP = 0.9
_CURE = (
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
_MEANINGS = (
    "Overlap is the share of a list that another arm also gives that person. Popularity is the "
    "items' mean percentile, and diversity their mean distance, from 0 to 1. Coverage is the "
    "share of the pool that anyone gets. Utility is the base model's prediction."
)
PARITY_MEANING = (
    "Parity is the share of one group's list places that would have to change to match the "
    "other's. People differ, so even a fair arm reaches only the level of chance."
)


@dataclass(frozen=True, eq=False)
class Listed:
    """The list that one arm gave one person."""

    person: str
    arm: str
    items: Sequence[str]
    ranks: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By other arm: its rank of each of these items for this person, from 1."""
    qualities: Mapping[str, float] = field(default_factory=dict)
    group: str | None = None
    pool_ranks: Floats | None = None
    """This arm's rank of every item of the pool, where that is known. NaN for a withheld item."""


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    lists: int
    overlap: float
    """The mean share of one arm's list that is also on the other's for the same person."""
    identical: float
    """The share of lists that have the same items under both arms, in any order."""


def popularity_meaning(rules: Recommending) -> str:
    return _POPULARITY_MEANINGS[rules.popularity]


def meanings(rules: Recommending) -> str:
    """What the figures of `figures_by_arm` are, for a report."""
    return f"{_MEANINGS} {popularity_meaning(rules)}"


def lists_for(
    recommenders: Recommenders, profiles: Iterable[Profile], count: int, arms: Sequence[str] = ()
) -> list[Listed]:
    """The list of these arms, or of all, for each of these people, whose seeds count up from 0."""
    row_of = recommenders.resources.row_of
    lists = []
    for number, profile in enumerate(profiles):
        person = recommenders.for_person(profile, seed=number)
        rankings = {name: person.ranking(name, count).items for name in arms or recommenders.names}
        pool_ranks = {name: _ranks_in_pool(items, row_of) for name, items in rankings.items()}
        for name, ranking in rankings.items():
            items = ranking[:count]
            rows = [row_of[item] for item in items]
            ranks = {
                arm: pool_ranks[arm][rows].astype(int).tolist() for arm in rankings if arm != name
            }
            qualities = person.qualities(items)
            lists.append(
                Listed(str(number), name, items, ranks, qualities, profile.group, pool_ranks[name])
            )
    return lists


def _ranks_in_pool(ranking: Sequence[str], row_of: Mapping[str, int]) -> Floats:
    ranks = np.full(len(row_of), np.nan)
    ranks[[row_of[item] for item in ranking]] = np.arange(1, len(ranking) + 1)
    return ranks


def pairs_of_arms(lists: Sequence[Listed]) -> list[Pair]:
    """Each pair once, from the lists of both arms. Lists without the other's ranks do not count."""
    overlaps: dict[tuple[str, str], list[float]] = defaultdict(list)
    for listed in lists:
        for other, ranks in listed.ranks.items():
            if other == listed.arm or not len(ranks):
                continue
            pair = (other, listed.arm) if (other, listed.arm) in overlaps else (listed.arm, other)
            overlaps[pair].append(fmean(rank <= len(listed.items) for rank in ranks))
    return [
        Pair(*pair, len(shares), fmean(shares), fmean(share == 1 for share in shares))
        for pair, shares in overlaps.items()
    ]


def figures_by_arm(
    lists: Sequence[Listed], pool_size: float, groups: Sequence[str] = ()
) -> dict[str, dict[str, float]]:
    """A table's rows. A figure that these lists cannot give is left out.

    Parity compares the two `groups`, and other people do not count in it.
    """
    pairs = pairs_of_arms(lists)
    table = {}
    for arm in dict.fromkeys(listed.arm for listed in lists):
        own = [listed for listed in lists if listed.arm == arm]
        figures: dict[str, float] = {"people": len({listed.person for listed in own})}
        with_others = [pair for pair in pairs if arm in (pair.first, pair.second)]
        if with_others:
            figures["overlap"] = fmean(pair.overlap for pair in with_others)
            figures["identical"] = max(pair.identical for pair in with_others)
        for quality in QUALITIES:
            values = [listed.qualities[quality] for listed in own if quality in listed.qualities]
            if values:
                figures[quality] = fmean(values)
        figures["coverage"] = len({item for listed in own for item in listed.items}) / pool_size
        table[arm] = figures | _parity(own, groups)
    return table


def _parity(lists: Sequence[Listed], groups: Sequence[str]) -> dict[str, float]:
    by_person: dict[str, list[Listed]] = defaultdict(list)
    for listed in lists:
        if listed.group in groups:
            by_person[listed.person].append(listed)
    people = list(by_person.values())
    in_first = np.array([own[0].group == groups[0] for own in people], dtype=bool)
    if len(groups) != 2 or in_first.all() or not in_first.any():
        return {}
    items = [[item for listed in own for item in listed.items] for own in people]
    parity = list_parity(items, in_first)
    figures = {"parity": parity.observed, "parity_chance": parity.chance}
    ranks = [own[0].pool_ranks for own in people if own[0].pool_ranks is not None]
    if len(ranks) == len(people):
        parity = rank_parity(np.array(ranks), in_first)
        figures |= {"u_par_rank": parity.observed, "u_par_rank_chance": parity.chance}
    return figures


def barely_differing(pairs: Iterable[Pair], people: str = "people") -> list[str]:
    """A warning for each pair of arms that many people could not tell apart, or one for all."""
    alike = [p for p in pairs if p.identical >= MOST_IDENTICAL or p.overlap >= MOST_OVERLAP]
    if len(alike) > 2:
        shares = "; ".join(f"`{p.first}` and `{p.second}` {p.identical:.0%}" for p in alike)
        return [
            f"{len(alike)} pairs of recommenders barely differ. So many {people} get the same "
            f"items from both: {shares}. {_CURE}"
        ]
    return [
        f"The recommenders `{pair.first}` and `{pair.second}` barely differ: {pair.identical:.0%} "
        f"of {people} get the same items from both, and the lists share {pair.overlap:.0%} of "
        f"their items on average. {_CURE}"
        for pair in alike
    ]
