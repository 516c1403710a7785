"""Format 1, whose `kind` chooses one of the two papers' designs, compiled into a plan."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.plan.plan import Factor, Passage, Plan, Step
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.toml_file import validated
from recommender_core.migrations.format_1.settings import BIASED, DEBIASED, StudyConfig
from recommender_core.migrations.format_1.texts import SILENT_TEXTS, required_texts
from recommender_core.models.recommenders.declarations import RecommenderSpec, Recommending
from recommender_core.study.fingerprint import released_fingerprint
from recommender_core.study.measures import measures_of
from recommender_core.study.settings_file.declaration import Declaration
from recommender_core.study.settings_file.pilot import SETTINGS_OF_MODEL, pilot_steps, survey_steps

_SECTIONS_OF_KIND = {
    "choice": ("choices", "recommendations", "debiasing", "training"),
    "rating": ("ratings", "anchors", "displays"),
}
_KEYS_OF_KIND = {
    "choice": [("pages", "each_recommendation"), ("pages", "all_recommendations")]
    + [("pilot", key) for key in sorted(SETTINGS_OF_MODEL[CHOICE_MODEL])],
    "rating": [("pilot", "ratings"), ("analysis", "baseline_display")],
}
PLACES = {
    "steps": "pages",
    "steps.practice": "choices",
    "steps.choices": "choices",
    "steps.ranking": "recommendations",
    "steps.recommendations": "recommendations",
    "steps.ratings": "ratings",
    "steps.anchors": "anchors",
    "steps.anchors.display": "factors.display",
    "steps.anchors.half_width": "displays.half_width",
    "steps.anchors.threshold": "displays.threshold",
    "pilot.practice": "choices",
    "pilot.choices": "choices",
    "pilot.ranking.random": "pilot.ranking",
    "pilot.ratings.initial": "pilot.ratings",
    "recommenders.debiased.debias": "debiasing",
}


def read(
    content: dict[str, Any],
    path: Path,
    catalogue: Catalogue,
    problems: list[InputError],
    doubts: list[InputError],
) -> Declaration:
    config = validated(content, StudyConfig, path, problems, doubts)
    problems += [InputError(text, file=path, place=place) for place, text in _repeats(config)]
    doubts += [InputError(text, file=path, place=place) for place, text in _unused(config)]
    return Declaration(
        plan=plan_of(config),
        catalogue=catalogue,
        panel=config.chosen_panel,
        training=config.training,
        fingerprint=partial(released_fingerprint, config),
        is_released_format=True,
        questionnaires=config.questionnaires_in(pilot=False) + config.questionnaires_in(pilot=True),
        required_texts=required_texts(config, of_choices=config.kind == "choice"),
        silent_texts=SILENT_TEXTS,
        places=PLACES,
    )


def plan_of(config: StudyConfig) -> Plan:
    of_choices = config.kind == "choice"
    steps = [Step(name="consent", type="consent")]
    if config.pages.entry:
        steps.append(_step("entry", "questions", ask=list(config.pages.entry)))
    steps.append(Step(name="assign", type="assign"))
    steps += _choice_steps(config) if of_choices else _rating_steps(config)
    plan = Plan(
        title=config.title,
        languages=config.languages,
        factors={name: Factor(levels=levels) for name, levels in config.factors.levels().items()},
        recommenders=_recommenders(config) if of_choices else {},
        # No rule changes what format 1 shows: it has two pools, a named centre and no blocks.
        recommending=Recommending(),
        steps=(*steps, *survey_steps(config.pages.survey)),
        debrief=tuple(_passages(config)),
        groups=config.groups,
        assignment=config.assignment,
        analysis=config.analysis,
    )
    model = CHOICE_MODEL if of_choices else RATING_MODEL
    return plan.changed(pilot=pilot_steps(plan, config.pilot, [model]))


def described_plan(
    config: dict[str, Any], assigned: dict[str, list[str]], questionnaires: dict[str, Any]
) -> Plan:
    """From a released export, in which `assigned` lacks any arm that the model could not serve."""
    plan = plan_of(StudyConfig.model_validate(config))
    served = {name: Factor(levels=tuple(levels)) for name, levels in assigned.items()}
    plan = plan.changed(factors=plan.factors | served)
    asked = {name: Questionnaire.model_validate(each) for name, each in questionnaires.items()}
    return plan.changed(measures=measures_of(Sequence(plan, EXPERIMENT), asked))


def _step(name: str, step_type: str, *sections: BaseModel, **settings: Any) -> Step:
    for section in reversed(sections):
        settings = section.model_dump(mode="json") | settings
    return Step(name=name, type=step_type, settings=settings)


def _choice_steps(config: StudyConfig) -> Iterator[Step]:
    choices, listed, pages = config.choices, config.recommendations, config.pages
    if choices.comprehension_attempts:
        attempts = choices.comprehension_attempts
        yield _step("practice", "practice", options=choices.options, attempts=attempts)
    yield _step("choices", "choices", sets=choices.sets, options=choices.options)
    if config.explanations:
        sections = {level: f"interventions.{level}" for level in config.explanations}
        text = _step("explanation", "text", section={"by": "intervention", **sections})
        yield text.model_copy(update={"when": {"intervention": tuple(config.explanations)}})
    if listed.rerank_top + listed.rerank_bottom > 1:
        yield _step("ranking", "ranking", listed)
    yield _step(
        "recommendations",
        "list",
        length=listed.top,
        ask_each=list(pages.each_recommendation),
        ask=list(pages.all_recommendations),
    )


def _rating_steps(config: StudyConfig) -> Iterator[Step]:
    yield _step("ratings", "ratings", config.ratings)
    yield _step("anchors", "anchors", config.anchors, config.displays, display={"by": "display"})


def _recommenders(config: StudyConfig) -> dict[str, RecommenderSpec]:
    """Both, whichever are arms: each item's score under either is stored."""
    shared = config.debiasing.model_dump(include={"fold_in_penalty"}, exclude_none=True)
    debias = config.debiasing.model_dump(include={"method", "centre"})
    return {
        BIASED: RecommenderSpec(type="logit", settings=shared),
        DEBIASED: RecommenderSpec(type="logit", settings=shared | {"debias": debias}),
    }


def _passages(config: StudyConfig) -> Iterator[Passage]:
    if len(config.factors.intervention) > 1:
        yield Passage(name="explained")
    if config.explanations and BIASED in config.factors.recommender:
        when = {"recommender": (BIASED,), "intervention": tuple(config.explanations)}
        yield Passage(name="misled", when=when)


def _repeats(config: StudyConfig) -> Iterator[Finding]:
    for place, pilot in (("pages", False), ("pilot.survey", True)):
        for name, count in Counter(config.questionnaires_in(pilot)).items():
            if count > 1:
                yield place, f"`{name}` is asked twice. Ask it once, or run `recstudy upgrade`."


def settings_of_other_design(config: StudyConfig) -> Iterator[str]:
    """The sections and keys that are written, and belong to the other kind."""
    other = "rating" if config.kind == "choice" else "choice"
    yield from sorted(config.model_fields_set.intersection(_SECTIONS_OF_KIND[other]))
    for section, key in _KEYS_OF_KIND[other]:
        if key in getattr(config, section).model_fields_set:
            yield f"{section}.{key}"


def _unused(config: StudyConfig) -> Iterator[Finding]:
    cause = f'it has no effect in a study of kind "{config.kind}"'
    for place in settings_of_other_design(config):
        yield place, f"Remove this {'setting' if '.' in place else 'section'}: {cause}."
    if config.pilot.ranking == 1:
        yield "pilot.ranking", "One item cannot be put in order, so none is shown. Write 0."
    if config.recommendations.rerank_top + config.recommendations.rerank_bottom == 1:
        yield "recommendations", "One item cannot be put in order, so none is shown. Write 0."
