"""Check that each factor has a usable name and changes something, and that cells can be filled."""

import math
from collections.abc import Iterator, Mapping

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.outline import declared_settings, levels_with_own_settings
from recommender_core.experiment.plan.by_level import BY, value_at_levels
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND, Plan, Step
from recommender_core.experiment.records import FACTOR_COLUMNS, Participant, columns_of
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.checks.questions import entry_choices

PLAUSIBLE_SAMPLE = 1000
FEWEST_PER_CELL = 5
_RESERVED_NAMES = {
    *columns_of(Participant),
    *("measure", "step", "repeat", "list", "item", "value", "choice_set", "position", "person"),
    *("included", "exclusion_reason", "minutes", "top_hits", "simulated"),
    *("n", "mean", "sd", "se", "ci_low", "ci_high"),
} - set(FACTOR_COLUMNS)
"""No factor may have one of these names, because the tables give it a column beside them."""


def factor_problems(plan: Plan) -> Iterator[Finding]:
    """Report names that a factor or a level cannot have, and arms without a recommender."""
    for name, factor in plan.factors.items():
        place = f"factors.{name}"
        if name in _RESERVED_NAMES or name in plan.orders:
            yield place, f"The tables have a column `{name}` of their own. Rename the factor."
        if BY in factor.levels:
            yield place, f"`{BY}` cannot name a level. Rename it."
        if name == RECOMMENDER:
            known = ", ".join(plan.recommenders) or "nothing yet"
            for level in factor.levels:
                if level not in plan.recommenders:
                    yield place, f"`{level}` is not under [recommenders], which has: {known}."


def idle_factors(factors: Mapping[str, tuple[str, ...]], sequence: Sequence) -> Iterator[Finding]:
    """Report those of these factors whose levels all get the same steps and settings."""
    for name, levels in factors.items():
        # Rounds differ by what has happened before them, even if their steps are alike.
        if len(levels) == 1 or (name == ROUND and sequence.plan.has_rounds):
            continue
        if not any(_step_varies_with(name, step, sequence.plan) for step in sequence.steps):
            cure = f'Give a step `when = {{ {name} = … }}`, or a setting `by = "{name}"`.'
            yield f"factors.{name}", f"The factor `{name}` changes nothing. {cure}"


def _step_varies_with(factor: str, step: Step, plan: Plan) -> bool:
    """Tell whether the factor decides who meets the step, or changes any of its settings."""
    levels = plan.factors[factor].levels
    if set(step.when.get(factor, levels)) != set(levels):
        return True
    settings = declared_settings(step, plan.factors)
    for variant in levels_with_own_settings(step, plan.factors_for(step)):
        in_variant = value_at_levels(settings, variant)
        for level in levels:
            if value_at_levels(settings, variant | {factor: level}) != in_variant:
                return True
    return False


def cell_doubts(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Warn if even a large sample leaves too few people in each cell of each stratum."""
    plan = study.plan
    questions = entry_choices(study, sequence)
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


def unused_recommenders(plan: Plan, sequence: Sequence) -> Iterator[Finding]:
    """Report each recommender that no step shows, and of which no other is a placebo."""
    behind_placebos = [spec.settings.get("of") for spec in plan.recommenders.values()]
    for name in plan.recommenders:
        if name not in sequence.recommenders and name not in behind_placebos:
            cure = "Make it a level of the factor `recommender`, name it in a step, or remove it."
            yield f"recommenders.{name}", f"Nobody is shown this recommender. {cure}"
