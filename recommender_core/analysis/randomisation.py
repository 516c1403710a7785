"""Say which comparisons chance does not protect: those of rounds, and of groups formed by answers.

All of this follows from the plan, so the preregistration and the report say it in the same words.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from recommender_core.experiment.outline import Outline
from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend
from recommender_core.experiment.plan.plan import ROUND, Plan
from recommender_core.experiment.prose import capitalised, joined

FIXED_ORDER = (
    "Rounds come in fixed order, so a change over them is not randomised: it includes practice, "
    "fatigue and the running out of items."
)


def limits_of(hypotheses: Sequence[Hypothesis], plan: Plan) -> list[str]:
    """Return a caveat on each part of these hypotheses that was not assigned at random."""
    labels = plan.labels
    caveats: list[str] = []
    crossed_with_rounds: list[str] = []
    has_change_over_rounds = False
    for hypothesis in hypotheses:
        questions = [name for name in hypothesis.compare if name in labels.questions]
        caveats += [not_randomised(plan, question) for question in questions]
        factors = [name for name in hypothesis.compare if name not in questions]
        if is_trend(hypothesis, plan) or (plan.has_rounds and ROUND in factors):
            has_change_over_rounds = True
            factors = [name for name in factors if name != ROUND]
            if not questions:
                crossed_with_rounds += map(labels.factor, factors)
        if factors:
            caveats += [
                f"Only people with certain answers to {labels.factor(question)} have a value of "
                f"{labels.measure(hypothesis.outcome)}. They answer after assignment, so the "
                "conditions may hold different kinds of people."
                for question in _questions_that_select(plan, hypothesis)
            ]
    if crossed_with_rounds:
        names = joined(dict.fromkeys(crossed_with_rounds), "or")
        difference = f"The difference in that change by {names} does rest on random assignment."
        caveats.append(f"{FIXED_ORDER} {difference}")
    elif has_change_over_rounds:
        caveats.append(FIXED_ORDER)
    return list(dict.fromkeys(caveats))


def not_randomised(plan: Plan, question: str) -> str:
    """Return the caveat for wherever groups are compared that this question's answers formed."""
    return (
        f"{capitalised(plan.labels.factor(question))} was not assigned at random, so it need not "
        "be the cause of a difference between its groups."
    )


def _questions_that_select(plan: Plan, hypothesis: Hypothesis) -> Iterator[str]:
    """Yield the questions after assignment whose answers decide who has the outcome."""
    if not plan.branches:
        return
    outline = Outline(plan)
    measures = plan.measures_named(hypothesis.outcome)
    asked = measures[0].questionnaire
    recording = []
    for step in outline.steps:
        if any(measure.step == step.name for measure in measures):
            variants = zip(
                outline.variant_levels[step.name], outline.variants[step.name], strict=True
            )
            for levels, settings in variants:
                if asked in (None, *(ask.questionnaire for ask in settings.asks)):
                    recording.append(dict(step.when) | {n: (own,) for n, own in levels.items()})
    for question, branch in plan.branches.items():
        options = {option for when in recording for option in when.get(question, branch.levels)}
        is_late = any(m.step not in outline.untreated for m in plan.measures_named(question))
        if is_late and len(options) < len(branch.levels) and question not in hypothesis.compare:
            yield question


def questions_that_choose_arms(outline: Outline) -> list[str]:
    """Return the questions whose answers decide which recommender's list a person sees."""
    named: set[str] = set()
    for step in outline.steps:
        if outline.recommenders_of(step):
            named.update(step.when)
            for setting in ("recommender", "lists", "shelves"):
                named.update(_names_followed(step.settings.get(setting)))
    return [question for question in outline.plan.answer_options if question in named]


def _names_followed(value: Any) -> Iterator[str]:
    """Yield each name that stands after `by` or `answer` anywhere in a setting."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key in ("by", "answer") and isinstance(inner, str):
                yield inner
            yield from _names_followed(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _names_followed(inner)
