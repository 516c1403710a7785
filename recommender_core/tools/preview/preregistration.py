"""A draft of the preregistration, under the headings of AsPredicted's form."""

from collections.abc import Iterator

from recommender_core.analysis.hypotheses import is_mirrored, kind_of, times_in
from recommender_core.analysis.inclusion import FLAGGED, REASONS
from recommender_core.analysis.statistics.hypotheses import wording
from recommender_core.experiment.duration import expected_minutes
from recommender_core.experiment.plan.assignment import cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Plan
from recommender_core.experiment.records import EXITS, EXPERIMENT
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.files.reports.markdown import markdown_of
from recommender_core.study import Study, in_words
from recommender_core.study.in_words import joined, plain
from recommender_core.study.readiness import exits_of

_SIDES = {
    "different": "The test is two-sided",
    "greater": "The test is one-sided",
    "less": "The test is one-sided",
    "equivalent": "Two one-sided tests judge the equivalence",
}


def preregistration_of(study: Study) -> str:
    """What only the researcher knows is marked TO DO."""
    plan, sequence = study.plan, Sequence(study.plan, EXPERIMENT)
    claims = [
        f"{hypothesis.name}: {in_words.claim_of(hypothesis)}" for hypothesis in plan.hypotheses
    ]
    sections = {
        "1. Data collection": ["TO DO: say whether any data exist yet, a pilot's included."],
        "2. Hypothesis": claims or ["TO DO: study.toml declares no [[hypotheses]]."],
        "3. Dependent variable": list(_measures(study, sequence)),
        "4. Conditions": list(_conditions(plan, sequence)),
        "5. Analyses": list(_analyses(plan)),
        "6. Outliers and exclusions": list(_exclusions(study, sequence)),
        "7. Sample size": [_sample(plan)],
        "8. Other": list(_other(study)),
    }
    return markdown_of(f"Preregistration: {plan.title}", sections)


def _measures(study: Study, sequence: Sequence) -> Iterator[str]:
    plan = study.plan
    named = [name for hypothesis in plan.hypotheses for name in hypothesis.measures]
    texts = study.texts[plan.languages[0]]
    for name in dict.fromkeys([*named, *plan.analysis.outcomes, *plan.analysis.covariates]):
        for measure in plan.measures_named(name)[:1]:
            if measure.question:
                asked = texts.text(f"questions.{measure.question}.text")
                text = f"{plain(name).capitalize()}: the answer to “{asked}”"
            elif measure.questionnaire:
                questionnaire = study.questionnaires[measure.questionnaire]
                text = in_words.questionnaire_in_words(measure.questionnaire, questionnaire)
            else:
                text = f"{plain(name).capitalize()}: {measure.meaning}."
            yield text + " It is recorded for each item." * measure.per_item
    if plan.steps_of_type("anchors"):
        yield "Rating: the person's own rating of each item that is shown beside a prediction."


def _conditions(plan: Plan, sequence: Sequence) -> Iterator[str]:
    factors = list(in_words.factors_in_words(plan))
    yield f"The factors are {'; '.join(factors)}." if factors else "There are no factors."
    yield f"The steps are: {'; '.join(in_words.steps_in_words(sequence))}."
    yield from in_words.recommenders_in_words(plan, sequence.recommenders)


def _analyses(plan: Plan) -> Iterator[str]:
    for hypothesis in plan.hypotheses:
        yield f"{hypothesis.name}: {_test(plan, hypothesis)}"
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
        adjusted = plan.analysis.covariates and f", adjusted for {joined(plan.analysis.covariates)}"
        yield (
            f"Factorial models with robust tests are fitted to {joined(plan.analysis.outcomes)}"
            f"{adjusted or ''}."
        ).replace("_", " ")


def _test(plan: Plan, hypothesis: Hypothesis) -> str:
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


def _exclusions(study: Study, sequence: Sequence) -> Iterator[str]:
    asked = (q for name in sequence.questionnaires for q in study.questionnaires[name].questions)
    exits = exits_of(study, sequence.screens)
    applies = {status: status in exits for status in EXITS} | {
        "outside_groups": study.plan.groups is not None,
        "failed_attention": any(question.is_attention_check for question in asked),
        FLAGGED: bool(study.plan.quality.exclude),
    }
    rules = (rule[0].lower() + rule[1:] for key, rule in REASONS.items() if applies.get(key, True))
    yield f"A person is excluded under the first of these rules that fits: {'; '.join(rules)}."
    quality = study.plan.quality
    for lead, excludes in (("These flags exclude", True), ("These are only reported", False)):
        if named := [r for f, r in quality.rules.items() if (f in quality.exclude) == excludes]:
            yield f"{lead}: the person {'; '.join(named)}."
    yield "The hypotheses are also reported with and without all flagged people."
    yield "No other value is removed as an outlier."


def _sample(plan: Plan) -> str:
    planned, cells = plan.assignment.planned_sample, len(cells_of(plan.between))
    if planned is None:
        return "TO DO: find it with recstudy power, and set planned_sample under [assignment]."
    return (
        f"We recruit until {planned:,} people have finished, before exclusions: about "
        f"{planned / cells:.0f} in each of {cells} cell(s). TO DO: give the power of that sample."
    )


def _other(study: Study) -> Iterator[str]:
    yield (
        f"The study's fingerprint in recstudy is {study.fingerprint}. It is a hash of the design, "
        "the planned analysis, the texts and the catalogue, and is stored with each participant."
    )
    for model in study.models.found.values():
        yield f"The model {model.fingerprint} was trained on {model.provenance.summary()}."
    if study.models.missing:
        yield "TO DO: a model is still missing. Train it, and write this document again."
    yield f"Taking part is expected to take {expected_minutes(study, EXPERIMENT)}."
