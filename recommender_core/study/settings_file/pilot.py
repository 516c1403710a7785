"""What a study collects while it lacks a model."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any

from pydantic import Field

from recommender_core.experiment.plan.by_level import factors_in
from recommender_core.experiment.plan.plan import Plan, Step, flat
from recommender_core.experiment.plan.timeline import ASSIGN
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.files.names import Names
from recommender_core.files.settings import Settings

SurveyPages = tuple[Annotated[Names, Field(min_length=1)], ...]


class Pilot(Settings):
    """What is collected while the study has no model."""

    sets: int = Field(40, ge=2, le=200)
    ranking: int = Field(10, ge=0, le=30)
    ratings: int = Field(50, ge=2, le=500)
    survey: SurveyPages = ()


SETTINGS_OF_MODEL = {CHOICE_MODEL: {"sets", "ranking"}, RATING_MODEL: {"ratings"}}


def survey_steps(pages: SurveyPages) -> Iterator[Step]:
    for number, names in enumerate(pages, start=1):
        yield Step(name=f"survey_{number}", type="questions", settings={"ask": list(names)})


def pilot_steps(plan: Plan, pilot: Pilot, models: Collection[str]) -> tuple[Step, ...]:
    """Consent and the entry questions, the tasks that these models learn from, and a survey."""
    if not models:
        return ()
    steps = []
    for step in flat(plan.steps):
        if step.type in ("consent", "questions", ASSIGN):
            steps.append(step)
        if step.type == ASSIGN:
            break
    if CHOICE_MODEL in models:
        if plan.steps_of_type("practice"):
            steps.append(_for_everyone(plan, "practice"))
        steps.append(_for_everyone(plan, "choices", sets=pilot.sets, select=None, batch=None))
        if pilot.ranking > 1:
            of_recommender = dict.fromkeys(("recommender", "top", "rerank_top", "rerank_bottom"))
            steps.append(_for_everyone(plan, "ranking", random=pilot.ranking, **of_recommender))
    if RATING_MODEL in models:
        steps.append(_for_everyone(plan, "ratings", initial=pilot.ratings))
    return (*steps, *survey_steps(pilot.survey))


def _for_everyone(plan: Plan, step_type: str, **changes: Any) -> Step:
    """The experiment's first such step, less what depends on a level. None drops a setting."""
    step = next(iter(plan.steps_of_type(step_type)), Step(name=step_type, type=step_type))
    shared = {key: value for key, value in step.settings.items() if not factors_in(value)}
    settings = {key: value for key, value in (shared | changes).items() if value is not None}
    return Step(name=step.name, type=step_type, settings=settings)
