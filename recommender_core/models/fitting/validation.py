"""People left out of training, for the models whose data are not `Feedback` as such."""

from collections.abc import Callable, Iterator

import numpy as np

from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.fitting.from_ratings import RatingFeedback
from recommender_core.models.fitting.logit import appeal_of
from recommender_core.models.fitting.ratings import train_rating_model
from recommender_core.models.fitting.splits import known_choices
from recommender_core.models.fitting.worth import AccuracyMeasure, Gains, gains_of
from recommender_core.tools.training.inputs import ChoiceData
from recommender_core.tools.training.needs import ChoiceNeed, RatingNeed, Rows

CHOICE_MEASURE = AccuracyMeasure(
    "the best-liked items", "more right guesses per held-out set than chance"
)


def choice_gains(
    data: ChoiceData,
    need: ChoiceNeed,
    train: Callable[[ChoiceData], ChoiceModel],
    trained: Rows,
    scored: Rows,
) -> Iterator[Gains]:
    """A user's first choices are folded in, and the model guesses their held-out ones."""
    choices = data.choices
    others = ChoiceData(choices.subset(np.isin(choices.user, trained)))
    factors = train(others).base
    appeal = appeal_of(others.choices, need.training)
    known = known_choices(choices, need.catalogue.pool(ELICITATION)).sets
    for user in scored:
        own = np.flatnonzero(choices.user == user)
        first, held_out = own[known[own]][: need.sets], own[~known[own]]
        if not (len(first) and len(held_out)):
            continue
        picks = choices.options[first], choices.chosen[first]
        scores = factors.scores(fold_in(factors, *picks, penalty=need.fold_in_penalty))
        # Sorted, so that the order shown, or the chosen option's place in a file, breaks no tie.
        shown = [np.sort(row[row != NO_OPTION]) for row in choices.options[held_out]]
        pairs = zip(shown, choices.chosen[held_out], strict=True)
        lists = [(items, (items == chosen).astype(float)) for items, chosen in pairs]
        yield gains_of(lists, 1, scores, appeal, factors.intercepts)


def rating_gains(
    ratings: Ratings, need: RatingNeed, trained: Rows, scored: Rows, seed: int
) -> Iterator[Gains]:
    """The model knows at most half of a user's ratings, and ranks the items of the others."""
    everyone = RatingFeedback.of(
        ratings.user, ratings.item, ratings.value, (len(ratings.users), len(ratings.items))
    )
    model = train_rating_model(ratings.of_users(trained), need.scale)
    best_rated, rng = everyone.of_users(trained).baseline, np.random.default_rng(seed)
    for number in scored:
        own = everyone.own(number)
        rated = rng.permutation(np.flatnonzero(~np.isnan(own)))
        known, hidden = np.split(rated, [min(need.ratings, len(rated) // 2)])
        if len(hidden) >= 2 * need.top:
            given = {need.items[row]: float(own[row]) for row in known}
            scores = model.predict(given, need.items)
            yield gains_of([(hidden, own[hidden])], need.top, scores, best_rated, model.baselines)
