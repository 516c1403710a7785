"""Derive the pilot: the steps that a study runs while it lacks a model, to collect its data."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any

from pydantic import Field

from recommender_core.experiment.plan.by_level import factors_in
from recommender_core.experiment.plan.plan import Plan, Step, all_steps
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.files.settings import Names, Settings

SurveyPages = tuple[Annotated[Names, Field(min_length=1)], ...]


class Pilot(Settings):
    """The section [pilot] says what is collected while the study has no model."""

    sets: int = Field(40, ge=2, le=200)
    ranking: int = Field(10, ge=0, le=30)
    ratings: int = Field(50, ge=2, le=500)
    survey: SurveyPages = ()


SETTINGS_OF_MODEL = {CHOICE_MODEL: {"sets", "ranking"}, RATING_MODEL: {"ratings"}}
"""For each type of model, the keys of [pilot] that have an effect only if it is needed."""


def survey_steps(pages: SurveyPages) -> Iterator[Step]:
    """Yield a step of type "questions" for each page of questionnaires."""
    for number, names in enumerate(pages, start=1):
        yield Step(name=f"survey_{number}", type="questions", settings={"ask": list(names)})


def pilot_steps(plan: Plan, pilot: Pilot, models: Collection[str]) -> tuple[Step, ...]:
    """Return the steps of the pilot, or none if the study needs no model.

    They are the consent and the entry questions, any favourites, the tasks that `models` learn
    from, and a survey.
    """
    if not models:
        return ()
    steps = []
    for step in all_steps(plan.steps):
        if step.type in ("consent", "questions", ASSIGN):
            steps.append(step)
        if step.type == ASSIGN:
            break
    if plan.steps_of_type("favourites"):
        # No model learns from it, but it shows whether people know enough of the catalogue.
        steps.append(_pilot_favourites(plan))
    if CHOICE_MODEL in models:
        if plan.steps_of_type("practice"):
            steps.append(_pilot_version_of(plan, "practice"))
        steps.append(_pilot_version_of(plan, "choices", sets=pilot.sets, select=None, batch=None))
        if pilot.ranking > 1:
            # A pilot has no recommender, so people rank random items.
            dropped = dict.fromkeys(("recommender", "top", "rerank_top", "rerank_bottom"))
            steps.append(_pilot_version_of(plan, "ranking", random=pilot.ranking, **dropped))
    if RATING_MODEL in models:
        steps.append(_pilot_version_of(plan, "ratings", initial=pilot.ratings))
    return (*steps, *survey_steps(pilot.survey))


def _pilot_favourites(plan: Plan) -> Step:
    """Return the pilot's `favourites` step. Its limits go together, or they could contradict."""
    settings = plan.steps_of_type("favourites")[0].settings
    limits = ("at_least", "at_most")
    is_by_level = any(factors_in(settings.get(limit)) for limit in limits)
    return _pilot_version_of(plan, "favourites", **dict.fromkeys(limits if is_by_level else ()))


def _pilot_version_of(plan: Plan, step_type: str, **changes: Any) -> Step:
    """Return the experiment's first step of this type, without settings that depend on a level.

    `changes` replace settings of the step. A value of None removes the setting.
    """
    in_experiment = plan.steps_of_type(step_type)
    step = in_experiment[0] if in_experiment else Step(name=step_type, type=step_type)
    shared = {key: value for key, value in step.settings.items() if not factors_in(value)}
    settings = {key: value for key, value in (shared | changes).items() if value is not None}
    return Step(name=step.name, type=step_type, settings=settings)
