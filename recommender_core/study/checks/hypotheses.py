"""Check that the design can test what the study declares under [[hypotheses]] and [analysis]."""

from collections import Counter
from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.confounders import confounders_of
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Block, Measure, Plan, all_steps, shortest_seconds
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.checks.comparisons import comparison_problems
from recommender_core.study.checks.steps_by_cell import StepsByCell


def hypothesis_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Report hypotheses that share a name, or whose comparison cannot be made."""
    hypotheses = study.plan.hypotheses
    if not hypotheses:
        return
    for name, count in Counter(hypothesis.name.lower() for hypothesis in hypotheses).items():
        if count > 1:
            yield "hypotheses", f"{count} hypotheses are named `{name}`. Give each its own name."
    design = StepsByCell(study, sequence)
    for hypothesis in hypotheses:
        for key, message in comparison_problems(hypothesis, design):
            yield f"hypotheses.{hypothesis.name}.{key}", message


def hypothesis_doubts(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Warn of covariates that can bias an effect, and of settings that do less than they seem."""
    plan = study.plan
    for hypothesis in plan.hypotheses:
        place = f"hypotheses.{hypothesis.name}"
        confounders = confounders_of(hypothesis, plan.measures)
        for name in hypothesis.covariates:
            if name in confounders:
                continue
            if any(measure.step not in sequence.untreated for measure in plan.measures_named(name)):
                cause = f"`{name}` is recorded after assignment, so adjusting for it can bias"
                cure = "Ask it before `assign`, or use `through`."
                yield f"{place}.covariates", f"{cause} the effect. {cure}"
        measures = [each for name in hypothesis.measures for each in plan.measures_named(name)]
        if not hypothesis.log_times and not any(map(shortest_seconds, measures)):
            cause = "This hypothesis has no time, such as STEP.seconds, so this has no effect"
            yield f"{place}.log_times", f"{cause}. Remove it."
        outcome = plan.measures_named(hypothesis.outcome)
        if outcome and hypothesis.expect in ("greater", "less"):
            yield from _unclear_direction(hypothesis, outcome[0])


def _unclear_direction(hypothesis: Hypothesis, outcome: Measure) -> Iterator[Finding]:
    """Warn if a directed hypothesis is about an outcome that has more than two shares."""
    shares = outcome.options
    if outcome.type == "pick" and not hypothesis.compare:
        shares = next(iter(outcome.varied.values()), ())
    if len(shares) > 2:
        cause = f"`{outcome.name}` has {len(shares)} shares, so this is about the first alone"
        cure = 'Put the one that you mean first, or write "different".'
        yield f"hypotheses.{hypothesis.name}.expect", f"{cause}, `{shares[0]}`. {cure}"


def analysis_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Check the section [analysis], which sets up the papers' own models."""
    analysis = study.plan.analysis
    if analysis.outcomes or analysis.covariates:
        design = StepsByCell(study, sequence)
        for key, names in (("outcomes", analysis.outcomes), ("covariates", analysis.covariates)):
            for name in names:
                fault = design.name_fault(name) or _not_one_answer_per_person(name, study.plan)
                if fault:
                    yield f"analysis.{key}", fault
    displays = study.plan.between.get("display")
    if displays and analysis.baseline_display not in (None, *displays):
        yield "analysis.baseline_display", "Name one of the displays under [factors]."


def _not_one_answer_per_person(name: str, plan: Plan) -> str | None:
    """Return why the papers' models cannot take this measure, or None if they can."""
    blocks = [part for part in plan.steps if isinstance(part, Block)]
    repeated_steps = {step.name for step in all_steps(blocks)}
    for measure in plan.measures_named(name):
        if measure.step in repeated_steps or measure.per_list:
            return f"A person has several values of `{name}`. Test it under [[hypotheses]]."
        if measure.source != "answers":
            return f"`{name}` is no answer or score. Test it under [[hypotheses]]."
    return None


def analysis_doubts(plan: Plan) -> Iterator[Finding]:
    """Warn of outcomes and covariates under [analysis] that the papers' models will skip."""
    analysis = plan.analysis
    for name in analysis.outcomes:
        if name in analysis.covariates:
            yield "analysis.covariates", f"`{name}` is an outcome, and cannot adjust itself."
        if any(measure.type != "number" for measure in plan.measures_named(name)):
            cause = f"`{name}` is a choice among options, so these models cannot analyse it"
            yield "analysis.outcomes", f"{cause}. Remove it here; a hypothesis can test it."
    if analysis.covariates and not analysis.outcomes and not plan.steps_of_type("anchors"):
        yield "analysis.covariates", "Without `outcomes` they have no effect. Remove them."
