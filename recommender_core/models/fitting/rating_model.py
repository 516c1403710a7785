"""Fit the item-based rating model to a table of ratings."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.rating.model import SIMILARITY_STEPS, USER_DAMPING, RatingModel

MAX_ITEMS = 5000
_ITEM_DAMPING = 5.0
"""An item's offset is shrunk as if it had so many more ratings at the mean."""
_NORM_DAMPING = 200.0
"""The similarity of two items that each have so many ratings is halved."""
_SWEEPS = 10
"""The items' and the users' offsets are estimated in turn so many times."""
_ITEMS_AT_A_TIME = 250


def train_rating_model(
    ratings: Ratings, scale: tuple[float, float], *, source: str = "", simulated: bool = False
) -> RatingModel:
    """Train a model on ratings within `scale`. `source` names their file, for messages."""
    _check_ratings(ratings, scale, source)
    item_count = len(ratings.items)
    baselines, residuals = _fit_baselines(ratings)
    counts = np.bincount(ratings.item, minlength=item_count)
    sums = np.bincount(ratings.item, ratings.value, item_count)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), ratings.value.mean())
    return RatingModel(
        items=tuple(ratings.items),
        scale=(float(scale[0]), float(scale[1])),
        # Rounding keeps the fingerprint the same on machines that sum in another order.
        means=means.round(6),
        baselines=baselines.round(6),
        similarities=_similarities(ratings, residuals / max(residuals.std(), 1e-6)),
        provenance=Provenance(
            simulated=simulated,
            source=Path(source).name,
            users=len(ratings.users),
            observations=len(ratings.value),
            settings={},
        ),
        met_by=counts if ratings.known_by is None else ratings.known_by,
    )


def _check_ratings(ratings: Ratings, scale: tuple[float, float], source: str) -> None:
    """Raise an InputError for too many items, too few users, or ratings outside the scale."""
    if len(ratings.items) > MAX_ITEMS:
        raise InputError(
            f"The catalogue has {len(ratings.items):,} items, and a rating model holds at most "
            f"{MAX_ITEMS:,}. Keep only the items that the study may show."
        )
    if len(ratings.users) < 2:
        raise InputError("Training needs the ratings of at least two users.", file=source)
    lowest, highest = scale
    outside = np.flatnonzero((ratings.value < lowest) | (ratings.value > highest))
    if len(outside):
        first = outside[0]
        raise InputError(
            f"The ratings run from {ratings.value.min():g} to {ratings.value.max():g}, but the "
            f"study's scale is {lowest:g} to {highest:g} ({len(outside):,} outside it; the first "
            f"is {ratings.value[first]:g}). Rescale the ratings, remove rows that stand for "
            "'not rated', or change `minimum` and `maximum` of the ratings in study.toml.",
            file=source,
            place=f"user {ratings.users[ratings.user[first]]}, "
            f"item {ratings.items[ratings.item[first]]}",
        )


def _fit_baselines(ratings: Ratings) -> tuple[Floats, Floats]:
    """Return each item's rating by an average user, and each rating's residual."""
    user, item = ratings.user, ratings.item
    user_count = len(ratings.users)
    item_count = len(ratings.items)
    mean = ratings.value.mean()
    centred = ratings.value - mean
    per_user = np.bincount(user, minlength=user_count) + USER_DAMPING
    per_item = np.bincount(item, minlength=item_count) + _ITEM_DAMPING
    user_offset = np.zeros(user_count)
    for _ in range(_SWEEPS):
        item_offset = np.bincount(item, centred - user_offset[user], item_count) / per_item
        user_offset = np.bincount(user, centred - item_offset[item], user_count) / per_user
    return mean + item_offset, centred - item_offset[item] - user_offset[user]


def _similarities(ratings: Ratings, residuals: Floats) -> NDArray[np.int8]:
    """Return the damped cosine between every two items' standardised residuals."""
    item_count = len(ratings.items)
    norms = np.sqrt(np.bincount(ratings.item, residuals**2, item_count) + _NORM_DAMPING)
    by_item = sparse.csr_array(
        (residuals / norms[ratings.item], (ratings.item, ratings.user)),
        shape=(item_count, len(ratings.users)),
    )
    by_user = by_item.T.tocsr()
    similarities = np.empty((item_count, item_count), np.int8)
    for start in range(0, item_count, _ITEMS_AT_A_TIME):
        cosines = (by_item[start : start + _ITEMS_AT_A_TIME] @ by_user).toarray()
        similarities[start : start + _ITEMS_AT_A_TIME] = np.rint(cosines * SIMILARITY_STEPS)
    np.fill_diagonal(similarities, 0)
    return similarities
