"""Test a model on users who were left out of training, with one function for each kind of data.

Each function trains a model on the split's trained users, and yields the `ListGains` of every
scored user of whom enough is known. `worth.cross_validate` calls it for each split.
"""

from collections.abc import Callable, Iterator

import numpy as np

from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.fold_in import FoldIn, fold_in
from recommender_core.models.choice.model import ChoiceModel
from recommender_core.models.fitting.feedback import Feedback
from recommender_core.models.fitting.from_ratings import RatingFeedback
from recommender_core.models.fitting.hold_out import UserSplit, known_choices, split_ratings
from recommender_core.models.fitting.inputs import ChoiceData, ChoiceModelNeeds, RatingModelNeeds
from recommender_core.models.fitting.logit import fit_intercepts
from recommender_core.models.fitting.rating_model import train_rating_model
from recommender_core.models.fitting.worth import GainWording, ListGains, measure_gains

CHOICE_WORDING = GainWording(
    baseline="the best-liked items", unit="more right guesses per held-out set than chance"
)


def gains_on_choices(
    data: ChoiceData,
    needs: ChoiceModelNeeds,
    train: Callable[[ChoiceData], ChoiceModel],
    split: UserSplit,
) -> Iterator[ListGains]:
    """Fold in each user's first choices, and let the model guess their held-out picks."""
    choices = data.choices
    training_choices = choices.subset(split.training_choices(choices))
    factors = train(ChoiceData(training_choices)).base
    best_liked = fit_intercepts(training_choices, needs.training)
    known = known_choices(choices, needs.catalogue.pool(ELICITATION))
    for user in split.scored:
        first, held_out = known.of_user(choices, user, needs.sets)
        if not (len(first) and len(held_out)):
            continue
        embedding = fold_in(
            factors, choices.options[first], choices.chosen[first], penalty=needs.fold_in_penalty
        )
        judged = []
        for options, chosen in zip(
            choices.options[held_out], choices.chosen[held_out], strict=True
        ):
            # Sorting keeps the order shown, or the pick's place in a file, from breaking a tie.
            items = np.sort(options[options != NO_OPTION])
            judged.append((items, np.where(items == chosen, 1.0, 0.0)))
        yield measure_gains(judged, 1, factors.scores(embedding), best_liked, factors.intercepts)


def gains_on_feedback(
    feedback: Feedback, needs: ChoiceModelNeeds, seed: int, split: UserSplit
) -> Iterator[ListGains]:
    """Fold in what each user would tell the study, and see how they like their top items."""
    training_feedback = feedback.of_users(split.trained)
    factors = training_feedback.fit_factors(needs.training.dimensions)
    baseline = training_feedback.baseline
    rng = np.random.default_rng(seed)
    for user in split.scored:
        judged = feedback.judged_items(user, needs)
        if judged is None:
            continue
        evidence = feedback.simulate_evidence(user, needs, factors, rng)
        if evidence is None:
            continue
        scores = factors.scores(FoldIn(factors, evidence, penalty=needs.fold_in_penalty).embedding)
        yield measure_gains([judged], needs.top, scores, baseline, factors.intercepts)


def gains_of_rating_model(
    ratings: Ratings, needs: RatingModelNeeds, seed: int, split: UserSplit
) -> Iterator[ListGains]:
    """Give a rating model at most half of each user's ratings, and let it rank the others."""
    feedback = RatingFeedback.from_table(ratings)
    model = train_rating_model(ratings.of_users(split.trained), needs.scale)
    best_rated = feedback.of_users(split.trained).baseline
    rng = np.random.default_rng(seed)
    for user in split.scored:
        values = feedback.values_of(user)
        half = int(np.count_nonzero(~np.isnan(values))) // 2
        known, held_out = split_ratings(values, min(needs.ratings, half), rng)
        if len(held_out) < 2 * needs.top:
            continue
        given = {needs.items[row]: float(values[row]) for row in known}
        scores = model.predict(given, needs.items)
        judged = (held_out, values[held_out])
        yield measure_gains([judged], needs.top, scores, best_rated, model.baselines)
