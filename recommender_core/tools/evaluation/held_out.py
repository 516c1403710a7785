"""A study's models trained without some of the data's people, and what those would tell it."""

from dataclasses import replace
from typing import Any

import numpy as np

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.files.training_data.interactions import Interactions
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.model import Floats
from recommender_core.models.fitting.choices import train_choice_model
from recommender_core.models.fitting.feedback import model_from_feedback
from recommender_core.models.fitting.ratings import train_rating_model
from recommender_core.models.fitting.splits import known_choices, validation_users
from recommender_core.models.fitting.threads import one_thread
from recommender_core.tools.evaluation.arms import HeldOut
from recommender_core.tools.training.inputs import ChoiceData
from recommender_core.tools.training.needs import ChoiceNeed, Rows, needs_of
from recommender_core.tools.training.study_models import feedback_of


def _split(sign: Floats, seed: int) -> tuple[Rows, Rows]:
    served = validation_users(sign, np.ones(len(sign), dtype=bool), seed, 0)
    return np.setdiff1d(np.arange(len(sign)), served), served


def _group_of(user: int, groups: UserGroups | None) -> dict[str, Any]:
    if groups is None:
        return {"group": None}
    return {"group": dict(zip((1, -1), groups.labels, strict=True)).get(int(groups.sign[user]))}


def _named(need: ChoiceNeed, options: Rows, chosen: Rows) -> list[tuple[list[str], str]]:
    return [
        ([need.items[row] for row in shown if row != NO_OPTION], need.items[picked])
        for shown, picked in zip(options, chosen, strict=True)
    ]


def from_choices(study: Study, data: ChoiceData, seed: int) -> HeldOut:
    choices, held_out = data.choices, HeldOut(data.source, data.simulated)
    trained, served = _split(
        data.groups.sign if data.groups else np.zeros(len(choices.users)), seed
    )
    need, _ = needs_of(study)
    if need:
        theirs = replace(data, choices=choices.subset(np.isin(choices.user, trained)))
        held_out.models[CHOICE_MODEL] = train_choice_model(theirs, need.training, seed, need.sets)
    need = need or ChoiceNeed(study.catalogue)
    known = known_choices(choices, study.catalogue.pool(ELICITATION)).sets
    for user in served:
        first = np.flatnonzero(known & (choices.user == user))[: need.sets]
        if len(first):
            made = _named(need, choices.options[first], choices.chosen[first])
            held_out.people.append({"choices": made} | _group_of(user, data.groups))
    return held_out


@one_thread()
def from_feedback(
    study: Study, data: Ratings | Interactions, groups: UserGroups | None, source: str, seed: int
) -> HeldOut:
    """Someone of whom too little is known to answer the study's sets is left out."""
    held_out, feedback = HeldOut(source, data.simulated), feedback_of(data)
    trained, served = _split(groups.sign if groups else np.zeros(len(data.users)), seed)
    people = {user: _group_of(user, groups) for user in served.tolist()}
    choice, rating = needs_of(study)
    rng = np.random.default_rng(seed)
    if rating and isinstance(data, Ratings):
        ratings = data.on_scale(rating.scale)
        model = train_rating_model(ratings.of_users(trained), rating.scale, source=source)
        held_out.models[RATING_MODEL] = model
        scaled = feedback_of(ratings)
        for user, told in people.items():
            own = scaled.own(user)
            given = rng.permutation(np.flatnonzero(~np.isnan(own)))[: rating.ratings]
            told["ratings"] = {rating.items[row]: float(own[row]) for row in given}
    if choice:
        about = Provenance(
            simulated=data.simulated,
            source=source,
            users=len(trained),
            observations=int(np.isin(data.user, trained).sum()),
            settings={"origin": feedback.origin},
        )
        known = groups and replace(groups, sign=groups.sign[trained])
        fitted = model_from_feedback(feedback.of_users(trained), known, choice, about, seed)
        held_out.models[CHOICE_MODEL] = fitted
        for user in served.tolist() if choice.is_personal else ():
            if picks := feedback.picks(user, choice, fitted.base, rng):
                people[user]["choices"] = _named(choice, *picks)
            else:
                del people[user]
    held_out.people += people.values()
    return held_out
