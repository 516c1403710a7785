"""Check that a hypothesis's comparison can be made, given where its measures are recorded."""

from collections.abc import Iterator, Mapping
from itertools import islice

from recommender_core.errors import Finding
from recommender_core.experiment.anchors import ANCHOR
from recommender_core.experiment.plan.cells import cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis, is_trend
from recommender_core.experiment.plan.plan import RECOMMENDER, ROUND, Measure
from recommender_core.study.checks.steps_by_cell import StepsByCell


def comparison_problems(hypothesis: Hypothesis, design: StepsByCell) -> list[Finding]:
    """Return the faults of one hypothesis, each with the key of the hypothesis that it is in.

    A check is skipped if it relies on a name or a level that has been found faulty.
    """
    of_names = list(_name_problems(hypothesis, design))
    of_levels = list(_level_problems(hypothesis, design))
    problems = [*of_names, *of_levels]
    faulty_keys = {key for key, _ in of_names}
    if of_levels or "outcome" in faulty_keys:
        return problems
    of_outcome = list(_side_by_side_problems(hypothesis, design))
    if not of_outcome:
        of_outcome = list(_outcome_problems(hypothesis, design))
    problems += of_outcome
    if not of_outcome:
        problems += _unrecorded_cells("compare", hypothesis.outcome, hypothesis.compare, design)
        problems += _answer_group_problems(hypothesis, design)
    if "covariates" not in faulty_keys:
        problems += _covariate_problems(hypothesis, design)
    if "through" not in faulty_keys and not of_outcome:
        problems += _mediator_problems(hypothesis, design)
    if "slope" not in faulty_keys and not of_outcome:
        check = _trend_problems if is_trend(hypothesis, design.plan) else _slope_problems
        problems += islice(check(hypothesis, design), 1)
    return problems


def _name_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that the outcome and each of its predictors name exactly one measure."""
    names = [("outcome", hypothesis.outcome)]
    names += [("covariates", name) for name in hypothesis.covariates]
    if hypothesis.through:
        names.append(("through", hypothesis.through))
    plan = design.plan
    if hypothesis.slope and not is_trend(hypothesis, plan):
        names.append(("slope", hypothesis.slope))
    for key, name in names:
        if key == "slope" and name in plan.factors:
            yield key, f"`{name}` is a factor and no number. Put it into `compare`."
        elif name == ROUND and plan.has_rounds:
            cure = "Every model allows for it already. To test it, use `slope` or `compare`."
            yield key, f"`{ROUND}` is no measure. {cure}"
        elif key == "slope" and name == ROUND and not plan.measures_named(name):
            yield key, "This study has no rounds. Put the steps into a block with `rounds`."
        elif fault := design.name_fault(name):
            yield key, fault


def _level_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that `compare` names factors or single-choice questions, and levels that they have."""
    plan = design.plan
    levels_of = {each.name: each.options for each in plan.measures if _is_single_choice(each)}
    levels_of |= {name: tuple(each.eligible_options) for name, each in design.entry_choices.items()}
    if plan.groups:  # The analysis includes nobody outside these two groups.
        levels_of[plan.groups.question] = plan.groups.labels
    levels_of |= {name: factor.levels for name, factor in plan.factors.items()}
    outcome = plan.measures_named(hypothesis.outcome)
    for measure in outcome:
        levels_of |= measure.varied
    for factor, compared in hypothesis.compare.items():
        if not outcome and factor in (RECOMMENDER, ANCHOR):
            continue  # The unknown outcome may have been meant as one that varies by list or item.
        if factor not in levels_of:
            cure = f"Remove this hypothesis, or use one of: {', '.join(levels_of)}."
            yield "compare", f"`{factor}` is no factor and no single-choice question. {cure}"
            continue
        known = levels_of[factor]
        unknown = [f"`{level}`" for level in compared if level not in known]
        if not unknown:
            continue
        if len(known) < 2:
            cure = "Remove this hypothesis, as the factor has only one level."
        elif len(compared) - len(unknown) >= 2:
            cure = f"Compare only levels that it has: {', '.join(known)}."
        else:
            cure = f"Use two or more of: {', '.join(known)}. Or remove this hypothesis."
        verb = "is no level" if len(unknown) == 1 else "are no levels"
        yield "compare", f"{', '.join(unknown)} {verb} of {factor}. {cure}"


def _is_single_choice(measure: Measure) -> bool:
    return measure.type == "choice" and measure.name == measure.question


def _side_by_side_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that a pick among lists, or a comparative answer, compares two lists of one page."""
    measure = design.plan.measures_named(hypothesis.outcome)[0]
    screens = [
        screen
        for screen in design.sequence.screens
        if screen.name == measure.step and screen.type == "compare"
    ]
    if not (measure.per_list and screens and (hypothesis.compare or hypothesis.slope)):
        return
    if measure.type != "pick" and measure.questionnaire not in screens[0].settings.ask:
        return  # It is asked about each list by itself.
    pair = hypothesis.compare.get(RECOMMENDER)
    if pair is None:
        if not hypothesis.compare and _differs_within_a_page(hypothesis.slope, measure, design):
            return
        cause = f"In `{hypothesis.outcome}`, one list gains what the others lose"
        yield "compare", f"{cause}. Add `{RECOMMENDER}` with two of the lists."
        return
    together = [set(pair) & set(screen.recommenders) for screen in screens]
    for name in pair:
        if not any(name in lists and len(lists) > 1 for lists in together):
            others = " or ".join(f"`{other}`" for other in pair if other != name)
            yield "compare", f"No page shows `{name}` beside {others}. Change `lists`."
            return


def _differs_within_a_page(name: str | None, outcome: Measure, design: StepsByCell) -> bool:
    """Tell whether a measure has a value for each list or item that the outcome has one for."""
    return any(
        measure.step == outcome.step and measure.varied.keys() & outcome.varied.keys()
        for measure in design.plan.measures_named(name or "")
    )


def _outcome_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that the outcome is of a kind that can differ between the compared levels."""
    name = hypothesis.outcome
    compare = hypothesis.compare
    measures = design.plan.measures_named(name)
    measure = measures[0]
    if not (compare or hypothesis.slope) and (measure.type == "number" or hypothesis.through):
        cure = 'Name a factor and two of its levels, as in { size = ["long", "short"] }'
        yield "compare", f"{cure}." if hypothesis.through else f"{cure}, or give a `slope`."
    if measure.type == "pick" and not measure.varied:
        cause = f"`{name}` marks one item of each list, whatever the condition"
        cure = f"Use {name}.COLUMN, {name}_position, or {name}_any with an optional pick."
        yield "outcome", f"{cause}. {cure}"
    elif measure.type == "pick" and compare and not compare.keys() & measure.varied.keys():
        cause = "One option is picked in every condition"
        yield "compare", f"{cause}. Also compare {' or '.join(measure.varied)}."
    if measure.type != "number" and (hypothesis.smallest_effect or 0) >= 1:
        cause = f"For `{name}` it is a difference of shares"
        yield "smallest_effect", f"{cause}. Write 0.1 for ten percentage points."
    if measure.name in compare:
        yield "compare", f"`{name}` is the outcome, so it cannot also be compared."
    if design.is_before_assignment(measures):
        for factor in compare:
            if factor in design.plan.factors:
                cause = f"`{name}` is recorded before assignment"
                yield "outcome", f"{cause}, so {factor} cannot move it. Record it later."


def _answer_group_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that each question in `compare` puts those who have the outcome into one group."""
    plan = design.plan
    outcome = plan.measures_named(hypothesis.outcome)
    between = {name: pair for name, pair in hypothesis.compare.items() if name in plan.between}
    for name in hypothesis.compare:
        asked = plan.measures_named(name)
        if name in plan.factors or name in outcome[0].varied or not asked:
            continue
        # The analysis takes an answer from before assignment, or the one that a page went by.
        is_decided = name in plan.answer_options or any(
            design.is_before_assignment([measure]) for measure in asked
        )
        if not is_decided and design.name_fault(name):
            cause = f"`{name}` is asked in several steps, so it is unclear which answer counts"
            yield "compare", f"{cause}. Give the question that forms the groups a name of its own."
        elif not design.are_recorded_together(asked, outcome):
            yield "compare", f"Nobody has both `{name}` and `{hypothesis.outcome}`."
        else:
            yield from _unrecorded_cells("compare", name, between, design)


def _unrecorded_cells(
    key: str, name: str, compare: Mapping[str, tuple[str, ...]], design: StepsByCell
) -> Iterator[Finding]:
    """Report, under `key`, each combination of the compared levels that lacks the measure."""
    for cell in cells_of(compare):
        if not design.is_recorded_at(design.plan.measures_named(name), cell):
            yield key, f"`{name}` is not recorded with {_in_words(cell)}."


def _in_words(cell: Mapping[str, str]) -> str:
    return " and ".join(f"{factor} = {level}" for factor, level in cell.items())


def _covariate_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that each covariate has no other role, and is recorded in all compared cells."""
    plan = design.plan
    between = {name: pair for name, pair in hypothesis.compare.items() if name in plan.between}
    for name in hypothesis.covariates:
        if plan.measures_named(name) == plan.measures_named(hypothesis.outcome):
            yield "covariates", f"`{name}` is the outcome, so it cannot also explain it."
        elif name in hypothesis.compare:
            yield "covariates", f"`{name}` is compared, so it cannot also be adjusted for."
        yield from _unrecorded_cells("covariates", name, between, design)


def _mediator_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that an effect could pass through the measure that `through` names."""
    name = hypothesis.through
    if name is None:
        return
    plan = design.plan
    mediator = plan.measures_named(name)
    outcome = plan.measures_named(hypothesis.outcome)
    for role, measure in (("mediator", mediator[0]), ("outcome", outcome[0])):
        if len(measure.options) > 2:
            yield "through", f"The {role} `{measure.name}` must be a number or have two answers."
    if mediator == outcome:
        yield "through", f"`{name}` is the outcome, so it cannot also explain it."
    if design.is_before_assignment(mediator) and hypothesis.compare.keys() & plan.factors.keys():
        cause = f"`{name}` is recorded before assignment, so no effect can pass through it"
        yield "through", f"{cause}. Record it later, or move it to `covariates`."
        return
    for factor in hypothesis.compare:
        if factor in outcome[0].varied and factor not in mediator[0].varied:
            yield "through", f"`{name}` is not recorded for each {factor} in {outcome[0].step}."
    yield from _unrecorded_cells("through", name, hypothesis.compare, design)


def _slope_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that `slope` names a number which varies where the outcome is recorded."""
    name = hypothesis.slope
    if name is None:
        return
    plan = design.plan
    measures = plan.measures_named(name)
    if measures == plan.measures_named(hypothesis.outcome):
        yield "slope", f"`{name}` is the outcome, so it cannot also explain it."
    if any(measures == plan.measures_named(other) for other in hypothesis.covariates):
        yield "slope", f"`{name}` has the slope. Take it out of `covariates`."
    if measures[0].type != "number":
        kind = "a pick" if measures[0].type == "pick" else "a choice among options"
        cure = "Name a score, or a numeric question or measure"
        if _is_single_choice(measures[0]):
            cure = "Put it into `compare`"
        yield "slope", f"`{name}` is {kind} and no number, so there is no slope on it. {cure}."
    for cell in cells_of(hypothesis.compare):
        if cause := design.why_constant(measures, cell):
            where = f" with {_in_words(cell)}" if cell else ""
            yield "slope", f"`{name}` does not vary{where}, because {cause}. Name one that does."
    between = {name: each for name, each in hypothesis.compare.items() if name in plan.between}
    yield from _unrecorded_cells("slope", name, between, design)
    if not design.are_recorded_together(measures, plan.measures_named(hypothesis.outcome)):
        yield "slope", f"Nobody has both `{name}` and `{hypothesis.outcome}`."


def _trend_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Check that the outcome, and each covariate, can change over the rounds."""
    plan = design.plan
    if ROUND in hypothesis.compare:
        cure = "Keep `slope` for a trend, or `compare` for a difference between rounds."
        yield "compare", f"`{ROUND}` has the slope, so it cannot also be compared. {cure}"

    def has_two_rounds(name: str, cell: Mapping[str, str]) -> bool:
        measures = plan.measures_named(name)
        rounds = plan.factors[ROUND].levels
        return sum(design.is_recorded_at(measures, {**cell, ROUND: each}) for each in rounds) > 1

    for cell in cells_of(hypothesis.compare):
        if not has_two_rounds(hypothesis.outcome, cell):
            where = f" with {_in_words(cell)}" if cell else ""
            cause = f"`{hypothesis.outcome}` is not recorded in two rounds{where}"
            yield "slope", f"{cause}, so it has no trend. Record it in each round."
    for name in hypothesis.covariates:
        if plan.measures_named(name) and not has_two_rounds(name, {}):
            cause = f"A trend is taken within people, and a person's `{name}` is the same in all"
            yield "covariates", f"{cause} rounds, so it adjusts nothing. Remove it."
