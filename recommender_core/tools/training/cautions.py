"""What is thin or doubtful about a model. It keeps these, and `recstudy check` repeats them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from recommender_core.experiment import trained_models
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.fitting.worth import FEWEST_SCORED, Worth
from recommender_core.tools.training.inputs import ChoiceData

FEW_USERS = 30
NO_GROUPS = (
    f"The study cannot run its de-biased arms, or their placebos. {trained_models.NO_GROUPS}"
)


def about_choices(data: ChoiceData, model: ChoiceModel) -> Iterator[str]:
    choices = data.choices
    shown = np.bincount(choices.options[choices.options != NO_OPTION], minlength=len(choices.items))
    # With texts or vectors, an item that was never shown is known by those like it.
    yield from about_coverage(choices.users, choices.items, shown + model.base.vectors.any(axis=1))
    yield from about_groups(data.groups, model)


def about_groups(groups: UserGroups | None, model: ChoiceModel) -> Iterator[str]:
    if groups is None:
        return
    for label, sign, mean in zip(groups.labels, (1, -1), model.group_means, strict=True):
        if (count := int((groups.sign == sign).sum())) < FEW_USERS:
            yield f"De-biasing rests on {count} {label} user(s). Collect {FEW_USERS} or more."
        elif not mean.any():
            yield (
                f"Too little is known of each {label} user to place their group, so projection "
                "and subtraction do little. Use deconfounding, or data with more items per user."
            )


def about_ratings(ratings: Ratings, scale: tuple[float, float]) -> Iterator[str]:
    counts = np.bincount(ratings.item, minlength=len(ratings.items))
    yield from about_coverage(ratings.users, ratings.items, counts)
    lowest, highest = ratings.value.min(), ratings.value.max()
    if highest - lowest < 0.75 * (scale[1] - scale[0]):
        yield (
            f"The ratings run only from {lowest:g} to {highest:g}, on a scale of {scale[0]:g} to "
            f"{scale[1]:g}. If they were given on another scale, rescale them and train again."
        )


def about_coverage(users: Sequence[str], items: Sequence[str], counts: NDArray) -> Iterator[str]:
    if len(users) < FEW_USERS:
        yield f"The model rests on {len(users)} user(s). Collect {FEW_USERS} or more."
    if len(unseen := np.flatnonzero(counts == 0)):
        yield (
            f"{len(unseen)} item(s), such as `{items[unseen[0]]}`, never occur in the training "
            "data, so the model knows nothing of them. Remove them, or collect more."
        )


def about_worth(worth: Worth | None) -> Iterator[str]:
    if worth is None:
        yield (
            f"This model is unvalidated: fewer than {FEWEST_SCORED} users have enough data to "
            "test it on. Use data with more users, and more items per user."
        )
    elif worth.weakness:
        yield (
            f"Personalisation may be too weak to notice: for people left out of training, "
            f"{worth.weakness}. Ask participants more, or train on more data."
        )


def unvalidated(content: str) -> str:
    return (
        f"This model is unvalidated: it comes from {content} alone, and was tested on nobody. "
        "To learn what it is worth, run a small pilot and train again with its --choices too."
    )
