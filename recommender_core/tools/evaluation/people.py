"""Provide the people whose lists `recstudy evaluate` compares.

They are either simulated from the study's model, or real users of the researcher's data who are
left out of training.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from recommender_core.experiment.anchors import Anchor
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.walker import walk_through
from recommender_core.experiment.screens.parts.question import QuestionOnPage
from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.screen import Screen
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL, TrainedModel
from recommender_core.files.arrays import Rows
from recommender_core.files.catalogue import ELICITATION
from recommender_core.files.model_file import Provenance
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.groups import UserGroups
from recommender_core.files.training_data.interactions import Interactions
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.fitting import parity
from recommender_core.models.fitting.feedback import model_from_feedback
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.fitting.hold_out import known_choices, split_by_group, split_ratings
from recommender_core.models.fitting.inputs import ChoiceData, ChoiceModelNeeds
from recommender_core.models.fitting.rating_model import train_rating_model
from recommender_core.models.fitting.threads import one_thread
from recommender_core.models.random_draws import generator_for
from recommender_core.models.recommenders.participant import Profile
from recommender_core.tools.simulation.tastes import tastes_of
from recommender_core.tools.training.study_models import (
    choice_model_needs,
    feedback_of,
    rating_model_needs,
)


class _RespondentWithTaste(Respondent):
    """This respondent chooses and rates by a taste, passes every check, and guesses all else."""

    def __init__(self, study: Study, group: str | None, rng: np.random.Generator) -> None:
        super().__init__(rng)
        groups = study.plan.groups
        self._fixed_answers = {}
        if groups and group and group in groups.labels:
            self._fixed_answers[groups.question] = group
        liking = tastes_of(study, 1.0).draw(group, rng)
        self._liking = dict(zip(study.catalogue.ids, liking.tolist(), strict=True))
        self._mean = liking.mean()
        self._sd = liking.std() or 1.0

    def choose(self, options: Sequence[str], visit: PageVisit) -> str:
        return max(options, key=lambda item: self._liking[item] + self.rng.gumbel())

    def rate(self, entry: Anchor, points: Sequence[float], visit: PageVisit) -> float:
        """Add noise to the item's standardised liking, and map -3 to 3 onto the scale."""
        felt = self.rng.normal((self._liking[entry.item] - self._mean) / self._sd)
        return points[round(np.interp(felt, (-3, 3), (0, len(points) - 1)))]

    def answer(self, asked: QuestionOnPage, visit: PageVisit) -> str:
        if asked.question.name in self._fixed_answers:
            return self._fixed_answers[asked.question.name]
        return super().answer(asked, visit)


class _ProcedureWithoutLists(Procedure):
    """This procedure makes no recommendations, which would take half the time and go unused."""

    def draw_stimuli(self, screen: Screen[Any], visit: PageVisit) -> None:
        if not screen.recommenders:
            super().draw_stimuli(screen, visit)


def simulated_profiles(study: Study, groups: Sequence[str | None], seed: int) -> list[Profile]:
    """Simulate one person for each entry of `groups`, as far as the first recommendations.

    The result is what each has told the study by then. The study must have its models.
    """
    procedure = _ProcedureWithoutLists(study)
    profiles = []
    for number, group in enumerate(groups):
        rng = generator_for(seed, f"person {number}")
        respondent = _RespondentWithTaste(study, group, rng)
        for run in walk_through(procedure, respondent, seed=int(rng.integers(2**31))):
            if procedure.screen(run).recommenders:
                break
        profiles.append(run.profile)
    return profiles


@dataclass
class HeldOutPeople:
    """HeldOutPeople holds users of the researcher's data, and models that have not seen them."""

    source: str
    """The users came from a file of this name."""
    simulated: bool
    models: dict[str, TrainedModel] = field(default_factory=dict)
    """Those of the study's models that the data could train stand here by their type."""
    people: list[dict[str, Any]] = field(default_factory=list)
    """Each entry holds those fields of a person's `Profile` that the data can fill."""

    def profiles(self, study: Study, seed: int) -> list[Profile]:
        """Return the people's profiles. What the data lack, such as answers, is simulated."""
        stand_ins = simulated_profiles(study, [fields["group"] for fields in self.people], seed)
        pairs = zip(stand_ins, self.people, strict=True)
        return [replace(stand_in, **fields) for stand_in, fields in pairs]


@one_thread()
def hold_out_from_choices(study: Study, data: ChoiceData, seed: int) -> HeldOutPeople:
    """Train on two thirds of the users, and take the others' first choices as their profiles."""
    choices = data.choices
    held_out = HeldOutPeople(data.source, data.simulated)
    split = split_by_group(data.sign, seed)
    needs = choice_model_needs(study)
    if needs:
        parity.check_trainable(needs)
        training_data = data.subset(split.training_choices(choices))
        model = train_choice_model(training_data, needs.training, seed, needs.sets)
        if needs.parity and data.groups:
            stand_ins = parity.stand_ins_from_choices(training_data, needs, seed)
            model = parity.with_parity(model, stand_ins, needs)
        held_out.models[CHOICE_MODEL] = model
    else:
        needs = ChoiceModelNeeds(study.catalogue)
    known = known_choices(choices, study.catalogue.pool(ELICITATION))
    for user in split.scored:
        first, _ = known.of_user(choices, user, needs.sets)
        if len(first):
            made = _choices_by_id(needs.items, choices.options[first], choices.chosen[first])
            held_out.people.append({"choices": made, "group": _group_of(user, data.groups)})
    return held_out


@one_thread()
def hold_out_from_feedback(
    study: Study, data: Ratings | Interactions, groups: UserGroups | None, source: str, seed: int
) -> HeldOutPeople:
    """Train on two thirds of the users, and let the others rate and choose as their data suggest.

    A user is left out if too little is known of them to answer the study's choice sets.
    """
    held_out = HeldOutPeople(source, data.simulated)
    split = split_by_group(groups.sign if groups else np.zeros(len(data.users)), seed)
    people: dict[int, dict[str, Any]] = {
        user: {"group": _group_of(user, groups)} for user in split.scored.tolist()
    }
    rng = np.random.default_rng(seed)

    choice_needs = choice_model_needs(study)
    if choice_needs:
        parity.check_trainable(choice_needs)

    rating_needs = rating_model_needs(study)
    if rating_needs and isinstance(data, Ratings):
        ratings = data.on_scale(rating_needs.scale)
        held_out.models[RATING_MODEL] = train_rating_model(
            ratings.of_users(split.trained), rating_needs.scale, source=source
        )
        all_ratings = feedback_of(ratings)
        for user, fields in people.items():
            values = all_ratings.values_of(user)
            known, _ = split_ratings(values, rating_needs.ratings, rng)
            fields["ratings"] = {rating_needs.items[row]: float(values[row]) for row in known}

    if choice_needs:
        feedback = feedback_of(data)
        provenance = Provenance(
            simulated=data.simulated,
            source=source,
            users=len(split.trained),
            observations=int(np.isin(data.user, split.trained).sum()),
            settings={"origin": feedback.origin},
        )
        trained_groups = replace(groups, sign=groups.sign[split.trained]) if groups else None
        trained = feedback.of_users(split.trained)
        model = model_from_feedback(trained, trained_groups, choice_needs, provenance, seed)
        if choice_needs.parity and trained_groups:
            stand_ins = parity.stand_ins_from_feedback(
                trained, trained_groups, model.base, choice_needs, seed
            )
            model = parity.with_parity(model, stand_ins, choice_needs)
        held_out.models[CHOICE_MODEL] = model
        if choice_needs.is_personal:
            for user in list(people):
                picks = feedback.simulate_picks(user, choice_needs, model.base, rng)
                if picks is None:
                    del people[user]
                else:
                    people[user]["choices"] = _choices_by_id(choice_needs.items, *picks)

    held_out.people += people.values()
    return held_out


def _group_of(user: int, groups: UserGroups | None) -> str | None:
    if groups is None or groups.sign[user] == 0:
        return None
    first, second = groups.labels
    return first if groups.sign[user] == 1 else second


def _choices_by_id(ids: Sequence[str], options: Rows, chosen: Rows) -> list[tuple[list[str], str]]:
    """Turn choices by the items' rows into the pairs that a `Profile` holds."""
    choices = []
    for shown, picked in zip(options, chosen, strict=True):
        shown_ids = [ids[row] for row in shown if row != NO_OPTION]
        choices.append((shown_ids, ids[picked]))
    return choices
