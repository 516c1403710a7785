"""Draft a study's preregistration, under the headings of AsPredicted's form."""

from collections.abc import Iterator
from pathlib import Path

from recommender_core.analysis.hypotheses import is_mirrored, kind_of, times_in
from recommender_core.analysis.inclusion import FAILED_ATTENTION, FLAGGED, OUTSIDE_GROUPS, REASONS
from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.plan.questionnaire import Question
from recommender_core.experiment.prose import joined, plain
from recommender_core.experiment.records import (
    EXPERIMENT,
    FAILED_COMPREHENSION,
    NO_CONSENT,
    SCREENED_OUT,
)
from recommender_core.files.reports.markdown import markdown_of
from recommender_core.study import Study, in_words
from recommender_core.study.describing.claims import claim_of
from recommender_core.tools.power.sample_size import sample_size_paragraph

_SIDES = {
    "different": "The test is two-sided",
    "greater": "The test is one-sided",
    "less": "The test is one-sided",
    "equivalent": "Two one-sided tests judge the equivalence",
}


def preregistration_of(study: Study, power: Path | None = None) -> str:
    """Return the draft as Markdown. What only the researcher knows is marked TO DO.

    `power` is the folder with the result of `recstudy power`, if that is not its default one.
    """
    plan = study.plan
    outline = Outline(plan)
    claims = [f"{hypothesis.name}: {claim_of(hypothesis, plan)}" for hypothesis in plan.hypotheses]
    sections = {
        "1. Data collection": ["TO DO: say whether any data exist yet, a pilot's included."],
        "2. Hypothesis": claims or ["TO DO: study.toml declares no [[hypotheses]]."],
        "3. Dependent variable": list(_measures(study)),
        "4. Conditions": list(_conditions(outline)),
        "5. Analyses": list(_analyses(plan)),
        "6. Outliers and exclusions": list(_exclusions(study, outline)),
        "7. Sample size": [sample_size_paragraph(study, power)],
        "8. Other": list(_other(study)),
    }
    return markdown_of(f"Preregistration: {plan.title}", sections)


def _measures(study: Study) -> Iterator[str]:
    """Describe each measure that a hypothesis or the table [analysis] names."""
    plan = study.plan
    names: list[str] = []
    for hypothesis in plan.hypotheses:
        names += hypothesis.measures
    for name in dict.fromkeys([*names, *plan.analysis.outcomes, *plan.analysis.covariates]):
        if plan.measures_named(name):
            yield _measure_in_words(study, name)
    if plan.steps_of_type("anchors"):
        yield "Rating: the person's own rating of each item that is shown beside a prediction."


def _measure_in_words(study: Study, name: str) -> str:
    measure = study.plan.measures_named(name)[0]
    if measure.question:
        asked = study.texts[study.plan.languages[0]].text(f"questions.{measure.question}.text")
        text = f"{plain(name).capitalize()}: the answer to “{asked}”"
    elif measure.questionnaire:
        questionnaire = study.questionnaires[measure.questionnaire]
        text = in_words.questionnaire_in_words(measure.questionnaire, questionnaire)
    else:
        text = f"{plain(name).capitalize()}: {measure.meaning}."
    if measure.per_item:
        text += " It is recorded for each item."
    return text


def _conditions(outline: Outline) -> Iterator[str]:
    """Describe the factors, the steps and the recommenders."""
    factors = in_words.factors_in_words(outline.plan)
    yield f"The factors are {'; '.join(factors)}." if factors else "There are no factors."
    yield f"The steps are: {'; '.join(in_words.steps_in_words(outline))}."
    yield from in_words.recommenders_in_words(outline.plan, outline.recommenders)


def _analyses(plan: Plan) -> Iterator[str]:
    """Say how each hypothesis is tested, and which further models are fitted."""
    for hypothesis in plan.hypotheses:
        yield f"{hypothesis.name}: {_test_in_words(plan, hypothesis)}"
    if plan.hypotheses:
        yield (
            "Each model has a mean per cell, and a comparison weights the other factors' levels "
            "equally. Standard errors are HC2 where each person has one value, and otherwise CR2, "
            "clustered by person and, for answers about items, by item too. "
            f"{wording.T_TEST} {wording.COMPLETE_PAIRS} A hypothesis is "
            f"supported if its p is below .05 after Holm's correction for {len(plan.hypotheses)} "
            "test(s). All other analyses are exploratory."
        )
    if plan.analysis.outcomes:
        text = f"Factorial models with robust tests are fitted to {joined(plan.analysis.outcomes)}"
        if plan.analysis.covariates:
            text += f", adjusted for {joined(plan.analysis.covariates)}"
        yield f"{text}.".replace("_", " ")


def _test_in_words(plan: Plan, hypothesis: Hypothesis) -> str:
    """Describe the model, the sides and the smallest effect of one hypothesis's test."""
    kind = kind_of(plan.measures_named(hypothesis.outcome)[0])
    times = times_in(plan, hypothesis)
    logged = times if hypothesis.log_times else {}
    _, reason = wording.LOG_MODEL if hypothesis.outcome in logged else wording.MODELS[kind]
    sentences = [f"{reason}."]
    if hypothesis.through:
        sentences = ["Two linear paths are multiplied.", wording.BOOTSTRAP]
    elif kind != "number":
        sentences.append(wording.RARE_ANSWERS if hypothesis.compare else wording.AGAINST_CHANCE)
    sentences += [wording.logged_times(f"“{plain(name)}”", s) for name, s in logged.items()]
    if logged:
        sentences.append("The test in raw seconds is reported too, and decides no verdict.")
    elif times:
        sentences.append("Times enter as raw seconds.")
    sentences.append(f"{_SIDES[hypothesis.expect]}.")
    if hypothesis.smallest_effect:
        unit = "SD" if kind == "number" else "as a difference of shares"
        if hypothesis.outcome in logged:
            unit = "SD of the log seconds"
        elif is_mirrored(plan, hypothesis):
            unit = "SD between the mean answer and the scale's midpoint"
        sentences.append(
            f"The smallest effect of interest is {hypothesis.smallest_effect:g} {unit}."
        )
    return " ".join(sentences)


def _exclusions(study: Study, outline: Outline) -> Iterator[str]:
    """List the rules of exclusion that can apply to this study, and its flags of quality."""
    quality = study.plan.quality
    questions: list[Question] = []
    for name in outline.questionnaires:
        questions += study.questionnaires[name].questions
    can_apply = {
        NO_CONSENT: NO_CONSENT in outline.exits,
        SCREENED_OUT: any(question.can_screen_out for question in questions),
        FAILED_COMPREHENSION: FAILED_COMPREHENSION in outline.exits,
        OUTSIDE_GROUPS: study.plan.groups is not None,
        FAILED_ATTENTION: any(question.is_attention_check for question in questions),
        FLAGGED: bool(quality.exclude),
    }
    rules = [
        text[0].lower() + text[1:] for key, text in REASONS.items() if can_apply.get(key, True)
    ]
    yield f"A person is excluded under the first of these rules that fits: {'; '.join(rules)}."
    excluding = [rule for flag, rule in quality.rules.items() if flag in quality.exclude]
    if excluding:
        yield f"These flags exclude: the person {'; '.join(excluding)}."
    reported = [rule for flag, rule in quality.rules.items() if flag not in quality.exclude]
    if reported:
        yield f"These are only reported: the person {'; '.join(reported)}."
    yield "The hypotheses are also reported with and without all flagged people."
    yield "No other value is removed as an outlier."


def _other(study: Study) -> Iterator[str]:
    """Identify the version of the study and its models, and say how long it takes."""
    yield (
        f"The study's fingerprint in recstudy is {study.fingerprint}. It is a hash of the design, "
        "the planned analysis, the texts and the catalogue, and is stored with each participant."
    )
    for model in study.models.found.values():
        yield f"The model {model.fingerprint} was trained on {model.provenance.summary()}."
    if study.models.missing:
        yield "TO DO: a model is still missing. Train it, and write this document again."
    yield f"Taking part is expected to take {expected_minutes(study, EXPERIMENT)}."
