"""Re-rankers. Each fills a list from a recommender's best items, trading relevance for its aim."""

from collections.abc import Sequence

import numpy as np

from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.contract import Order, Profile
from recommender_core.models.recommenders.declarations import Rerank
from recommender_core.models.recommenders.person import PersonModel

TIER_LIMITS = (20, 80)
"""The percentiles of popularity that part the tail, the middle and the head."""


def rerank(order: Order, settings: Rerank, person: PersonModel, count: int) -> Order:
    if settings.weight == 0:
        return order
    depth = max(settings.candidates, count)
    candidates = person.resources.items_at(order.rows[:depth])
    relevance = _from_0_to_1(order.scores[:depth])
    return order.led_by(RERANKERS[settings.type](candidates, relevance, settings, person, count))


def diversity(
    candidates: list[str], relevance: Floats, settings: Rerank, person: PersonModel, count: int
) -> list[int]:
    """Start with the best item, and keep adding one that is good and far from those listed.

    The bounded greedy selection of Smyth and McClave (2001).
    """
    distances = person.resources.distances(candidates, by_genre=settings.on == "genres")
    listed = [0]
    while len(listed) < count:
        novelty = distances[listed].mean(axis=0)
        novelty[listed] = np.delete(novelty, listed).min()
        value = (1 - settings.weight) * relevance + settings.weight * _from_0_to_1(novelty)
        value[listed] = -np.inf
        listed.append(int(np.argmax(value)))
    return listed


def long_tail(
    candidates: list[str], relevance: Floats, settings: Rerank, person: PersonModel, count: int
) -> list[int]:
    """Give each item a bonus for being less popular.

    Popularity-based re-ranking, after Adomavicius and Kwon (2012), here as a weighted sum.
    """
    popularity = np.array([person.resources.popularity[item] for item in candidates])
    value = (1 - settings.weight) * relevance + settings.weight * _from_0_to_1(-popularity)
    return np.argsort(-value, kind="stable")[:count].tolist()


def calibration(
    candidates: list[str], relevance: Floats, settings: Rerank, person: PersonModel, count: int
) -> list[int]:
    """Keep adding the item that brings the list's mix closest to the mix that the person liked.

    The mix is of genres (Steck 2018), or of head, middle and tail items (Abdollahpouri et al.
    2021, tried on people by Ungruh et al. 2024).
    """
    liked = _liked(person.profile)
    if not liked:
        return []
    shares = _class_shares([*candidates, *liked], settings, person)
    target = shares[len(candidates) :].mean(axis=0)
    shares = shares[: len(candidates)]
    listed: list[int] = []
    while len(listed) < count:
        length = len(listed) + 1
        mixes = (shares[listed].sum(axis=0) + shares) / length
        mean_relevance = (relevance[listed].sum() + relevance) / length
        miscalibration = _jensen_shannon(target, mixes)
        value = (1 - settings.weight) * mean_relevance - settings.weight * miscalibration
        value[listed] = -np.inf
        listed.append(int(np.argmax(value)))
    return listed


RERANKERS = {"diversity": diversity, "long_tail": long_tail, "calibration": calibration}


def _liked(profile: Profile) -> list[str]:
    """The picks, and the items rated at least as highly as the person's median."""
    liked = [picked for _, picked in profile.choices]
    if profile.ratings:
        median = np.median(list(profile.ratings.values()))
        liked += [item for item, rating in profile.ratings.items() if rating >= median]
    return liked


def _class_shares(items: Sequence[str], settings: Rerank, person: PersonModel) -> Floats:
    """Items by genres or by tiers of popularity. Each row sums to 1."""
    resources = person.resources
    if settings.on != "popularity" and resources.has_genres:
        genres = resources.genre_matrix(items)
        return genres / genres.sum(axis=1, keepdims=True)
    tiers = np.digitize([resources.popularity[item] for item in items], TIER_LIMITS)
    return np.eye(len(TIER_LIMITS) + 1)[tiers]


def _jensen_shannon(target: Floats, mixes: Floats) -> Floats:
    """In bits: 0 for equal mixes, and 1 for mixes with nothing in common."""
    return _entropy((target + mixes) / 2) - (_entropy(target) + _entropy(mixes)) / 2


def _entropy(shares: Floats) -> Floats:
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def _from_0_to_1(values: Floats) -> Floats:
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread > 1e-12 else np.zeros(len(values))
