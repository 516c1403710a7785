"""Express a study of format 1 in today's format, so that it runs as it always has."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from recommender_core.errors import Finding, InputError
from recommender_core.experiment.content.media import media_columns
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.pilot import SETTINGS_OF_MODEL, pilot_steps, survey_steps
from recommender_core.experiment.plan.plan import Factor, Passage, Plan, Step, all_steps
from recommender_core.experiment.plan.quality import Quality
from recommender_core.experiment.plan.questionnaire import Questionnaire
from recommender_core.experiment.trained_models import CHOICE_MODEL, RATING_MODEL
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.toml_file import read_settings
from recommender_core.files.validation import validated
from recommender_core.migrations.format_1.settings import (
    BIASED,
    DEBIASED,
    SHARED_SECTIONS,
    StudyConfig,
)
from recommender_core.migrations.source import CURRENT_FORMAT, StudySource
from recommender_core.models.recommenders.declarations import RecommenderSpec, Recommending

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
"""For a place in today's format, where format 1 has the same setting."""
SILENT_TEXTS = ("debrief.compared", "debrief.explained", "debrief.predictions")
"""The passages that the debrief of format 1 shows only if the language files have them."""

_MODEL_OF_KIND = {"choice": CHOICE_MODEL, "rating": RATING_MODEL}
_SECTIONS_OF_KIND = {
    "choice": ("choices", "debiasing", "recommendations", "training"),
    "rating": ("anchors", "displays", "ratings"),
}
_KEYS_OF_KIND = {
    "choice": (
        "pages.each_recommendation",
        "pages.all_recommendations",
        "pilot.ranking",
        "pilot.sets",
    ),
    "rating": ("pilot.ratings", "analysis.baseline_display"),
}

# Format 1 has no default texts, so its language files hold all of these. Each section of such a
# file is listed with its keys.
_TEXTS_OF_EVERY_STUDY = {
    "interface": "study_title next progress decimal_mark optional demo",
    "errors": "summary required invalid whole_number number too_long",
    "consent": "title experiment pilot body question agree decline",
    "entry": "title",
    "survey": "title",
    "debrief": "title body pilot",
    "exit": "title no_consent screened_out code link close",
    "closed": "title missing_id took_part started full not_open",
}
_TEXTS_OF_KIND = {
    "choice": {
        "exit": "failed_comprehension",
        "practice": "title intro instruction retry",
        "choices": "title question intro counter",
        "ranking": "title help confirm unconfirmed not_a_ranking intro up down rank_of moved",
        "recommendations": "title intro",
    },
    "rating": {
        "ratings": "question labels prediction heard_before yes no",
        "ratings.initial": "title intro",
        "ratings.predicted": "title intro",
        "ratings.last": "title intro",
    },
}


def translate_study(
    content: dict[str, Any],
    path: Path,
    catalogue: Catalogue,
    problems: list[InputError],
    doubts: list[InputError],
    rewrite: Callable[[Path, Study], list[Path]],
) -> StudySource:
    """Validate the `content` of a study.toml of format 1, and return it in today's format.

    Whatever release 0.1.0 ran with must go on running. So a setting that it ignored or misread is
    added to `doubts`, where today's format would refuse it.
    """
    config = validated(content, StudyConfig, path, problems, doubts)
    settings = _translate_settings(config)
    warnings = [*_settings_without_effect(config), *_drop_unasked_names(settings, config, path)]
    problems += [InputError(text, file=path, place=at) for at, text in _repeated_questions(config)]
    doubts += [InputError(text, file=path, place=at) for at, text in warnings]
    if columns := media_columns(catalogue, config.languages):
        message = f"The column `{min(columns)}` plays only in format 2. Run recstudy upgrade."
        doubts.append(InputError(message, file=path.with_name("items.csv")))
    return StudySource(
        settings=settings,
        stored_format=1,
        rewrite=rewrite,
        # Researchers have preregistered these fingerprints, so this must never change.
        fingerprinted_settings=config.model_dump(
            mode="json", exclude={"prolific", "panel", "training", "title"}, exclude_defaults=True
        ),
        places=PLACES,
        implied_sections=("recommenders",),
        questionnaires=config.experiment_questionnaires + config.pilot_questionnaires,
        required_texts=_required_texts(config),
        silent_texts=SILENT_TEXTS,
        halves_catalogue=True,
        reads_own_columns=False,
        accepts_flags_as_numbers=True,
    )


def _translate_settings(config: StudyConfig) -> dict[str, Any]:
    """Return the content of a study.toml of today's format that declares the same plan."""
    plan = plan_of(config)
    settings = config.model_dump(mode="json", include=set(SHARED_SECTIONS), exclude_unset=True)
    # The pilot's numbers are spelt out, because today's defaults shrink with a small catalogue.
    pilot_keys = {"survey", *SETTINGS_OF_MODEL[_MODEL_OF_KIND[config.kind]]}
    return settings | {
        "format": CURRENT_FORMAT,
        "title": config.title,
        "languages": list(config.languages),
        "recommenders": {
            name: {"type": spec.type, **spec.settings} for name, spec in plan.recommenders.items()
        },
        "factors": {name: list(levels) for name, levels in plan.between.items()},
        "steps": [
            step.model_dump(mode="json", exclude={"settings"}) | step.settings
            for step in all_steps(plan.steps)
        ],
        "debrief": [passage.model_dump(exclude_defaults=True) for passage in plan.debrief],
        "quality": {"record": False},
        "pilot": config.pilot.model_dump(mode="json", include=pilot_keys),
    }


# The plan that a study of format 1 implies.


def plan_of(config: StudyConfig) -> Plan:
    """Return the plan that these settings imply. It lacks the measures."""
    steps = [_step("consent", "consent")]
    if config.pages.entry:
        steps.append(_step("entry", "questions", ask=list(config.pages.entry)))
    steps.append(_step("assign", "assign"))
    if config.kind == "choice":
        steps += _choice_steps(config)
    else:
        steps += _rating_steps(config)
    plan = Plan(
        title=config.title,
        languages=config.languages,
        factors={name: Factor(levels=levels) for name, levels in config.factors.levels().items()},
        recommenders=_recommenders(config) if config.kind == "choice" else {},
        # No rule changes what format 1 shows: it has two pools, a named centre and no blocks.
        recommending=Recommending(),
        steps=(*steps, *survey_steps(config.pages.survey)),
        debrief=tuple(_debrief_passages(config)),
        groups=config.groups,
        assignment=config.assignment,
        analysis=config.analysis,
        # The consent texts of format 1 do not say that focus and pasting are recorded.
        quality=Quality(record=False),
    )
    return plan.changed(pilot=pilot_steps(plan, config.pilot, [_MODEL_OF_KIND[config.kind]]))


def _step(name: str, step_type: str, **settings: Any) -> Step:
    return Step(name=name, type=step_type, settings=settings)


def _choice_steps(config: StudyConfig) -> Iterator[Step]:
    """Yield the steps of the design of Krause et al. (2025)."""
    choices = config.choices
    if choices.comprehension_attempts:
        attempts = choices.comprehension_attempts
        yield _step("practice", "practice", options=choices.options, attempts=attempts)
    yield _step("choices", "choices", sets=choices.sets, options=choices.options)
    if config.explanations:
        sections = {level: f"interventions.{level}" for level in config.explanations}
        text = _step("explanation", "text", section={"by": "intervention", **sections})
        yield text.model_copy(update={"when": {"intervention": tuple(config.explanations)}})
    lengths = config.recommendations
    if lengths.rerank_top + lengths.rerank_bottom > 1:
        yield _step("ranking", "ranking", **lengths.model_dump())
    yield _step(
        "recommendations",
        "list",
        length=lengths.top,
        ask_each=list(config.pages.each_recommendation),
        ask=list(config.pages.all_recommendations),
    )


def _rating_steps(config: StudyConfig) -> Iterator[Step]:
    """Yield the steps of the design of Adomavicius et al."""
    yield _step("ratings", "ratings", **config.ratings.model_dump(mode="json"))
    settings = config.anchors.model_dump(mode="json") | config.displays.model_dump(mode="json")
    yield _step("anchors", "anchors", **settings, display={"by": "display"})


def _recommenders(config: StudyConfig) -> dict[str, RecommenderSpec]:
    """Return both recommenders even if only one is an arm, since both score every listed item."""
    shared = config.debiasing.model_dump(include={"fold_in_penalty"}, exclude_none=True)
    debias = config.debiasing.model_dump(include={"method", "centre"})
    return {
        BIASED: RecommenderSpec(type="logit", settings=shared),
        DEBIASED: RecommenderSpec(type="logit", settings=shared | {"debias": debias}),
    }


def _debrief_passages(config: StudyConfig) -> Iterator[Passage]:
    if len(config.factors.intervention) > 1:
        yield Passage(name="explained")
    if config.explanations and BIASED in config.factors.recommender:
        when = {"recommender": (BIASED,), "intervention": tuple(config.explanations)}
        yield Passage(name="misled", when=when)


def _required_texts(config: StudyConfig) -> list[str]:
    """Return the keys of all texts that the study's language files must have."""
    keys = []
    for section, names in (*_TEXTS_OF_EVERY_STUDY.items(), *_TEXTS_OF_KIND[config.kind].items()):
        keys += [f"{section}.{name}" for name in names.split()]
    keys += [f"interventions.{level}.title" for level in config.explanations]
    keys += [f"debrief.recommender.{name}" for name in config.factors.recommender]
    return keys


# The faults that only format 1 can have.


def _repeated_questions(config: StudyConfig) -> Iterator[Finding]:
    """Report each questionnaire that is asked twice, which format 1 cannot store."""
    asked = {"pages": config.experiment_questionnaires, "pilot.survey": config.pilot_questionnaires}
    for place, names in asked.items():
        for name, count in Counter(names).items():
            if count > 1:
                yield place, f"`{name}` is asked twice. Ask it once, or run `recstudy upgrade`."


def settings_of_other_kind(config: StudyConfig) -> Iterator[str]:
    """Yield each section or key that the file has, although it belongs to the other `kind`."""
    other = "rating" if config.kind == "choice" else "choice"
    for section in _SECTIONS_OF_KIND[other]:
        if section in config.model_fields_set:
            yield section
    for place in _KEYS_OF_KIND[other]:
        section, key = place.split(".")
        if key in getattr(config, section).model_fields_set:
            yield place


def _settings_without_effect(config: StudyConfig) -> Iterator[Finding]:
    for place in settings_of_other_kind(config):
        what = "setting" if "." in place else "section"
        yield place, f'Remove this {what}: it has no effect in a study of kind "{config.kind}".'
    if config.recommendations.rerank_top + config.recommendations.rerank_bottom == 1:
        yield "recommendations", "One item cannot be put in order, so none is shown. Write 0."


def _drop_unasked_names(settings: dict[str, Any], config: StudyConfig, path: Path) -> list[Finding]:
    """Take the scores and questions that are never asked out of [analysis], and report each."""
    unasked = _unasked_names(config, path.parent)
    findings = []
    for key in ("outcomes", "covariates"):
        names = getattr(config.analysis, key)
        for name in sorted(unasked.intersection(names)):
            settings["analysis"][key].remove(name)
            message = f"`{name}` is never asked, so it has no effect. Remove it."
            findings.append((f"analysis.{key}", message))
    return findings


def _unasked_names(config: StudyConfig, folder: Path) -> set[str]:
    """Return the questionnaires, and their questions, that a rating study puts on a list's page.

    Such a study shows no list, but format 1 lets it name them.
    """
    if config.kind == "choice":
        return set()
    questionnaires = {*config.pages.each_recommendation, *config.pages.all_recommendations}
    questionnaires -= set(config.pilot_questionnaires)
    names = set(questionnaires)
    for name in questionnaires:
        with suppress(InputError):  # The loader reports a faulty file.
            read = read_settings(folder / "questionnaires" / f"{name}.toml", Questionnaire, [])
            names.update(question.name for question in read.questions)
    return names
