"""Whether each factor has a usable name, and changes something."""

import math
from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import cells_of
from recommender_core.experiment.plan.by_level import BY, resolved
from recommender_core.experiment.plan.plan import RECOMMENDER, Plan, Step
from recommender_core.experiment.records import FACTOR_COLUMNS, Participant, columns_of
from recommender_core.experiment.screens.sequence import Sequence, settings_of, variants_of
from recommender_core.study.checks.questions import entry_choices

PLAUSIBLE_SAMPLE = 1000
FEWEST_PER_CELL = 5
_TAKEN = {
    *columns_of(Participant),
    *("measure", "step", "repeat", "list", "item", "value", "choice_set", "position", "person"),
    *("included", "exclusion_reason", "minutes", "top_hits", "simulated"),
    *("n", "mean", "sd", "se", "ci_low", "ci_high"),
} - set(FACTOR_COLUMNS)
"""A factor gets a column beside these."""


def factor_problems(plan: Plan) -> Iterator[Finding]:
    for name, factor in plan.factors.items():
        place = f"factors.{name}"
        if name in _TAKEN or name in plan.orders:
            yield place, f"The tables have a column `{name}` of their own. Rename the factor."
        if BY in factor.levels:
            yield place, f"`{BY}` cannot name a level. Rename it."
        for level in factor.levels if name == RECOMMENDER else ():
            if level not in plan.recommenders:
                known = ", ".join(plan.recommenders) or "nothing yet"
                yield place, f"`{level}` is not under [recommenders], which has: {known}."


def idle_factors(plan: Plan, sequence: Sequence) -> Iterator[tuple[str, Finding]]:
    for name, factor in plan.factors.items():
        if len(factor.levels) > 1 and not any(_varies(s, name, plan) for s in sequence.steps):
            cure = f'Give a step `when = {{ {name} = … }}`, or a setting `by = "{name}"`.'
            yield name, (f"factors.{name}", f"The factor `{name}` changes nothing. {cure}")


def _varies(step: Step, factor: str, plan: Plan) -> bool:
    levels = plan.factors[factor].levels
    if set(step.when.get(factor, levels)) != set(levels):
        return True
    settings = settings_of(step, plan.factors)
    for variant in variants_of(step, plan.factors):
        others = (variant | cell for cell in cells_of({factor: levels}))
        if any(resolved(settings, other) != resolved(settings, variant) for other in others):
            return True
    return False


def cell_doubts(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Balance is kept within each stratum, so it takes people in every cell of every stratum."""
    plan, questions = study.plan, entry_choices(study, sequence)
    strata = [questions[name] for name in plan.assignment.strata if name in questions]
    counts = {
        "cells": math.prod(map(len, plan.between.values())),
        "orders": math.prod(map(len, plan.orders.values())),
        "strata": math.prod(len(question.eligible_options) for question in strata),
    }
    total = math.prod(counts.values())
    if plan.factors and total * FEWEST_PER_CELL > PLAUSIBLE_SAMPLE:
        parts = " × ".join(f"{count:,} {name}" for name, count in counts.items() if count > 1)
        cause = f"People are balanced over {total:,} combinations ({parts})"
        effect = f"so even {PLAUSIBLE_SAMPLE:,} leave fewer than {FEWEST_PER_CELL} in each"
        yield "factors", f"{cause}, {effect}. Drop levels or strata."


def recommender_doubts(plan: Plan, sequence: Sequence) -> Iterator[Finding]:
    in_use = {
        *sequence.recommenders,
        *(spec.settings.get("of") for spec in plan.recommenders.values()),
    }
    for name in (name for name in plan.recommenders if name not in in_use):
        cure = "Make it a level of the factor `recommender`, name it in a step, or remove it."
        yield f"recommenders.{name}", f"Nobody is shown this recommender. {cure}"
