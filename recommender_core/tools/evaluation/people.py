"""Provide the people whose lists `recstudy evaluate` compares.

They are either simulated from the study's model, or real users of the researcher's data who are
left out of training.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.walker import walk_through
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.question import QuestionOnPage, Section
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
from recommender_core.models.fitting.feedback import Opinions, model_from_feedback
from recommender_core.models.fitting.from_choices import train_choice_model
from recommender_core.models.fitting.hold_out import known_choices, split_by_group, split_ratings
from recommender_core.models.fitting.inputs import ChoiceData, ChoiceModelNeeds
from recommender_core.models.fitting.rating_model import train_rating_model
from recommender_core.models.fitting.threads import one_thread
from recommender_core.models.recommenders.declarations import answers_read
from recommender_core.models.recommenders.participant import Profile
from recommender_core.tools.evaluation.respondents import HeldOutUser, PersonWithTaste
from recommender_core.tools.training.study_models import (
    choice_model_needs,
    feedback_of,
    rating_model_needs,
)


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
    opinions_of: Callable[[int], Opinions] | None = None
    """This gives the opinions of the person at a place of `people`. Choices do not tell them."""


class ComparedPeople:
    """ComparedPeople holds those whose lists are compared, numbered from 0.

    Without `held_out`, `count` people are simulated, whose groups alternate. The study must have
    its models.
    """

    def __init__(
        self, study: Study, seed: int, held_out: HeldOutPeople | None = None, count: int = 0
    ) -> None:
        self._study = study
        self._seed = seed
        self.held_out = held_out
        labels = study.plan.groups.labels if study.plan.groups else (None,)
        simulated = [{"group": labels[number % len(labels)]} for number in range(count)]
        self._fields: list[dict[str, Any]] = held_out.people if held_out else simulated

    @property
    def have_own_opinions(self) -> bool:
        """Tell whether the researcher's data say how these people would react to a list."""
        return bool(self.held_out and self.held_out.opinions_of)

    def sample(self, most: int) -> list[int]:
        """Return the numbers of all people, or of `most` of them if there are more."""
        if self.held_out is None:
            return list(range(min(most, len(self._fields))))
        return sorted(
            np.random.default_rng(self._seed).permutation(len(self._fields))[:most].tolist()
        )

    def person(self, number: int) -> PersonWithTaste:
        """Return this person as they are before the study's first page."""
        who = self._study, self._fields[number]["group"], self._seed, number
        if self.held_out and self.held_out.opinions_of:
            return HeldOutUser(*who, self.held_out.opinions_of(number))
        return PersonWithTaste(*who)

    def known(self, number: int) -> dict[str, Any]:
        """Return the fields of the person's `Profile` that come from the researcher's data."""
        return self._fields[number] if self.held_out else {}

    def profiles(self) -> list[Profile]:
        """Return what each person has told the study by its first personal recommendations.

        What the data lack, such as answers, is simulated.
        """
        procedure = _ProcedureWithoutLists(self._study)
        profiles = []
        for number in range(len(self._fields)):
            person = self.person(number)
            for run in walk_through(procedure, person, seed=person.run_seed):
                screen, visit = procedure.at(run)
                if screen.recommenders and not _must_teach_first(screen, run):
                    break
            answers = {**run.profile.answers, **_answers_to_come(person, visit)}
            profiles.append(replace(run.profile, answers=answers, **self.known(number)))
        return profiles


class _ProcedureWithoutLists(Procedure):
    """This procedure makes no list that would go unused, since that would take half the time."""

    def draw_stimuli(self, screen: Screen[Any], visit: PageVisit) -> None:
        if not screen.recommenders or _must_teach_first(screen, visit.run):
            super().draw_stimuli(screen, visit)


def _must_teach_first(screen: Screen[Any], run: Run) -> bool:
    """Tell whether nothing is known of the person's taste until they have answered this list."""
    return bool(screen.provides) and not run.own_items


def _answers_to_come(person: PersonWithTaste, visit: PageVisit) -> dict[str, float | str]:
    """Answer what the recommenders read and has not been asked yet, such as a list's controls.

    At their defaults, an arm that people can steer would look just like one that they cannot.
    """
    read = set().union(*map(answers_read, visit.study.plan.recommenders.values()))
    answers: dict[str, float | str] = {}
    for name, questionnaire in visit.study.questionnaires.items():
        for question in questionnaire.questions:
            if question.name in read and question.name not in visit.run.memory.answers:
                typed = person.answer(
                    QuestionOnPage(Section(name, questionnaire), question, 1), visit
                )
                is_text = question.options or question.type == "text"
                answers[question.name] = typed if is_text else float(typed)
    return answers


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
            # Simulated favourites would be those of another taste than the choices show.
            no_reactions = dict.fromkeys(("likes", "favourites", "dislikes", "passed"), ())
            group = _group_of(user, data.groups)
            held_out.people.append({"choices": made, "group": group, **no_reactions})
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
        if study.plan.steps_of_type("ratings"):
            for user, fields in people.items():
                values = all_ratings.values_of(user)
                known, _ = split_ratings(values, rating_needs.ratings, rng)
                fields["ratings"] = {rating_needs.items[row]: float(values[row]) for row in known}

    feedback = feedback_of(data)
    if choice_needs:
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
        if choice_needs.makes_choices:
            for user in list(people):
                picks = feedback.simulate_picks(user, choice_needs, model.base, rng)
                if picks is None:
                    del people[user]
                else:
                    people[user]["choices"] = _choices_by_id(choice_needs.items, *picks)

    held_out.people += people.values()
    users = list(people)
    held_out.opinions_of = lambda number: feedback.opinions_of(users[number])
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
