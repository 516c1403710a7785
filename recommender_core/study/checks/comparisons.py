"""Whether a hypothesis's comparison can be made, given where its measures are recorded."""

import difflib
from collections.abc import Iterator, Mapping

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.assignment import cells_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import RECOMMENDER, Measure
from recommender_core.experiment.records import EXPERIMENT
from recommender_core.experiment.screens.recommendations.compare import CompareScreen
from recommender_core.experiment.screens.recommendations.price_anchors import ANCHOR
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.checks.questions import entry_choices


class StepsByCell:
    """Which steps each cell meets, and at which levels."""

    def __init__(self, study: Study, sequence: Sequence) -> None:
        self.plan, self.sequence = study.plan, sequence
        self.choices = entry_choices(study, sequence)
        self.ways = [
            [(screen, sequence.levels_at(placed, cell)) for placed, screen in sequence.met_in(cell)]
            for cell in cells_of(study.plan.assigned_in(EXPERIMENT))
        ]

    def recording(self, measures: list[Measure]) -> list[list[tuple[str, dict[str, str]]]]:
        """By cell: each step that records one of these, with its levels."""
        asked = {measure.step: measure.questionnaire for measure in measures}
        return [
            [
                (screen.name, levels)
                for screen, levels in way
                if screen.name in asked
                and asked[screen.name] in (None, *(ask.questionnaire for ask in screen.asks))
            ]
            for way in self.ways
        ]

    def name_fault(self, name: str) -> str | None:
        measures = self.plan.measures_named(name)
        if not measures:
            known = list(dict.fromkeys(measure.name for measure in self.plan.measures))
            hint = "".join(f", or write `{n}`" for n in difflib.get_close_matches(name, known, 1))
            return f"No such score, question or measure is recorded. Remove `{name}`{hint}."
        for way in self.recording(measures):
            steps = list(dict.fromkeys(step for step, _ in way))
            if len(steps) > 1:
                named = " or ".join(f"`{step}.{name}`" for step in steps)
                if any(m.name in (f"{step}.{name}" for step in steps) for m in self.plan.measures):
                    cause = f"`{name}` is asked in {len(steps)} steps, and one of them has a"
                    return f"{cause} measure of that name too. Rename it, and write STEP.NAME."
                return f"`{name}` is asked in {len(steps)} steps. Write {named}."
        return None

    def is_recorded(self, measures: list[Measure], cell: Mapping[str, str]) -> bool:
        """Whether anybody meets them at these levels. Other names than factors do not count."""
        wanted = {name: level for name, level in cell.items() if name in self.plan.factors}
        wanted = {name: level for name, level in wanted.items() if name not in measures[0].varied}
        met = (levels for way in self.recording(measures) for _, levels in way)
        return any(wanted.items() <= levels.items() for levels in met)

    def is_untreated(self, measures: list[Measure]) -> bool:
        return {measure.step for measure in measures} <= self.sequence.untreated


def comparison_problems(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """Each check is made unless it relies on a name or a level that has been found faulty."""
    names = [("outcome", hypothesis.outcome)]
    names += [("covariates", name) for name in hypothesis.covariates]
    names += [("through", hypothesis.through)] if hypothesis.through else []
    faults = {(key, name): fault for key, name in names if (fault := design.name_fault(name))}
    yield from ((key, fault) for (key, _), fault in faults.items())
    of_levels, faulty_keys = list(_levels(hypothesis, design)), {key for key, _ in faults}
    yield from of_levels
    if of_levels or "outcome" in faulty_keys:
        return
    of_outcome = [*_side_by_side(hypothesis, design)] or [*_outcome(hypothesis, design)]
    yield from of_outcome or _cells(hypothesis, design)
    if "covariates" not in faulty_keys:
        yield from _covariates(hypothesis, design)
    if "through" not in faulty_keys and not of_outcome:
        yield from _mediator(hypothesis, design)


def _levels(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    levels_of = {name: tuple(q.eligible_options) for name, q in design.choices.items()}
    if design.plan.groups:  # Nobody else is included.
        levels_of[design.plan.groups.question] = design.plan.groups.labels
    levels_of |= {name: factor.levels for name, factor in design.plan.factors.items()}
    outcome = design.plan.measures_named(hypothesis.outcome)
    for measure in outcome:
        levels_of |= measure.varied
    # An unknown outcome may have been meant as one that varies by list or by item.
    unsure = set() if outcome else {RECOMMENDER, ANCHOR}
    for factor, compared in hypothesis.compare.items():
        if factor in unsure:
            continue
        if factor not in levels_of:
            cure = f"Use one of: {', '.join(levels_of)}."
            yield "compare", f"`{factor}` is no factor and no single-choice entry question. {cure}"
            continue
        for level in (level for level in compared if level not in levels_of[factor]):
            cure = f"Use two of: {', '.join(levels_of[factor])}."
            yield "compare", f"`{level}` is no level of {factor}. {cure}"


def _side_by_side(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    """A pick or a comparative answer says something only within its page."""
    measure = design.plan.measures_named(hypothesis.outcome)[0]
    screens = [
        s
        for s in design.sequence.screens
        if s.name == measure.step and isinstance(s, CompareScreen)
    ]
    if not (measure.per_list and screens and hypothesis.compare):
        return
    if measure.type != "pick" and measure.questionnaire not in screens[0].settings.ask:
        return
    pair = hypothesis.compare.get(RECOMMENDER)
    if pair is None:
        cause = f"In `{hypothesis.outcome}`, one list gains what the others lose"
        yield "compare", f"{cause}. Add `{RECOMMENDER}` with two of the lists."
    elif not any(set(pair) <= set(screen.recommenders) for screen in screens):
        yield "compare", f"No page shows `{pair[0]}` beside `{pair[1]}`. Change `lists`."


def _outcome(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    name, compare = hypothesis.outcome, hypothesis.compare
    measures = design.plan.measures_named(name)
    measure = measures[0]
    if not compare and (measure.type == "number" or hypothesis.through):
        yield "compare", 'Name a factor and two of its levels, as in { size = ["long", "short"] }.'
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
    if measure.name in compare and design.is_untreated(measures):
        yield "compare", f"`{name}` is the outcome, so it cannot also be compared."
    for factor in compare.keys() & design.plan.factors.keys():
        if design.is_untreated(measures):
            cause = f"`{name}` is recorded before assignment"
            yield "outcome", f"{cause}, so {factor} cannot move it. Record it later."


def _cells(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    return _unrecorded("compare", hypothesis.outcome, hypothesis.compare, design)


def _unrecorded(
    key: str, name: str, compare: Mapping[str, tuple[str, str]], design: StepsByCell
) -> Iterator[Finding]:
    for cell in cells_of(compare):
        if not design.is_recorded(design.plan.measures_named(name), cell):
            where = " and ".join(f"{factor} = {level}" for factor, level in cell.items())
            yield key, f"`{name}` is not recorded with {where}."


def _covariates(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    plan = design.plan
    between = {name: pair for name, pair in hypothesis.compare.items() if name in plan.between}
    for name in hypothesis.covariates:
        measures = plan.measures_named(name)
        if measures == plan.measures_named(hypothesis.outcome):
            yield "covariates", f"`{name}` is the outcome, so it cannot also explain it."
        elif name in hypothesis.compare:
            yield "covariates", f"`{name}` is compared, so it cannot also be adjusted for."
        yield from _unrecorded("covariates", name, between, design)


def _mediator(hypothesis: Hypothesis, design: StepsByCell) -> Iterator[Finding]:
    name, plan = hypothesis.through, design.plan
    if name is None:
        return
    measures, outcome = plan.measures_named(name), plan.measures_named(hypothesis.outcome)
    for role, measure in (("mediator", measures[0]), ("outcome", outcome[0])):
        if len(measure.options) > 2:
            yield "through", f"The {role} `{measure.name}` must be a number or have two answers."
    if measures == outcome:
        yield "through", f"`{name}` is the outcome, so it cannot also explain it."
    if design.is_untreated(measures) and hypothesis.compare.keys() & plan.factors.keys():
        cause = f"`{name}` is recorded before assignment, so no effect can pass through it"
        yield "through", f"{cause}. Record it later, or move it to `covariates`."
        return
    for factor in hypothesis.compare.keys() & outcome[0].varied.keys() - measures[0].varied.keys():
        yield (
            "through",
            f"`{name}` is not recorded for each {factor} in {outcome[0].step}.",
        )
    yield from _unrecorded("through", name, hypothesis.compare, design)
