"""Whether the design can test what the study declares."""

from collections import Counter
from collections.abc import Iterator

from recommender_core.errors import Finding
from recommender_core.experiment.loaded_study import Study
from recommender_core.experiment.plan.durations import shortest_seconds
from recommender_core.experiment.plan.hypotheses import Hypothesis
from recommender_core.experiment.plan.plan import Block, Measure
from recommender_core.experiment.screens.sequence import Sequence
from recommender_core.study.checks.comparisons import StepsByCell, comparison_problems


def hypothesis_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    hypotheses = study.plan.hypotheses
    design = StepsByCell(study, sequence)
    for name, count in Counter(hypothesis.name.lower() for hypothesis in hypotheses).items():
        if count > 1:
            yield "hypotheses", f"{count} hypotheses are named `{name}`. Give each its own name."
    for hypothesis in hypotheses:
        for key, message in comparison_problems(hypothesis, design):
            yield f"hypotheses.{hypothesis.name}.{key}", message


def hypothesis_doubts(study: Study, sequence: Sequence) -> Iterator[Finding]:
    for hypothesis in study.plan.hypotheses:
        for name in hypothesis.covariates:
            if not {m.step for m in study.plan.measures_named(name)} <= sequence.untreated:
                cause = f"`{name}` is recorded after assignment, so adjusting for it can bias the"
                place = f"hypotheses.{hypothesis.name}.covariates"
                yield place, f"{cause} effect. Ask it before `assign`, or use `through`."
        named = [m for name in hypothesis.measures for m in study.plan.measures_named(name)]
        if not hypothesis.log_times and not any(map(shortest_seconds, named)):
            cause = "This hypothesis has no time, such as STEP.seconds, so this has no effect"
            yield f"hypotheses.{hypothesis.name}.log_times", f"{cause}. Remove it."
        outcome = study.plan.measures_named(hypothesis.outcome)
        if outcome and hypothesis.expect in ("greater", "less"):
            yield from _direction_doubts(hypothesis, outcome[0])


def _direction_doubts(hypothesis: Hypothesis, outcome: Measure) -> Iterator[Finding]:
    shares = outcome.options
    if outcome.type == "pick" and not hypothesis.compare:
        shares = next(iter(outcome.varied.values()), ())
    if len(shares) > 2:
        cause = f"`{outcome.name}` has {len(shares)} shares, so this is about the first alone"
        cure = 'Put the one that you mean first, or write "different".'
        yield f"hypotheses.{hypothesis.name}.expect", f"{cause}, `{shares[0]}`. {cure}"


def analysis_problems(study: Study, sequence: Sequence) -> Iterator[Finding]:
    """Of [analysis], which holds the papers' own models."""
    design, analysis = StepsByCell(study, sequence), study.plan.analysis
    for key in ("outcomes", "covariates"):
        for name in getattr(analysis, key):
            fault = design.name_fault(name) or _personal_fault(name, study)
            if fault and name not in _never_asked(study, sequence):
                yield f"analysis.{key}", fault
    displays = study.plan.between.get("display")
    if displays and analysis.baseline_display not in (None, *displays):
        yield "analysis.baseline_display", "Name one of the displays under [factors]."


def _personal_fault(name: str, study: Study) -> str | None:
    """The papers' models take one answer or score per person."""
    blocks = (part for part in study.plan.steps if isinstance(part, Block))
    repeated = {step.name for block in blocks for step in block.steps}
    for measure in study.plan.measures_named(name):
        if measure.step in repeated or measure.per_list:
            return f"A person has several values of `{name}`. Test it under [[hypotheses]]."
        if measure.source != "answers":
            return f"`{name}` is no answer or score. Test it under [[hypotheses]]."
    return None


def _never_asked(study: Study, sequence: Sequence) -> set[str]:
    """Format 1 lets a study name questionnaires for pages that it does not have."""
    in_pilot = {n for step in study.plan.pilot for n in step.settings.get("ask", ())}  # type: ignore[union-attr]
    unasked = study.questionnaires.keys() - {*sequence.questionnaires, *in_pilot}
    return unasked | {q.name for name in unasked for q in study.questionnaires[name].questions}


def analysis_doubts(study: Study, sequence: Sequence) -> Iterator[Finding]:
    plan, analysis = study.plan, study.plan.analysis
    for key in ("outcomes", "covariates"):
        for name in sorted(_never_asked(study, sequence).intersection(getattr(analysis, key))):
            yield f"analysis.{key}", f"`{name}` is never asked, so it has no effect. Remove it."
    for name in analysis.outcomes:
        if name in analysis.covariates:
            yield "analysis.covariates", f"`{name}` is an outcome, and cannot adjust itself."
        if any(measure.type != "number" for measure in plan.measures_named(name)):
            cause = f"`{name}` is a choice among options, so these models cannot analyse it"
            yield "analysis.outcomes", f"{cause}. Remove it here; a hypothesis can test it."
    if analysis.covariates and not analysis.outcomes and not plan.steps_of_type("anchors"):
        yield "analysis.covariates", "Without `outcomes` they have no effect. Remove them."
