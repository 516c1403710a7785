"""Say what is thin or doubtful about a model. Its file keeps this, and `check` repeats it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.fitting.inputs import ChoiceData
from recommender_core.models.fitting.worth import MIN_SCORED, Worth

FEW_USERS = 30
"""A model or a group that rests on fewer users gets a caution."""


def about_choices(data: ChoiceData, model: ChoiceModel) -> Iterator[str]:
    """Yield the cautions for a model that was trained on choices."""
    choices = data.choices
    # With texts or vectors, an item that was never shown is known by those like it.
    is_known = np.asarray(model.base.vectors.any(axis=1))
    is_known[choices.options[choices.options != NO_OPTION]] = True
    yield from about_coverage(choices.users, choices.items, is_known)
    yield from about_groups(data.groups, model)


def about_groups(groups: UserGroups | None, model: ChoiceModel) -> Iterator[str]:
    """Yield a caution for each group that has few users, or of whose users little is known."""
    if groups is None:
        return
    for label, sign, mean in zip(groups.labels, (1, -1), model.group_means, strict=True):
        count = np.count_nonzero(groups.sign == sign)
        if count < FEW_USERS:
            yield f"De-biasing rests on {count} {label} user(s). Collect {FEW_USERS} or more."
        elif not mean.any():
            yield (
                f"Too little is known of each {label} user to place their group, so projection "
                "and subtraction do little. Use deconfounding, or data with more items per user."
            )


def about_stand_ins(labels: Sequence[str], user_counts: Sequence[int]) -> Iterator[str]:
    """Yield a caution for each group of which few users could stand in for a participant."""
    for label, count in zip(labels, user_counts, strict=True):
        if count < FEW_USERS:
            yield (
                f"`parity` learned from the {count} {label} user(s) with enough items to answer "
                f"the study's sets, and may not carry over to others. Use {FEW_USERS} or more."
            )


def about_ratings(ratings: Ratings, scale: tuple[float, float]) -> Iterator[str]:
    """Yield the cautions for a rating model that was trained on these ratings."""
    counts = np.bincount(ratings.item, minlength=len(ratings.items))
    yield from about_coverage(ratings.users, ratings.items, counts)
    lowest, highest = ratings.value.min(), ratings.value.max()
    if highest - lowest < 0.75 * (scale[1] - scale[0]):
        yield (
            f"The ratings run only from {lowest:g} to {highest:g}, on a scale of {scale[0]:g} to "
            f"{scale[1]:g}. If they were given on another scale, rescale them and train again."
        )


def about_coverage(users: Sequence[str], items: Sequence[str], counts: NDArray) -> Iterator[str]:
    """Yield a caution if there are few users, and another if `counts` is 0 for any item."""
    if len(users) < FEW_USERS:
        yield f"The model rests on {len(users)} user(s). Collect {FEW_USERS} or more."
    unseen = np.flatnonzero(counts == 0)
    if len(unseen):
        yield (
            f"{len(unseen)} item(s), such as `{items[unseen[0]]}`, never occur in the training "
            "data, so the model knows nothing of them. Remove them, or collect more."
        )


def about_worth(worth: Worth | None) -> Iterator[str]:
    """Yield a caution if the model could not be tested, or personalises too weakly."""
    if worth is None:
        yield (
            f"This model is unvalidated: fewer than {MIN_SCORED} users have enough data to "
            "test it on. Use data with more users, and more items per user."
        )
    elif worth.weakness:
        yield (
            f"Personalisation may be too weak to notice: for people left out of training, "
            f"{worth.weakness}. Ask participants more, or train on more data."
        )


def about_content_alone(content: str) -> str:
    """Return the caution for a model made from `content`, such as "the catalogue's texts"."""
    return (
        f"This model is unvalidated: it comes from {content} alone, and was tested on nobody. "
        "To learn what it is worth, run a small pilot and train again with its --choices too."
    )
