"""A study's design in words."""

from collections.abc import Iterator

from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.records import EXPERIMENT, PILOT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.experiment.trained_models import observations_of
from recommender_core.files.catalogue import POOLS
from recommender_core.study import Study
from recommender_core.study.tasks import tasks_of

Line = tuple[str, str]


def design_of(study: Study) -> Iterator[Line]:
    plan, sequence = study.plan, Sequence(study.plan, EXPERIMENT)
    yield "Study fingerprint", study.fingerprint
    yield from (("Model", model) for model in _models(study))
    yield "Expected time", _times(study)
    yield "Languages", ", ".join(plan.languages)
    for name, factor in plan.factors.items():
        yield (
            f"{'Within' if factor.within else 'Between'} subjects: {name}",
            ", ".join(factor.levels),
        )
    if plan.groups:
        yield "Groups compared", f"{' and '.join(plan.groups.labels)} ({plan.groups.question})"
    yield "Catalogue", ", ".join(f"{len(study.catalogue.pool(p))} items for {p}" for p in POOLS)
    for step in sequence.steps:
        versions = dict.fromkeys(screen.describe() for screen in sequence.variants(step))
        yield f"Step: {step.name}", "; or ".join(versions)
    for arm, settings in tasks_of(plan).debiasing.items():
        yield f"De-biasing: {arm}", f"{settings.method}, centre {settings.centre}"
    if any(s.disclosures for s in sequence.screens) or any(p.when for p in plan.debrief):
        yield "Deception", "Some participants are told more only afterwards. See the debrief."
    for name, questionnaire in study.questionnaires.items():
        checks = sum(question.is_attention_check for question in questionnaire.questions)
        parts = [f"{len(questionnaire.questions)} question(s)"]
        parts += [f"{checks} instructed attention check(s) among them"] * bool(checks)
        parts += [f"scored as a {questionnaire.score}"] * bool(questionnaire.score)
        yield f"Questionnaire: {name}", f"{', '.join(parts)}. {questionnaire.source}"
    for role in ("outcomes", "covariates"):
        if names := getattr(plan.analysis, role):
            yield role.capitalize(), ", ".join(names)
    recorded = ["response times"] + ["what was played, and for how long"] * bool(study.clips)
    if plan.quality.record:
        recorded.append("per page, the time out of focus and the number of characters pasted")
    yield (
        "Data stored",
        "The IDs in the panel's link, the time of consent, every answer with what was shown, and "
        f"{'; '.join(recorded)}. The database holds no IP address.",
    )


def _times(study: Study) -> str:
    times = [f"{expected_minutes(study, EXPERIMENT)}"]
    if study.mode == PILOT:
        times.append(f"{expected_minutes(study, PILOT)} for the pilot")
    return f"{', and '.join(times).capitalize()}, estimated from what there is to read and answer."


def _models(study: Study) -> Iterator[str]:
    if study.models.missing:
        yield (
            "None yet, so the study runs as a pilot. In the experiment's screens below, "
            "recommendations and predictions are random stand-ins."
        )
    for model_type, model in study.models.found.items():
        source = model.provenance.summary(observations_of(model_type))
        yield f"{model.fingerprint}, trained on {source}."
