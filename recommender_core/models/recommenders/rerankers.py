"""Fill a list from a recommender's best items, trading their relevance for another aim.

Each re-ranker takes the `candidates`, best first, with their `relevance` from 0 to 1. It returns
the places, among the candidates, of the `count` items to list. A new one is added to `RERANKERS`
and to `declarations.Rerank`.
"""

from collections.abc import Sequence

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.models.recommenders.answer_settings import known_number
from recommender_core.models.recommenders.declarations import Rerank
from recommender_core.models.recommenders.participant import EstimatedTaste, Profile
from recommender_core.models.recommenders.ranking import RankedRows
from recommender_core.models.recommenders.shared_inputs import SharedInputs

TIER_LIMITS = (20, 80)
"""These percentiles of popularity divide the items into the tail, the middle and the head."""


def rerank(ranked: RankedRows, settings: Rerank, taste: EstimatedTaste, count: int) -> RankedRows:
    """Return the ranking with the `count` items that the re-ranker picks moved to the front."""
    if settings.weight == 0:
        return ranked
    depth = max(int(known_number(settings.candidates)), count)
    candidates = taste.inputs.items_at(ranked.rows[:depth])
    relevance = _rescale_to_0_to_1(ranked.scores[:depth])
    reranker = RERANKERS[settings.type]
    return ranked.move_to_front(reranker(candidates, relevance, settings, taste, count))


def diversity(
    candidates: list[str], relevance: Floats, settings: Rerank, taste: EstimatedTaste, count: int
) -> list[int]:
    """Start with the best item, and keep adding one that is good and far from those listed.

    This is the bounded greedy selection of Smyth and McClave (2001).
    """
    distances = taste.inputs.distances(candidates, by_genre=settings.on == "genres")
    weight = known_number(settings.weight)
    listed = [0]
    while len(listed) < count:
        novelty = distances[listed].mean(axis=0)
        novelty[listed] = np.inf
        novelty[listed] = novelty.min()  # They must not stretch the scale.
        value = (1 - weight) * relevance + weight * _rescale_to_0_to_1(novelty)
        value[listed] = -np.inf
        listed.append(int(np.argmax(value)))
    return listed


def long_tail(
    candidates: list[str], relevance: Floats, settings: Rerank, taste: EstimatedTaste, count: int
) -> list[int]:
    """Give each item a bonus for being less popular.

    This is the popularity-based re-ranking of Adomavicius and Kwon (2012), as a weighted sum.
    """
    weight = known_number(settings.weight)
    popularity = np.array([taste.inputs.popularity[item] for item in candidates])
    value = (1 - weight) * relevance + weight * _rescale_to_0_to_1(-popularity)
    return np.argsort(-value, kind="stable")[:count].tolist()


def calibration(
    candidates: list[str], relevance: Floats, settings: Rerank, taste: EstimatedTaste, count: int
) -> list[int]:
    """Keep adding the item that brings the list's mix closest to what the participant liked.

    The mix is of genres (Steck 2018), or of head, middle and tail items (Abdollahpouri et al.
    2021, tried on people by Ungruh et al. 2024).
    """
    liked = _liked_items(taste.profile)
    if not liked:
        return []
    shares = _class_shares([*candidates, *liked], settings, taste.inputs)
    liked_mix = shares[len(candidates) :].mean(axis=0)
    candidate_shares = shares[: len(candidates)]
    weight = known_number(settings.weight)
    listed: list[int] = []
    while len(listed) < count:
        # Each row describes the list as it would be with that candidate added.
        length = len(listed) + 1
        mixes = (candidate_shares[listed].sum(axis=0) + candidate_shares) / length
        mean_relevance = (relevance[listed].sum() + relevance) / length
        miscalibration = _jensen_shannon(liked_mix, mixes)
        value = (1 - weight) * mean_relevance - weight * miscalibration
        value[listed] = -np.inf
        listed.append(int(np.argmax(value)))
    return listed


RERANKERS = {"diversity": diversity, "long_tail": long_tail, "calibration": calibration}


def _liked_items(profile: Profile) -> list[str]:
    """Return the picks, the likes and the well-rated items, but for any that were disliked since.

    A listed item must be rated above the middle of the scale, and any other at least as highly as
    the participant's median.
    """
    liked = [picked for _, picked in profile.choices]
    ratings = {i: rating for i, rating in profile.ratings.items() if i not in profile.list_ratings}
    if ratings:
        median = np.median(list(ratings.values()))
        liked += [item for item, rating in ratings.items() if rating >= median]
    well_rated = [item for item, rating in profile.list_ratings.items() if rating > 0]
    liked += [item for item in dict.fromkeys([*profile.likes, *well_rated]) if item not in liked]
    return [item for item in liked if item not in profile.dislikes]


def _class_shares(items: Sequence[str], settings: Rerank, inputs: SharedInputs) -> Floats:
    """Return a matrix of items by genres, or by tiers of popularity, whose rows sum to 1."""
    if settings.on != "popularity" and inputs.has_genres:
        genres = inputs.genre_matrix(items)
        return genres / genres.sum(axis=1, keepdims=True)
    tiers = np.digitize([inputs.popularity[item] for item in items], TIER_LIMITS)
    return np.eye(len(TIER_LIMITS) + 1)[tiers]


def _jensen_shannon(target: Floats, mixes: Floats) -> Floats:
    """Return each mix's divergence from the target in bits: 0 if equal, and 1 if disjoint."""
    return _entropy((target + mixes) / 2) - (_entropy(target) + _entropy(mixes)) / 2


def _entropy(shares: Floats) -> Floats:
    return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1)


def _rescale_to_0_to_1(values: Floats) -> Floats:
    lowest = values.min()
    spread = values.max() - lowest
    return (values - lowest) / spread if spread > 1e-12 else np.zeros(len(values))
